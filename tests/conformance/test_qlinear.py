"""ONNX Runtime's operators from quantised bytes to quantised bytes."""

from functools import partial

import numpy as np
import pytest

import conformance
from conformance import MICROSOFT, changing, channels_last, random

check = partial(conformance.check, domain=MICROSOFT)
refuses = partial(conformance.refuses, domain=MICROSOFT)
pytestmark = pytest.mark.parametrize("dtype", [np.uint8, np.int8])


def data(rng, shape, dtype):
    return random(rng, shape, dtype, np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def scale(rng, dtype):
    return [np.float32(rng.uniform(0.02, 0.1)), data(rng, (), dtype)[()]]


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_concat(rng, dtype, axis):
    same = scale(rng, dtype)
    a, b, c = (data(rng, (2, 19, 3, 5), dtype) for _ in range(3))
    for first in (a, channels_last(a)):
        check("QLinearConcat", *same, first, *same, b, *scale(rng, dtype), c, *same, axis=axis)
    check("QLinearConcat", *same, a, changing(0.1, 0.03), same[1], axis=axis)
    refuses("differ", "QLinearConcat", *same, a, *same, b[0], *same, axis=axis)


@pytest.mark.parametrize("op", ["QLinearAdd", "QLinearMul"])
@pytest.mark.parametrize("shape", [(2, 21, 4, 5), (21, 1, 1), (5,), (4, 1), ()])
def test_arithmetic(rng, dtype, op, shape):
    a, b = data(rng, (2, 21, 4, 5), dtype), data(rng, shape, dtype)
    check(op, channels_last(a), *scale(rng, dtype), b, *scale(rng, dtype), *scale(rng, dtype))
    check(op, b, 0.013, dtype(0), a, 0.021, dtype(0), 0.17, dtype(0))
    refuses("one element", op, a, [0.1, 0.2], None, b, 0.1, None, 0.1)


def test_where(rng, dtype):
    condition, x, y = random(rng, (3, 1, 7), bool), data(rng, (3, 4, 7), dtype), data(rng, (4, 1), dtype)
    same = scale(rng, dtype)
    check("QLinearWhere", condition, x, *scale(rng, dtype), y, *same, *same)
    check("QLinearWhere", condition, channels_last(x), *same, y, *scale(rng, dtype), *same)
    refuses("bool", "QLinearWhere", x, x, *same, y, *same, *same)


def test_activations(rng, dtype):
    x = channels_last(data(rng, (2, 13, 29), dtype))
    check("QLinearSigmoid", x, *scale(rng, dtype), 1 / 256, dtype(np.iinfo(dtype).min))
    check("QLinearLeakyRelu", x, *scale(rng, dtype), *scale(rng, dtype), alpha=0.2)
    refuses("not u?int8", "QLinearSigmoid", x, 0.1, 3, 0.1)


@pytest.mark.parametrize(("opset", "axis"), [(13, -1), (13, 1), (11, 1)])
@pytest.mark.parametrize("levels", [256, 255, 200.5])
def test_softmax(rng, dtype, opset, axis, levels):
    inputs = [data(rng, (3, 7, 9), dtype), *scale(rng, dtype), 1 / levels, dtype(np.iinfo(dtype).min)]
    conformance.Case(
        [conformance.node("QLinearSoftmax", "x a b c d", "y", domain=MICROSOFT, opset=opset, axis=axis)],
        dict(zip("xabcd", inputs, strict=True)),
        "y",
    ).check()
