"""Models of a node or two, whose libraries compile in seconds."""

import json
import subprocess

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto

import examples
from try_model import made_up_inputs, run_on


def save(path, graph, **weights):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(examples.model(graph, **weights), path)
    return path


def binary(path, op="Add", element="float", constant=1):
    """Models that differ only in `constant` are different files with the same usage."""
    graph = f"g ({element}[4] x) => ({element}[4] y) {{ y = {op}(x, w) }}"
    return save(path, graph, w=np.array(constant, {"float": "float32"}.get(element, element)))


def padded(model, text):
    """The bytes of a model with `text` as its doc string: another file with the same usage."""
    return model + onnx.ModelProto(doc_string=text).SerializeToString()


def cast(path, source, destination):
    number = TensorProto.DataType.Value(destination.upper())
    return save(path, f"g ({source}[4] x) => ({destination}[4] y) {{ y = Cast <to = {number}> (x) }}")


def custom(path, op="Frobnicate"):
    """With an operator that no runtime has."""
    model = examples.model(f"g (float[4] x) => (float[4] y) {{ y = com.example.{op}(x) }}")
    model.opset_import.add(domain="com.example", version=1)
    onnx.save(model, path)
    return path


def assert_runs(library, model):
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    inputs = made_up_inputs(session)
    for ours, theirs in zip(run_on(library, model, inputs), session.run(None, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


def runs(library, model):
    try:
        assert_runs(library, model)
    except subprocess.CalledProcessError as error:
        assert error.returncode == 2, error.stderr
        return False
    return True


def manifest(library):
    return json.loads((library / "manifest.json").read_text())


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
