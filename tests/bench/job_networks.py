"""Networks for search, speech and chat as exporters write them, with open sizes and seeded random weights."""

import numpy as np
import onnx
from onnx import TensorProto

from networks import Network

VOCABULARY = 30_000
CHAT_LAYERS, CHAT_HEADS, CHAT_CACHE_HEADS, HEAD_SIZE = 12, 9, 3, 64
FOREST_FEATURES = 40


def text_encoder() -> onnx.ModelProto:
    """Four layers, with attention, LayerNorm and GELU spelt out."""
    net, width = Network(), 384
    x = net(
        "Gather", net.weights(VOCABULARY, width, fan_in=1), net.input(1, "tokens", kind=TensorProto.INT64)
    )

    def heads(order: list[int]) -> str:
        split = net("Reshape", net.dense(x, width, width), net.constant([0, 0, 12, 32], np.int64))
        return net("Transpose", split, perm=order)

    def added(update: str) -> str:
        last = net.constant([-1], np.int64)
        total = net("Add", update, x)
        centred = net("Sub", total, net("ReduceMean", total, last))
        variance = net("ReduceMean", net("Pow", centred, net.constant(2)), last)
        scaled = net("Div", centred, net("Sqrt", net("Add", variance, net.constant(1e-5))))
        return net("Add", net("Mul", scaled, net.constant(np.ones(width))), net.weights(width))

    for _ in range(4):
        scores = net("Div", net("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), net.constant(32**0.5))
        mixed = net(
            "Transpose", net("MatMul", net("Softmax", scores), heads([0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        x = added(net.dense(net("Reshape", mixed, net.constant([0, 0, width], np.int64)), width, width))
        wide = net.dense(x, width, 4 * width)
        gate = net("Add", net("Erf", net("Div", wide, net.constant(2**0.5))), net.constant(1))
        x = added(net.dense(net("Mul", net("Mul", wide, gate), net.constant(0.5)), 4 * width, width))
    return net.finish(x)


def vocoder() -> onnx.ModelProto:
    """From frames to 256 samples each, by transposed and dilated convolutions."""
    net, channels = Network(), 256

    def conv(x: str, before: int, after: int, size: int, dilation: int = 1) -> str:
        bank = net.weights(after, before, size, fan_in=before * size)
        return net("Conv", x, bank, net.weights(after), dilations=[dilation], pads=[size // 2 * dilation] * 2)

    x = conv(net.input(1, 80, "frames"), 80, channels, 7)
    for stride in (8, 8, 4):
        bank = net.weights(channels, channels // 2, 2 * stride, fan_in=2 * channels)
        x = net(
            "ConvTranspose", net("LeakyRelu", x, alpha=0.1), bank, strides=[stride], pads=[stride // 2] * 2
        )
        channels //= 2
        for size, dilation in ((3, 1), (5, 2), (7, 3), (7, 12)):
            x = net("Add", conv(net("LeakyRelu", x, alpha=0.1), channels, channels, size, dilation), x)
    return net.finish(net("Tanh", conv(net("LeakyRelu", x), channels, 1, 7)))


def language_model() -> onnx.ModelProto:
    """4-bit weights and a cache. The inputs are tokens, the last position, the length, and the caches."""
    net, width, narrow = Network(), CHAT_HEADS * HEAD_SIZE, CHAT_CACHE_HEADS * HEAD_SIZE
    x = net(
        "Gather", net.weights(VOCABULARY, width, fan_in=1), net.input(1, "tokens", kind=TensorProto.INT64)
    )
    lengths = net.input(1, kind=TensorProto.INT32), net.input(1, kind=TensorProto.INT32)

    def product(rows: str, before: int, after: int) -> str:
        nibbles = net.constant(net.random.integers(0, 256, (after, before // 32, 16)), np.uint8)
        scales = net.weights(after * before // 32, fan_in=100 * before)
        shape = {"K": before, "N": after, "bits": 4, "block_size": 32}
        return net("MatMulNBits", rows, nibbles, scales, domain="com.microsoft", accuracy_level=4, **shape)

    def normal() -> str:
        return net("SimplifiedLayerNormalization", x, net.constant(np.ones(width)))

    caches = []
    for layer in range(CHAT_LAYERS):
        rows = normal()
        past = [net.input(1, CHAT_CACHE_HEADS, "past", HEAD_SIZE) for _ in range(2)]
        parts = [product(rows, width, size) for size in (width, narrow, narrow)]
        counts = {"num_heads": CHAT_HEADS, "kv_num_heads": CHAT_CACHE_HEADS}
        attended = net("GroupQueryAttention", *parts, *past, *lengths, domain="com.microsoft", **counts)
        caches += [f"keys{layer}", f"values{layer}"]
        net.graph.node[-1].output.extend(caches[-2:])
        x = net("Add", x, product(attended, width, width))
        rows = normal()
        gate = product(rows, width, 1536)
        wide = net("Mul", net("Mul", gate, net("Sigmoid", gate)), product(rows, width, 1536))
        x = net("Add", x, product(wide, 1536, width))
    return net.finish(product(normal(), width, VOCABULARY), *caches)


def forest() -> onnx.ModelProto:
    """300 regression trees of up to 10 levels, with leaves at many depths."""
    net = Network()
    nodes: list[tuple[int, int, int, int]] = []  # The tree, the node, and its two children or zeros.
    for tree in range(300):
        depths = [0]
        for node, depth in enumerate(depths):
            splits = depth < 3 or (depth < 10 and net.random.random() < 0.7)
            nodes.append((tree, node, len(depths) * splits, (len(depths) + 1) * splits))
            depths += [depth + 1] * (2 * splits)
    trees, ids, left, right = zip(*nodes, strict=True)
    leaves = [node for node in nodes if node[2] == 0]
    return net.finish(
        net(
            "TreeEnsembleRegressor",
            net.input("rows", FOREST_FEATURES),
            domain="ai.onnx.ml",
            n_targets=1,
            nodes_treeids=trees,
            nodes_nodeids=ids,
            nodes_truenodeids=left,
            nodes_falsenodeids=right,
            nodes_modes=["BRANCH_LEQ" if child else "LEAF" for child in left],
            nodes_featureids=net.random.integers(0, FOREST_FEATURES, len(nodes)),
            nodes_values=net.random.normal(0, 0.5, len(nodes)),
            target_treeids=[leaf[0] for leaf in leaves],
            target_nodeids=[leaf[1] for leaf in leaves],
            target_ids=[0] * len(leaves),
            target_weights=net.random.normal(0, 1, len(leaves)),
        )
    )
