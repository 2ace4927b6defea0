"""Times each way into the library beside the C API, and how soon a cancel takes effect.

Usage: tests/bench/run ways_in

The job is a stream: each step takes `x` and two states, and the next takes the states that it gives. In the
tiny model they keep their size. In the other they are a cache of 17 MB that grows, over which one token
attends. A way that leaves the caller its past cannot grow that in place, so it is held to C doing likewise.
The figure is the median step, in the best of several rounds. It fails if a way takes over 10% and over 10 us
more than C, or if a cancel takes over 50 ms.
"""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

import desktop_java
import opkiln
from libopkiln import PROGRAMS

ROOT, HERE, LIBRARIES = Path(__file__).parents[2], Path(__file__).with_suffix(""), PROGRAMS.parent / "lib"
ROUNDS = 5
# Each stands before the ways that are held to it.
IN_PLACE, COPYING = "C", "C, keeping the past"
HEADER = '<ir_version: 9, opset_import: ["": 18]>'
STREAM = """g (float[h,1,w] x, float[h,n,w] k, float[h,n,w] v)
            => (float[h,1,w] y, float[h,m,w] k_next, float[h,m,w] v_next)"""


@dataclass
class Job:
    name: str
    nodes: str
    shape: tuple[int, int, int]
    steps: int


JOBS = [
    Job("tiny", "k_next = Tanh(x) v_next = Mul(k, v) y = Add(k_next, v_next)", (1, 1, 128), 200_000),
    Job(
        "cache",
        """k_next = Concat<axis=1>(k, x) v_next = Concat<axis=1>(v, x) t = Transpose<perm=[0,2,1]>(x)
           s = MatMul(k_next, t) r = Transpose<perm=[0,2,1]>(s) p = Softmax(r) y = MatMul(p, v_next)""",
        (16, 2048, 64),
        60,
    ),
]
SQUARE, LONG = (4000, 4000), (100_000, 1, 256)
LONG_RUNS = {
    "y = MatMul(x, x)": SQUARE,
    "a = Pow(x, x) y = Pow(a, x)": (8000, 8000),
    "k = Constant<value_ints=[3999]>() y, i = TopK(x, k)": SQUARE,
    "s = Constant<value_ints=[1,1024,256]>() w = ConstantOfShape(s) y = LSTM<hidden_size=256>(x, w, w)": LONG,
    "s = Constant<value_ints=[256,256,3,3]>() w = ConstantOfShape(s) y = Conv(x, w)": (8, 256, 200, 200),
}


def output_of(*words: object) -> str:
    return subprocess.check_output(list(map(str, words)), text=True)


def median(times: list[int] | list[str]) -> float:
    """In microseconds, once it has warmed up."""
    return float(np.median(np.array(times[len(times) // 2 :], float))) / 1000


def first_feed(job: Job) -> dict[str, np.typing.NDArray[np.float32]]:
    shapes = {"x": (job.shape[0], 1, job.shape[2]), "k": job.shape, "v": job.shape}
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


def in_python(job: Job, model: Path, feeds_back: bool) -> float:
    feed, times = first_feed(job), []
    with opkiln.Session(LIBRARIES / "libopkiln.so", model) as session:
        for name in "kv" if feeds_back else "":
            session.feed_back(f"{name}_next", name)
        for _ in range(min(job.steps, 20_000)):
            start = time.perf_counter_ns()
            _, k, v = session.run(None, feed)
            feed = {"x": feed["x"]} if feeds_back else {"x": feed["x"], "k": k, "v": v}
            times.append(time.perf_counter_ns() - start)
    return median(times)


def in_runner(job: Job, model: Path) -> float:
    """It gives the same inputs each time."""
    for index, (name, array) in enumerate(first_feed(job).items()):
        onnx.save_tensor(onnx.numpy_helper.from_array(array, name), model.with_name(f"input_{index}.pb"))
    said = output_of(PROGRAMS / "opkiln-run", model, model.parent, model.parent / "out", "--measure")
    return 1e6 * float(said.split("warm seconds:")[1].split()[0])


def ways(job: Job, folder: Path, java: list[str]) -> dict[str, Callable[[], float]]:
    onnx.save(onnx.parser.parse_model(f"{HEADER} {STREAM} {{ {job.nodes} }}"), model := folder / "model.onnx")

    def program(*words: object) -> Callable[[], float]:
        return lambda: median(output_of(*words, model, *job.shape, job.steps).split())

    native, library = folder / "native", LIBRARIES / "libopkiln.so"
    return {
        IN_PLACE: program(native, "c", library),
        "Python, with feed_back": lambda: in_python(job, model, True),
        "Java, with feedBack": program(*java, "feedBack"),
        COPYING: program(native, "copying", library),
        "Python": lambda: in_python(job, model, False),
        "Java": program(*java, "copies"),
        "Java, with buffers": program(*java, "buffers"),
        "drop-in": program(native, "drop-in", LIBRARIES / "libonnxruntime.so"),
        "opkiln-run": lambda: in_runner(job, model),
    }


def milliseconds_to_stop(nodes: str, shape: tuple[int, ...]) -> float:
    model = onnx.parser.parse_model(f"{HEADER} g (float[{','.join(map(str, shape))}] x) => (y) {{ {nodes} }}")
    session, asked = opkiln.Session(LIBRARIES / "libopkiln.so", model.SerializeToString()), []

    def cancel() -> None:
        asked.append(time.perf_counter())
        session.cancel()

    feed = {"x": np.random.default_rng(0).random(shape, np.float32)}
    threading.Timer(0.15, cancel).start()
    try:
        session.run(None, feed)
    except opkiln.Error as error:
        if "cancelled" not in str(error):
            raise
    return 1000 * (time.perf_counter() - asked[0]) if asked else 0


def main() -> int:
    holds, base = True, 0.0
    with tempfile.TemporaryDirectory() as name:
        java = desktop_java.compiled(HERE / "Steps.java", folder := Path(name))
        output_of("gcc", "-O2", "-I", ROOT / "kernels/include", HERE / "native.c", "-o", folder / "native")
        for job in JOBS:
            timers = ways(job, folder, java)
            rounds = [[timer() for timer in timers.values()] for _ in range(ROUNDS)]
            best = dict(zip(timers, np.min(rounds, axis=0), strict=True))
            for way, time_taken in best.items():
                base = time_taken if way in (IN_PLACE, COPYING) else base
                is_near = time_taken <= max(1.1 * base, base + 10)
                holds &= is_near
                verdict = "" if is_near else "  over"
                print(f"{job.name:6}{way:24}{time_taken:10.1f} us{time_taken / base:8.2f}{verdict}")
    for nodes, shape in LONG_RUNS.items():
        late = milliseconds_to_stop(nodes, shape)
        holds &= late <= 50
        print(f"stops after {late:6.1f} ms: {nodes}")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
