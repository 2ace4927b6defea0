"""Each released version of the catalog opens whole, also if the power fails during its upgrade."""

import contextlib
import hashlib
import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from harness import Server
from tiny_models import binary, cast, save
from volatile_disk import VolatileDisk

VERSIONS = [2, 3]


def write_released(folder, version):
    """Makes a data folder of that version."""
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        catalog.execute("PRAGMA journal_mode = WAL")
        catalog.executescript((Path(__file__).parent / f"released/version{version}.sql").read_text())
        for (content,) in catalog.execute("SELECT content FROM blobs"):
            digest = hashlib.sha256(content).hexdigest()
            (folder / "blobs" / digest[:2]).mkdir(parents=True, exist_ok=True)
            (folder / "blobs" / digest[:2] / digest).write_bytes(content)


def released(folder, version):
    server = Server(folder)
    server.search_path = ""  # It has nothing to compile, and need not try the compiler.
    write_released(server.data, version)
    return server


def rows(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        return catalog.execute(query).fetchall()


def test_each_fact_of_version_3_gets_its_place(tmp_path):
    server = released(tmp_path, 3)
    server.task("token", "list")  # It upgrades, and analyses nothing.
    facts = """SELECT name, ships, ir_version, onnx_opset, extras FROM members JOIN models ON id = model
               WHERE name IN ('a.config', 'split.onnx') ORDER BY name"""
    assert rows(server.data, facts) == [("a.config", 0, 0, 0, 0), ("split.onnx", 1, 8, 17, 1)]
    too_many = "21 axes, as tensors have at most 8"
    assert rows(
        server.data, "SELECT kind, op, version, what, node_names FROM model_demands ORDER BY 2, 4"
    ) == [
        (2, "", 0, f"the input 'x', with {too_many}", ""),
        (2, "", 0, f"the output 'y', with {too_many}", ""),
        (2, "Add", 17, too_many, "y\n"),
    ]
    usage = """SELECT op, versions, inputs, outputs, opset, origin FROM signatures
               WHERE op IN ('Cast', 'Sub') ORDER BY 1"""
    assert rows(server.data, usage) == [
        ("Cast", "[9,13]", "float\n", "int32\n", 0, 3),
        ("Sub", "[14]", "float\nfloat\n", "float\n", 17, 0),
    ]
    assert not rows(server.data, "SELECT * FROM signatures WHERE op = '' OR features >> 24")
    server.task("verify")


def test_what_version_3_stored_is_judged_as_it_would_be_now(tmp_path):
    with released(tmp_path, 3) as server:
        members = {each["name"]: each for each in server.json("members", "--release", "camera@1")["members"]}
        assert (
            members["split.onnx"]["absent_files"] == ["split.data"]
            and members["outline.onnx"]["without_weights"]
        )
        assert server.json("members", "-p", "radar")["obstacles"]
        assert [each["has_obstacles"] for each in server.json("products")["products"]] == [False, True]
        check = ["check", "--release", "camera@1", "--for", "onnxruntime"]
        server.call(*check, binary(tmp_path / "add.onnx", constant=2))
        renamed = save(tmp_path / "add.onnx", "g (float[4] z) => (float[4] y) { y = Add(z, z) }")
        (verdict,) = server.json(*check, renamed, status=1)["verdicts"]
        assert verdict["misses"][0]["reason"] == "the input 'x' is gone"


def test_the_forms_of_version_2_are_rewritten(tmp_path):
    server = released(tmp_path, 2)
    server.task("token", "list")
    assert rows(server.data, "SELECT op, opset FROM signatures") == [("Add", 14)]
    with server:
        for subject in (["-p", "camera"], ["--release", "camera@1"]):
            names = [each["name"] for each in server.json("members", *subject)["members"]]
            assert names == ["a?dd.onnx", "a?dd.onnx (2)", "add.onnx"]
        server.call("remove", "-p", "camera", "a?dd.onnx (2)")
        server.call(
            "check",
            "--release",
            "camera@1",
            binary(tmp_path / "add.onnx"),
            cast(tmp_path / "a.onnx", "uint8", "float"),
        )
        server.call("check", "--release", "camera@1", cast(tmp_path / "a.onnx", "float", "uint8"), status=1)
        assert server.json("diff", "camera@1", "camera", "--quick")["kernels"]
        server.task("verify")


@pytest.mark.parametrize("version", VERSIONS)
def test_an_older_folder_is_verified_and_saved_as_it_is_and_restored_without_its_tokens(tmp_path, version):
    server, new = released(tmp_path / "old", version), Server(tmp_path / "new")
    with contextlib.closing(sqlite3.connect(server.data / "catalog.sqlite")) as catalog, catalog:
        catalog.execute(
            "INSERT INTO tokens VALUES (?, 'ci', 0, '', 1, 0)", [hashlib.sha256(b"secret").hexdigest()]
        )
    server.task("verify")
    server.task("backup", tmp_path / "backup")
    for folder in (server.data, tmp_path / "backup"):
        assert rows(folder, "PRAGMA user_version") == [(version,)]
    new.task("restore", tmp_path / "backup")
    new.variables["OPKILN_TOKEN"] = "secret"
    with new:
        assert "comes from a backup" in new.refusal("products")
        new.task("token", "confirm", "ci")
        assert "add.onnx" in new.text("members", "--release", "camera@1")


def state_of(server):
    with server:
        server.task("verify")
        return [server.json(*words, "-p", "camera") for words in (["members"], ["history"], ["config"])]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("sample", [8, pytest.param(None, marks=pytest.mark.deep)])
def test_a_loss_of_power_during_the_upgrade_loses_nothing(tmp_path, version, sample):
    right = state_of(released(tmp_path / "calm", version))
    server = Server(tmp_path / "server")
    disk = VolatileDisk(tmp_path, server.data)
    write_released(server.data, version)
    disk.sync_all()
    server.launcher, server.search_path = disk.launcher, ""
    during, _ = disk.during(lambda: state_of(server))
    assert len(during) > 12
    for image in random.Random(1).sample(list(during), sample or len(during)):
        shutil.rmtree(tmp_path / "again", ignore_errors=True)
        again = Server(tmp_path / "again")
        again.search_path = ""
        for path, content in image:
            (again.data / path).parent.mkdir(parents=True, exist_ok=True)
            (again.data / path).write_bytes(content)
        assert state_of(again) == right, during[image]
