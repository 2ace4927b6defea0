"""The life of a build. A wrapper around the real ccache holds compiles back, or spoils them."""

import shlex
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import BIN, TARGET, Server, wait_until
from tiny_models import assert_runs, binary, files_in, manifest


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Compiles:
    def __init__(self, folder):
        self.hold, self.spoil, self.pids = folder / "hold", folder / "spoil", folder / "pids"
        folder.mkdir()
        (folder / "ccache").write_text(f"""#!/bin/sh
            [ "$1" = --version ] && exit
            case $PWD in */builds/*) ;; *) exec {shutil.which("ccache")} "$@" ;; esac  # The self-test.
            here={shlex.quote(str(folder))}
            echo $$ >>"$here/pids"
            while [ -e "$here/hold" ]; do sleep 0.05; done
            [ -e "$here/spoil" ] && set -- "$@" -fno-such-flag
            exec {shutil.which("ccache")} "$@"
            """)
        (folder / "ccache").chmod(0o755)

    def wait_for_start(self):
        wait_until(lambda: self.pids.exists() and self.pids.read_text())

    def wait_for_end(self):
        wait_until(lambda: not any(map(is_alive, self.pids.read_text().split())))


@pytest.fixture
def compiles(tmp_path):
    return Compiles(tmp_path / "tools")


@pytest.fixture
def server(compiles, tmp_path):
    server = Server(tmp_path / "server", "--builds", 1)
    server.search_path = f"{tmp_path / 'tools'}:{server.search_path}"
    with server:
        server.upload("camera", binary(tmp_path / "a.onnx"))
        yield server


def start(server, product="camera"):
    return server.json("build", "-p", product, "--target", TARGET, "--no-wait")["key"]


def states(server):
    return [build["state"].removeprefix("STATE_") for build in server.json("builds", "list")["builds"]]


def test_equal_requests_share_a_build_and_cancelling_ends_its_processes(server, compiles, tmp_path):
    compiles.hold.touch()
    server.upload("speech", binary(tmp_path / "b.onnx", "Mul"))
    running, queued = start(server), start(server, "speech")
    compiles.wait_for_start()
    assert start(server) == running
    assert states(server) == ["QUEUED", "RUNNING"]

    for key in (queued, running):
        assert server.json("builds", "cancel", key[:12])["state"] == "STATE_CANCELLED"
    compiles.wait_for_end()
    assert "cancelled" in server.refusal("builds", "watch", running)
    compiles.hold.unlink()
    assert manifest(server.build("camera"))["library"]["key"] == running


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_build_resumes_after_a_restart(server, compiles, how):
    compiles.hold.touch()
    key = start(server)
    compiles.wait_for_start()
    server.stop(how)
    compiles.wait_for_end()
    compiles.hold.unlink()
    server.start()
    assert server.json("builds", "watch", key)["state"] == "STATE_SUCCEEDED"


def test_a_failure_shows_the_compiler_and_is_not_kept(server, compiles, tmp_path):
    compiles.spoil.touch()
    assert "-fno-such-flag" in server.refusal(
        "build", "-p", "camera", "--target", TARGET, "-o", tmp_path / "out"
    )
    assert states(server) == ["FAILED"]
    compiles.spoil.unlink()
    assert_runs(server.build("camera"), tmp_path / "a.onnx")


def test_a_finished_build_outlives_the_server_and_a_damaged_one_is_made_again(server, compiles, tmp_path):
    first = files_in(server.build("camera"))
    compiles.pids.unlink()
    server.restart()
    assert files_in(server.build("camera")) == first
    assert not compiles.pids.exists()

    (archive,) = (blob for blob in (server.data / "blobs").glob("*/*") if tarfile.is_tarfile(blob))
    archive.write_bytes(archive.read_bytes()[:-5000])
    assert files_in(server.build("camera")) == first


def test_a_missing_compiler_is_named(server, tmp_path):
    server.search_path = str(tmp_path / "tools")
    server.restart()
    assert f"target {TARGET} needs" in server.refusal(
        "build", "-p", "camera", "--target", TARGET, "--no-wait"
    )


def test_a_waiting_client_rides_out_a_restart(server, compiles, tmp_path):
    compiles.hold.touch()
    command = [
        BIN / "opkiln",
        "build",
        "-p",
        "camera",
        "--target",
        TARGET,
        "-o",
        tmp_path / "out",
        "--retries",
        "12",
    ]
    with subprocess.Popen(command, env=server.environment) as client:
        compiles.wait_for_start()
        server.stop()
        compiles.hold.unlink()
        server.listen = server.address
        server.start()
    assert client.returncode == 0
    assert_runs(tmp_path / "out", tmp_path / "a.onnx")


def test_callers_take_turns_and_none_fills_the_queue(server, compiles, tmp_path):
    server.restart("--max-queue", 4)
    for op in ("Mul", "Sub", "Div", "Max", "Min"):
        server.upload(op, binary(tmp_path / f"{op}.onnx", op))
    compiles.hold.touch()
    server.use_new_token("greedy", "write")
    first = start(server)
    compiles.wait_for_start()
    for op in ("Mul", "Sub", "Div"):
        start(server, op)
    assert "kept for others" in server.refusal("build", "-p", "Max", "--target", TARGET, "--no-wait")
    server.use_new_token("other", "write")
    last = start(server, "Min")
    server.call("builds", "cancel", first)
    wait_until(lambda: "RUNNING" in states(server))
    builds = server.json("builds", "list")["builds"]
    assert [build["key"] for build in builds if build["state"] == "STATE_RUNNING"] == [last]


def test_a_full_queue_refuses_only_new_builds(server, compiles, tmp_path):
    server.restart("--max-queue", 1)
    compiles.hold.touch()
    server.upload("speech", binary(tmp_path / "b.onnx", "Mul"))
    server.upload("radar", binary(tmp_path / "c.onnx", "Sub"))
    start(server)
    compiles.wait_for_start()
    assert start(server, "speech") == start(server, "speech")
    assert "queue is full" in server.refusal("build", "-p", "radar", "--target", TARGET, "--no-wait")


def test_limits_end_a_compile_and_a_wait(server, compiles, tmp_path):
    build = ["build", "-p", "camera", "--target", TARGET, "-o", tmp_path / "out"]
    compiles.hold.touch()
    assert "within 1 s" in server.refusal(*build, "--timeout", 1)
    server.restart("--compile-seconds", 1)
    assert "past the limit of 1 s" in server.refusal(*build)
    compiles.wait_for_end()


def test_a_compile_cannot_take_more_than_its_memory(tmp_path):
    with Server(tmp_path, "--compile-memory", "20MB", compiler_cache=tmp_path / "empty") as server:
        server.upload("camera", binary(tmp_path / "a.onnx"))
        assert "memory" in server.refusal("build", "-p", "camera", "--target", TARGET, "-o", tmp_path / "out")
