"""Times each kernel alone beside ONNX Runtime, on one thread.

Usage: tests/bench/run operators [PATTERN] [--library FILE]

PATTERN chooses among the labels of operator_cases/. The default library has every kernel, for this CPU.
A time is the least in some interleaved rounds. A dash means that ONNX Runtime cannot run the case.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from engines import Opened, Task, agree, on_onnxruntime, on_opkiln, ort_session
from harness import Server, fastest_target
from libopkiln import Session
from operator_cases import Case, cases
from ratios import Ratios

ROUNDS, SECONDS_PER_ROUND = 3, 0.01


def seconds(run: Callable[[], object]) -> float:
    least, end = np.inf, time.perf_counter() + SECONDS_PER_ROUND
    while (start := time.perf_counter()) < end:
        run()
        least = min(least, time.perf_counter() - start)
    return least


def through_python(task: Task, is_ours: bool) -> Opened:
    """Strings and maps cannot be bound, so their times include those of the two Python packages."""
    session: Any = Session(task.model, 1, task.library) if is_ours else ort_session(task.model, 1)
    arguments = (task.inputs,) if is_ours else (None, task.inputs)
    return Opened([], lambda: session.run(*arguments))


def compare(case: Case, task: Task) -> tuple[float, float | None]:
    onnx.save(case.model(), task.model)
    try:
        expected = ort_session(task.model, 1).run(None, task.inputs)
    except Exception:  # Its errors have no other base.
        return seconds(through_python(task, True).run), None
    if all(isinstance(it, np.ndarray) and it.dtype != object for it in [*expected, *task.inputs.values()]):
        ours, theirs = on_opkiln(task), on_onnxruntime(task)
        if not case.is_random and not agree(ours.outputs, expected):
            raise SystemExit(f"{case.label}: the outputs differ")
    else:
        ours, theirs = through_python(task, True), through_python(task, False)
    best = np.min([[seconds(ours.run), seconds(theirs.run)] for _ in range(ROUNDS)], axis=0)
    return best[0], best[1]


def main(pattern: str, library: Path | None, scratch: Path) -> None:
    if library is None:
        with Server(scratch / "server") as server:
            library = server.build(None, target=fastest_target()) / "lib/libopkiln.so"
    ratios = Ratios("microseconds", 1e6)
    for case in cases(pattern):
        ratios.add(case.label, *compare(case, Task(scratch / "case.onnx", library, case.feed, 1)))
    ratios.summarize()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--library", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(**vars(parser.parse_args()), scratch=Path(folder))
