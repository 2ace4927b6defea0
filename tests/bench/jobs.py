"""Whole jobs whose shapes change from run to run: time and memory beside ONNX Runtime, as a Markdown table.

Usage: tests/bench/run jobs [JOB...]
"""

import ctypes
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic

import job_networks as networks
from engines import MemoryGrowth, agree, ort_session
from harness import Server, fastest_target
from libopkiln import Session, Tensor
from try_model import Array

ROUNDS = 2

# From a model's inputs to its outputs, which are valid until the next call.
Run = Callable[[list[Any]], list[Any]]
Random = np.random.Generator


def search(run: Run, random: Random) -> Iterator[Array]:
    for length in random.permutation([*range(5, 40), 64, 128, 256]):
        yield run([random.integers(0, networks.VOCABULARY, (1, length))])[0][0, 0].copy()


def speak(run: Run, random: Random) -> Iterator[Array]:
    for frames in random.permutation(np.arange(60, 400, 60)):
        yield run([random.standard_normal((1, 80, frames), np.float32)])[0][0, 0, :1000].copy()


def chat(run: Run, random: Random) -> Iterator[Array]:
    empty = np.zeros((1, networks.CHAT_CACHE_HEADS, 0, networks.HEAD_SIZE), np.float32)
    caches, length = [empty] * (2 * networks.CHAT_LAYERS), 0
    for count in [64] + [1] * 160:
        length += count
        lengths = np.array([[length - 1], [length]], np.int32)
        logits, *caches = run([random.integers(0, networks.VOCABULARY, (1, count)), *lengths, *caches])
        yield logits[0, -1, :1000].copy()


def scoring(rows: int, calls: int) -> Callable[[Run, Random], Iterator[Array]]:
    def job(run: Run, random: Random) -> Iterator[Array]:
        for batch in random.standard_normal((calls, rows, networks.FOREST_FEATURES), np.float32):
            yield run([batch])[0].copy()

    return job


@dataclass
class Job:
    network: Callable[[], onnx.ModelProto]
    work: Callable[[Run, Random], Iterator[Array]]
    is_quantized: bool = False


JOBS = {
    "search": Job(networks.text_encoder, search),
    "search_int8": Job(networks.text_encoder, search, is_quantized=True),
    "speak": Job(networks.vocoder, speak),
    "chat_4bit": Job(networks.language_model, chat),
    "trees_by_row": Job(networks.forest, scoring(1, 3000)),
    "trees_10000": Job(networks.forest, scoring(10_000, 3)),
}


def view(output: Tensor) -> Array:
    """Of floats, without a copy, so that a cache comes back where it lies."""
    memory = (ctypes.c_char * output.bytes).from_address(output.data)
    return np.frombuffer(memory, np.float32).reshape(output.dims[: output.rank])


def opened(model: Path, library: Path | None, threads: int) -> Run:
    if library is None:
        theirs = ort_session(model, threads)
        names = [it.name for it in theirs.get_inputs()]
        return lambda inputs: list(theirs.run(None, dict(zip(names, inputs, strict=True))))
    ours = Session(model, threads, library, mapped=True)
    count, bound = len(ours.get_outputs()), (Tensor * 0)()
    shapes: list[Any] = []
    described: list[Tensor] = []

    # As thin as ctypes allows, since ONNX Runtime's binding is compiled.
    def run(inputs: list[Any]) -> list[Any]:
        nonlocal described, shapes, bound
        if shapes != (shapes := [it.shape for it in inputs]):
            described = [Tensor.of(None, it) for it in inputs]
            bound = (Tensor * len(inputs))(*described)
        for tensor, array in zip(bound, inputs, strict=True):
            tensor.data = array.ctypes.data
        outputs = ours._library.opkiln_run(ours._handle, bound, len(inputs), None)
        return [view(it) for it in (Tensor * count).from_address(outputs)]

    return run


def perform(name: str, model: Path, library: Path | None, threads: int) -> tuple[list[Array], list[float]]:
    """The results; the seconds to the first of them and for a second pass, and the growth in megabytes."""
    growth, began = MemoryGrowth(), time.perf_counter()
    run = opened(model, library, threads)
    first_pass = JOBS[name].work(run, np.random.default_rng(0))
    results, first = [next(first_pass)], time.perf_counter() - began
    results += first_pass
    began = time.perf_counter()
    results += JOBS[name].work(run, np.random.default_rng(1))
    return results, [first, time.perf_counter() - began, growth.megabytes()]


def compare(name: str, model: Path, library: Path, threads: int) -> list[tuple[float, float]]:
    """Ours and theirs of each figure: the best of interleaved rounds, each in a new process."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rounds = [pool.apply(perform, (name, model, side, threads)) for side in [library, None] * ROUNDS]
    if not agree(rounds[0][0], rounds[1][0]):
        sys.exit(f"{name}: the results differ")
    ours, theirs = (np.min([figures for _, figures in rounds[side::2]], 0) for side in (0, 1))
    return list(zip(ours, theirs, strict=True))


def main(names: list[str], scratch: Path) -> None:
    print("| Job | Threads | First result, s | Whole job, s | Peak MB |\n|---|--:|--:|--:|--:|")
    rows = []
    with Server(scratch / "server") as server:
        for name in names:
            model = scratch / f"{name}.onnx"
            onnx.save(JOBS[name].network(), model)
            if JOBS[name].is_quantized:
                quantize_dynamic(model, model)
            server.upload(name, model)
            library = server.build(name, target=fastest_target()) / "lib/libopkiln.so"
            for threads in (1, 2):
                rows.append(compare(name, model, library, threads))
                cells = " | ".join(f"{ours:.3g} / {theirs:.3g}" for ours, theirs in rows[-1])
                print(f"| {name} | {threads} | {cells} |", flush=True)
    for what, pairs in zip(("First result", "Time", "Memory"), zip(*rows, strict=True), strict=True):
        ratios = [ours / theirs for ours, theirs in pairs]
        print(f"{what}: mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:] or [*JOBS], Path(temporary))
