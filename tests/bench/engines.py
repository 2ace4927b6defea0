"""opkiln and its peers behind one interface: each opens a model for one feed, and gives what to time."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from libopkiln import Session, Tensor
from try_model import Array


@dataclass
class Task:
    model: Path
    library: Path
    inputs: dict[str, Array]
    threads: int


@dataclass
class Opened:
    outputs: list[Any]
    run: Callable[[], object]
    kept: object = None  # What an engine points to without owning it.


def ort_session(model: Path, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options)


def on_opkiln(task: Task) -> Opened:
    session = Session(task.model, task.threads, task.library)
    tensors = [Tensor.of(name, array) for name, array in task.inputs.items()]
    bound = (Tensor * len(tensors))(*tensors)
    return Opened(
        [output.array() for output in session.run_tensors(tensors)],
        lambda: session._library.opkiln_run(session._handle, bound, len(tensors), None),
    )


def on_onnxruntime(task: Task) -> Opened:
    session = ort_session(task.model, task.threads)
    binding = session.io_binding()
    for name, array in task.inputs.items():
        binding.bind_cpu_input(name, array)

    for output in session.get_outputs():
        binding.bind_output(output.name)
    session.run_with_iobinding(binding)
    return Opened(binding.copy_outputs_to_cpu(), lambda: session.run_with_iobinding(binding))


def on_openvino(task: Task) -> Opened:
    openvino = importlib.import_module("openvino")
    graph = openvino.Core().read_model(task.model)
    graph.reshape({name: array.shape for name, array in task.inputs.items()})
    exact = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": task.threads}
    request = openvino.compile_model(graph, "CPU", exact).create_infer_request()
    return Opened([*request.infer(task.inputs).to_tuple()], lambda: request.infer(share_outputs=True))


def on_mnn(task: Task) -> Opened:
    mnn = importlib.import_module("MNN")
    file = task.library.with_name("model.mnn")
    if not file.exists():
        words = ["mnnconvert", "-f", "ONNX", "--modelFile", str(task.model), "--MNNModel", str(file)]
        subprocess.run(
            [sys.executable, "-c", f"import _tools; _tools.mnnconvert({words})"], capture_output=True
        )
    names = [output.name for output in ort_session(task.model, 1).get_outputs()]
    runtime = mnn.nn.create_runtime_manager(({"precision": "high", "numThread": task.threads},))
    module = mnn.nn.load_module_from_file(str(file), [*task.inputs], names, runtime_manager=runtime)

    def variable(array: Array) -> Any:
        kind = mnn.expr.float if array.dtype.kind == "f" else mnn.expr.int
        return mnn.expr.const(array, list(array.shape), mnn.expr.NCHW, kind)

    narrowed = [it.astype(np.float32 if it.dtype.kind == "f" else np.int32) for it in task.inputs.values()]
    fed = [variable(array) for array in narrowed]
    outputs = [mnn.expr.convert(output, mnn.expr.NCHW).read().copy() for output in module.forward(fed)]
    if not outputs:
        raise RuntimeError("MNN cannot run it")
    return Opened(outputs, lambda: module.forward(fed), (runtime, narrowed))


ENGINES = {"opkiln": on_opkiln, "onnxruntime": on_onnxruntime, "openvino": on_openvino, "MNN": on_mnn}
INSTALLED = [name for name in ENGINES if importlib.util.find_spec(name)]


class MemoryGrowth:
    """How far this process has grown at most, from now on."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        self.start = self.peak()

    @staticmethod
    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    def megabytes(self) -> float:
        return (self.peak() - self.start) / 1e6


def agree(ours: list[Any], theirs: list[Any]) -> bool:
    """Loosely, as quantised models round chaotically: this only keeps a wrong result from being timed."""
    a, b = (np.concatenate([[], *map(np.ravel, side)]) for side in (ours, theirs))
    return a.shape == b.shape and bool(np.linalg.norm(a - b) <= 0.2 * np.linalg.norm(b))
