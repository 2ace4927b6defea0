"""Models with their weights in external files."""

import hashlib

import numpy as np
import onnx
from onnx.external_data_helper import set_external_data

import examples

WIDTH = 300


def split_model(folder, values):
    """Writes folder/model.onnx, which adds one weight from each location, filled with that location's value.

    Returns the model's bytes, and each file's by its location.
    """
    steps = " ".join(f"v{i + 1} = Add(v{i}, w{i})" for i in range(len(values)))
    weights = {f"w{i}": np.full(WIDTH, value, np.float32) for i, value in enumerate(values.values())}
    model = examples.model(
        f"g (float[{WIDTH}] v0) => (float[{WIDTH}] v{len(values)}) {{ {steps} }}", **weights
    )
    files = {}
    for tensor, location in zip(model.graph.initializer, values, strict=True):
        files[location] = tensor.raw_data
        set_external_data(tensor, location)
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
    for name, content in {"model.onnx": model.SerializeToString(), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return model.SerializeToString(), files


def described(content):
    return {"digest": hashlib.sha256(content).hexdigest(), "size": len(content)}


def member(model, files, name="model.onnx", withheld=False):
    listed = [
        {"location": location, "withheld": withheld, **described(file)} for location, file in files.items()
    ]
    return {"name": name, "external_files": listed, **described(model)}


def chunks(contents):
    return [
        {"chunk": {"digest": described(each)["digest"], "data": each}}
        for each in dict.fromkeys(contents)
        if each
    ]
