import hashlib
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

from harness import BIN
from tiny_models import binary, cast, files_in


def names(server, product):
    return [member["name"] for member in server.json("members", "--product", product)["members"]]


def test_upload_says_what_it_adds_and_a_replacement_what_it_removes(server, product, tmp_path):
    first = server.upload(product, binary(tmp_path / "a.onnx"))
    assert first["added"] == [{"domain": "ai.onnx", "op": "Add", "type": "float"}]

    printed = server.text("upload", "--product", product, binary(tmp_path / "a.onnx", "Mul", "double"))
    assert all(line in printed for line in ["replace a.onnx", "+ Mul: double", "- Add: float"])
    (member,) = server.json("members", "--product", product)["members"]
    assert member["digest"] == hashlib.sha256((tmp_path / "a.onnx").read_bytes()).hexdigest()


def test_a_known_file_is_not_sent_again(server, product, tmp_path):
    model = binary(tmp_path / "a.onnx", constant=7001)
    assert f"sent {model.stat().st_size} bytes" in server.call("upload", "-p", product, model).stderr
    assert "sent 0 bytes" in server.call("upload", "-p", f"{product}-other", model).stderr
    assert "unchanged" in server.text("upload", "-p", product, model)


def test_members_are_named_by_path_file_name_or_flag(server, product, tmp_path):
    model = binary(tmp_path / "models/faces/größe 1.ONNX")
    (tmp_path / "models/notes.txt").write_text("not a model")
    (tmp_path / "models/._hidden.onnx").write_text("a resource fork")
    server.upload(product, f"{tmp_path}/models/", model)
    server.upload(product, "--name", "x'; DROP TABLE members; --", model)
    assert names(server, product) == ["faces/größe 1.ONNX", "größe 1.ONNX", "x'; DROP TABLE members; --"]


def test_one_name_twice_is_refused(server, product, tmp_path):
    models = binary(tmp_path / "1/a.onnx"), binary(tmp_path / "2/a.onnx", "Mul")
    assert "two files have the name a.onnx" in server.refusal("upload", "-p", product, *models)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b"\x89PNG\r\n\x1a\n\0" * 9]
)
def test_a_bad_file_is_refused_by_name_and_changes_nothing(own_server, tmp_path, damage):
    own_server.upload("camera", binary(tmp_path / "old.onnx"))
    blobs = files_in(own_server.data / "blobs")
    bad = tmp_path / "bad.onnx"
    bad.write_bytes(damage((tmp_path / "old.onnx").read_bytes()))

    for name in ("camera", "new"):
        assert "bad.onnx" in own_server.refusal(
            "upload", "-p", name, binary(tmp_path / "good.onnx", "Mul"), bad
        )
    assert [found["name"] for found in own_server.json("products")["products"]] == ["camera"]
    assert names(own_server, "camera") == ["old.onnx"]
    assert files_in(own_server.data / "blobs") == blobs
    assert not files_in(own_server.data / "scratch")


def test_a_file_over_two_gibibytes_is_refused(server, product, tmp_path):
    with (tmp_path / "huge.onnx").open("wb") as sparse:
        sparse.truncate((2 << 30) + 1)
    assert "huge.onnx: it is larger than the limit of 2 GiB" in server.refusal(
        "upload", "-p", product, sparse.name
    )


def test_node_names_that_are_not_text_come_back_as_text(server, product, tmp_path):
    model = onnx.load(binary(tmp_path / "a.onnx"))
    model.graph.node[0].name = "a\n\x1bQQ"
    (tmp_path / "a.onnx").write_bytes(model.SerializeToString().replace(b"QQ", b"\xff\xfe"))
    server.upload(product, tmp_path / "a.onnx")
    (name,) = next(use for use in server.json("why", "Add", "-p", product)["uses"] if use["nodes"])[
        "node_names"
    ]
    assert name.startswith("a") and name.isprintable()


def test_sync_matches_a_folder_but_keeps_pins(server, product, tmp_path):
    binary(tmp_path / "keep.onnx")
    gone = cast(tmp_path / "gone.onnx", "float", "double")
    server.upload(product, tmp_path)
    server.call("pin", "-p", product, "Mul:float")
    gone.unlink()
    server.upload(product, "--sync", tmp_path)
    assert names(server, product) == ["keep.onnx", "pin:Mul:float"]
    assert "Cast" not in server.text("config", "-p", product, "--stock")

    (tmp_path / "keep.onnx").unlink()
    assert "holds no" in server.refusal("upload", "-p", product, "--sync", tmp_path)


def test_removal_is_all_or_nothing(server, product, tmp_path):
    server.upload(product, binary(tmp_path / "first.onnx"), binary(tmp_path / "second.onnx", "Mul"))
    assert "did you mean 'second.onnx'" in server.refusal("remove", "-p", product, "first.onnx", "secnd.onnx")
    assert names(server, product) == ["first.onnx", "second.onnx"]
    server.call("remove", "-p", product, "--whole-product")
    assert "unknown product" in server.refusal("members", "-p", product)


def test_history_tells_who_changed_what(server, product, tmp_path):
    server.upload(product, "--author", "ci", "--label", "commit=4f2a9c1", binary(tmp_path / "a.onnx"))
    server.call("remove", "-p", product, "--author", "cleanup", "a.onnx")
    removal, addition = server.json("history", "-p", product)["changes"]
    assert addition["attribution"] == {"author": "ci", "labels": ["commit=4f2a9c1"]}
    assert (removal["revision"], removal["attribution"]["author"]) == (2, "cleanup")
    assert [(item["action"], item["subject"]) for item in removal["items"]] == [("remove", "a.onnx")]
    assert "KEY=VALUE" in server.refusal("upload", "-p", product, "--label", "commit", tmp_path / "a.onnx")


def test_concurrent_uploads_lose_nothing_and_exports_see_whole_uploads(server, product, tmp_path):
    pairs = [[binary(tmp_path / f"{side}{n}.onnx", constant=n) for side in "ab"] for n in range(16)]
    server.upload(product, *pairs[0])

    def upload_and_export(pair):
        server.upload(product, *pair)
        return server.text("config", "-p", product)

    with ThreadPoolExecutor(8) as pool:
        for config in pool.map(upload_and_export, pairs[1:]):
            assert all((first.name in config) == (second.name in config) for first, second in pairs)
    assert len(names(server, product)) == 32
    assert server.json("usage", "-p", product)["rows"][0]["models"] == 32


def test_an_acknowledged_upload_survives_a_kill(own_server, tmp_path):
    own_server.upload("camera", binary(tmp_path / "a.onnx"))
    config = own_server.text("config", "-p", "camera")
    own_server.stop(signal.SIGKILL)
    own_server.start()
    assert own_server.text("config", "-p", "camera") == config
    assert (tmp_path / "a.onnx").read_bytes() in files_in(own_server.data / "blobs").values()


def test_a_second_server_on_the_folder_or_the_port_is_refused(own_server, tmp_path):
    def refusal(data, address):
        command = [BIN / "opkiln-server", "--data", data, "--listen", address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 2
        return done.stderr

    assert "another server is using" in refusal(own_server.data, "127.0.0.1:0")
    assert "cannot listen" in refusal(tmp_path / "other", own_server.address)


def test_a_data_folder_can_move(own_server, tmp_path):
    own_server.upload("camera", binary(tmp_path / "a.onnx"))
    own_server.stop()
    own_server.data = shutil.move(own_server.data, tmp_path / "moved data")
    own_server.start()
    own_server.build("camera", "--verify")
