"""Operators that cut, join, pad, repeat and make tensors."""

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper

from conformance import (
    MICROSOFT,
    Case,
    changing,
    channels_last,
    check,
    fixed,
    node,
    random,
    random_shape,
    refuses,
)

SIZES = [np.uint8, np.int16, np.float32, np.int64, object]  # One type for each size of element.
LARGEST, LEAST = 2**63 - 1, -(2**63)


def samples(rng, dtype, count=12):
    """Arrays of ranks 1 to 5, each with the input that feeds it in either layout."""
    for number in range(count):
        x = random(rng, random_shape(rng, 1 + number % 5), dtype)
        yield x, channels_last(x) if x.ndim > 2 and rng.random() < 0.5 else x


def test_shape_and_size(rng):
    x = changing(random(rng, (2, 3, 4)), random(rng, (5, 0)), random(rng, ()))
    for attributes in [
        {},
        {"start": 1},
        {"start": -2, "end": -1},
        {"start": 2, "end": 1},
        {"start": -9, "end": 9},
    ]:
        check("Shape", x, **attributes)
    check("Size", x)


def test_shape_arithmetic_follows_the_input(rng):
    nodes = [
        node("Shape", "x", "shape"),
        node("Gather", "shape first", "batch"),
        node("Concat", "rest batch", "target", axis=0),
        node("Reshape", "x target", "y"),
    ]
    x = changing(random(rng, (2, 3, 4)), random(rng, (3, 2, 2)))
    Case(nodes, {"x": x, "first": [0], "rest": [-1]}, "y").check()


@pytest.mark.parametrize("dtype", SIZES)
def test_concat(rng, dtype):
    for x, source in samples(rng, dtype):
        axis = int(rng.integers(-x.ndim, x.ndim))
        others = [np.take(x, rng.integers(0, x.shape[axis], size), axis) for size in (3, 0)]
        check("Concat", others[0], source, others[1], source, axis=axis)


def test_concat_refuses(rng):
    x = random(rng, (2, 3))
    refuses("cannot be joined", "Concat", x, changing(x, x.T), axis=0)
    refuses("cannot be joined", "Concat", x, changing(x, x[0]), axis=1)
    refuses("of type int32 and not float", "Concat", x, x.astype(np.int32), axis=0)
    refuses("axis 2 is out of range", "Concat", x, x, axis=2)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, object])
def test_split(rng, dtype):
    for x, source in samples(rng, dtype):
        axis = int(rng.integers(-x.ndim, x.ndim))
        sizes = rng.multinomial(x.shape[axis], [1 / 3] * 3).tolist()
        check("Split", source, changing(sizes, sizes[::-1]), axis=axis, outputs=3)
        check("Split", source, split=sizes, axis=axis, outputs=3, opset=11)


def test_split_evenly(rng):
    x = random(rng, (6, 7))
    check("Split", x, outputs=3, opset=13)
    check("Split", x, axis=1, num_outputs=3, outputs=3)
    refuses("evenly", "Split", x, axis=1, outputs=3, opset=13)
    for bad in ([3, 4], [7, -1], [LARGEST, LARGEST]):
        refuses("add up", "Split", x, changing([2, 4], bad), outputs=2)


@pytest.mark.parametrize("dtype", SIZES)
def test_slice(rng, dtype):
    for x, source in samples(rng, dtype, 20):
        axes = rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)] - rng.choice([0, x.ndim])
        starts, ends, other_starts = rng.integers(-7, 8, (3, len(axes)))
        steps = rng.choice([1, 1, 2, 3, -1, -2], len(axes))
        ends = np.where(rng.random(len(axes)) < 0.6, np.sign(steps) * 99, ends)
        check("Slice", source, changing(starts, other_starts), fixed(ends), fixed(axes), fixed(steps))


