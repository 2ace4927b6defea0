"""How long another product's uploads take, and the server's memory, beside one input at or past a limit.

Usage: tests/bench/run beside_greedy [CASE...]
"""

import itertools
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx

import examples
from generated_api import Api
from harness import BIN, Server, Word, wait_until
from heavy_inputs import long_chain, nested_functions, wide_config

SMALL_MODEL = examples.offset().SerializeToString()
# Commands in turn, each with how many times it runs at once.
Steps = list[tuple[int, list[Word]]]


def variant(number: int) -> bytes:
    return bytes(SMALL_MODEL + onnx.ModelProto(doc_string=str(number)).SerializeToString())


def come_and_go(*files: Path) -> Steps:
    return [
        (1, ["upload", "-p", "greedy", *files]),
        (1, ["release", "create", "greedy@1", "--no-library"]),
        (1, ["upload", "-p", "greedy", "--sync", long_chain(files[0].with_name("last.onnx"), 1)]),
        (1, ["upload", "-p", "passing", *files]),
        (1, ["remove", "-p", "passing", "--whole-product"]),
        (1, ["gc"]),
    ]


def many_members(folder: Path) -> Steps:
    (folder / "models").mkdir()
    for number in range(9_999):
        (folder / "models" / f"{number:0200}.onnx").write_bytes(variant(-1 - number))
    return come_and_go(folder / "models")


def checks(model: Path) -> Steps:
    return [(8, ["check", "-p", "other", model])]


CASES: dict[str, Callable[[Path], Steps]] = {
    "config-past-limit": lambda folder: [
        (1, ["upload", "-p", "greedy", wide_config(folder / "a.config", 1000, 1900)])
    ],
    "config-of-opsets": lambda folder: come_and_go(wide_config(folder / "a.config", 100, 200)),
    "config-of-operators": lambda folder: come_and_go(wide_config(folder / "a.config", 1, 11_900)),
    "many-members": many_members,
    "nested-functions": lambda folder: checks(nested_functions(folder / "a.onnx", 20)),
    "long-chain": lambda folder: checks(long_chain(folder / "a.onnx", 700_000)),
    "longest-chain": lambda folder: checks(long_chain(folder / "a.onnx", 2_000_000)),
}


def perform(server: Server, steps: Steps) -> int:
    """How many of the commands were refused."""
    refused = 0
    for copies, words in steps:
        command = [str(BIN / "opkiln"), *map(str, words)]
        calls = [
            subprocess.Popen(
                command, env=server.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            for _ in range(copies)
        ]
        refused += sum(call.wait() == 2 for call in calls)
    return refused


def measure(name: str, api: Api, folder: Path) -> None:
    steps, numbers = CASES[name](folder), itertools.count()
    with Server(folder) as server, ThreadPoolExecutor() as pool:
        wait_until(lambda: "passed its self-test" in server.log)
        stub = api.connect(server.address)

        def upload() -> float:
            time.sleep(0.02)
            start = time.monotonic()
            stub.Upload(api.upload_parts("other", "a.onnx", variant(next(numbers))))
            return time.monotonic() - start

        alone = max(upload() for _ in range(20))
        greedy, waits = pool.submit(perform, server, steps), [upload()]
        while not greedy.done():
            waits.append(upload())
        (peak,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    print(
        f"{name}: {len(waits)} uploads, up to {max(waits) * 1e3:.0f} ms (alone {alone * 1e3:.0f} ms), "
        f"{int(peak) >> 10} MiB, {greedy.result()} refused",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        generated = Api(Path(root))
        for case in sys.argv[1:] or CASES:
            (Path(root) / case).mkdir()
            measure(case, generated, Path(root) / case)
