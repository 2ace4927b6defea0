import numpy as np
import pytest

from conformance import MICROSOFT, changing, channels_last, check, fixed, random, refuses, weight

IMAGES = [(2, 6, 5), (1, 42, 3, 5), (3, 6, 7, 9), (2, 12, 2, 3, 4), (1, 36, 40, 41)]
LAYOUTS = pytest.mark.parametrize("layout", [lambda x: x, channels_last], ids=["plain", "channels_last"])


def positive(rng, count, size, dtype="f4"):
    return [random(rng, (size,), dtype, low=0.1) for _ in range(count)]


@LAYOUTS
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_batch_normalization(rng, layout, dtype):
    for shape in IMAGES:
        x, learnt = layout(random(rng, shape, dtype)), positive(rng, 4, shape[1], dtype)
        check("BatchNormalization", x, *map(weight, learnt), epsilon=0.01, threads=2)
        check("BatchNormalization", x, *learnt)
        check(
            "BatchNormalization", x, *learnt, training_mode=1, momentum=0.7, outputs=3, expected="reference"
        )


def test_batch_normalization_of_other_shapes(rng):
    check("BatchNormalization", random(rng, (4, 9)), *positive(rng, 4, 9))
    check("BatchNormalization", random(rng, (0, 9, 2)), *positive(rng, 4, 9))
    learnt = [values.reshape(3, 4) for values in positive(rng, 4, 12)]
    check("BatchNormalization", random(rng, (2, 3, 4)), *learnt, spatial=0, opset=7)


@LAYOUTS
def test_statistics_of_the_input(rng, layout):
    for shape in IMAGES:
        x = layout(random(rng, shape) + 3)
        check("InstanceNormalization", x, *positive(rng, 2, shape[1]), atol=1e-4, threads=2)
        check(
            "GroupNormalization",
            x,
            *positive(rng, 2, shape[1]),
            num_groups=3,
            atol=1e-3,
            expected="reference",
        )
        check("MeanVarianceNormalization", x, axes=[0, 2], atol=1e-4)
        for p, axis in [(1, 1), (2, 1), (2, -1)]:
            check("LpNormalization", x, p=p, axis=axis)


def test_groups_share_their_scale_before_opset_21(rng):
    def by_groups(x, scale, bias):
        groups = x.reshape(2, 3, -1)
        normal = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
        return (normal * scale[:, None] + bias[:, None]).reshape(x.shape)

    x = random(rng, (2, 6, 5))
    check("GroupNormalization", x, *positive(rng, 2, 3), num_groups=3, opset=18, expected=by_groups)


@LAYOUTS
@pytest.mark.parametrize("size", [1, 3, 5, 101])
def test_local_response_normalization(rng, layout, size):
    check("LRN", layout(random(rng, (2, 21, 4, 5))), size=size, alpha=0.5, beta=0.6, bias=2.0)


def exact_layer_norm(x, scale, bias):
    """ONNX Runtime's variance loses digits where a row's spread is small beside its mean."""
    wide, axes = x.astype("f8"), tuple(range(-scale.ndim, 0))
    mean, factor = wide.mean(axes, keepdims=True), (wide.var(axes, keepdims=True) + 1e-5) ** -0.5
    return [((wide - mean) * factor * scale + bias).astype(x.dtype), mean.astype("f4"), factor.astype("f4")]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_layer_normalization(rng, dtype):
    for shape, axis in [
        ((5, 3), -1),
        ((2, 7, 77), -1),
        ((3, 4, 12), 1),
        ((2, 5), 0),
        ((301, 200), 1),
        ((0, 4), 1),
    ]:
        x, scale, bias = (random(rng, part, dtype) for part in (shape, shape[axis:], shape[axis:]))
        check(
            "LayerNormalization", x, scale, bias, axis=axis, outputs=3, threads=2, expected=exact_layer_norm
        )
        check("LayerNormalization", x, scale, axis=axis, epsilon=0.1)
        check("RMSNormalization", x, scale, axis=axis, opset=23)
        check("SimplifiedLayerNormalization", x, scale, axis=axis)


@pytest.mark.parametrize("shape", [(), (4,), (3, 1), (2, 1, 4), (2, 3, 4)])
def test_layer_normalization_broadcasts(rng, shape):
    x, scale, bias = random(rng, (2, 3, 4)), random(rng, shape), random(rng, shape)
    check("LayerNormalization", x, scale, bias, axis=1, expected="reference")


@pytest.mark.parametrize("skipped", [(2, 5, 43), (1, 5, 43), (5, 43)])
def test_skip_layer_normalization(rng, skipped):
    x, skip, rows = random(rng, (2, 5, 43)), random(rng, skipped), positive(rng, 3, 43)
    for op, most in [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]:
        check(op, x, skip, rows[0], domain=MICROSOFT, epsilon=1e-5)
        check(op, x, skip, *rows[:most], domain=MICROSOFT, epsilon=1e-5, outputs=["y", "", "", "sum"])


def test_embed_layer_normalization(rng):
    ids, segments, mask, positions = (random(rng, (2, 5), "i4", 0, high) for high in (9, 2, 2, 7))
    words, places, kinds = (random(rng, (rows, 43)) for rows in (9, 7, 2))
    learnt = positive(rng, 2, 43)
    op, rest = "EmbedLayerNormalization", {"domain": MICROSOFT, "epsilon": 1e-5, "outputs": 2}
    check(op, ids, None, words, places, None, *learnt, **rest)
    check(op, ids, segments, words, places, kinds, *learnt, mask, positions[:1], **rest | {"outputs": 3})
    refuses("out of range for 9", op, changing(ids, ids + 9), None, words, places, None, *learnt, **rest)
    refuses("out of range for 4", op, fixed(ids), None, words, places[:4], None, *learnt, **rest)


def test_bad_input(rng):
    x = random(rng, (2, 6, 5))
    refuses("input 1 must hold 6", "BatchNormalization", x, *positive(rng, 4, 5))
    refuses("must divide", "GroupNormalization", x, *positive(rng, 2, 6), num_groups=4)
    refuses("broadcast", "LayerNormalization", x, random(rng, (6,)))
    refuses("scale, of type double", "LayerNormalization", x, random(rng, (5,), "f8"))
    refuses("p=3", "LpNormalization", x, p=3)
    refuses("size must be positive", "LRN", x, size=0)
