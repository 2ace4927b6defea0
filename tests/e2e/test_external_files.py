"""A member is a model with the files that it names."""

import hashlib
import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import examples
from clients import RefusalError
from harness import TARGET, Server
from tiny_models import manifest


def split(folder, seed=0, location="model.onnx.data", name="model.onnx"):
    """As PyTorch exports it. The weights take several chunks."""
    folder.mkdir(parents=True, exist_ok=True)
    weights = np.random.default_rng(seed).random((1000, 600), np.float32)
    model = examples.model("g (float[1,1000] x) => (float[1,600] y) { y = MatMul(x, w) }", w=weights)
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, 0, weights.nbytes)
    model.graph.initializer[0].ClearField("raw_data")
    (folder / name).write_bytes(model.SerializeToString())
    (folder / "model.onnx.data").write_bytes(weights.tobytes())
    return folder / name


def weights_of(model):
    return model.with_name("model.onnx.data")


def digest_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def holds(server, path):
    start = path.read_bytes()[:64]
    return any(start in it.read_bytes() for it in (server.data / "blobs").rglob("*") if it.is_file())


def member_of(server, subject):
    (member,) = server.json("members", "--release" if "@" in subject else "-p", subject)["members"]
    return member


def misses_of(answer):
    return [(it["remedy"], it["reason"]) for verdict in answer["verdicts"] for it in verdict["misses"]]


@pytest.fixture
def seed(product):
    """For weights that the shared server does not have yet."""
    return 1000 + 10 * int(product.split("-")[1])


@pytest.mark.parametrize("no_weights", [False, True])
def test_retrained_weights_are_a_change(server, either_client, product, seed, no_weights, tmp_path):
    model = split(tmp_path, seed)
    either_client.upload(product, model, no_weights=no_weights)
    (file,) = member_of(server, product)["external_files"]
    assert file == {
        "location": "model.onnx.data",
        "digest": digest_of(weights_of(model)),
        "size": "2400000",
        "withheld": no_weights,
    }
    assert holds(server, weights_of(model)) != no_weights
    assert "change" not in either_client.upload(product, tmp_path, no_weights=no_weights)

    graph = model.read_bytes()
    assert split(tmp_path, seed + 1).read_bytes() == graph
    (item,) = either_client.upload(product, model, no_weights=no_weights)["change"]["items"]
    assert item["action"] == "replace" and item["external_files"][0]["digest"] == digest_of(weights_of(model))
    assert f"{2400000 + len(graph):,}" in server.text("members", "-p", product)


def test_each_file_is_sent_once(server, product, seed, tmp_path):
    models = [
        split(tmp_path / "a", seed),
        split(tmp_path / "a", seed, "./model.onnx.data", "b.onnx"),
        split(tmp_path / "c", seed),
    ]
    said = server.call("upload", "-p", product, tmp_path).stderr
    assert 2_400_000 < int(said.split()[1].replace(",", "")) < 2_401_000
    assert server.call("upload", "-p", product, tmp_path).stderr.startswith("sent 0 bytes")
    (listed,) = [it for it in server.json("products")["products"] if it["name"] == product]
    assert int(listed["models_bytes"]) == 2_400_000 + sum(it.stat().st_size for it in models[:2])


def test_weights_that_a_pattern_names_are_no_member(server, either_client, product, tmp_path):
    split(tmp_path)
    either_client.upload(product, *tmp_path.iterdir())
    assert member_of(server, product)["name"] == "model.onnx"


