"""Writes the small example models of the quickstart and the docs into a folder. Their weights are random."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper, parser


def model(graph: str, **weights: np.ndarray[Any, Any]) -> onnx.ModelProto:
    """From a graph in ONNX's text syntax. Each node is named after its output."""
    parsed = parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
    parsed.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    for node in parsed.graph.node:
        node.name = node.output[0]
    return parsed


def digits() -> onnx.ModelProto:
    shapes = {"w1": (8, 1, 3, 3), "w2": (8, 1, 3, 3), "w3": (10, 8 * 11 * 11)}
    random = np.random.default_rng(1)
    return model(
        """digits (float[1,1,28,28] image) => (float[1,10] scores) {
            edges = Conv(image, w1)
            active = Relu(edges)
            pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (active)
            strokes = Conv <group = 8> (pooled, w2)
            flat = Reshape(strokes, row)
            scores = Gemm <transB = 1> (flat, w3)
        }""",
        row=np.array([1, -1], np.int64),
        **{name: random.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items()},
    )


def brightness() -> onnx.ModelProto:
    return model(
        """brightness (uint8[4,4] pixels) => (float[4,4] scaled) {
            widened = Cast <to = 1> (pixels)
            scaled = Mul(widened, gain)
        }""",
        gain=np.array(1 / 255, np.float32),
    )


def offset(source: str = "image") -> onnx.ModelProto:
    return model(
        f"offset (float[4,4] {source}) => (float[4,4] shifted) {{ shifted = Add({source}, black_level) }}",
        black_level=np.array(-0.0625, np.float32),
    )


def exposure() -> onnx.ModelProto:
    return model(
        "exposure (double[4,4] light) => (double[4,4] exposed) { exposed = Mul(light, time) }",
        time=np.array(0.004, np.float64),
    )


def write(folder: Path) -> None:
    for name in ("models", "retrained"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    onnx.save(digits(), folder / "digits.onnx")
    onnx.save(brightness(), folder / "models/brightness.onnx")
    onnx.save(offset(), folder / "models/offset.onnx")
    onnx.save(offset(source="frame"), folder / "retrained/offset.onnx")
    onnx.save(exposure(), folder / "exposure.onnx")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
