"""Operators that gather, scatter, sort and accumulate."""

from functools import partial

import numpy as np
import pytest

from conformance import (
    Case,
    changing,
    channels_last,
    check,
    fixed,
    node,
    random,
    random_shape,
    refuses,
    weight,
)

TYPES = [np.uint8, np.float32, np.int64, object]
REDUCTIONS = ["add", "mul", "max", "min"]


def indexes_into(rng, size, shape, dtype=np.int64):
    return random(rng, shape, dtype, -size, size)


def tuples_into(rng, sizes, shape):
    return np.stack([indexes_into(rng, size, shape) for size in sizes], -1)


@pytest.mark.parametrize("dtype", TYPES)
def test_gather(rng, dtype):
    for shape in [(), (1,), (1, 1), (7,), (2, 3), (0,)]:
        x = random(rng, random_shape(rng, 3), dtype)
        for axis in (0, 1, -1):
            indexes = indexes_into(rng, x.shape[axis], shape, np.int32 if axis else np.int64)
            # ONNX Runtime copies only the first string of each slice.
            expected = partial(np.take, axis=axis) if dtype is object else None
            check("Gather", x, indexes, axis=axis, expected=expected)
            check("Gather", channels_last(x), weight(indexes), axis=axis, expected=expected)


def test_gather_on_threads(rng):
    check("Gather", random(rng, (300, 50, 8)), indexes_into(rng, 50, 90), axis=1, threads=2)


@pytest.mark.parametrize("dtype", TYPES)
def test_elements(rng, dtype):
    for rank in range(1, 5):
        x, axis = random(rng, random_shape(rng, rank), dtype), int(rng.integers(-rank, rank))
        shape = [int(rng.integers(1, size + 1)) for size in x.shape]
        shape[axis] = 5
        indexes, updates = indexes_into(rng, x.shape[axis], shape), random(rng, shape, dtype)
        check("GatherElements", x, indexes, axis=axis)
        check("ScatterElements", x, indexes, updates, axis=axis)
        check("Scatter", x, weight(indexes), updates, axis=axis, opset=10)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("length", [1, 2, 3])
def test_tuples(rng, length, dtype):
    x = random(rng, (2, 3, 4, 5), dtype)
    indexes = changing(*(tuples_into(rng, x.shape[:length], (3, 2)) for _ in range(2)))
    check("GatherND", x, indexes)
    check("GatherND", x, fixed(tuples_into(rng, x.shape[1 : 1 + length], (2, 3))), batch_dims=1)
    distinct = np.argwhere(np.ones(x.shape[:length]))[1:]
    updates = random(rng, (len(distinct), *x.shape[length:]), dtype)
    check("ScatterND", x, changing(distinct, rng.permutation(distinct)), updates)
    check("ScatterND", x, weight(distinct), updates)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatter_reduces_repeated_indexes(rng, reduction, dtype):
    x, updates = random(rng, (3, 4), dtype), random(rng, (6, 4), dtype)
    check("ScatterND", x, indexes_into(rng, 3, (6, 1)), updates, reduction=reduction)
    check("ScatterElements", x, indexes_into(rng, 3, (6, 4)), updates, reduction=reduction)


def test_scatter_in_place_takes_only_its_data(rng):
    inputs = {"x": random(rng, (2, 3)), "row": random(rng, (1, 3)), "one": [[1]], "both": [[1], [0]]}
    nodes = [
        node("Neg", "x", "a"),
        node("ScatterND", "a one row", "b"),
        node("ScatterND", "x both b", "c", reduction="add"),
    ]
    Case(nodes, inputs, "c").check()


@pytest.mark.parametrize("bad", [3, -4, 2**62, -(2**63)])
def test_indexes_out_of_range_are_refused(rng, bad):
    x, indexes = random(rng, (3, 2)), changing([[2], [0]], [[2], [bad]])
    for op in ("Gather", "GatherElements", "GatherND"):
        refuses(f"index {bad} is out of range", op, x, indexes)
    refuses("out of range", "Gather", x, bad)
    refuses("out of range", "ScatterND", x, indexes, random(rng, (2, 2)))
    refuses("out of range", "ScatterElements", x, indexes, random(rng, (2, 1)))


def test_misfit_indexes_are_refused(rng):
    x = random(rng, (3, 2))
    refuses("indices, of type float", "Gather", x, [1.0])
    refuses("do not fit", "GatherElements", x, changing([[0, 0]], [[0, 0, 0]]))
    refuses("do not fit", "GatherND", x, changing([[0, 0]], [[0, 0, 0]]))
    refuses("do not fit", "GatherND", x, [[0], [0]], batch_dims=1)
    refuses("updates have shape", "ScatterND", x, [[0]], changing(x[:1], x))
    refuses("updates, of type int64 and not float", "ScatterND", x, [[0]], [[1, 2]])


