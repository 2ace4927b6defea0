"""Crashes, a full disk, backups and damage."""

import collections
import contextlib
import hashlib
import io
import itertools
import random
import signal
import sqlite3
import subprocess
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from harness import TARGET, Server, wait_until
from tiny_models import binary, files_in, padded

RADAR = {"product": "radar", "target": TARGET}


class CrashLoad:
    """Uploads and builds until the server dies, and remembers what the server said."""

    def __init__(self, api, model):
        self.api, self.model = api, model
        self.numbers = itertools.count()
        self.acknowledged = {}
        self.libraries = collections.Counter()
        self.under_way, self.last_step = threading.Event(), threading.Event()

    def upload(self, stub):
        for number in self.numbers:
            name, content = f"{number}.onnx", padded(self.model, f"{number} ".encode() * 1000 ** (number % 2))
            stub.Upload(self.api.upload_parts("camera", name, content))
            self.acknowledged[name] = hashlib.sha256(content).hexdigest()
            self.under_way.set()

    def download(self, stub):
        parts = list(stub.Download(self.api.builds.DownloadRequest(build=RADAR)))
        with tarfile.open(fileobj=io.BytesIO(b"".join(part.data for part in parts))) as bundle:
            self.libraries[bundle.extractfile("lib/libopkiln.so").read()] += 1

    def build(self, stub):
        while True:
            key = stub.StartBuild(self.api.builds.BuildRequest(**RADAR)).key
            for build in stub.WatchBuild(self.api.builds.BuildKey(key=key)):
                if build.steps_done == build.steps > 0:
                    self.last_step.set()
            self.download(stub)
            stub.CollectGarbage(self.api.builds.CollectGarbageRequest())  # So that it must be built again.


@pytest.mark.parametrize("rounds", [5, pytest.param(200, marks=pytest.mark.deep)])
def test_kill_9_loses_nothing_that_was_acknowledged(api, tmp_path, rounds):
    model, delays = binary(tmp_path / "a.onnx"), random.Random(7)
    load = CrashLoad(api, model.read_bytes())
    with Server(tmp_path / "server", "--retention-days", 0) as server, ThreadPoolExecutor(3) as pool:
        server.upload("radar", model)
        load.download(api.connect(server.address))
        for number in range(rounds):
            stub = api.connect(server.address)
            load.under_way.clear()
            load.last_step.clear()
            jobs = [pool.submit(job, stub) for job in (load.upload, load.upload, load.build)]
            assert load.under_way.wait(60)
            if number % 2:  # While a build's result is checked, stored, served or collected.
                assert load.last_step.wait(300)
                time.sleep(delays.uniform(0, 0.1))
            else:
                time.sleep(delays.random() ** 3)  # Mostly early, and at most a second in.
            server.stop(signal.SIGKILL)
            for job in jobs:
                assert isinstance(job.exception(), grpc.RpcError)
                assert job.exception().code().name == "UNAVAILABLE"
            server.start()
            members = {
                member["name"]: member["digest"]
                for member in server.json("members", "-p", "camera")["members"]
            }
            assert load.acknowledged.items() <= members.items()

        load.download(api.connect(server.address))
        assert len(load.libraries) == 1
        server.call("gc")
        server.task("verify")
        assert {blob.name for blob in server.data.glob("blobs/*/*")} == {
            *members.values(),
            hashlib.sha256(load.model).hexdigest(),
        }
        assert not list(server.data.glob("scratch/draft-*"))
        started, succeeded = server.log.count("build started"), server.log.count("build succeeded")
        print(f"{len(load.acknowledged)} uploads acknowledged, {load.libraries.total()} libraries served")
        print(f"{started} builds started, {succeeded} ended")