def test_files_are_found_wherever_a_tensor_stands(server, either_client, product, tmp_path):
    model = examples.model(
        """g (float[4] x, bool c) => (float[4] y) {
          y = If (c) <then_branch = a () => (float[4] r) { r = Add(x, inner) },
                      else_branch = b () => (float[4] r) { r = Add(x, constant) }> }"""
    )
    tensors = [
        numpy_helper.from_array(np.full(4, it, np.float32), name)
        for it, name in enumerate(["inner", "constant"])
    ]
    model.graph.node[0].attribute[0].g.initializer.append(tensors[0])
    model.graph.node.insert(0, helper.make_node("Constant", [], ["constant"], value=tensors[1]))
    apart = {"all_tensors_to_one_file": False, "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, **apart)
    either_client.upload(product, tmp_path)
    member = member_of(server, product)
    assert {it["location"] for it in member["external_files"]} == {"inner", "constant"} and not member[
        "absent_files"
    ]


@pytest.mark.parametrize("no_weights", [False, True])
def test_absent_or_cut_off_weights_do_not_fit(server, either_client, product, seed, no_weights, tmp_path):
    server.upload(product, split(tmp_path / "old"))
    model = split(tmp_path / "new", seed)
    assert either_client.check(product, model, no_weights=no_weights)["fits"]
    assert not holds(server, weights_of(model))
    for size in (2_399_999, 0, None):
        weights_of(model).unlink() if size is None else os.truncate(weights_of(model), size)
        ((remedy, reason),) = misses_of(either_client.check(product, model, no_weights=no_weights))
        assert remedy == "REMEDY_WEIGHTS" and "model.onnx.data" in reason
        assert "model.onnx.data" in str(
            either_client.upload(product, model, no_weights=no_weights)["warnings"]
        )
        assert member_of(server, product)["absent_files"] == ["model.onnx.data"]
    assert [row["op"] for row in server.json("usage", "-p", product)["rows"]] == ["MatMul"]


@pytest.mark.parametrize("no_weights", [False, True])
def test_no_other_file_is_sent(server, either_client, product, seed, no_weights, tmp_path):
    secret = weights_of(split(tmp_path, seed))
    folder = split(tmp_path / "models").parent
    (folder / "link").symlink_to(secret)
    (folder / "above").symlink_to(tmp_path)
    (folder / ".git").mkdir()
    shutil.copy(secret, folder / ".git/config")
    (folder / "seen").symlink_to(".git/config")
    os.mkfifo(folder / "pipe")
    outside = [
        "../model.onnx.data",
        "a/../../model.onnx.data",
        "../nothing",
        str(secret),
        "link",
        "above/model.onnx.data",
    ]
    causes = dict.fromkeys(outside, "outside the model's folder") | {
        ".git/config": "hidden",
        "seen": "hidden",
        "pipe": "not a regular file",
        "model.onnx.data\0": "control characters",
    }
    for location, cause in causes.items():
        for call in (either_client.upload, either_client.check):
            with pytest.raises(RefusalError, match=cause):
                call(product, split(folder, location=location), no_weights=no_weights)
    assert not holds(server, secret)


def test_a_cache_of_links_is_read_as_the_library_reads_it(server, either_client, product, tmp_path):
    """As Hugging Face's has it, in a hidden folder."""
    blobs, snapshot = tmp_path / ".cache/blobs", tmp_path / ".cache/snapshots/main"
    snapshot.mkdir(parents=True)
    for number, file in enumerate(list(split(blobs).parent.iterdir())):
        (snapshot / file.name).symlink_to(file.rename(blobs / str(number)))
    either_client.upload(product, snapshot)
    assert member_of(server, product)["external_files"][0]["digest"] == digest_of(
        snapshot / "model.onnx.data"
    )


def test_a_release_pins_and_loads_the_weights(server, product, seed, tmp_path):
    whole, bare = split(tmp_path / "models", seed), split(tmp_path / "models/bare", name="bare.onnx")
    weights_of(bare).unlink()
    created = server.json("release", "create", f"{product}@1", "--target", TARGET, whole, bare)
    unloaded = [it for it in created["warnings"] if "load" in it]
    assert "bare.onnx" in str(unloaded) and not any(it.startswith("model.onnx") for it in unloaded)

    pinned = digest_of(weights_of(whole))
    server.upload(product, split(tmp_path / "models", seed + 1))
    server.call("release", "download", f"{product}@1", "-o", tmp_path / "library")
    frozen = manifest(tmp_path / "library")
    assert [file["digest"] for it in frozen["members"] for file in it.get("external_files", [])] == [pinned]
    assert {it["model"]: it["depth"] for it in frozen["verified"]} == {
        "model.onnx": "DEPTH_RAN",
        "bare.onnx": "DEPTH_JUDGED",
    }
    assert "replace model.onnx" in server.text("diff", f"{product}@1", product, "--quick")


def test_a_server_that_takes_no_weights_gets_none(either_client, tmp_path):
    model = split(tmp_path / "models")
    with Server(tmp_path / "server", "--require-no-weights") as server:
        client = type(either_client)(server)
        with pytest.raises(RefusalError, match="takes no weights"):
            client.upload("camera", model)
        client.upload("camera", model, no_weights=True)
        assert not holds(server, weights_of(model))
