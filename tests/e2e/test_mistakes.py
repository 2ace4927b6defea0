"""An operator's mistakes: a lost or older catalog, lost blobs, senseless settings. Scheduled backups."""

import contextlib
import hashlib
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import grpc
import pytest

from harness import BIN, TARGET, Server, wait_until
from probes import MONITOR, metrics
from tiny_models import binary, files_in


def blob_of(folder, model):
    digest = hashlib.sha256(model.read_bytes()).hexdigest()
    return folder / "blobs" / digest[:2] / digest


def open_catalog(server):
    return contextlib.closing(sqlite3.connect(server.data / "catalog.sqlite", isolation_level=None))


def replace_with_a_new_one(catalog):
    with Server(catalog.parent.parent / "other") as other:
        pass
    shutil.copy(other.data / "catalog.sqlite", catalog)


@pytest.mark.parametrize(
    ("mistake", "fault"),
    [
        (Path.unlink, "is missing"),
        (lambda catalog: catalog.write_bytes(b""), "is empty"),
        (replace_with_a_new_one, "is empty"),
        (lambda catalog: catalog.write_bytes(b"notes" * 1000), "cannot be read"),
    ],
)
def test_a_folder_that_has_lost_its_catalog_is_refused_until_it_is_restored(tmp_path, mistake, fault):
    with Server(tmp_path) as server:
        server.upload("camera", binary(tmp_path / "a.onnx"))
        server.task("backup", tmp_path / "backup")
        server.upload("camera", newer := binary(tmp_path / "b.onnx", constant=2))
    mistake(server.data / "catalog.sqlite")
    before = files_in(server.data)
    for words in (["--listen", "127.0.0.1:0"], ["token", "create", "ci", "--rights", "read"], ["verify"]):
        refusal = server.task(*words, status=2)
        assert f"its catalog {fault}" in refusal and "opkiln-server restore" in refusal
    assert files_in(server.data) == before

    (server.data / "catalog.sqlite").unlink(missing_ok=True)
    server.task("restore", tmp_path / "backup")
    with server:
        assert "a.onnx" in server.text("members", "-p", "camera")
    assert list(files_in(server.data / "set-aside").values()) == [newer.read_bytes()]


@pytest.fixture
def rolled_back(tmp_path):
    """A stopped server whose catalog is a copy from before b.onnx. The right one is `newer.sqlite`."""
    server = Server(tmp_path, *MONITOR)
    for copy, model in [
        ("older", binary(tmp_path / "a.onnx")),
        ("newer", binary(tmp_path / "b.onnx", "Mul")),
    ]:
        with server:
            server.upload("camera", model)
        shutil.copy(server.data / "catalog.sqlite", tmp_path / f"{copy}.sqlite")
    shutil.copy(tmp_path / "older.sqlite", server.data / "catalog.sqlite")
    return server


def test_an_older_catalog_sets_blobs_aside_and_the_right_one_takes_them_back(rolled_back, tmp_path):
    server = rolled_back
    server.start("--disk-cap", 1)
    server.call("gc")
    assert "does not know 1 blob" in server.log
    assert metrics(server)["opkiln_set_aside_bytes"] == (tmp_path / "b.onnx").stat().st_size
    server.stop()
    shutil.copy(tmp_path / "newer.sqlite", server.data / "catalog.sqlite")
    with server:
        assert metrics(server)["opkiln_set_aside_blobs"] == 0
        assert "2 blobs" in server.task("verify")


def test_what_was_set_aside_goes_only_by_the_operators_command(rolled_back, tmp_path):
    digest = blob_of(tmp_path, tmp_path / "b.onnx").name
    with rolled_back as server:
        os.utime(server.data / "set-aside" / digest, (0, 0))
        server.restart("--retention-days", 0)
        server.call("gc")
        for words in ([], [digest, "0" * 64], [digest, "--all"], ["../catalog.sqlite"]):
            server.task("set-aside", "delete", *words, status=2)
        assert f"{digest}  1970-01-01" in server.task("set-aside", "list")
        assert "deleted 1 blob" in server.task("set-aside", "delete", digest)
        assert not files_in(server.data / "set-aside")


