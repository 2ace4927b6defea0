"""Compiles on distcc workers and objects shared through Redis, with the real daemons."""

import contextlib
import os
import signal
import socket
import subprocess

import pytest

from harness import TARGET, Server, wait_until
from tiny_models import assert_runs, binary, files_in

pytestmark = pytest.mark.deep


class Daemon:
    """On a free loopback port, with its output in `log`."""

    def __init__(self, log, *words):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.log = log
        with log.open("w") as output:
            command = [*words, "--port", str(self.port)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
        wait_until(self.is_listening)

    def is_listening(self):
        assert self.process.poll() is None, self.log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def close(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def worker(log):
    flags = "--daemon --no-detach --log-stderr --listen=127.0.0.1 --allow=127.0.0.1 --jobs=2"
    return contextlib.closing(Daemon(log, "distccd", *flags.split(), "--log-level=info"))


def compiled_by(daemon):
    return daemon.log.read_text().count("COMPILE_OK")


def test_a_build_outlives_a_worker_and_another_server_reuses_its_objects(tmp_path):
    model = binary(tmp_path / "a.onnx")
    with (
        worker(tmp_path / "doomed.log") as doomed,
        worker(tmp_path / "steady.log") as steady,
        contextlib.closing(
            Daemon(tmp_path / "redis.log", "redis-server", "--bind", "127.0.0.1", "--save", "")
        ) as redis,
    ):
        hosts = f"127.0.0.1:{doomed.port}/2 127.0.0.1:{steady.port}/2"
        flags = [
            "--distcc-hosts",
            hosts,
            "--jobs",
            4,
            "--remote-cache",
            f"redis://127.0.0.1:{redis.port}|operation-timeout=60000|connect-timeout=10000",
        ]

        with Server(tmp_path / "first", *flags, compiler_cache=tmp_path / "first/cache") as first:
            first.upload("camera", model)
            first.call("build", "-p", "camera", "--target", TARGET, "--no-wait")
            wait_until(lambda: compiled_by(doomed))
            doomed.close()
            assert first.json("builds", "list")["builds"][0]["state"] == "STATE_RUNNING"
            library = first.build("camera")
            assert_runs(library, model)
        compiles = compiled_by(steady)
        assert compiles

        with Server(tmp_path / "second", *flags, compiler_cache=tmp_path / "second/cache") as second:
            second.upload("camera", model)
            assert files_in(second.build("camera")) == files_in(library)
            stats = subprocess.check_output(
                ["ccache", "-d", tmp_path / "second/cache", "--print-stats"], text=True
            )
            assert "\ncache_miss\t0\n" in stats and compiled_by(steady) == compiles

            redis.close()
            second.upload("speech", binary(tmp_path / "b.onnx", "Mul"))
            assert_runs(second.build("speech"), tmp_path / "b.onnx")
