"""Times whole commands against a server on loopback.

Usage: tests/bench/run command_bench
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

import examples
from harness import TARGET, Server, Word

ROUNDS = 9


def large_model(path: Path, seed: int, megabytes: int = 15) -> Path:
    weights = np.random.default_rng(seed).random((1000, 250 * megabytes), np.float32)
    graph = "g (float[1,1000] x) => (float[1,n] y) { y = MatMul(x, w) }"
    onnx.save(examples.model(graph, w=weights), path)
    return path


def report(what: str, command: Callable[[], object]) -> None:
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        command()
        seconds.append(time.perf_counter() - start)
    print(f"{what:52} {statistics.median(seconds) * 1e3:6.0f} ms")


def main(folder: Path) -> None:
    known, new = large_model(folder / "known.onnx", 1), large_model(folder / "new.onnx", 2)
    with Server(folder) as server:
        server.upload("camera", known)
        server.call("release", "create", "camera@1", "--target", TARGET)
        report("starting the command (--version)", lambda: server.call("--version"))
        report(
            "check of a 15 MB model that is new to the server",
            lambda: server.call("check", "--release", "camera@1", new),
        )
        report("upload of a 15 MB model that the server has", lambda: server.upload("camera", known))
        report("build of a known selection", lambda: server.build("camera"))
        print("that upload:", server.call("upload", "--product", "camera", known).stderr.strip())
        outline: list[Word] = [
            "upload",
            "--product",
            "large",
            "--no-weights",
            large_model(folder / "large.onnx", 3, 1000),
        ]
        print("the first upload of the next:", server.call(*outline).stderr.strip())
        report("upload --no-weights of a 1 GB model", lambda: server.call(*outline))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
