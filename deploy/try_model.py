"""Runs a model on a downloaded library with made-up inputs, and compares the outputs with ONNX Runtime's.

Usage: try_model.py LIBRARY_FOLDER MODEL
       try_model.py --target              prints a target that this machine can run
"""

import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

Array = np.ndarray[Any, Any]
OPEN_DIMENSION = 32


def host_target() -> str:
    if platform.machine() == "aarch64":
        return "aarch64"
    return "x86-64-v3" if "avx2" in Path("/proc/cpuinfo").read_text() else "x86-64"


def made_up_inputs(session: onnxruntime.InferenceSession) -> dict[str, Array]:
    random = np.random.default_rng(1)
    inputs = {}
    for value in session.get_inputs():
        element = onnx.TensorProto.DataType.Value(value.type.removeprefix("tensor(").rstrip(")").upper())
        shape = [
            size if isinstance(size, int) else OPEN_DIMENSION if axis else 1
            for axis, size in enumerate(value.shape)
        ]
        inputs[value.name] = np.asarray(random.uniform(0, 2, shape), helper.tensor_dtype_to_np_dtype(element))
    return inputs


def run_on(library: Path, model: Path, inputs: dict[str, Array]) -> list[Array]:
    """Raises CalledProcessError, with the library's message in `stderr`, if the model does not run."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, (input_name, array) in enumerate(inputs.items()):
            onnx.save_tensor(numpy_helper.from_array(array, input_name), folder / f"input_{index}.pb")
        command = [library / "bin/opkiln-run", model, folder, folder]
        subprocess.run(command, check=True, capture_output=True, text=True)
        count = len(list(folder.glob("output_*.pb")))
        return [numpy_helper.to_array(onnx.load_tensor(folder / f"output_{i}.pb")) for i in range(count)]


def compare(library: Path, model: Path) -> None:
    onnxruntime.set_default_logger_severity(4)
    try:
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        inputs = made_up_inputs(session)
        expected = session.run(None, inputs)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        print(f"It does not run on made-up inputs, so it is only loaded. ONNX Runtime says: {error}")
        subprocess.run(
            [library / "bin/opkiln-run", "--load", model], check=True, capture_output=True, text=True
        )
        return
    for value, ours, theirs in zip(
        session.get_outputs(), run_on(library, model, inputs), expected, strict=True
    ):
        difference = np.abs(ours.astype(float) - theirs.astype(float)).max(initial=0)
        print(f"{value.name}: {ours.dtype}{list(ours.shape)}, within {difference:.1e} of ONNX Runtime")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--target"]:
            print(host_target())
        case [library_folder, model_file]:
            try:
                compare(Path(library_folder), Path(model_file))
            except subprocess.CalledProcessError as failure:
                sys.exit(failure.stderr)
        case _:
            sys.exit(__doc__)
