import numpy as np
import pytest

from conformance import MICROSOFT, Case, changing, channels_last, check, fixed, node, random, refuses, weight

CLOSE = {"rtol": 1e-4, "atol": 2e-4}


def geometry(rng):
    """Random shapes and attributes, with channel counts on both sides of each tile's edge."""
    rank = int(rng.choice([1, 2, 2, 2, 3]))
    groups = int(rng.choice([1, 1, 2, 5, 8, 19, 40]))
    depthwise = groups > 2
    channels, filters = (1, 1) if depthwise else rng.choice([1, 2, 3, 7, 8, 9, 16, 21, 33], 2).tolist()
    kernel, dilations = rng.integers(1, 4, rank), rng.choice([1, 1, 2], rank)
    size = (kernel - 1) * dilations + rng.integers(1, 16 if rank < 3 else 4, rank)
    attributes = {
        "group": groups,
        "dilations": dilations.tolist(),
        "strides": rng.choice([1, 1, 2, 3], rank).tolist(),
    }
    if rng.random() < 0.7:
        attributes["pads"] = rng.integers(0, 3, 2 * rank).tolist()
    elif (dilations == 1).all():
        attributes["auto_pad"] = str(rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    return (
        (int(rng.integers(1, 3)), groups * channels, *size),
        (groups * filters, channels, *kernel),
        attributes,
    )


def somehow(rng, array):
    return channels_last(array) if rng.random() < 0.5 else array


def maybe_weight(rng, array):
    return weight(array) if rng.random() < 0.7 else array


@pytest.mark.parametrize("draw", range(120))
def test_conv(rng, draw):
    x, w, attributes = geometry(rng)
    bias = maybe_weight(rng, random(rng, w[:1])) if draw % 3 else None
    inputs = somehow(rng, random(rng, x)), maybe_weight(rng, random(rng, w)), bias
    check("Conv", *inputs, threads=1 + draw % 3, **attributes, **CLOSE)


@pytest.mark.parametrize("draw", range(80))
def test_conv_transpose(rng, draw):
    x, w, attributes = geometry(rng)
    if "pads" in attributes:
        attributes["pads"] = [
            min(pad, (size - 1) // 2) for pad, size in zip(attributes["pads"], 2 * x[2:], strict=True)
        ]
        attributes["output_padding"] = [int(rng.integers(0, stride)) for stride in attributes["strides"]]
    weights = random(rng, (x[1], w[0] // attributes["group"], *w[2:]))
    bias = weight(random(rng, w[:1])) if draw % 2 else None
    check(
        "ConvTranspose", somehow(rng, random(rng, x)), maybe_weight(rng, weights), bias, **attributes, **CLOSE
    )


@pytest.mark.parametrize("draw", range(40))
def test_conv_integer(rng, draw):
    x, w, attributes = geometry(rng)
    inputs = (
        somehow(rng, random(rng, x, np.uint8, 0, 256)),
        maybe_weight(rng, random(rng, w, np.uint8, 0, 256)),
    )
    check("ConvInteger", *inputs, changing(np.uint8(3), np.uint8(200)), weight(np.uint8(131)), **attributes)


@pytest.mark.parametrize("draw", range(40))
def test_qlinear_conv(rng, draw):
    x, w, attributes = geometry(rng)
    dtype, low = (np.int8, -128) if draw % 2 else (np.uint8, 0)
    data = random(rng, x, dtype, low, low + 256)
    if draw % 4 < 2:
        data, attributes = (
            np.moveaxis(data, 1, -1).copy(),
            attributes | {"domain": MICROSOFT, "channels_last": 1},
        )
    # Seven bits of weight keep ONNX Runtime's own multiplies from saturating.
    weights = (
        weight(random(rng, w, np.int8, -64, 64)),
        weight(random(rng, w[:1], low=0.01, high=0.02)),
        weight(np.int8(0)),
    )
    bias = weight(random(rng, w[:1], np.int32, -999, 999))
    zero_point = weight(dtype(low + 119))
    check("QLinearConv", data, 0.05, zero_point, *weights, 0.3, zero_point, bias, atol=1, **attributes)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Clip", [-1.0, 2.0]),
        ("Sigmoid", []),
        ("Tanh", []),
        ("LeakyRelu", [0.2]),
        ("HardSigmoid", [0.3, 0.4]),
    ],
)
def test_fused_conv_with_sum(rng, activation, parameters):
    inputs = random(rng, (1, 3, 6, 6)), weight(random(rng, (10, 3, 3, 3))), weight(random(rng, (10,)))
    attributes = {"activation": activation} | ({"activation_params": parameters} if parameters else {})
    check("FusedConv", *inputs, random(rng, (1, 10, 4, 4)), domain=MICROSOFT, **attributes, **CLOSE)


@pytest.mark.parametrize("draw", range(60))
def test_any_chain_after_a_convolution(rng, draw):
    """Some links are fused into the convolution and some cannot be; any may also be read from outside."""
    filters, groups = [(16, 1), (11, 1), (16, 16), (3, 3)][draw % 4]
    shape = (2, filters, 5, 7)
    inputs = {
        "x": somehow(rng, random(rng, shape)),
        "w": weight(random(rng, (filters, filters // groups, 3, 3))),
        "column": maybe_weight(rng, random(rng, (filters, 1, 1))),
        "row": weight(random(rng, (7,))),
        "statistic": weight(random(rng, (filters,), low=0.5)),
        "low": -1.0,
        "high": 3.0,
    }
    links = [
        "Add {} column", "Add x {}", "Add {} row", "Mul column {}", "Mul {} high", "Add {0} {0}", "Relu {}",
        "LeakyRelu {}", "PRelu {} column", "Clip {} low high",
        "BatchNormalization {} statistic statistic statistic statistic",
    ]  # fmt: skip
    nodes = [node("Conv", "x w", "t0", pads=[1] * 4, group=groups)]
    for index, link in enumerate(rng.choice(links, 4)):
        op, names = link.format(f"t{index}").split(" ", 1)
        nodes.append(node(op, names, f"t{index + 1}"))
    Case(nodes, inputs, ["t4", *(["t1"] if draw % 5 == 0 else [])]).check(rtol=1e-3, atol=1e-3)


def test_shapes_may_change_between_runs(rng):
    images = changing(*(random(rng, (n, 4, size, size)) for n, size in [(1, 9), (3, 1), (0, 5), (2, 30)]))
    check("Conv", images, weight(random(rng, (6, 4, 3, 3))), pads=[1] * 4, **CLOSE)


@pytest.mark.parametrize(("bank", "reached"), [((16, 8, 3, 3), 16 * 9), ((5, 8, 1, 1), 5), ((8, 1, 3, 3), 9)])
def test_nan_stays_where_it_is(rng, bank, reached):
    x = random(rng, (1, 8, 6, 6))
    x[0, 3, 2, 2] = np.nan
    (y,) = check("Conv", fixed(x), weight(random(rng, bank)), group=8 // bank[1], **CLOSE)
    assert np.isnan(y).sum() == reached


@pytest.mark.parametrize(
    ("message", "weights", "attributes"),
    [
        ("do not fit", (4, 2, 3, 3), {}),
        ("do not fit", (4, 3, 3, 3), {"group": 0}),
        ("rank", (4, 3, 3), {}),
        ("larger than the padded input", (4, 3, 9, 9), {}),
        ("strides is out of range", (4, 3, 3, 3), {"strides": [0, 1]}),
        ("pads must have 4", (4, 3, 3, 3), {"pads": [1, 1]}),
        ("overflows", (4, 3, 3, 3), {"pads": [2**30] * 4}),
        ("auto_pad", (4, 3, 3, 3), {"auto_pad": "SOMETIMES"}),
    ],
)
def test_bad_convolutions(rng, message, weights, attributes):
    refuses(message, "Conv", random(rng, (1, 3, 5, 5)), weight(random(rng, weights)), **attributes)
