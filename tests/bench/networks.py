"""Networks of the kinds that run on devices, with seeded random weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Network:
    """Builds a graph call by call. A value is its name."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(7)
        self.graph = onnx.GraphProto(name="network")

    def input(self, *shape: int | str, kind: int = TensorProto.FLOAT) -> str:
        name = f"input{len(self.graph.input)}"
        self.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def weights(self, *shape: int, fan_in: int = 100) -> str:
        return self.constant(self.random.standard_normal(shape) / np.sqrt(fan_in))

    def __call__(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op.lower()}{len(self.graph.node)}"
        self.graph.node.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def conv(self, x: str, channels: int, filters: int, size: int, stride: int = 1, group: int = 1) -> str:
        bank = self.weights(filters, channels // group, size, size, fan_in=channels // group * size * size)
        return self(
            "Conv", x, bank, self.weights(filters), pads=[size // 2] * 4, strides=[stride] * 2, group=group
        )

    def dense(self, x: str, before: int, after: int) -> str:
        return self("Add", self("MatMul", x, self.weights(before, after, fan_in=before)), self.weights(after))

    def classify(self, x: str, channels: int) -> onnx.ModelProto:
        return self.finish(self.dense(self("Flatten", self("GlobalAveragePool", x)), channels, 1000))

    def finish(self, *outputs: str) -> onnx.ModelProto:
        self.graph.output.extend(helper.make_tensor_value_info(it, TensorProto.FLOAT, None) for it in outputs)
        domains = sorted({"", *(node.domain for node in self.graph.node)})
        opsets = [helper.make_opsetid(domain, 1 if domain else 20) for domain in domains]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=9)


def separable() -> onnx.ModelProto:
    """An image classifier of depthwise and pointwise convolutions."""
    net = Network()
    x, channels = net("Relu", net.conv(net.input(1, 3, 224, 224), 3, 32, 3, 2)), 32
    for filters in [64, 128, 128, 256, 256, 512, 512, 512, 1024]:
        stride = 2 if filters > max(channels, 64) else 1
        x = net("Relu", net.conv(x, channels, channels, 3, stride, group=channels))
        x, channels = net("Relu", net.conv(x, channels, filters, 1)), filters
    return net.classify(x, channels)


def residual() -> onnx.ModelProto:
    """An image classifier of dense 3x3 convolutions."""
    net = Network()
    x = net("Relu", net.conv(net.input(1, 3, 160, 160), 3, 32, 7, 2))
    x = net("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for channels in [32, 64, 128]:
        inner = net("Relu", net.conv(x, channels, channels, 3))
        x = net("Relu", net("Add", net.conv(inner, channels, channels, 3), x))
        x = net("Relu", net.conv(x, channels, 2 * channels, 3, 2))
    return net.classify(x, 256)


def encoder() -> onnx.ModelProto:
    """Two transformer layers over 128 tokens."""
    net = Network()
    x = net.input(1, 128, 256)

    def heads(order: list[int]) -> str:
        return net(
            "Transpose",
            net("Reshape", net.dense(x, 256, 256), net.constant([1, 128, 8, 32], np.int64)),
            perm=order,
        )

    def added(update: str) -> str:
        return net("LayerNormalization", net("Add", x, update), net.constant(np.ones(256)), net.weights(256))

    for _ in range(2):
        scores = net("Div", net("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), net.constant(32**0.5))
        mixed = net(
            "Transpose", net("MatMul", net("Softmax", scores), heads([0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        x = added(net.dense(net("Reshape", mixed, net.constant([1, 128, 256], np.int64)), 256, 256))
        x = added(net.dense(net("Gelu", net.dense(x, 256, 1024)), 1024, 256))
    return net.finish(x)


def streaming() -> onnx.ModelProto:
    """One frame of audio through two recurrent layers."""
    net = Network()
    x = net.dense(net.input(1, 1, 257), 257, 128)
    for _ in range(2):
        state = net.input(1, 1, 128), net.input(1, 1, 128)
        weights = net.weights(1, 512, 128), net.weights(1, 512, 128), net.weights(1, 1024)
        x = net("Squeeze", net("LSTM", x, *weights, "", *state, hidden_size=128), net.constant([1], np.int64))
    return net.finish(net("Sigmoid", net.dense(x, 128, 257)))


NETWORKS: list[Callable[[], onnx.ModelProto]] = [separable, residual, encoder, streaming]