def test_tensor_scatter(rng):
    cache, update = random(rng, (2, 3, 5, 4)), random(rng, (2, 3, 2, 4))
    options = {"opset": 24, "expected": "reference"}
    check("TensorScatter", cache, update, **options)
    check("TensorScatter", cache, update, changing([4, 1], [13, 5]), mode="circular", **options)
    refuses("out of range", "TensorScatter", cache, update, changing([3, 0], [4, 0]), **options)
    refuses("does not fit", "TensorScatter", cache, update, axis=1, **options)


def test_compress(rng):
    x, condition = random(rng, (3, 6, 2)), changing([True, False, True, True], [False] * 6, [True] * 6)
    check("Compress", x, condition, axis=-2)
    check("Compress", x, condition)
    check("Compress", random(rng, 5000, object), random(rng, 5000, bool))


def test_reverse_sequence(rng):
    x = random(rng, (4, 3, 2))
    check("ReverseSequence", x, np.int64([4, 1, 3]))
    check("ReverseSequence", x, np.int64([3, 1, 2, 3]), time_axis=1, batch_axis=0)
    check("ReverseSequence", x, [0, 1, 0], expected=x)
    refuses("out of range", "ReverseSequence", x, changing([4, 1, 3], [5, 1, 3]))


@pytest.mark.parametrize("types", ["i8 i8 f4", "f4 f4 f4", "i4 f4 f4", "i8 i8 O", "i8 f4 i4"])
def test_one_hot(rng, types):
    index, depth, value = map(np.dtype, types.split())
    for axis in (0, 1, -1):
        indexes = random(rng, (3, 4), np.int64, -7, 7).astype(index)
        check("OneHot", indexes, changing(depth.type(5), depth.type(7)), random(rng, 2, value), axis=axis)


def test_one_hot_refuses():
    refuses("depth", "OneHot", [1], changing(3, 0), [0.0, 1.0])
    refuses("two elements", "OneHot", [1], 3, changing([0.0, 1.0], [1.0]))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, np.int64])
def test_non_zero(rng, dtype):
    shapes = [(), (9,), (3, 4, 5), (2, 0)]
    check("NonZero", changing(*(random(rng, shape, bool).astype(dtype) for shape in shapes)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_keeps_ties_in_order(rng, largest, dtype):
    x = random(rng, (5, 30, 6), np.int64).astype(dtype)
    for axis in range(3):
        check("TopK", x, changing([1], [4], [0], [x.shape[axis]]), axis=axis, largest=largest, outputs=2)


def test_top_k(rng):
    check("TopK", random(rng, (40, 900)), [7], outputs=2, threads=2)
    check("TopK", random(rng, 9), k=3, outputs=2, opset=9)
    wanted = [np.float32([np.nan, np.inf, -0.0, 0]), np.int64([3, 2, 0, 4])]
    check("TopK", np.float32([-0.0, -1, np.inf, np.nan, 0]), [4], outputs=2, expected=wanted)
    refuses("k must be", "TopK", random(rng, 3), changing([3], [4]), outputs=2)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int64, object])
@pytest.mark.parametrize("is_sorted", [0, 1])
def test_unique(rng, is_sorted, dtype):
    check("Unique", random(rng, (20, 3), dtype), sorted=is_sorted, outputs=4)
    x = random(rng, (2, 30, 2), dtype)[:, rng.integers(0, 6, 30)]
    check("Unique", x, axis=1, sorted=is_sorted, outputs=4)
    check("Unique", x, sorted=is_sorted)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("op", ["CumSum", "CumProd"])
def test_cumulative(rng, op, dtype):
    x = random(rng, (3, 4, 5), dtype)
    for exclusive, reverse in np.ndindex(2, 2):
        check(op, x, changing(0, 1, -1), exclusive=exclusive, reverse=reverse, opset=26)
    refuses("axis 3", op, x, changing(0, 3), opset=26)


@pytest.mark.parametrize("updates", ["image", "flat"])
def test_scatter_does_not_overwrite_its_updates(rng, updates):
    """The data is a view of the updates, or of their copy in the other layout."""
    shape = (1, 2, 2, 2) if updates == "image" else (8,)
    nodes = [
        node("Neg", "x", "image"),
        node("Reshape", "image all", "flat"),
        node("ScatterND", ["flat", "places", updates], "y"),
    ]
    places = np.arange(8)[::-1].reshape(*shape, 1)
    Case(
        nodes, {"x": channels_last(random(rng, (1, 2, 2, 2))), "all": [-1], "places": weight(places)}, "y"
    ).check()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize(("length", "k"), [(9, 3), (80, 1), (80, 5), (5000, 7), (5000, 300), (700, 700)])
def test_top_k_of_long_rows(rng, dtype, length, k):
    x = random(rng, (3, length), np.int32, -length, length).astype(dtype)
    for largest, rows in [(1, x), (0, x), (1, np.sort(x))]:
        check("TopK", fixed(rows), [k], largest=largest, outputs=2)
    check("TopK", x.T.copy(), [k], axis=0, outputs=2)
