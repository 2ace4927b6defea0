"""The ways round a plain product: row bands, merged pixels, Winograd's method along a line, and sliding."""

import numpy as np
import pytest

from conformance import Case, changing, channels_last, check, node, random, weight
from libopkiln import Session

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def filters(rng, *shape):
    return weight(random(rng, shape) / np.float32(np.sqrt(np.prod(shape[1:]))))


class Chain:
    """Layers on an image "x", each of which reads the one before."""

    def __init__(self, rng, image, channels):
        self.rng, self.channels, self.last = rng, channels, "x"
        self.nodes, self.inputs = [], {"x": image}

    def then(self, op, *weights, others=(), **attributes):
        names = [f"w{len(self.inputs) + i}" for i in range(len(weights))]
        self.inputs |= dict(zip(names, weights, strict=True))
        self.nodes.append(node(op, [self.last, *names, *others], [f"t{len(self.nodes)}"], **attributes))
        self.last = self.nodes[-1].output[0]

    def conv(self, count, kernel=(1, 1), depthwise=False, **attributes):
        bank = filters(self.rng, count, 1 if depthwise else self.channels, *kernel)
        self.then(
            "Conv", bank, weight(random(self.rng, (count,))), group=count if depthwise else 1, **attributes
        )
        self.channels = count

    def case(self):
        return Case(self.nodes, self.inputs, self.last)


def add_any_layer(rng, chain):
    kind = rng.choice(["pointwise", "depthwise", "dense", "pool", "residual"])
    kernel = rng.choice([1, 2, 3, 3, 3, 5], 2).tolist()
    window = {"strides": rng.choice([1, 1, 1, 2], 2).tolist(), "pads": rng.integers(0, 2 * kernel).tolist()}
    if kind == "pool":
        chain.then("MaxPool", kernel_shape=kernel, ceil_mode=int(rng.integers(2)), **window)
        return
    window |= {"dilations": rng.choice([1, 1, 2], 2).tolist(), "pads": rng.integers(0, 4, 4).tolist()}
    if kind == "residual":
        before, channels = chain.last, chain.channels
        chain.conv(40)
        chain.conv(40, (3, 3), depthwise=True, pads=[1] * 4)
        chain.conv(channels)
        chain.then("Add", others=[before])
    elif kind == "depthwise":
        chain.conv(chain.channels, kernel, depthwise=True, **window)
    elif kind == "dense":
        chain.conv(int(rng.choice([6, 24, 33])), kernel, **window)
    else:
        chain.conv(int(rng.choice([20, 48, 67])))
    chain.then(str(rng.choice(["Relu", "LeakyRelu", "HardSwish", "Sigmoid"])))


@pytest.mark.parametrize("draw", range(24))
def test_any_chain_over_a_large_image(rng, draw):
    channels = int(rng.choice([3, 17, 32]))
    image = random(rng, (1 + draw % 2, channels, *rng.integers(125, 140, 2)))
    chain = Chain(rng, channels_last(image) if draw % 4 == 3 else image, channels)
    for _ in range(4):
        add_any_layer(rng, chain)
    chain.then("AveragePool", kernel_shape=[2, 2], strides=[2, 2])
    chain.case().check(threads=1 + draw % 3, **CLOSE)


def inverted_residual(rng, image):
    chain = Chain(rng, image, 8)
    chain.conv(128)
    chain.then("Relu")
    chain.conv(128, (3, 3), depthwise=True, pads=[1] * 4)
    chain.conv(8)
    return chain.case()


def test_what_lies_between_links_never_exists(rng):
    case = inverted_residual(rng, random(rng, (1, 8, 160, 100)))
    with Session(case.model.SerializeToString()) as session:
        assert session.ops_at_work(case.feeds()) == ["Conv"]
        assert session.memory_use().session_peak < 128 * 160 * 100 * 4 / 2


def test_images_may_grow_into_strips_and_out_of_them(rng):
    shapes = [(1, 8, 5, 5), (1, 8, 70, 50), (0, 8, 70, 50), (1, 8, 3, 900), (2, 8, 300, 7)]
    inverted_residual(rng, changing(*(random(rng, shape) for shape in shapes))).check(threads=2, **CLOSE)


def test_a_link_takes_the_blame_for_its_own_fault(rng):
    nodes = [node("Conv", "x w", "a", name="first"), node("Conv", "a v", "y", name="second")]
    inputs = {
        "x": random(rng, (1, 4, 100, 100)),
        "w": filters(rng, 32, 4, 1, 1),
        "v": filters(rng, 9, 31, 1, 1),
    }
    Case(nodes, inputs, "y").refuses("second.*do not fit")


@pytest.mark.parametrize("draw", range(40))
def test_few_filters(rng, draw):
    count, channels = int(rng.choice([1, 1, 2, 3, 4, 6, 8])), int(rng.choice([1, 3, 8]))
    kernel = [*rng.integers(1, 4, draw % 3), int(rng.choice([3, 5, 12]))]
    stride, pad = int(rng.choice([1, 1, 2])), int(rng.integers(0, 3))

    def image(outputs):
        width = max((outputs - 1) * stride + kernel[-1] - 2 * pad, 1)
        return random(rng, (2, channels, *(taps + 2 for taps in kernel[:-1]), width))

    chain = Chain(rng, changing(image(48), image(35), image(13)), channels)
    steady = [1] * (len(kernel) - 1)
    chain.conv(count, kernel, strides=[*steady, stride], pads=[*steady, pad] * 2)
    chain.then("Mul", weight(random(rng, (count, *steady, 1))))
    chain.then("PRelu", weight(random(rng, (count, *steady, 1))))
    chain.case().check(threads=1 + draw % 2, **CLOSE)


