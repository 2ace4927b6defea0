"""Starts a real server and drives the real command."""

import json
import os
import signal
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from try_model import host_target

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("OPKILN_BIN", ROOT / "build/bin")).resolve()
# It outlives the tests, so that a second run compiles only what has changed.
COMPILER_CACHE = BIN.parent / "test-compiler-cache"
TARGET = host_target()
TIMEOUT_SECONDS = 900

Word = str | int | Path


def fastest_target() -> str:
    return "x86-64-v4" if "avx512bw" in Path("/proc/cpuinfo").read_text() else TARGET


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Server:
    """A context manager for a server on a free loopback port, with its data and its log in `folder`."""

    def __init__(self, folder: Path, *flags: Word, compiler_cache: Path = COMPILER_CACHE) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.data = folder / "data"
        self.flags = ["--compiler-cache", compiler_cache, *flags]
        self.search_path = os.environ["PATH"]
        self.programs = BIN
        self.listen = "127.0.0.1:0"
        self.launcher: list[Word] = []  # Words before the server's own.
        self.variables: dict[str, str] = {}  # For `opkiln`.

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, *flags: Word) -> None:
        words = [
            self.programs / "opkiln-server",
            "--data",
            self.data,
            "--listen",
            self.listen,
            *self.flags,
            *flags,
        ]
        environment = {**os.environ, "PATH": self.search_path}
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, [*self.launcher, *words])),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=environment,
            )
        assert self.process.stdout
        with self.process.stdout as output:
            self.address = output.readline().removeprefix("listening on ").strip()
            if "--http" in words:
                self.url = output.readline().removeprefix("the page is at ").strip()
            if "--monitor" in words:
                self.monitor = next((line.split()[-1] for line in output if line.startswith("monitor")), "")
        assert self.address, self.log

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        status = self.process.wait(60)
        assert status == (0 if how == signal.SIGTERM else -how), self.log

    def restart(self, *flags: Word) -> None:
        self.stop()
        self.start(*flags)

    @property
    def environment(self) -> dict[str, str]:
        return {
            **os.environ,
            "OPKILN_SERVER": self.address,
            "PATH": f"{BIN}:{os.environ['PATH']}",
            **self.variables,
        }

    @property
    def log(self) -> str:
        return (self.folder / "server.log").read_text()

    def task(self, *words: Word, status: int = 0) -> str:
        """All that `opkiln-server` prints for a task on this data folder."""
        command = [str(self.programs / "opkiln-server"), *map(str, words), "--data", str(self.data)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def use_new_token(self, name: str, rights: str, *products: str) -> str:
        limits = [f"--product={product}" for product in products]
        self.variables["OPKILN_TOKEN"] = self.task(
            "token", "create", name, "--rights", rights, *limits
        ).strip()
        return self.variables["OPKILN_TOKEN"]

    def call(self, *words: Word, status: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs `opkiln`, which must exit with `status`."""
        command = [str(self.programs / "opkiln"), *map(str, words)]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        assert done.returncode == status, (
            f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
        return done

    def text(self, *words: Word, status: int = 0) -> str:
        return self.call(*words, status=status).stdout

    def json(self, *words: Word, status: int = 0) -> Any:
        return json.loads(self.text(*words, "--json", status=status))

    def refusal(self, *words: Word) -> str:
        return self.call(*words, status=2).stderr

    def upload(self, product: str, *words: Word) -> Any:
        return self.json("upload", "--product", product, *words)

    def build(self, product: str | None, *flags: Word, target: str = TARGET) -> Path:
        """The folder of the unpacked bundle. No product means all kernels."""
        folder = self.folder / f"bundle-{uuid.uuid4().hex}"
        subject = ["--product", product] if product else ["--all-kernels"]
        self.call("build", *subject, "--target", target, "-o", folder, *flags)
        return folder
