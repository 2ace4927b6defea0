"""Cast, CastLike and BitCast."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

from conformance import Case, changing, channels_last, check, fixed, node, random, refuses

code = lambda dtype: helper.np_dtype_to_tensor_dtype(np.dtype(dtype))  # noqa: E731

NATIVE = [bool, *map(np.dtype, ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])]
FLOAT8S = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
]
MINIFLOATS = [np.float16, ml_dtypes.bfloat16, *FLOAT8S, ml_dtypes.float4_e2m1fn]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(dtype):
    bits = ml_dtypes.finfo(dtype).bits
    return np.arange(2**bits).astype(np.uint16 if bits == 16 else np.uint8).view(dtype)


@pytest.mark.parametrize("source", NATIVE)
def test_between_native_types(rng, source):
    for target in NATIVE:
        low = 0 if "u" in np.dtype(source).kind + np.dtype(target).kind else -100
        check("Cast", channels_last(random(rng, (1, 3, 7), source, low, 100)), to=code(target))


def test_integers_wrap_around():
    check("Cast", np.int64([200, -129, 2**40 + 1]), to=TensorProto.INT8)
    check("CastLike", np.int32([-1, 70000]), np.uint16([0]))


@pytest.mark.parametrize("source", [np.float32, np.float64])
def test_reals_that_an_integer_cannot_hold_give_one_result_on_every_cpu(source):
    reals = np.tile(source([np.nan, np.inf, -1e30, -1.5, 2**31, 2**63]), 7)
    for target, expected in {
        np.int32: [-(2**31), -(2**31), -(2**31), -1, -(2**31), -(2**31)],
        np.int64: [-(2**63), -(2**63), -(2**63), -1, 2**31, -(2**63)],
        np.uint8: [0, 0, 0, 255, 0, 0],
        np.uint32: [0, 0, 0, 2**32 - 1, 2**31, 0],
        np.uint64: [2**63, 2**63, 2**63, 2**64 - 1, 2**31, 2**63],
    }.items():
        check("Cast", fixed(reals), to=code(target), expected=np.tile(np.array(expected, target), 7))
    check("Pow", fixed([0, 10]), source([-1, 30]), expected=np.int64([-(2**63)] * 2))


@pytest.mark.parametrize("dtype", [*MINIFLOATS, ml_dtypes.float8_e8m0fnu])
def test_every_minifloat_widens_exactly(dtype):
    exactly = {"rtol": 0, "atol": 0, "opset": 24}
    check("Cast", every_value(dtype), to=TensorProto.FLOAT, expected=lambda x: x.astype("f"), **exactly)
    check("Identity", every_value(dtype), expected=lambda x: x, **exactly)


@pytest.mark.parametrize("dtype", MINIFLOATS)
def test_minifloats_round_to_nearest_even(dtype):
    values = np.unique(every_value(dtype).astype("f"))
    values = values[np.isfinite(values)]
    ties = values[:-1] / 2 + values[1:] / 2
    x = np.concatenate(
        [values, ties, np.nextafter(ties, np.float32(0)), values[-1:] * 2, np.float32([-np.inf])]
    )
    # The second Cast shows that the first one rounded, and not only the way out of the library.
    nodes = [node("Cast", "x", "narrow", to=code(dtype), saturate=0), node("Cast", "narrow", "y", to=1)]
    Case(nodes, {"x": x}, "y", opset=24).check(lambda x: x.astype(dtype).astype("f"), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", FLOAT8S)
def test_float8_saturates(dtype):
    x, largest = np.float32([1e9, -1e9, np.inf, np.nan]), float(ml_dtypes.finfo(dtype).max)
    check("Cast", x, to=code(dtype), expected=np.array([largest, -largest, largest, np.nan], dtype), opset=24)


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2])
def test_small_integers(dtype):
    x = np.arange(-20, 21, dtype=np.int32)
    check("Cast", x, to=code(dtype), expected=lambda x: x.astype(dtype), opset=25)
    check("Cast", x.astype(dtype), to=TensorProto.FLOAT, expected=lambda x: x.astype("f"), opset=25)


def test_to_strings():
    check("Cast", np.float32([0, -1.5, 0.1, 1e20, 3e-9, np.inf, -np.inf, np.nan]), to=TensorProto.STRING)
    check("Cast", np.int64([0, -(2**63), 2**63 - 1]), to=TensorProto.STRING)
    check("Cast", np.uint64([2**64 - 1]), to=TensorProto.STRING)
    check("Cast", np.array([True, False]), to=TensorProto.STRING)


def test_from_strings():
    check("Cast", fixed(["1.5", "-2e3", "INF", "-inf", "NaN", " 7"]), to=TensorProto.FLOAT)
    check("Cast", fixed(["-9223372036854775807", "12"]), to=TensorProto.INT64)
    check("Cast", fixed(["18446744073709551615"]), to=TensorProto.UINT64)
    refuses("'one' is not a number", "Cast", changing(["1"], ["one"]), to=TensorProto.FLOAT)


def test_unknown_targets_are_refused(rng):
    for target in (0, TensorProto.COMPLEX64, 99):
        refuses("type", "Cast", random(rng, 2), to=target)


@pytest.mark.parametrize(
    ("source", "target"),
    [("f4", "i4"), ("u8", "f8"), ("f2", "u2"), ("u1", ml_dtypes.float8_e4m3fn), ("i1", "u1")],
)
def test_bit_cast(rng, source, target):
    x = random(rng, (2, 3, 4), source, 1, 100)
    check(
        "BitCast",
        channels_last(x),
        to=code(target),
        expected=lambda x: x.view(target),
        atol=0,
        rtol=0,
        opset=26,
    )
    refuses("width", "BitCast", x, to=TensorProto.INT4, opset=26)
