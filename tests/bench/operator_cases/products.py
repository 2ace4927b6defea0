"""Matrix products of every type, and the other operators on quantised tensors."""

import itertools
from collections.abc import Iterator

import numpy as np

from .case import BYTES, FLOATS, INDEXES, MICROSOFT, Case, bank, below, between, numbers, weight

STEP, MIDDLE, ZERO = weight(0.05, "float32"), weight(128, "uint8"), weight(0, "int8")
LEVELS = (STEP, MIDDLE)


def of_numbers() -> Iterator[Case]:
    for dtype, rows in itertools.product((*FLOATS, *INDEXES), (1, 80)):
        left, right = numbers(rows, 320, dtype=dtype), numbers(320, 384, dtype=dtype)
        yield Case(f"MatMul of {rows} rows of {dtype}", left, weight(right))
        yield Case(f"MatMul of {rows} rows of {dtype} and a variable", left, right)
    a, b = numbers(80, 320), bank(384, 320)
    yield Case("MatMul by a vector", numbers(1500, 256), numbers(256))
    yield Case("MatMul by three columns", numbers(9000, 48), bank(48, 3))
    yield Case("MatMul of points", numbers(30000, 3), bank(3, 3))
    yield Case("MatMul of a stack of 3x3", numbers(3000, 3, 3), numbers(3000, 3, 3))
    yield Case("MatMul of heads", numbers(12, 80, 64), numbers(12, 64, 80))
    yield Case("MatMul of a weight and a variable", bank(64, 257), numbers(257, 600))
    yield Case("Gemm", a, b, bank(384), transB=1)
    yield Case("Gemm of a transposed A", a.T.copy(), b, transA=1, transB=1)
    yield Case("FusedGemm", a, b, bank(384), transB=1, activation="Relu", domain=MICROSOFT)
    for op in ("FusedMatMul", "TransposeMatMul"):
        yield Case(op, a, b, transB=1, alpha=0.5, domain=MICROSOFT)
    for equation, *shapes in (
        ("bqhd,bkhd->bhqk", (1, 80, 8, 48), (1, 80, 8, 48)),
        ("bi,bi->b", (900, 128), (900, 128)),
        ("i,j->ij", (300,), (400,)),
        ("bij->bj", (8, 90, 160)),
    ):
        yield Case(f"Einsum {equation}", *(numbers(*shape) for shape in shapes), equation=equation)
    for dtype, rows in (("float32", 1), ("float32", 80), ("float64", 80)):
        points = numbers(rows, 48, dtype=dtype), numbers(700, 48, dtype=dtype)
        yield Case(f"CDist of {rows} rows of {dtype}", *points, metric="euclidean", domain=MICROSOFT)
    for count, side in ((2000, 3), (2, 90)):
        squares = numbers(count, side, side) / side + np.eye(side, dtype="float32")
        yield Case(f"Det of side {side}", squares)
        yield Case(f"Inverse of side {side}", squares + 3 * np.eye(side, dtype="float32"), domain=MICROSOFT)


def of_levels() -> Iterator[Case]:
    b, fine = weight(between(-60, 60, 512, 384, dtype="int8")), weight(1e-3, "float32")
    for rows in (1, 80):
        a, x, of = below(256, rows, 512, dtype="uint8"), numbers(rows, 512), f"of {rows} rows"
        yield Case(f"MatMulInteger {of}", a, b, MIDDLE)
        yield Case(f"MatMulInteger {of} and a variable", a, b.array, MIDDLE)
        yield Case(f"QLinearMatMul {of}", a, *LEVELS, b, fine, ZERO, *LEVELS)
        yield Case(f"QGemm {of}", a, *LEVELS, b, fine, ZERO, None, *LEVELS, domain=MICROSOFT)
        yield Case(f"MatMulIntegerToFloat {of}", a, b, STEP, fine, MIDDLE, domain=MICROSOFT)
        yield Case(f"DynamicQuantizeMatMul {of}", x, b, fine, domain=MICROSOFT)
        sizes = {"K": 512, "N": 768, "domain": MICROSOFT}
        for bits, block, level in ((4, 32, 4), (4, 128, 4), (4, 32, 0), (8, 64, 4), (8, 64, 0), (2, 32, 0)):
            levels = weight(below(256, 768, 512 // block, block * bits // 8, dtype="uint8"))
            form = {"bits": bits, "block_size": block, "accuracy_level": level}
            label = f"MatMulNBits {of}, {bits} bits in blocks of {block} at level {level}"
            yield Case(label, x, levels, bank(768 * 512 // block), **form, **sizes)
        levels = weight(below(256, 768 * 256, dtype="uint8"))
        yield Case(f"MatMulBnb4 {of}", x, levels, bank(768 * 8), block_size=64, quant_type=1, **sizes)
    table = weight(below(256, 2000, 256, dtype="uint8")), below(2000, 100), bank(2000, 16)
    yield Case("GatherBlockQuantized", *table, block_size=32, domain=MICROSOFT)


def elementwise() -> Iterator[Case]:
    x, a, b = numbers(180, 640), below(256, 180, 640, dtype="uint8"), below(256, 180, 640, dtype="uint8")
    for dtype in (*BYTES, "uint16"):
        levels = numbers(180, 640, dtype=dtype)
        for name, shape, rest in (
            ("as a whole", (), {}),
            ("by row", (180,), {"axis": 0}),
            ("by column", (640,), {"axis": 1}),
            ("in blocks", (180, 20), {"axis": 1, "block_size": 32}),
        ):
            scales = weight(between(0.02, 0.1, *shape)), weight(below(9, *shape, dtype=dtype))
            yield Case(f"QuantizeLinear to {dtype} {name}", x, *scales, **rest)
            yield Case(f"DequantizeLinear of {dtype} {name}", levels, *scales, **rest)
    yield Case("QuantizeLinear", x, *LEVELS, domain=MICROSOFT)
    yield Case("DequantizeLinear", a, *LEVELS, domain=MICROSOFT)
    yield Case("DynamicQuantizeLinear", x, outputs=3)
    for op in ("QLinearAdd", "QLinearMul"):
        yield Case(op, a, *LEVELS, b, *LEVELS, weight(0.2, "float32"), MIDDLE, domain=MICROSOFT)
        yield Case(f"{op} of a row", a, *LEVELS, b[0], *LEVELS, *LEVELS, domain=MICROSOFT)
    for op in ("QLinearSigmoid", "QLinearLeakyRelu"):
        yield Case(op, a, *LEVELS, *LEVELS, domain=MICROSOFT)
    shares = weight(1 / 256, "float32"), weight(0, "uint8")
    yield Case("QLinearSoftmax", a, *LEVELS, *shares, opset=13, domain=MICROSOFT)
    yield Case("QLinearWhere", x > 0, a, *LEVELS, b, *shares, *LEVELS, domain=MICROSOFT)
    yield Case("QLinearConcat", *LEVELS, a, *LEVELS, b, *shares, axis=1, domain=MICROSOFT)


def cases() -> Iterator[Case]:
    return itertools.chain(of_numbers(), of_levels(), elementwise())
