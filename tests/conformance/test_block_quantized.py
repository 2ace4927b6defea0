"""MatMulNBits and GatherBlockQuantized."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from conformance import MICROSOFT, changing, check, fixed, random, refuses, weight


def levels(rng, shape):
    return weight(random(rng, shape, np.uint8, 0, 256))


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("rows", [(), (2,), (2, 7), (0,)])
@pytest.mark.parametrize(("depth", "columns", "block_size"), [(64, 64, 32), (75, 33, 16), (130, 1, 128)])
def test_matmul_nbits(rng, bits, rows, depth, columns, block_size):
    blocks = -(-depth // block_size)
    scales = weight(random(rng, (columns, blocks)) / np.float32(2**bits))
    inputs = [random(rng, (*rows, depth)), levels(rng, (columns, blocks, block_size * bits // 8)), scales]
    options = {
        "domain": MICROSOFT,
        "K": depth,
        "N": columns,
        "bits": bits,
        "block_size": block_size,
        "atol": 1e-4,
    }
    check("MatMulNBits", *inputs, **options)
    zero_points = levels(rng, (columns, -(-blocks * bits // 8)))
    check("MatMulNBits", *inputs, zero_points, None, weight(random(rng, (columns,))), threads=2, **options)
    if bits == 4:
        check("MatMulNBits", *inputs, weight(random(rng, (columns, blocks), low=0, high=15)), **options)


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("rows", [1, 3, 9])
@pytest.mark.parametrize("size", [16, 32, 128])
def test_matmul_nbits_on_integers(rng, bits, rows, size):
    """Level 4 lets it round each block of the input to bytes, which leaves these as they are."""
    x = random(rng, (rows, 8, size), np.int8, -127, 128).astype("f")
    x[..., 5] = 127
    scales = weight(random(rng, (37, 8)) / np.float32(2**bits))
    inputs = [fixed(x.reshape(rows, -1) / 64), levels(rng, (37, 8, size * bits // 8)), scales]
    for zero_points in (None, levels(rng, (37, bits))):
        options = {
            "domain": MICROSOFT,
            "K": 8 * size,
            "N": 37,
            "bits": bits,
            "block_size": size,
            "atol": 1e-3,
        }
        exact = check("MatMulNBits", *inputs, zero_points, **options)
        check("MatMulNBits", *inputs, zero_points, accuracy_level=4, expected=exact, **options)


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("does not fit", {"N": 9}),
        ("last axis", {"K": 16}),
        ("bits", {"bits": 3}),
        ("power", {"block_size": 24}),
    ],
)
def test_matmul_nbits_refuses(rng, message, change):
    inputs = [random(rng, (2, 32)), levels(rng, (8, 1, 16)), random(rng, (8, 1))]
    refuses(message, "MatMulNBits", *inputs, domain=MICROSOFT, **{"K": 32, "N": 8, "block_size": 32} | change)


@pytest.mark.parametrize("bits", [4, 8])
def test_gather_packed_bytes(rng, bits):
    data, scales = levels(rng, (7, 64 * bits // 8)), weight(random(rng, (7, 4)))
    options = {"domain": MICROSOFT, "bits": bits, "block_size": 16}
    check("GatherBlockQuantized", data, random(rng, (2, 5), np.int64, -7, 7), scales, **options)
    check(
        "GatherBlockQuantized",
        data,
        np.int32([6, 0, 3]),
        scales,
        levels(rng, (7, bits // 2)),
        **options,
    )
    refuses("out of range", "GatherBlockQuantized", data, changing([1], [7]), scales, **options)
    refuses("has shape", "GatherBlockQuantized", data, [1], random(rng, (7, 2)), **options)


@pytest.mark.parametrize(("element", "low"), [(TensorProto.INT4, -8), (TensorProto.UINT4, 0)])
@pytest.mark.parametrize(("gather_axis", "quantize_axis"), [(0, 2), (0, 1), (1, 1), (2, 0)])
def test_gather_nibbles(rng, element, low, gather_axis, quantize_axis):
    def nibbles(shape):
        return weight(rng.integers(low, low + 16, shape).astype(helper.tensor_dtype_to_np_dtype(element)))

    shape = [5, 20, 35]
    blocked = [-(-size // 16) if axis == quantize_axis else size for axis, size in enumerate(shape)]
    inputs = [nibbles(shape), random(rng, (4,), np.int64, -5, 5), weight(random(rng, blocked))]
    options = {
        "domain": MICROSOFT,
        "block_size": 16,
        "gather_axis": gather_axis,
        "quantize_axis": quantize_axis,
    }
    check("GatherBlockQuantized", *inputs, **options)
    check("GatherBlockQuantized", *inputs, nibbles(blocked), **options)
