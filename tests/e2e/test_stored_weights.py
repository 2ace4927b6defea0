"""External files as the server keeps them, through a stock client."""

import grpc
import pytest

from harness import TARGET, Server
from split_models import WIDTH, chunks, described, member, split_model
from tiny_models import files_in, manifest

FILE_BYTES = 4 * WIDTH


def upload(api, server, product, members, contents):
    parts = [{"header": {"product": product, "members": members}}, *chunks(contents)]
    token = server.variables.get("OPKILN_TOKEN", "")
    return api.connect(server.address).Upload(
        (api.members.UploadRequest(**part) for part in parts), metadata=[("authorization", f"Bearer {token}")]
    )


def upload_whole(api, server, product, model, files, name="model.onnx"):
    return upload(api, server, product, [member(model, files, name)], [model, *files.values()])


def blobs(server):
    return set(files_in(server.data / "blobs").values())


def test_files_are_stored_once_kept_by_releases_and_then_collected(api, tmp_path):
    model, first = split_model(tmp_path, {"a.data": 1, "b.data": 2})
    _, second = split_model(tmp_path, {"a.data": 1, "b.data": 3})
    _, third = split_model(tmp_path, {"a.data": 4, "b.data": 4})
    with Server(tmp_path / "server", "--retention-days", 0) as server:
        upload_whole(api, server, "chat", model, first)
        assert not upload(api, server, "chat", [member(model, first)], []).HasField("change")
        server.call("release", "create", "chat@1", "--no-library")
        (item,) = upload(api, server, "chat", [member(model, second)], [second["b.data"]]).change.items
        assert (
            item.action == "replace"
            and item.external_files[1].digest == described(second["b.data"])["digest"]
        )
        assert server.json("diff", "chat@1", "chat", "--quick")["members"][0]["action"] == "replace"

        upload_whole(api, server, "chat", model, third)
        assert int(server.json("products")["products"][0]["models_bytes"]) == len(model) + FILE_BYTES
        collected = server.json("gc")
        assert int(collected["bytes_freed"]) == FILE_BYTES
        assert blobs(server) == {model, *first.values(), *third.values()}
        assert int(collected["bytes_stored"]) == sum(map(len, blobs(server)))

        server.restart()
        server.task("backup", (copy := Server(tmp_path / "copy")).data)
        assert blobs(copy) == blobs(server) and "4 blobs" in copy.task("verify")


def test_a_release_loads_the_real_model_and_names_those_that_it_cannot(api, server, product, tmp_path):
    model, files = split_model(tmp_path, {"a.data": 1, "./sub/../sub/b.data": 2})
    members = [
        member(model, files),
        member(model, {}, "absent.onnx"),
        member(model, files, "home.onnx", True),
    ]
    (warning,) = upload(api, server, product, members, [model, *files.values()]).warnings
    assert warning.startswith(
        "absent.onnx: its file ./sub/../sub/b.data is absent, and it lacks 1 further file"
    )
    warnings = server.json("release", "create", f"{product}@1", "--target", TARGET)["warnings"]
    assert [line.split(":")[0] for line in warnings] == [
        f"{name}.onnx could not be loaded" for name in ("absent", "home")
    ]
    server.call("release", "download", f"{product}@1", "-o", tmp_path / "out")
    said = manifest(tmp_path / "out")
    assert [each["depth"] for each in said["verified"]] == ["DEPTH_JUDGED", "DEPTH_JUDGED", "DEPTH_RAN"]
    assert [(len(each["external_files"]), len(each["absent_files"])) for each in said["members"]] == [
        (0, 2),
        (2, 0),
        (2, 0),
    ]


def test_a_refused_or_needless_file_leaves_no_trace(api, own_server, tmp_path):
    server, (model, files) = own_server, split_model(tmp_path, {"a.data": 1})
    for wrong, contents, cause in [
        ({"../a.data": b"1"}, [], "outside the model's folder"),
        ({"/etc/a.data": b"1"}, [], "outside the model's folder"),
        ({"a.data": b"1", "./a.data": b"2"}, [], "given twice"),
        ({**files, "b.data": b"2"}, [model, *files.values()], "b.data of model.onnx: it was not sent"),
    ]:
        with pytest.raises(grpc.RpcError, match=cause):
            upload(api, server, "chat", [member(model, wrong)], contents)
        assert not blobs(server)
    upload_whole(api, server, "chat", model, {**files, "unnamed": b"2"})
    assert blobs(server) == {model, *files.values()}
    assert (
        "has only 0 of 1,200 bytes" in upload_whole(api, server, "chat", model, {"a.data": b""}).warnings[0]
    )
    server.task("verify")


def test_a_quota_counts_them_before_they_are_sent(api, tmp_path):
    model, files = split_model(tmp_path, {"a.data": 1})
    _, retrained = split_model(tmp_path, {"a.data": 2})
    with Server(tmp_path / "server", "--default-quota", len(model) + FILE_BYTES) as server:
        upload_whole(api, server, "chat", model, files)
        upload_whole(api, server, "chat", model, retrained)
        upload(api, server, "chat", [member(model, files, "home.onnx", withheld=True)], [])
        server.call("release", "create", "chat@1", "--no-library")
        with pytest.raises(grpc.RpcError, match="its quota"):
            upload(api, server, "chat", [member(model, {"a.data": bytes(FILE_BYTES)})], [])


def test_a_digest_opens_no_other_products_weights(api, own_server, tmp_path):
    server, (model, files) = own_server, split_model(tmp_path, {"a.data": 1})
    upload_whole(api, server, "secret", model, files)
    server.use_new_token("other", "write", "other")
    upload(api, server, "other", [member(model, files, withheld=True)], [model])
    with pytest.raises(grpc.RpcError, match="it was not sent"):
        upload(api, server, "other", [member(model, files)], [])


def test_damaged_weights_stop_a_release_until_they_are_sent_again(api, own_server, tmp_path):
    server, (model, files) = own_server, split_model(tmp_path, {"a.data": 1})
    upload_whole(api, server, "chat", model, files)
    digest = described(files["a.data"])["digest"]
    (server.data / "blobs" / digest[:2] / digest).write_bytes(bytes(FILE_BYTES))
    assert "(a.data of chat/model.onnx) is damaged" in server.task("verify", status=1)
    assert "weights of model.onnx is damaged" in server.refusal("release", "create", "chat@1", "--no-library")
    question = api.members.FindMissingFilesRequest(product="chat", external_digests=[digest])
    assert api.connect(server.address).FindMissingFiles(question).digests == [digest]
    upload_whole(api, server, "chat", model, files)
    server.call("release", "create", "chat@1", "--no-library")


def test_a_server_that_takes_no_weights_takes_no_external_file(api, tmp_path):
    model, files = split_model(tmp_path, {"a.data": 1})
    with Server(tmp_path / "server", "--require-no-weights") as server:
        with pytest.raises(grpc.RpcError, match=r"a\.data of model\.onnx: this server takes no weights"):
            upload(api, server, "chat", [member(model, files)], list(files.values()))
        assert not blobs(server)
