"""Compares each model's reduced library with ONNX Runtime, and with OpenVINO and MNN if they are installed.

Usage: tests/bench/run inference [MODEL[:INPUT_DIR]...]

INPUT_DIR holds input_0.pb, input_1.pb, ...; without it the inputs are made up. The default models are
those of networks.py. It prints a Markdown table, with a dash for a peer that fails or gives other outputs.
The variable TARGET names another target than the fastest for this CPU.
"""

import itertools
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper

from engines import ENGINES, INSTALLED, MemoryGrowth, Task, agree, ort_session
from harness import Server, fastest_target
from networks import NETWORKS
from try_model import Array, made_up_inputs

TARGET = os.environ.get("TARGET", fastest_target())
ROUNDS = 3
SECONDS_PER_ROUND = 0.3


@dataclass
class Figures:
    start: float  # Seconds to load and to run once, which is when we plan and pack.
    megabytes: float
    latency: float


def measure(engine: str, task: Task) -> tuple[list[Any], Figures]:
    growth, began = MemoryGrowth(), time.perf_counter()
    opened = ENGINES[engine](task)
    times = [time.perf_counter()]
    while times[-1] - times[0] < SECONDS_PER_ROUND:
        opened.run()
        times.append(time.perf_counter())
    latency = statistics.median(after - before for before, after in itertools.pairwise(times))
    return opened.outputs, Figures(times[0] - began, growth.megabytes(), latency)


def compare(task: Task) -> dict[str, Figures]:
    """Each engine's fastest of some interleaved rounds, each in a new process."""
    expected = ort_session(task.model, 1).run(None, task.inputs)
    rounds: dict[str, list[Figures]] = {engine: [] for engine in INSTALLED}
    for _, engine in itertools.product(range(ROUNDS), INSTALLED):
        if engine not in rounds:
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
            attempt = process.submit(measure, engine, task)
        if not attempt.exception() and agree(attempt.result()[0], expected):
            rounds[engine].append(attempt.result()[1])
        elif engine == "opkiln":
            sys.exit(f"{task.model}: {attempt.exception() or 'wrong outputs'}")
        else:
            del rounds[engine]
    return {engine: min(found, key=lambda it: it.latency) for engine, found in rounds.items()}


def inputs_of(model: Path, folder: str) -> dict[str, Array]:
    if not folder:
        return made_up_inputs(ort_session(model, 1))
    tensors = map(onnx.load_tensor, Path(folder).glob("input_*.pb"))
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}


def over_fastest_peer(figures: dict[str, Figures]) -> float:
    return figures["opkiln"].latency / min(it.latency for name, it in figures.items() if name != "opkiln")


def main(arguments: list[str], scratch: Path) -> None:
    if not arguments:
        for network in NETWORKS:
            arguments.append(str(scratch / f"{network.__name__}.onnx"))
            onnx.save(network(), arguments[-1])
    multiprocessing.set_forkserver_preload(["__main__", *INSTALLED])
    titles = [
        "Model",
        "Bytes",
        *(f"{name}, ms" for name in INSTALLED),
        "Ratio",
        "On 2 threads",
        "Start, ms",
        "MB",
    ]
    print("|", " | ".join(titles), "|\n|---|" + "--:|" * (len(titles) - 1))
    ratios = []
    with Server(scratch / "server") as server:
        for number, argument in enumerate(arguments):
            path, _, folder = argument.partition(":")
            model = Path(path)
            server.upload(f"product-{number}", model)
            library = server.build(f"product-{number}", target=TARGET) / "lib/libopkiln.so"
            one, two = (
                compare(Task(model, library, inputs_of(model, folder), threads)) for threads in (1, 2)
            )
            ratios.append([over_fastest_peer(one), over_fastest_peer(two)])
            pair = one["opkiln"], one["onnxruntime"]
            cells = [
                model.stem,
                f"{library.stat().st_size:,}",
                *(f"{one[name].latency * 1e3:.3g}" if name in one else "-" for name in INSTALLED),
                *(f"{ratio:.2f}" for ratio in ratios[-1]),
                " / ".join(f"{side.start * 1e3:.0f}" for side in pair),
                " / ".join(f"{side.megabytes:.0f}" for side in pair),
            ]
            print("|", " | ".join(cells), "|", flush=True)
    for threads, column in enumerate(zip(*ratios, strict=True), 1):
        print(f"{threads} thread(s): mean {statistics.geometric_mean(column):.2f}, worst {max(column):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:], Path(temporary))