def test_slice_limits(rng):
    x = random(rng, (4, 5))
    check("Slice", x, [LEAST, -1], [LARGEST, LEAST], [0, 1], [1, -1])
    check("Slice", x, [1, 3], [LARGEST, LEAST], [0, 1], [LARGEST, LEAST], expected=lambda x, *_: x[1:2, 3:4])
    check("Slice", x, starts=[1], ends=[-1], opset=9)
    check("Slice", random(rng, (0, 2)), [-1], [LEAST], [0], [-1])
    refuses("step", "Slice", x, [0], [2], [0], changing([1], [0]))
    refuses("twice", "Slice", x, [0, 0], [2, 2], changing([0, 1], [1, -1]))
    refuses("length", "Slice", x, [0], changing([2], [2, 2]))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_pad_by_any_amount(rng, mode, dtype):
    for x, source in samples(rng, dtype, 8):
        pads = rng.integers(0, 40 // x.ndim**2 + 2, (2, x.ndim))
        check(
            "Pad",
            source,
            pads.ravel().tolist(),
            mode=mode,
            expected=lambda x, _, p=pads: np.pad(x, p.T, mode),
        )


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge"])
def test_pad_crops_first(rng, mode):
    x = channels_last(random(rng, (2, 6, 7)))
    check("Pad", x, changing([0, -1, 2, 0, 2, -3], [0, -1, -1, -1, 0, -2], [0] * 6), mode=mode)


def test_pad_values_and_axes(rng):
    x = random(rng, (2, 3, 4))
    check("Pad", x, [1, 2, 0, 1], changing(1.5, -2.0), [-1, 0])
    check("Pad", x.astype(np.float64), pads=[0, 1, 0, 1, 0, 2], value=1.5, opset=10)
    check("Pad", x, [[0, 1, 0, 1, 0, 2]], [2.5], domain=MICROSOFT)
    check("Pad", random(rng, (0, 2)), [1, 0, 1, 1], 3.0)
    check("Pad", fixed(["a"]), [1, 2], expected=np.array(["", "a", "", ""]))


def test_pad_refuses(rng):
    x = random(rng, (2, 3))
    for message, pads in [
        ("two numbers", [1, 1]),
        ("negative", [-3, 0, 0, 0]),
        ("overflows", [LARGEST, 0, 1, 0]),
    ]:
        refuses(message, "Pad", x, changing([1, 1, 1, 1], pads))
    refuses("nothing to repeat", "Pad", changing(x, x[:0]), [1, 0, 0, 0], mode="edge")
    refuses("mode=symmetric", "Pad", x, [1, 1, 1, 1], mode="symmetric")
    refuses("constant_value, of type int64 and not float", "Pad", x, [1, 1, 1, 1], 1)


def test_center_crop_pad(rng):
    x = channels_last(random(rng, (5, 6, 7)))
    check("CenterCropPad", x, changing([2, 9, 7], [8, 3, 10]))
    check("CenterCropPad", x, [4, 8], axes=[-1, 0])


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, object])
def test_tile_and_expand(rng, dtype):
    for x, source in samples(rng, dtype):
        check("Tile", source, changing(*rng.integers(1, 4, (2, x.ndim)), [0] * x.ndim))
        wider = [size if size > 1 else 3 for size in x.shape]
        check("Expand", source, changing(wider, [2, *wider], [1], [0, *wider]))


def test_tile_and_expand_refuse(rng):
    x = random(rng, (2, 1))
    refuses("do not broadcast", "Expand", x, changing([2, 3], [3, 3]))
    refuses("negative", "Expand", x, changing([2, 3], [2, -3]))
    refuses("overflows", "Tile", x, changing([2, 3], [2**62, 4]))
    refuses("each axis", "Tile", x, changing([2, 3], [2]))


@pytest.mark.parametrize("block", [1, 2, 3])
def test_depth_and_space(rng, block):
    deep, wide = random(rng, (2, 5 * block**2, 3, 4)), random(rng, (2, 5, 3 * block, 2 * block))
    for lay in (np.asarray, channels_last):
        check("DepthToSpace", lay(deep), blocksize=block)
        check("DepthToSpace", lay(deep), blocksize=block, mode="CRD")
        check("SpaceToDepth", lay(wide), blocksize=block)
    refuses("whole blocks", "DepthToSpace", deep, blocksize=7)
    refuses("whole blocks", "SpaceToDepth", wide, blocksize=7)
    refuses("blocksize", "SpaceToDepth", wide, blocksize=0)


def test_constant_of_shape():
    shapes = changing([2, 3], [0], [], [40])
    check("ConstantOfShape", shapes)
    check("ConstantOfShape", shapes, value=numpy_helper.from_array(np.int16([-7])))
    refuses("negative", "ConstantOfShape", changing([2], [-2]))
    refuses("overflows", "ConstantOfShape", changing([2], [2**40, 2**40]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16, np.int32, np.int64])
def test_range(dtype):
    start, limit, delta = (
        changing(*np.array(row, dtype)) for row in [(1, 9, 5, 0), (10, -4, 5, 3), (3, -4, 1, -1)]
    )
    check("Range", start, limit, delta)
    check("Range", start, limit, domain=MICROSOFT)
    refuses("delta", "Range", dtype(0), dtype(4), changing(dtype(2), dtype(0)))


def test_range_limits():
    check("Range", LEAST, LARGEST, LARGEST, expected=np.int64([LEAST, -1, LARGEST - 1]))
    refuses("negative or overflows", "Range", LEAST, LARGEST, 1)
    refuses("no end", "Range", 0.0, changing(2.5, np.inf), 1.0)
    refuses("no end", "Range", 0.0, changing(2.5, np.nan), 1.0)


@pytest.mark.parametrize("k", [-9, -1, 0, 2, 9])
def test_diagonals(rng, k):
    check("EyeLike", random(rng, (3, 4)), k=k)
    check("EyeLike", random(rng, (5, 2)), k=k, dtype=TensorProto.INT64)
    for upper in (0, 1):
        check("Trilu", random(rng, (2, 3, 4), np.int64), changing(k, -k), upper=upper)


def test_microsoft_variants(rng):
    x = random(rng, (3, 4))
    check("ExpandDims", x, changing(np.int32(0), np.int32(-1)), domain=MICROSOFT)
    check("Trilu", x, domain=MICROSOFT)
    check("GatherND", x, [[2, 1]], domain=MICROSOFT)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
def test_transpose_in_squares_and_colours(rng, dtype):
    for shape in [(2, 16, 16), (1, 67, 131), (3, 17, 5), (2, 3, 50), (2, 50, 3), (1, 200, 19)]:
        check("Transpose", random(rng, shape, dtype, 0, 120), perm=[0, 2, 1], threads=2)