@pytest.mark.parametrize("restores", [True, False])
@pytest.mark.parametrize("by_name", [True, False])
def test_no_token_of_a_backup_works_until_it_is_confirmed(tmp_path, restores, by_name):
    old, new = Server(tmp_path / "old"), Server(tmp_path / "new")
    tokens = {name: old.use_new_token(name, "read") for name in ("good", "leaked", "early")}
    stale = shutil.copy(old.data / "revoked-tokens", tmp_path / "stale")
    old.task("token", "revoke", "early")
    old.task("backup", tmp_path / "backup" if restores else new.data)
    old.task("token", "revoke", "leaked")
    if restores:
        assert "2 tokens from a backup" in new.task("restore", tmp_path / "backup")

    def working():
        def works(token):
            environment = {**new.environment, "OPKILN_TOKEN": token}
            return subprocess.run([BIN / "opkiln", "products"], env=environment).returncode == 0

        return [name for name, token in tokens.items() if works(token)]

    with new:
        for words in (
            [],
            ["good", "early"],
            ["--revocations", stale],
            ["--revocations", old.data / "catalog.sqlite"],
        ):
            new.task("token", "confirm", *words, status=2)
        assert working() == [] and "token confirm" in new.log
        saved = tmp_path / "revoked.txt"
        saved.write_text((old.data / "revoked-tokens").read_text(), encoding="utf-8-sig", newline="\r\n")
        new.task("token", "confirm", *(["good"] if by_name else ["--revocations", saved]))
        assert working() == ["good"]


def test_an_older_catalog_lets_nobody_in_whom_the_newer_kept_out(tmp_path):
    server, catalog = Server(tmp_path), tmp_path / "data/catalog.sqlite"
    with server:
        server.upload("camera", binary(tmp_path / "a.onnx"))
    without_tokens = catalog.read_bytes()
    server.use_new_token("leaked", "admin")
    before_revoking = catalog.read_bytes()
    server.task("token", "revoke", "leaked")
    for older, refusal in [
        (before_revoking, "has been revoked"),
        (without_tokens, "does not know the token"),
    ]:
        catalog.write_bytes(older)
        with server:
            assert refusal in server.refusal("products")
    server.use_new_token("new", "read")
    with server:
        server.call("products")


@pytest.mark.parametrize(
    ("harm", "state"),
    [
        (Path.unlink, "missing"),
        (lambda blob: shutil.rmtree(blob.parent.parent), "missing"),
        (lambda blob: blob.write_bytes(blob.read_bytes().replace(b"\x80?", b"\x81?")), "damaged"),
    ],
)
def test_a_harmed_blob_is_never_used_and_an_upload_repairs_it(own_server, tmp_path, harm, state):
    server, model = own_server, binary(tmp_path / "a.onnx")
    server.upload("camera", model)
    harm(blob_of(server.data, model))
    for words in (
        ["release", "create", "camera@1", "--no-library"],
        ["build", "-p", "camera", "--target", TARGET, "--verify", "-o", tmp_path / "out"],
    ):
        assert f"a.onnx is {state}; upload it again" in server.refusal(*words)
    assert f"sent {model.stat().st_size} bytes" in server.call("upload", "-p", "camera", model).stderr
    assert "sent 0 bytes" in server.call("upload", "-p", "camera", model).stderr
    server.task("backup", tmp_path / "backup")
    server.call("release", "create", "camera@1", "--no-library")


def test_a_missing_blob_cannot_be_named_by_its_digest_alone(own_server, api, tmp_path):
    own_server.upload("camera", model := binary(tmp_path / "a.onnx"))
    blob_of(own_server.data, model).unlink()
    header, _ = api.upload_parts("radar", "a.onnx", model.read_bytes())
    with pytest.raises(grpc.RpcError, match="it was not sent"):
        api.connect(own_server.address).Upload(iter([header]))


def test_a_collection_leaves_no_row_of_what_has_gone(tmp_path):
    (tmp_path / "own.config").write_text("own;1,2;" + ",".join(f"Op{n}" for n in range(500)))

    def rows():
        with open_catalog(server) as catalog:
            tables = catalog.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
            tables.remove(("properties",))  # What the catalog knows about itself.
            return {name: catalog.execute(f"SELECT count(*) FROM {name}").fetchone() for (name,) in tables}

    with Server(tmp_path, "--retention-days", 0) as server:
        server.upload("camera", binary(tmp_path / "a.onnx"))
        before = rows()
        server.upload("old", tmp_path / "own.config", binary(tmp_path / "b.onnx", constant=2))
        server.call("remove", "-p", "old", "--whole-product")
        server.call("gc")
        assert rows() == before
        server.task("verify")


