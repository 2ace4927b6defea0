"""Compares each model's reduced library with the full ONNX Runtime, and prints a Markdown table.

Usage: inference.py [MODEL[:INPUT_DIR]...]

INPUT_DIR holds input_0.pb, input_1.pb, ...; without it the inputs are made up. The default models are
those of networks.py. The compiler's cache starts empty, so the first build's time is that of a new server.
"""

import itertools
import multiprocessing
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import onnx
import onnxruntime
from onnx import numpy_helper

sys.path += [
    str(Path(__file__).parents[2] / folder) for folder in ("deploy", "tests/conformance", "tests/e2e")
]
from harness import TARGET, Server
from libopkiln import Session, Tensor
from networks import NETWORKS
from try_model import Array, made_up_inputs

ROUNDS = 3
SECONDS_PER_ROUND = 0.4


@dataclass
class Figures:
    start: float  # Seconds to load and to run once, which is when we plan and pack.
    peak: float  # Bytes that the process grew by.
    latency: float


def on_opkiln(library: Path, model: Path, inputs: dict[str, Array], threads: int) -> Callable[[], object]:
    session = Session(model, threads, library)
    tensors = [Tensor.of(name, array) for name, array in inputs.items()]
    bound = (Tensor * len(tensors))(*tensors)
    session.run_tensors(tensors)
    return lambda: session.library.opkiln_run(session.handle, bound, len(tensors), None)


def on_onnxruntime(model: Path, inputs: dict[str, Array], threads: int) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for output in session.get_outputs():
        binding.bind_output(output.name)
    session.run_with_iobinding(binding)
    return lambda: session.run_with_iobinding(binding)


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(library: Path | None, model: Path, inputs: dict[str, Array], threads: int) -> Figures:
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, began = memory("VmRSS"), time.perf_counter()
    run = on_opkiln(library, model, inputs, threads) if library else on_onnxruntime(model, inputs, threads)
    times = [time.perf_counter()]
    while times[-1] - times[0] < SECONDS_PER_ROUND:
        run()
        times.append(time.perf_counter())
    latency = statistics.median(after - before for before, after in itertools.pairwise(times))
    return Figures(times[0] - began, memory("VmHWM") - before, latency)


def compare(library: Path, model: Path, inputs: dict[str, Array], threads: int) -> list[Figures]:
    """Ours and theirs: the best of interleaved rounds, each in a new process."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rounds = [
            [pool.apply(measure, (side, model, inputs, threads)) for side in (library, None)]
            for _ in range(ROUNDS)
        ]
    return [
        Figures(min(f.start for f in side), min(f.peak for f in side), min(f.latency for f in side))
        for side in zip(*rounds, strict=True)
    ]


def inputs_of(model: Path, folder: str) -> dict[str, Array]:
    if not folder:
        return made_up_inputs(onnxruntime.InferenceSession(model))
    return {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in map(onnx.load_tensor, Path(folder).glob("input_*.pb"))
    }


def main(arguments: list[str], scratch: Path) -> None:
    if not arguments:
        for network in NETWORKS:
            arguments.append(str(scratch / f"{network.__name__}.onnx"))
            onnx.save(network(), arguments[-1])
    target = "x86-64-v4" if "avx512bw" in Path("/proc/cpuinfo").read_text() else TARGET
    print("| Model | Library, bytes | Build, s | 1 thread, ms | 2 threads, ms | Start, ms | Memory, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    with Server(scratch / "server", compiler_cache=scratch / "cache") as server:
        for number, argument in enumerate(arguments):
            path, _, folder = argument.partition(":")
            model = Path(path)
            server.upload(f"product-{number}", model)
            began = time.perf_counter()
            library = server.build(f"product-{number}", target=target) / "lib/libopkiln.so"
            seconds = time.perf_counter() - began
            inputs = inputs_of(model, folder)
            one, two = (compare(library, model, inputs, threads) for threads in (1, 2))
            ratios.append([ours.latency / theirs.latency for ours, theirs in (one, two)])
            cells = [
                model.stem,
                f"{library.stat().st_size:,}",
                f"{seconds:.1f}",
                *(" / ".join(f"{side.latency * 1e3:.3g}" for side in sides) for sides in (one, two)),
                " / ".join(f"{side.start * 1e3:.1f}" for side in one),
                " / ".join(f"{side.peak / 1e6:.1f}" for side in one),
            ]
            print("|", " | ".join(cells), "|", flush=True)
    means = " and ".join(f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    print(f"\nPairs are opkiln / ONNX Runtime {onnxruntime.__version__}. Mean latency ratios: {means}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:], Path(temporary))
