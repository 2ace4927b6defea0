"""One node with its data, and the random arrays that cases are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from try_model import Array

MICROSOFT, ML, NCHWC = "com.microsoft", "ai.onnx.ml", "com.microsoft.nchwc"
FLOATS = ("float32", "float16", "float64")
INDEXES = ("int32", "int64")
BYTES = ("uint8", "int8")
NUMBERS = (*FLOATS, *INDEXES, *BYTES, "int16")
SIZES = ("uint8", "int16", "float32", "int64")  # Kernels that only move data know no more of a type.

RANDOM = np.random.default_rng(11)


@dataclass
class Weight:
    array: Array


def weight(value: Any, dtype: Any = None) -> Weight:
    return Weight(np.asarray(value, dtype))


def ints(*values: int) -> Weight:
    return weight(values, np.int64)


def between(low: float, high: float, *shape: int, dtype: Any = "float32") -> Array:
    return np.asarray(RANDOM.uniform(low, high, shape)).astype(dtype)


def numbers(*shape: int, dtype: Any = "float32") -> Array:
    """Small ones, of both signs if the type has them."""
    low, high = {"f": (-3, 3), "i": (-50, 50), "u": (0, 100), "b": (0, 2)}[np.dtype(dtype).kind]
    return between(low, high, *shape, dtype=int if dtype == "bool" else dtype).astype(dtype)


def below(limit: int, *shape: int, dtype: Any = "int64") -> Array:
    return between(0, limit, *shape, dtype=dtype)


def bank(*shape: int, dtype: Any = "float32") -> Weight:
    """Weights that keep sums small."""
    return weight(numbers(*shape) / np.sqrt(3 * np.prod(shape[1:])), dtype)


def words(limit: int, *shape: int) -> Array:
    return np.char.add("word", below(limit, *shape).astype(str)).astype(object)


class Case:
    """The label's first word is the operator. An input is an array to feed, a Weight, or None to leave out.

    Besides attributes it takes the `domain`, the `opset`, the number of `outputs`, nodes `before` that make
    its first input from `x0`, and nodes `after` that make the result from its `y0`.
    """

    def __init__(self, label: str, *inputs: Array | Weight | None, **attributes: Any) -> None:
        self.op, self.inputs, self.attributes = label.split()[0], inputs, attributes
        self.domain: str = attributes.pop("domain", "")
        self.opset: int = attributes.pop("opset", 22)
        self.outputs: int = attributes.pop("outputs", 1)
        self.before: Sequence[onnx.NodeProto] = attributes.pop("before", ())
        self.after: Sequence[onnx.NodeProto] = attributes.pop("after", ())
        self.label = f"{self.domain}.{label}" if self.domain in (MICROSOFT, NCHWC) else label
        if self.op == "QLinearSoftmax":  # It has an attribute of that name.
            attributes["opset"] = self.opset
        self.is_random = self.op.startswith(("Random", "Bernoulli", "Multinomial"))
        self.feed = {f"x{i}": value for i, value in enumerate(inputs) if isinstance(value, np.ndarray)}

    @property
    def is_plain(self) -> bool:
        """Whether all its inputs are arrays of numbers."""
        return all(array.dtype.kind in "biuf" for array in self.feed.values())

    def model(self) -> onnx.ModelProto:
        names = ["" if value is None else f"x{i}" for i, value in enumerate(self.inputs)]
        results = [f"y{i}" for i in range(self.outputs)]
        node = helper.make_node(self.op, names, results, domain=self.domain, **self.attributes)
        if self.before:
            node.input[0] = self.before[-1].output[0]
        graph = helper.make_graph(
            [*self.before, node, *self.after],
            "case",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(it.dtype), it.shape)
                for name, it in self.feed.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in (self.after[-1].output if self.after else results)],
            [
                numpy_helper.from_array(value.array, name)
                for name, value in zip(names, self.inputs, strict=True)
                if isinstance(value, Weight)
            ],
        )
        versions = {"": self.opset, MICROSOFT: 1, NCHWC: 1, ML: 5 if self.op == "TreeEnsemble" else 3}
        opsets = [helper.make_opsetid(*pair) for pair in versions.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        if self.domain == NCHWC:  # As ONNX Runtime chooses it.
            has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
            helper.set_model_props(model, {"nchwc_block_size": "16" if has_avx512 else "8"})
        return model
