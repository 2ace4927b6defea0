"""Operators of old converters, and those of ONNX Runtime's own that few models have."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest

from conformance import (
    MICROSOFT,
    Case,
    assert_same,
    channels_last,
    check,
    fixed,
    node,
    random,
    refuses,
    weight,
)
from libopkiln import Session


def test_withdrawn_operators(rng):
    x = random(rng, (2, 3, 6, 7))
    for op in ("Affine", "ScaledTanh", "ParametricSoftplus"):
        check(op, x, opset=9, alpha=1.5, beta=0.5)
    check("Scale", x, opset=9, scale=3.0)
    check("DynamicSlice", x, fixed([1, -3]), fixed([5, 99]), fixed([2, 3]), opset=9)
    for images in (x, channels_last(x)):
        check("ImageScaler", images, opset=9, scale=0.5, bias=[1.0, 2.0, 3.0])
        check("Crop", images, opset=9, border=[1, 2, 0, 1])
        check("Crop", images, opset=9, border=[1, 2, 0, 0], scale=[3, 4])
    refuses("larger than the image", "Crop", x, opset=9, border=[4, 0, 4, 0])


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
@pytest.mark.parametrize("size", [[3, 4], [1, 1]])
def test_crop_and_resize(rng, mode, size):
    regions = [
        random(rng, (5, 4), low=-0.1, high=1.1),
        random(rng, (5,), np.int32, 0, 2),
        fixed(np.int32(size)),
    ]
    check(
        "CropAndResize",
        random(rng, (2, 3, 6, 7)),
        *regions,
        domain=MICROSOFT,
        mode=mode,
        extrapolation_value=9.0,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_distances_and_inverse(rng, dtype):
    for metric in ("euclidean", "sqeuclidean"):
        check(
            "CDist", random(rng, (5, 19), dtype), random(rng, (7, 19), dtype), domain=MICROSOFT, metric=metric
        )
    check(
        "Inverse", fixed(random(rng, (3, 5, 5), dtype) + 5 * np.eye(5, dtype=dtype)[::-1]), domain=MICROSOFT
    )


@pytest.mark.parametrize("kind", [0, 1])
def test_bitsandbytes(rng, kind):
    weights = weight(random(rng, (9 * 1056 // 2,), np.uint8, 0, 256)), weight(random(rng, (9 * 33,)))
    sizes = {"K": 1056, "N": 9, "block_size": 32, "quant_type": kind}
    check("MatMulBnb4", random(rng, (2, 3, 1056)), *weights, domain=MICROSOFT, atol=1e-3, **sizes)


SWIGLU = {
    "activation_type": "swiglu",
    "swiglu_fusion": 1,
    "activation_alpha": 1.702,
    "activation_beta": 1.0,
    "swiglu_limit": 2.0,
}


@pytest.mark.parametrize("normalizes", [0, 1])
@pytest.mark.parametrize(
    "activation", [SWIGLU, *({"activation_type": name} for name in ("relu", "gelu", "silu"))]
)
def test_experts(rng, activation, normalizes):
    inner = 48 if activation is SWIGLU else 24
    layers = [weight(random(rng, shape) / 4) for shape in [(4, inner, 16), (4, inner), (4, 16, 24), (4, 16)]]
    settings = {"k": 2, "normalize_routing_weights": normalizes, **activation}
    check("MoE", random(rng, (7, 16)), random(rng, (7, 4)), *layers, domain=MICROSOFT, atol=1e-4, **settings)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize(("block", "has_zeros"), [(0, False), (16, False), (16, True)])
def test_quantized_experts(rng, bits, block, has_zeros):
    def layer(columns, depth):
        levels = random(rng, (4, columns, depth * bits // 8), np.uint8, 0, 256)
        scales = random(rng, (4, columns, depth // block) if block else (4, columns)) / 2**bits
        return [weight(levels), weight(scales), weight(random(rng, (4, columns)))]

    zeros = [
        weight(random(rng, (4, columns, depth // 16 * bits // 8), np.uint8, 0, 256))
        for columns, depth in [(128, 32), (32, 64)]
    ]
    inputs = [random(rng, (7, 32)), random(rng, (7, 4)), *layer(128, 32), *layer(32, 64)]
    inputs += [None, None, None, *zeros] if has_zeros else []
    settings = {"k": 2, "expert_weight_bits": bits, **SWIGLU} | ({"block_size": block} if block else {})
    for normalizes in (0, 1):
        check("QMoE", *inputs, domain=MICROSOFT, normalize_routing_weights=normalizes, atol=1e-3, **settings)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def test_gates(rng):
    x, y, per_head = random(rng, (2, 3, 40)), random(rng, (2, 3, 40)), random(rng, (40,))
    check(
        "GatedAdd", x, y, random(rng, (2, 3, 1)), domain=MICROSOFT, expected=lambda x, y, gate: x + y * gate
    )

    def gates(a, bias, scale, b):
        return [scale * np.log1p(np.exp(a + bias)), sigmoid(b)]

    check("LinearAttentionGate", x, per_head, -per_head, y, domain=MICROSOFT, outputs=2, expected=gates)

    def normalized(x, scale, gate):
        heads = x.reshape(-1, 20)
        return (
            (heads / np.sqrt((heads**2).mean(1, keepdims=True) + 1e-3) * scale).reshape(x.shape)
            * gate
            * sigmoid(gate)
        )

    check("GatedRMSNorm", x, per_head[:20], y, domain=MICROSOFT, epsilon=1e-3, expected=normalized)


@pytest.mark.parametrize(("layout", "streams"), [(0, [0, 0, 0, 1, 1, 2]), (1, [0, 1, 2, 0, 1, 0])])
def test_multimodal_rotary(rng, layout, streams):
    def turned(x, positions, cosines, sines):
        cos, sin = (
            table[np.moveaxis(positions[streams], 0, -1), np.arange(6)][:, None] for table in (cosines, sines)
        )
        re, im = x[..., :6], x[..., 6:]
        return np.concatenate([re * cos - im * sin, re * sin + im * cos], -1)

    inputs = (
        random(rng, (2, 3, 5, 12)),
        random(rng, (3, 2, 5), np.int64, 0, 9),
        random(rng, (9, 6)),
        random(rng, (9, 6)),
    )
    check(
        "MRotaryEmbedding",
        *inputs,
        domain=MICROSOFT,
        mrope_section=[3, 2, 1],
        mrope_layout=layout,
        expected=turned,
    )


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_a_model_in_blocks_of_channels(rng, tmp_path, mode):
    shapes = {
        "w1": (32, 3, 3, 3),
        "b1": (32,),
        "w2": (32, 1, 3, 3),
        "w3": (32, 32, 1, 1),
        "w4": (20, 32, 3, 3),
        "w5": (16, 20, 1, 1),
    }
    nodes = [
        node("Conv", "x w1 b1", "c1", pads=[1] * 4),
        node("Relu", "c1", "r1"),
        node("MaxPool", "r1", "p1", kernel_shape=[2, 2], strides=[2, 2]),
        node("Conv", "p1 w2", "c2", group=32, pads=[1] * 4),
        node("Sigmoid", "c2", "s2"),
        node("Conv", "s2 w3", "c3"),
        node("Add", "c3 p1", "sum"),
        node(
            "Resize",
            ["sum", "", "scales"],
            "large",
            mode=mode,
            coordinate_transformation_mode="asymmetric",
            nearest_mode="floor",
        ),
        node("AveragePool", "large", "p2", kernel_shape=[3, 3]),
        node("GlobalAveragePool", "p2", "means"),
        node("GlobalMaxPool", "p2", "peaks"),
        node("Mul", "p2 means", "gated"),
        node("Conv", "gated w4", "y"),
        node("Conv", "other w5", "z"),
    ]
    feeds = {"x": random(rng, (2, 3, 12, 10)), "other": random(rng, (1, 20, 4, 4))}
    weights = {name: weight(random(rng, shape) / 8) for name, shape in shapes.items()}
    model = Case(nodes, feeds | weights | {"scales": [1.0, 1.0, 2.0, 2.0]}, "y z peaks", opset=17).model
    for declared in model.graph.input:
        declared.CopyFrom(onnx.helper.make_tensor_value_info(declared.name, 1, feeds[declared.name].shape))
    options = ort.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "blocked.onnx"), 3
    expected = ort.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    blocked = onnx.load(tmp_path / "blocked.onnx")
    ops = {used.op_type for used in blocked.graph.node if used.domain == "com.microsoft.nchwc"}
    if not ops:
        pytest.skip("ONNX Runtime has no blocked layout on this CPU")
    assert {"Conv", "MaxPool", "AveragePool", "Upsample", "ReorderInput", "ReorderOutput"} <= ops
    with Session(blocked.SerializeToString()) as session:
        for _ in range(2):
            assert_same(session.run(feeds), expected, atol=1e-4)


def blocked_convolution(rng, block, channels, filters, stated=None):
    """A 1x1 convolution as ONNX Runtime lays it out on a CPU with such blocks, and as it was."""
    x, bank = random(rng, (1, channels, 3, 2)), random(rng, (filters, channels, 1, 1))
    padded = np.pad(bank[..., 0, 0], [(0, -filters % block), (0, -channels % block)])
    blocks = padded.reshape(len(padded) // block, block, -1, block).transpose(0, 2, 3, 1)
    nchwc = {"domain": "com.microsoft.nchwc"}
    nodes = [
        node("ReorderInput", "x", "a", **nchwc),
        node("Conv", "a w", "b", **nchwc),
        node("ReorderOutput", "b", "y", channels=filters, **nchwc),
    ]
    case = Case(nodes, {"x": fixed(x), "w": weight(blocks.reshape(*padded.shape, 1, 1))}, "y")
    case.model.graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("x", 1, x.shape))
    onnx.helper.set_model_props(case.model, {"nchwc_block_size": stated} if stated else {})
    return case, np.einsum("nchw,fc->nfhw", x, bank[..., 0, 0])


@pytest.mark.parametrize(
    ("block", "channels", "filters", "stated"),
    [
        (8, 32, 20, None),
        (8, 24, 32, None),
        (16, 32, 20, None),
        (16, 24, 32, None),
        (8, 32, 32, "8"),
        (16, 32, 32, "16"),
    ],
)
def test_a_block_size_that_is_shown_or_stated(rng, block, channels, filters, stated):
    case, expected = blocked_convolution(rng, block, channels, filters, stated)
    case.check(expected, atol=1e-4)


def test_a_block_size_is_never_guessed(rng):
    blocked_convolution(rng, 16, 32, 30)[0].refuses("unknown block size.*--target_platform arm")
    blocked_convolution(rng, 8, 32, 20, "16")[0].refuses("is 16, but the channels are in blocks of 8")
