import numpy as np
import pytest

from conformance import MICROSOFT, changing, channels_last, check, fixed, random, refuses


def windows(rng, count, dilated=True, ceil=True):
    """Shapes, each with the attributes of a window that fits."""
    for _ in range(count):
        rank = int(rng.integers(1, 4))
        kernel = rng.integers(1, 4, rank)
        attributes = {"kernel_shape": kernel.tolist(), "strides": rng.integers(1, kernel + 1).tolist()}
        if rng.random() < 0.25:
            attributes["auto_pad"] = str(rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
        else:
            attributes["pads"] = rng.integers(0, np.tile(kernel, 2)).tolist()
            attributes["ceil_mode"] = int(ceil and rng.random() < 0.5)
            if dilated:
                attributes["dilations"] = rng.integers(1, 3, rank).tolist()
        yield (
            (
                int(rng.integers(1, 3)),
                int(rng.choice([1, 3, 16, 43, 170])),
                *rng.integers(5, 8, rank - 1),
                int(rng.integers(5, 60)),
            ),
            attributes,
        )


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "u1"])
def test_max_pool(rng, dtype):
    for shape, attributes in windows(rng, 20):
        x = random(rng, shape, dtype, low=1 if dtype == "u1" else None)
        check("MaxPool", channels_last(x), threads=2, **attributes)
        check("MaxPool", x, outputs=2, storage_order=int(rng.integers(2)), **attributes)


def test_average_pool(rng):
    for shape, attributes in windows(rng, 60):
        check(
            "AveragePool", random(rng, shape), count_include_pad=int(rng.integers(2)), threads=2, **attributes
        )


@pytest.mark.parametrize("p", [1, 2, 3])
def test_lp_pools(rng, p):
    for shape, attributes in windows(rng, 10):
        check("LpPool", random(rng, shape), p=p, **attributes)
        check("GlobalLpPool", channels_last(random(rng, shape)), p=p, opset=21)


@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool"])
def test_global_pools(rng, op):
    for shape in [(2, 3, 50), (1, 77, 5, 7), (2, 5, 2, 3, 4), (1, 200, 30, 30)]:
        check(op, random(rng, shape), threads=2)
        check(op, channels_last(random(rng, shape)), threads=2)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("nhwc", [0, 1])
def test_quantized_pools(rng, dtype, nhwc):
    limits = np.iinfo(dtype)
    for shape, attributes in windows(rng, 15, dilated=False, ceil=False):
        x = random(rng, shape, dtype, limits.min, limits.max + 1)
        x = np.moveaxis(x, 1, -1).copy() if nhwc else x
        scales = [0.05, dtype(limits.min + 100), float(rng.choice([0.05, 0.013])), dtype(limits.min + 131)]
        rest = {"domain": MICROSOFT, "channels_last": nhwc}
        check("QLinearAveragePool", x, *scales, count_include_pad=int(rng.integers(2)), **rest, **attributes)
        check("QLinearGlobalAveragePool", x, *scales, **rest)
        if nhwc:
            check("NhwcMaxPool", x, domain=MICROSOFT, **attributes)


def test_max_unpool(rng):
    x, places = random(rng, (2, 3, 2, 2)), rng.permutation(96)[:24].reshape(2, 3, 2, 2)
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    check("MaxUnpool", x, places, **window)
    check("MaxUnpool", x, places, [2, 3, 5, 6], **window)
    refuses("index is out of range", "MaxUnpool", x, changing(places, places + 96), **window)
    refuses("too small", "MaxUnpool", x, fixed(places), [2, 3, 3, 4], **window)


def test_empty_batch(rng):
    check("MaxPool", random(rng, (0, 3, 4, 4)), kernel_shape=[2, 2])


def test_bad_input(rng):
    x = random(rng, (1, 2, 4, 4))
    refuses("rank does not match", "MaxPool", x, kernel_shape=[2])
    refuses("strides is out of range", "AveragePool", x, kernel_shape=[2, 2], strides=[0, 1])
    refuses("spatial axis", "MaxPool", random(rng, (2, 3)), kernel_shape=[2])
    refuses("a p that is not positive", "LpPool", x, kernel_shape=[2, 2], p=0)


@pytest.mark.parametrize("channels", [1, 3, 21])
@pytest.mark.parametrize("width", [5, 21, 150])
def test_vectors_may_run_across_pixels(rng, channels, width):
    shape, window = (2, channels, 6, width), {"kernel_shape": [3, 5], "pads": [1, 3, 0, 1]}
    check("MaxPool", random(rng, shape), **window)
    check("MaxPool", random(rng, shape, np.uint8), **window)
    check("AveragePool", random(rng, shape), **window)
    check("AveragePool", random(rng, shape), count_include_pad=1, **window)