@pytest.mark.parametrize("taps", [5, 6, 7])
@pytest.mark.parametrize("along", ["signal", "rows", "columns"])
def test_a_line_of_taps(rng, taps, along):
    order = {"signal": [1], "rows": [0, 1], "columns": [1, 0]}[along]

    def axes(across, lengthwise):
        return [(across, lengthwise)[axis] for axis in order]

    for dilation in (1, 3):
        images = [
            random(rng, (batch, 70, *axes(3, length))) for batch, length in [(1, 101), (2, 19), (1, 22)]
        ]
        check(
            "Conv",
            changing(*images),
            filters(rng, 65, 70, *axes(1, taps)),
            weight(random(rng, (65,))),
            dilations=axes(2, dilation),
            pads=rng.integers(0, 4, 2 * len(order)).tolist(),
            threads=dilation,
            atol=3e-5,
        )


@pytest.mark.parametrize("draw", range(40))
def test_square_depthwise(rng, draw):
    side = int(rng.choice([3, 5]))
    channels = int(rng.choice([4, 16, 21, 48]))
    chain = Chain(
        rng, random(rng, (2, channels, rng.integers(9, 13), rng.choice([side, 7, 64, 67, 131]))), channels
    )
    window = {"strides": rng.integers(1, 3, 2).tolist(), "dilations": [int(rng.integers(1, 3)), 1]}
    chain.conv(channels, (side, side), depthwise=True, pads=rng.integers(0, 4, 4).tolist(), **window)
    chain.then("Mul", weight(random(rng, (channels, 1, 1))))
    chain.then(["Relu", "LeakyRelu"][draw % 2])
    chain.case().check(threads=1 + draw % 3, **CLOSE)


@pytest.mark.parametrize("draw", range(24))
def test_wide_depthwise(rng, draw):
    kernel = [*rng.choice([1, 3, 7], draw % 2), int(rng.choice([5, 7, 9, 31]))]
    channels, axes = int(rng.choice([5, 16, 37])), len(kernel)
    chain = Chain(
        rng, random(rng, (2, channels, *(2 * taps + rng.integers(30) for taps in kernel))), channels
    )
    window = {name: rng.choice([1, 1, 2], axes).tolist() for name in ("strides", "dilations")}
    chain.conv(channels, kernel, depthwise=True, pads=rng.integers(0, 5, 2 * axes).tolist(), **window)
    chain.then(["Relu", "Sigmoid"][draw % 4 // 2])
    chain.case().check(threads=1 + draw % 3, **CLOSE)


@pytest.mark.parametrize("draw", range(36))
def test_narrow_groups(rng, draw):
    groups, axes = int(rng.choice([2, 3, 7, 32])), 1 + draw % 3
    channels, count = (int(rng.choice([1, 2, 3, 4, 8])) for _ in range(2))
    x = random(rng, (2, groups * channels, *rng.integers(5, 12, axes)))
    check(
        "Conv",
        channels_last(x) if draw % 2 else x,
        filters(rng, groups * count, channels, *rng.integers(1, 4, axes)),
        weight(random(rng, (groups * count,))),
        group=groups,
        pads=rng.integers(0, 3, 2 * axes).tolist(),
        threads=1 + draw % 2,
        **{name: rng.integers(1, 3, axes).tolist() for name in ("strides", "dilations")},
        **CLOSE,
    )


@pytest.mark.parametrize(("count", "taps", "stride"), [(1, 64, 16), (2, 20, 5), (1, 400, 100), (3, 9, 9)])
def test_long_frames_overlap_and_add(rng, count, taps, stride):
    x, bank = random(rng, (2, 22, 37)), filters(rng, 22, count, taps)
    bias = weight(random(rng, (count,)))
    check(
        "ConvTranspose", x, bank, bias, strides=[stride], pads=[3, 7], output_padding=[2], threads=2, **CLOSE
    )


@pytest.mark.parametrize(
    ("dtype", "side", "stride"), [("u1", 3, 1), ("u1", 3, 2), ("u1", 5, 1), ("i1", 3, 2)]
)
def test_a_large_image_of_bytes(rng, dtype, side, stride):
    limits = np.iinfo(dtype)
    x = channels_last(random(rng, (2, 37, 90, 83), dtype, limits.min, limits.max + 1))
    zero, bank = weight(np.array(limits.min + 101, dtype)), random(rng, (37, 1, side, side), "i1", -64, 64)
    window = {"group": 37, "strides": [stride] * 2, "pads": [1, 2, 2, 1], "threads": stride}
    bias = weight(random(rng, (37,), "i4", -999, 999))
    check(
        "QLinearConv",
        x,
        0.5,
        zero,
        weight(bank),
        2**-7,
        weight(np.int8(0)),
        1.0,
        zero,
        bias,
        atol=1,
        **window,
    )
    check("ConvInteger", x, weight(bank), zero, **window)