def test_a_full_disk_is_named_and_passes(tmp_path):
    server = Server(tmp_path)
    server.data.mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=32m small "$0" && exec "$@"', server.data]
    if subprocess.run([*mount, "true"]).returncode:
        pytest.skip("a small disk needs user namespaces")
    server.launcher = mount
    with server:
        # Its files would make room as they go.
        wait_until(lambda: "passed its self-test" in server.log)
        server.upload("camera", binary(tmp_path / "a.onnx"))
        filler = Path(f"/proc/{server.process.pid}/root{server.data}/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(32 << 20))
        changes = [
            ["upload", "-p", "camera", binary(tmp_path / "b.onnx", constant=2)],
            ["budget", "-p", "camera", "10MB"],
            ["build", "-p", "camera", "--target", TARGET, "-o", tmp_path / "out"],
        ]
        for words in changes:
            assert "disk is full" in server.refusal(*words)
        assert len(server.json("members", "-p", "camera")["members"]) == 1
        filler.unlink()
        for words in changes:
            server.call(*words)


def test_a_backup_of_a_running_server_restores_all_but_its_builds(own_server, tmp_path):
    own_server.use_new_token("ci", "write")
    own_server.upload("camera", binary(tmp_path / "a.onnx"))
    own_server.call("release", "create", "camera@1", "--target", TARGET)
    own_server.call("pin", "-p", "camera", "Relu")
    assert "4 blobs" in own_server.task("backup", tmp_path / "backup")
    assert "already holds" in own_server.task("backup", tmp_path / "backup", status=2)
    assert "another server" in own_server.task("restore", tmp_path / "backup", status=2)

    restored = Server(tmp_path / "restored")
    restored.variables = own_server.variables
    assert "holds no catalog" in restored.task("restore", tmp_path / "nowhere", status=2)
    restored.task("restore", tmp_path / "backup")
    restored.task("token", "confirm", "ci")
    with restored:
        restored.task("verify")
        for words in (["history", "-p", "camera"], ["config", "-p", "camera"], ["usage"]):
            assert restored.text(*words) == own_server.text(*words)
        for server in (own_server, restored):
            server.call("release", "download", "camera@1", "-o", server.folder / "release")
    assert files_in(restored.folder / "release") == files_in(own_server.folder / "release")


def test_backups_are_whole_while_models_come_and_go(api, tmp_path):
    model, done = binary(tmp_path / "a.onnx").read_bytes(), threading.Event()

    def churn(stub):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            stub.Upload(api.upload_parts("camera", "a.onnx", padded(model, b"%d" % number)))
            stub.CollectGarbage(api.builds.CollectGarbageRequest())

    with Server(tmp_path, "--retention-days", 0) as server, ThreadPoolExecutor() as pool:
        job = pool.submit(churn, api.connect(server.address))
        try:
            for number in range(5):
                copy = Server(tmp_path / f"copy{number}")
                server.task("backup", copy.data)
                copy.task("verify")
                server.task("verify")
        finally:
            done.set()
        job.result()


def test_verify_names_each_kind_of_damage_and_backup_refuses_it(own_server, tmp_path):
    own_server.upload("camera", *(binary(tmp_path / f"{n}.onnx", constant=n) for n in range(3)))
    assert "3 blobs" in own_server.task("verify")
    digests = [member["digest"] for member in own_server.json("members", "-p", "camera")["members"]]
    flipped, lost, _ = (own_server.data / "blobs" / digest[:2] / digest for digest in digests)
    flipped.write_bytes(flipped.read_bytes()[::-1])
    assert "(camera/0.onnx) is damaged" in own_server.task("backup", tmp_path / "backup", status=2)
    assert not (tmp_path / "backup/catalog.sqlite").exists()

    lost.unlink()
    with contextlib.closing(sqlite3.connect(own_server.data / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE product_facets SET nodes = nodes + 1")
        catalog.execute("UPDATE products SET stored_bytes = 1")
        catalog.execute("INSERT INTO history VALUES (99, 1, '{}')")
    assert own_server.task("verify", status=1).splitlines() == [
        "catalog: rows of history name missing products",
        "catalog: the usage of camera is not the sum of its members'",
        "catalog: the bytes of camera are not the sum of its files'",
        f"blob {digests[0]} (camera/0.onnx) is damaged",
        f"blob {digests[1]} (camera/1.onnx) is missing",
    ]