def test_every_numeric_setting_has_a_range(tmp_path):
    server, file = Server(tmp_path), tmp_path / "opkiln.toml"
    usage = [line.split() for line in server.task("--help").splitlines() if line.startswith("  --")]
    numeric = {
        flag[2:]
        for flag, kind, *_ in usage
        if kind.startswith(("SIZE", "TIME", "INT", "UINT")) or ".." in kind
    }
    assert {"jobs", "retention-days", "disk-cap", "backup-every"} < numeric
    for key in numeric:
        wrong = [
            "-1",
            '""',
            '"-1GB"',
            "true",
            "[]",
            '"1.5"',
            f'"{2**64 + 1}"',
            f'"{2**63 - 1}s"',
            '"9000000TB"',
        ]
        for value in wrong if key == "retention-days" else [*wrong, "0"]:
            file.write_text(f"{key} = {value}\n")
            refusal = server.task("--settings", file, "verify", status=2)
            assert "opkiln.toml:1: " in refusal and key in refusal, value
        assert key in server.task(f"--{key}", "", "verify", status=2)
    for quota in ("camera", "camera=", "camera=-1", "=1GB"):
        assert "no catalog" not in server.task("--quota", quota, "verify", status=2)
    assert "outside the data folder" in server.task("--backup-dir", server.data / "blobs", status=2)


def test_an_empty_setting_does_not_open_the_server(tmp_path):
    (tmp_path / "opkiln.toml").write_text('allow-anonymous = ""\n')
    refusal = Server(tmp_path).task("--settings", tmp_path / "opkiln.toml", "verify", status=2)
    assert "allow-anonymous needs a value" in refusal


def backups_in(folder):
    return sorted(folder.glob("2*Z"))


def wait_for_backups(server, count, message="wrote the backup"):
    before = server.log.count(message)
    wait_until(lambda: server.log.count(message) >= before + count)


def test_scheduled_backups_share_blobs_and_the_last_few_stay(tmp_path):
    folder, model = tmp_path / "backups", binary(tmp_path / "a.onnx")
    (folder / "notes").mkdir(parents=True)
    with Server(tmp_path, *MONITOR, "--backup-dir", folder, "--backup-keep", 2) as server:
        server.upload("camera", model)
        server.restart("--backup-every", "1s")
        wait_for_backups(server, 3)
        server.restart()
        assert metrics(server)["opkiln_backup_age_seconds"] < 3600
    older, newer = backups_in(folder)
    assert blob_of(older, model).samefile(blob_of(newer, model)) and (folder / "notes").exists()
    assert not blob_of(newer, model).samefile(blob_of(server.data, model))

    restored = Server(tmp_path / "restored")
    restored.task("restore", newer)
    with restored:
        assert "a.onnx" in restored.text("members", "-p", "camera")

    # As when the data's volume is not mounted.
    with Server(
        tmp_path / "empty", "--backup-dir", folder, "--backup-keep", 1, "--backup-every", "1s"
    ) as empty:
        wait_for_backups(empty, 2)
    assert older.exists() and newer.exists()


def test_a_failing_backup_shows_and_costs_no_good_one(tmp_path):
    folder, model = tmp_path / "backups", binary(tmp_path / "a.onnx")
    with Server(tmp_path, *MONITOR, "--backup-dir", folder, "--backup-keep", 1) as server:
        wait_until(lambda: "wrote the backup" in server.log)
        good = backups_in(folder)
        server.upload("camera", model)
        blob_of(server.data, model).write_bytes(b"rot")
        server.restart("--backup-every", "1s")
        wait_for_backups(server, 1, "(camera/a.onnx) is damaged")
        assert metrics(server)['opkiln_backups_total{result="failed"}'] >= 1 and backups_in(folder) == good
        server.upload("camera", model)
        wait_until(lambda: not good[0].exists())


def test_the_last_backup_from_before_an_older_catalog_is_kept(rolled_back, tmp_path):
    server, folder = rolled_back, tmp_path / "backups"
    server.flags += ["--backup-dir", folder, "--backup-keep", 1, "--backup-every", "1s"]
    for copy in ("newer", "older"):
        shutil.copy(tmp_path / f"{copy}.sqlite", server.data / "catalog.sqlite")
        with server:
            wait_for_backups(server, 2)
    assert [blob_of(backup, tmp_path / "b.onnx").exists() for backup in backups_in(folder)] == [True, False]
