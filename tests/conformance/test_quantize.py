import ml_dtypes
import numpy as np
import pytest

from conformance import MICROSOFT, Case, changing, channels_last, check, node, random, refuses, weight

SHAPE = (2, 5, 7, 6)
INTEGERS = [np.uint8, np.int8, np.uint16, np.int16, ml_dtypes.int4, ml_dtypes.uint4]


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    ("parameters", "attributes"),
    [
        ((), {}),
        ((5,), {}),
        ((6,), {"axis": -1}),
        ((2, 5, 3, 6), {"axis": 2, "block_size": 3}),
        ((2, 5, 7, 3), {"axis": 3, "block_size": 2}),
    ],
)
def test_round_trip(rng, dtype, parameters, attributes):
    nodes = [
        node("QuantizeLinear", "x scale zero", "q", **attributes),
        node("DequantizeLinear", "q scale zero", "y", **attributes),
    ]
    scale = random(rng, parameters, low=0.005, high=0.3)
    zero = weight(random(rng, parameters, np.int8, 0, 7).astype(dtype))
    Case(nodes, {"x": channels_last(random(rng, SHAPE)), "scale": scale, "zero": zero}, "y").check()


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_round_trip_in_microsofts_domain(rng, dtype):
    nodes = [
        node("QuantizeLinear", "x scale zero", "q", axis=1, domain=MICROSOFT),
        node("DequantizeLinear", "q scale zero", "y", axis=1, domain=MICROSOFT),
    ]
    scale, zero = random(rng, (5,), low=0.005, high=0.3), weight(random(rng, (5,), dtype, 0, 7))
    Case(nodes, {"x": random(rng, SHAPE), "scale": scale, "zero": zero}, "y").check()


def test_ties_go_to_even_and_extremes_saturate():
    x = np.array([0.5, 1.5, 2.5, -0.5, -1.5, 1e30, -1e30, np.inf] * 3, np.float32)
    check(
        "QuantizeLinear",
        x,
        1.0,
        weight(np.int8(1)),
        expected=np.array([1, 3, 3, 1, -1, 127, -128, 127] * 3, np.int8),
    )


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_float8(rng, dtype, saturate):
    nodes = [
        node("QuantizeLinear", "x scale zero", "q", saturate=saturate),
        node("DequantizeLinear", "q scale zero", "y"),
    ]
    x = np.append(300 * random(rng, (40,)), np.float32(1e6))
    Case(nodes, {"x": x, "scale": 2.0, "zero": weight(np.zeros((), dtype))}, "y").check("reference")


def test_dequantize_int32_without_zero_point(rng):
    check("DequantizeLinear", random(rng, (4, 3), np.int32, -(10**6), 10**6), [0.5, 0.25, 2.0])


def test_dynamic_quantize(rng):
    ranges = [(-2, 2), (1, 3), (-3, -1), (0, 0)]
    x = changing(*(random(rng, (3, 50, 400), low=low, high=high) for low, high in ranges))
    check("DynamicQuantizeLinear", x, outputs=3, threads=2)


def test_parameters_must_match(rng):
    refuses("does not match the axis", "QuantizeLinear", random(rng, SHAPE), [0.5, 0.5])
    refuses(
        "does not match the blocks", "QuantizeLinear", random(rng, (4, 4)), random(rng, (4, 3)), block_size=2
    )
    refuses(
        "differ in size", "DequantizeLinear", random(rng, (2, 2), np.int8), [0.5, 0.5], weight(np.int8(0))
    )
