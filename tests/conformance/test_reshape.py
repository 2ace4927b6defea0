"""Operators that give a tensor another shape or order of axes."""

import numpy as np
import pytest

from conformance import changing, channels_last, check, fixed, random, random_shape, refuses


@pytest.mark.parametrize("shape", [[24], [0, -1], [2, 3, 2, 2], [0, 0, -1], [1, -1, 1]])
def test_reshape(rng, shape):
    x = random(rng, (2, 3, 4))
    check("Reshape", x, shape)
    check("Reshape", channels_last(x), fixed(shape))


def test_reshape_follows_its_shape_input(rng):
    check("Reshape", random(rng, (2, 6), object), changing([3, 4], [4, 3], [12]))
    check("Reshape", random(rng, (0, 3)), [3, 0], allowzero=1)


@pytest.mark.parametrize(
    ("message", "shape"), [("cannot reshape", [5, 2]), ("negative", [-1, -1]), ("overflows", [2**40, 2**40])]
)
def test_reshape_refuses(rng, message, shape):
    refuses(message, "Reshape", random(rng, (2, 6)), changing([3, 4], shape))


@pytest.mark.parametrize("axis", [-3, -1, 0, 1, 3])
def test_flatten(rng, axis):
    check("Flatten", channels_last(random(rng, (2, 3, 4))), axis=axis)


def test_squeeze_and_unsqueeze(rng):
    x = random(rng, (1, 3, 1, 4))
    for source in (x, channels_last(x)):
        check("Squeeze", source)
        check("Squeeze", source, changing([0], [-2], [2, 0]))
        check("Squeeze", source, axes=[2], opset=11)
        check("Unsqueeze", source, changing([0], [-1, 2], [4]))
        check("Unsqueeze", source, axes=[1, 3], opset=11)
    refuses("size 1", "Squeeze", x, changing([0], [1]))
    refuses("twice", "Unsqueeze", x, changing([0, 1], [1, 1]))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64, object])
def test_transpose(rng, dtype):
    for rank in range(1, 6):
        x = random(rng, random_shape(rng, rank, 40 if rank < 4 else 6), dtype)
        check("Transpose", x)
        check("Transpose", channels_last(x) if rank > 2 else x, perm=rng.permutation(rank).tolist())
    refuses("permutation", "Transpose", random(rng, (2, 3), dtype), perm=[0, 0])
