"""Reductions, and the operators that work along one axis: ArgMax, Softmax and their kin."""

import numpy as np
import pytest

from conformance import changing, channels_last, check, random, refuses

SUMS = [
    "ReduceSum",
    "ReduceMean",
    "ReduceL1",
    "ReduceL2",
    "ReduceSumSquare",
    "ReduceLogSum",
    "ReduceLogSumExp",
]
EXTREMES = ["ReduceMax", "ReduceMin"]


def shapes(rng, count):
    """One axis is long enough for every vector loop and its tail."""
    for _ in range(count):
        shape = rng.integers(1, 5, rng.integers(1, 5))
        shape[rng.integers(len(shape))] = rng.choice([9, 43, 77, 300])
        yield tuple(shape)


def in_any_layout(rng, x):
    return channels_last(x) if x.ndim > 2 and rng.random() < 0.5 else x


@pytest.mark.parametrize("op", SUMS + EXTREMES)
def test_any_axes(rng, op):
    for shape in shapes(rng, 25):
        axes = [axis - len(shape) * int(rng.integers(2)) for axis in range(len(shape)) if rng.random() < 0.5]
        x = random(rng, shape, rng.choice(["f4", "f4", "f8"]), low=0.1 if op == "ReduceLogSum" else None)
        check(op, in_any_layout(rng, x), axes, keepdims=int(rng.integers(2)), atol=1e-4)


@pytest.mark.parametrize("dtype", ["i4", "i8"])
@pytest.mark.parametrize("op", [*SUMS[:6], *EXTREMES, "ReduceProd"])
def test_integers(rng, op, dtype):
    check(op, random(rng, (3, 5, 4), dtype, low=1 if op == "ReduceLogSum" else None), [1])


@pytest.mark.parametrize("dtype", ["i1", "u1", "?"])
@pytest.mark.parametrize("op", EXTREMES)
def test_extremes_of_bytes(rng, op, dtype):
    for axis in (0, 1):
        check(op, random(rng, (11, 300), dtype, high=127), [axis])
        check(op, random(rng, (300, 2), dtype, high=127), [axis])


def test_product(rng):
    for axis in (0, 1):
        check("ReduceProd", random(rng, (45, 45), low=0.8, high=1.2), [axis])


def test_axes_as_attribute_input_or_none(rng):
    x = random(rng, (2, 3, 4))
    check("ReduceMean", x, axes=[0, 2], opset=11)
    check("ReduceSum", x, changing([0], [2], [1, 2]))
    check("ReduceSum", x, [], noop_with_empty_axes=1)
    check("ReduceSumSquare", x, [], noop_with_empty_axes=1, expected=np.square(x))
    check("ReduceMax", random(rng, ()))


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceProd", "ReduceLogSumExp", *EXTREMES])
def test_empty(rng, op):
    for axis in (0, 1):
        check(op, random(rng, (2, 0, 3)), [axis])


def test_log_sum_exp_does_not_overflow():
    x = np.array([[1000, 1000], [-np.inf, -np.inf], [np.inf, 0]], np.float32)
    check("ReduceLogSumExp", x, [1], keepdims=0, expected=np.logaddexp(*x.T))


@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 1], [0, 2], [0, 1, 2]])
def test_threads(rng, axes):
    check("ReduceMean", random(rng, (7, 90, 301)), axes, threads=3)


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "u1"])
def test_arg_extremes_with_ties(rng, op, dtype):
    for shape in shapes(rng, 20):
        x = random(rng, shape, "i4", 0, 60).astype(dtype)
        axis, keepdims, last = (int(rng.integers(limit)) for limit in (len(shape), 2, 2))
        check(op, in_any_layout(rng, x), axis=axis, keepdims=keepdims, select_last_index=last)


@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
def test_softmax(rng, op, opset):
    for shape in [*shapes(rng, 20), (2, 0, 3), (40, 30, 50)]:
        x = random(rng, shape, "f4" if op == "Hardmax" else rng.choice(["f4", "f4", "f8"]), -60, 60)
        check(
            op, in_any_layout(rng, x), axis=int(rng.integers(len(shape))), opset=opset, threads=2, atol=2e-5
        )


@pytest.mark.parametrize("size", [3, 40])
def test_softmax_of_masks_and_nan(size):
    x = np.full((2, size), -np.inf, np.float32)
    x[:, 0], x[1, 1] = 5, np.nan
    expected = np.zeros_like(x)
    expected[0, 0], expected[1] = 1, np.nan
    check("Softmax", x, expected=expected, rtol=0, atol=0)


def test_bad_input(rng):
    x = random(rng, (2, 3))
    refuses("axis 2 is out of range", "ReduceSum", x, changing([1], [2]))
    refuses("axis -3 is out of range", "Softmax", x, axis=-3)
    refuses("axis is empty", "ArgMax", random(rng, (0, 3)))
    refuses("batch and a channel", "GlobalMaxPool", random(rng, (3,)))
