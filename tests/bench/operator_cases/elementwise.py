"""Functions of one element, arithmetic, logic, conversions and generators."""

import itertools
from collections.abc import Iterator

import numpy as np
from onnx import helper

from .case import BYTES, FLOATS, INDEXES, MICROSOFT, NUMBERS, SIZES, Case, between, ints, numbers, weight

SHAPE = (2, 90, 640)
OF_ANY_FLOAT = """Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish IsInf IsNaN
    LeakyRelu Mish Round Selu Sigmoid Sin Sinh Softplus Softsign Tanh ThresholdedRelu Dropout"""
OF_FRACTIONS = "Acos Asin Atanh Log Reciprocal Sqrt Tan"
ARITHMETIC = "Add Sub Mul Max Min Equal Less LessOrEqual Greater GreaterOrEqual"


def functions() -> Iterator[Case]:
    for dtype in FLOATS:
        x, fractions = numbers(*SHAPE, dtype=dtype), between(0.05, 0.95, *SHAPE, dtype=dtype)
        yield from (Case(f"{op} of {dtype}", x) for op in OF_ANY_FLOAT.split())
        yield from (Case(f"{op} of {dtype}", fractions) for op in OF_FRACTIONS.split())
        yield Case(f"Acosh of {dtype}", 1 / fractions)
        yield Case(f"Gelu of {dtype} by tanh", x, approximate="tanh")
        yield Case(f"Swish of {dtype}", x, opset=24)
        yield Case(f"Pow of {dtype}", fractions, x)
        yield from (Case(f"Pow of {dtype} by {n}", fractions, weight(n, dtype)) for n in (2, 0.5, -0.7))
    for dtype in NUMBERS:
        x = numbers(*SHAPE, dtype=dtype)
        yield from (Case(f"{op} of {dtype}", x) for op in ("Abs", "Sign", "Shrink"))
        yield from (Case(f"{op} of {dtype}", x) for op in ("Neg", "Relu") if dtype != "uint8")
        yield Case(f"Clip of {dtype}", x, weight(0, dtype), weight(2, dtype))
    x = numbers(*SHAPE)
    yield from (Case(op, x, domain=MICROSOFT) for op in ("Gelu", "FastGelu", "QuickGelu"))
    yield Case("BiasGelu", x, weight(x[0, 0]), domain=MICROSOFT)
    for op in ("Affine", "ScaledTanh", "ParametricSoftplus"):
        yield Case(op, x, opset=9, alpha=0.7, beta=1.2)
    yield Case("Scale", x, opset=9, scale=0.7)
    yield Case("ImageScaler", numbers(1, 3, 200, 200), opset=9, scale=0.7, bias=[1.0, 2.0, 3.0])


def combinations() -> Iterator[Case]:
    for dtype in NUMBERS:
        a, b = numbers(*SHAPE, dtype=dtype), between(1, 9, *SHAPE, dtype=dtype)
        yield from (Case(f"{op} of {dtype}", a, b) for op in [*ARITHMETIC.split(), "Div"])
        yield Case(f"Mod of {dtype}", a, b, fmod=int(dtype in FLOATS))
    for dtype in (*BYTES, *INDEXES):
        a, b = numbers(*SHAPE, dtype=dtype), numbers(*SHAPE, dtype=dtype)
        yield from (Case(f"Bitwise{op} of {dtype}", a, b) for op in ("And", "Or", "Xor"))
        yield Case(f"BitwiseNot of {dtype}", a)
    for dtype in ("uint8", "uint32", "uint64"):
        yield Case(f"BitShift of {dtype}", numbers(*SHAPE, dtype=dtype), weight(3, dtype), direction="RIGHT")
    yield from (Case(f"Pow of {it}", numbers(*SHAPE, dtype=it), weight(2, it)) for it in INDEXES)
    x, mask = numbers(*SHAPE), numbers(*SHAPE, dtype="bool")
    yield from (Case(op, x, -x, 2 * x) for op in ("Sum", "Mean"))
    yield from (Case(op, mask, mask[::-1].copy()) for op in ("And", "Or", "Xor"))
    yield Case("Not", mask)
    for dtype in SIZES:
        yield Case(f"Where of {dtype}", mask, numbers(*SHAPE, dtype=dtype), numbers(*SHAPE, dtype=dtype))
    yield Case("Where of two constants", mask, weight(0, "float32"), weight(-1e9, "float32"))
    yield Case("Where by row", mask[..., :1].copy(), x, weight(0, "float32"))
    yield Case("Mul by a scalar", x, weight(0.3, "float32"))
    yield Case("Mul by a column", x, numbers(2, 90, 1))
    yield Case("Add of a bias", x, weight(x[0, 0]))
    yield Case("Sub from pixels", numbers(200, 200, 3), weight(numbers(3)))
    yield Case("Mul of a column and a row", numbers(300, 1), numbers(1, 400))
    yield Case("PRelu", numbers(1, 48, 50, 50), weight(numbers(48, 1, 1)))


def conversions() -> Iterator[Case]:
    for source, target in itertools.permutations([*FLOATS, *INDEXES, "uint8", "bool"], 2):
        code = helper.np_dtype_to_tensor_dtype(np.dtype(target))
        yield Case(f"Cast of {source} to {target}", abs(numbers(*SHAPE, dtype=source)), to=code)
    x = numbers(*SHAPE)
    yield Case("Cast to string", x[0, :9], to=8)
    yield Case("CastLike", x, weight(0, "int32"))
    yield Case("BitCast", x, to=6, opset=26)
    yield Case("Identity", x)


def generators() -> Iterator[Case]:
    x = numbers(*SHAPE)
    yield from (Case(f"Random{it}", shape=SHAPE) for it in ("Normal", "Uniform"))
    yield from (Case(f"Random{it}Like", x) for it in ("Normal", "Uniform"))
    yield Case("Bernoulli", abs(x) / 3)
    yield Case("Multinomial", numbers(4, 30000))
    yield Case("ConstantOfShape", np.array(SHAPE))
    yield Case("EyeLike", numbers(300, 300))
    for domain in ("", MICROSOFT):
        yield Case("Range", np.array(0), np.array(90000), np.array(1), domain=domain)
    yield from (Case(f"{it}Window", np.array(1024)) for it in ("Blackman", "Hamming", "Hann"))
    yield Case("MelWeightMatrix", *map(np.array, (80, 512, 16000, np.float32(20), np.float32(7600))))
    yield from (Case(op, x) for op in ("Shape", "Size", "Flatten"))
    yield Case("Reshape", x, ints(-1, 64))
    yield Case("Squeeze", x[:1], ints(0))
    yield Case("Unsqueeze", x, ints(0))
    yield Case("ExpandDims", x, np.array(0, "int32"), domain=MICROSOFT)


def cases() -> Iterator[Case]:
    return itertools.chain(functions(), combinations(), conversions(), generators())
