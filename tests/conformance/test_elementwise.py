"""Arithmetic, comparisons, logic, maths and activations."""

import numpy as np
import pytest

from conformance import MICROSOFT, Case, changing, channels_last, check, fixed, node, random, refuses, weight

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float16, np.float32, np.float64]
SPECIAL = np.array(
    [0, -0.0, 1, -1, 0.5, -2.5, 1e-6, -1e-6, 30, -30, 200, -200, np.inf, -np.inf, np.nan] * 3, "f"
)

# Dense, repeated on either side and strided loops, each with a remainder; a scalar; nothing.
SHAPE_PAIRS = [
    ((3, 37), (3, 37)),
    ((2, 35), (2, 1)),
    ((), (41,)),
    ((2, 1, 3, 1), (4, 1, 5)),
    ((), ()),
    ((0, 3), (1, 3)),
]


def check_broadcasting(rng, op, dtype, low=None, **options):
    for left, right in SHAPE_PAIRS:
        check(op, random(rng, left, dtype), random(rng, right, dtype, low), **options)
    image, other = (random(rng, (2, 19, 3, 2), dtype, low) for _ in range(2))
    check(op, channels_last(image), other, **options)
    check(op, channels_last(image), weight(other[0, :, :1, :1]), **options)


@pytest.mark.parametrize("dtype", [*FLOATS, np.int8, np.int32, np.int64, np.uint16])
@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Less"])
def test_binary(rng, op, dtype):
    check_broadcasting(rng, op, dtype, low=1 if op == "Div" else None)


@pytest.mark.parametrize("op", ["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Max", "Min"])
def test_order_with_ties_and_special_values(op):
    check(op, SPECIAL[:, None], SPECIAL)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        *((op, bool) for op in ["And", "Or", "Xor", "Equal"]),
        *((f"Bitwise{op}", dtype) for op in ["And", "Or", "Xor"] for dtype in [np.int8, np.int32, np.uint64]),
        ("Equal", object),
    ],
)
def test_logic(rng, op, dtype):
    check_broadcasting(rng, op, dtype)


def test_shifts(rng):
    for direction in ("LEFT", "RIGHT"):
        check(
            "BitShift",
            random(rng, 40, np.uint8, 0, 256),
            random(rng, 40, np.uint8, 0, 8),
            direction=direction,
        )
        check(
            "BitShift",
            np.uint64([2**63 + 1]),
            fixed(np.uint64([64])),
            direction=direction,
            expected=np.uint64([0]),
        )
    refuses("direction", "BitShift", np.uint8([1]), np.uint8([1]))


def test_integer_division():
    least = np.int32([-(2**31), -7, 7])
    check("Div", least, fixed(np.int32([-1, 2, -2])), expected=np.int32([-(2**31), -3, -3]))
    check("Mod", least, fixed(np.int32([-1, 2, -2])), expected=np.int32([0, 1, -1]))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_a_zero_divisor_is_found_anywhere(rng, op, dtype):
    limits = np.iinfo(dtype)
    divisors = rng.choice(np.array([1, 2, limits.max, limits.max // 2 + 1, limits.min or 3], dtype), 45)
    for place in (0, 21, 44):
        spoilt = np.where(np.arange(45) == place, dtype(0), divisors)
        refuses("division by zero", op, fixed(random(rng, 45, dtype)), changing(divisors, spoilt))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.int64, np.uint32])
def test_mod(rng, dtype):
    x, divisor = random(rng, (4, 9), dtype), np.array([3, -3, 1, -2, 7, 5, -5, 2, 4]).astype(dtype)
    check("Mod", x, divisor, fmod=1)
    if dtype in INTEGERS:
        check("Mod", x, divisor)
    else:
        check("Mod", x, divisor, opset=28, expected=np.mod)


def test_mismatched_operands_are_refused(rng):
    x = random(rng, (2, 3))
    refuses("do not broadcast", "Add", x, changing(x, x.T))
    refuses("input 1, B, of type int32 and not float", "Mul", x, random(rng, (2, 3), np.int32))
    refuses("no kernel for type string", "Add", random(rng, 2, object), random(rng, 2, object))
    refuses("no input 1, B", "Sub", x)
    refuses("condition", "Where", x, x, x)


@pytest.mark.parametrize("op", ["Sum", "Mean", "Max", "Min"])
def test_any_number_of_inputs(rng, op):
    inputs = [
        channels_last(random(rng, (2, 3, 4, 5))),
        random(rng, 5),
        random(rng, (3, 1, 1)),
        random(rng, ()),
    ]
    for count in range(1, 5):
        check(op, *inputs[:count])


@pytest.mark.parametrize("exponent", [2, 3, 0.5, -1, 1.7, 0])
def test_pow_by_a_constant(exponent):
    check("Pow", SPECIAL, float(exponent))
    check("Pow", SPECIAL, [[float(exponent)]])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_pow_keeps_its_digits_and_special_values(rng):
    def exact(x, y):
        return np.power(x.astype(np.float64), y).astype(np.float32)

    exponents = np.concatenate([SPECIAL, np.float32([2, 3, -3, 1e10])])
    check("Pow", SPECIAL[:, None], exponents, expected=exact, rtol=1e-5, atol=1e-37)
    bases = 10 ** random(rng, 999, low=-6, high=6)
    check("Pow", bases, random(rng, 999, low=-6, high=6), expected=exact, rtol=1e-5, atol=1e-37)


@pytest.mark.parametrize("exponent", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize("base", [np.float32, np.float64, np.int32, np.int64])
def test_pow(rng, base, exponent):
    check("Pow", random(rng, (3, 7), base, 1, 6), random(rng, 7, exponent, -2, 4))


def test_integer_powers_are_exact():
    check("Pow", fixed([3, -1, -1, 2]), fixed([39, -3, -2, -1]), expected=np.int64([3**39, -1, 1, 0]))


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64, object])
def test_where(rng, dtype):
    for shapes in [
        (35, 35, 35),
        (35, (), 35),
        (35, 35, ()),
        (35, (), ()),
        ((2, 1), 35, (3, 1, 1)),
        (0, 1, 1),
    ]:
        check("Where", random(rng, shapes[0], bool), *(random(rng, shape, dtype) for shape in shapes[1:]))


TRIGONOMETRY = "Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh"
UNARY = """Neg Abs Floor Ceil Round Reciprocal Sqrt Exp Log Erf Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh
Acosh Atanh Relu LeakyRelu Sigmoid Tanh HardSigmoid HardSwish Elu Selu Softplus Softsign Mish Shrink
ThresholdedRelu Gelu Sign IsInf IsNaN"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", UNARY.split())
def test_unary(rng, op):
    check(op, channels_last(random(rng, (1, 5, 3, 7), low=-6, high=6)))
    check(op, random(rng, 20, np.float64, 0.1, 3))
    check(op, random(rng, (0, 2)))
    check(op, SPECIAL[np.isfinite(SPECIAL)])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("Exp", np.exp),
        ("Log", np.log),
        ("Tanh", np.tanh),
        ("Sign", np.sign),
        ("IsInf", np.isinf),
        ("IsNaN", np.isnan),
        ("Relu", lambda x: np.maximum(x, 0)),
        ("Sigmoid", lambda x: 1 / (1 + np.exp(-x))),
        ("Softplus", lambda x: np.logaddexp(x, 0)),
        ("Elu", lambda x: np.where(x > 0, x, np.expm1(x))),
    ],
)
def test_curves_keep_their_digits_and_special_values(rng, op, function):
    spread = random(rng, 500, low=-1, high=1) * 10 ** random(rng, 500, low=-8, high=1.9)
    check(op, np.concatenate([SPECIAL, spread]), expected=function, rtol=1e-5, atol=1e-37)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("Exp", np.exp),
        ("Tanh", np.tanh),
        ("Sin", np.sin),
        ("Cos", np.cos),
        ("Sigmoid", lambda x: 1 / (1 + np.exp(-x))),
    ],
)
def test_curves_of_doubles_keep_their_digits(rng, op, function):
    spread = rng.uniform(-1, 1, 900) * 10 ** rng.uniform(-20, 2.8, 900)
    x = np.concatenate([SPECIAL, spread, [709.7, 710, -800, 1e9, -1e18, 1e300]])
    check(op, x, expected=function, rtol=1e-13, atol=1e-300)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("LeakyRelu", {"alpha": 0.3}),
        ("HardSigmoid", {"alpha": 0.4, "beta": 0.1}),
        ("Elu", {"alpha": 2.0}),
        ("Selu", {"alpha": 2.0, "gamma": 0.5}),
        ("Celu", {"alpha": 0.5}),
        ("Swish", {"alpha": 0.5, "opset": 24}),
        ("Shrink", {"bias": 0.2, "lambd": 1.0}),
        ("ThresholdedRelu", {"alpha": 0.3}),
        ("Gelu", {"approximate": "tanh"}),
        ("Clip", {"min": -0.5, "max": 1.0, "opset": 10}),
        ("Gelu", {"domain": MICROSOFT}),
        ("FastGelu", {"domain": MICROSOFT}),
        ("QuickGelu", {"domain": MICROSOFT}),
        ("QuickGelu", {"alpha": 1.0, "domain": MICROSOFT}),
    ],
)
def test_activation_attributes(rng, op, attributes):
    check(op, random(rng, (3, 23), low=-5, high=5), **attributes)


def test_is_inf_by_sign():
    check("IsInf", SPECIAL, detect_negative=0)
    check("IsInf", SPECIAL, detect_positive=0)


@pytest.mark.parametrize("op", ["BiasGelu", "FastGelu"])
def test_gelu_with_a_bias(rng, op):
    x = random(rng, (2, 3, 37))
    check(op, x, random(rng, 37), domain=MICROSOFT)
    refuses("bias", op, x, changing(random(rng, 37), random(rng, 36)), domain=MICROSOFT)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_unary_on_integers(rng, dtype):
    x = random(rng, 40, dtype)
    for op in ["Abs", "Sign", "BitwiseNot", "Shrink", *(["Neg", "Relu"] if x.dtype.kind == "i" else [])]:
        check(op, x)
    check("Clip", x, changing(dtype(2), dtype(4)), dtype(6))


def test_not_clip_and_prelu(rng):
    x = random(rng, (2, 17, 3, 3))
    check("Not", random(rng, 40, bool))
    check("Clip", x, None, changing(0.5, -0.5))
    check("Clip", x, 1.0, -1.0)
    check("PRelu", channels_last(x), weight(random(rng, (17, 1, 1))))


def test_dropout(rng):
    x = random(rng, (2, 3))
    check("Dropout", x, opset=7)
    check("Dropout", x, 0.3, outputs=2)
    check("Dropout", x, 0.0, True, outputs=2)
    refuses("training", "Dropout", x, 0.3, changing(False, True))


def test_results_in_place_spare_what_is_still_needed(rng):
    nodes = [
        node("Neg", "x", "a"),
        node("Split", "a", "b c", num_outputs=2),
        node("Exp", "b", "d"),
        node("Mul", "c c", "e"),
        node("Add", "d b", "f"),
        node("Sub", "e f", "g"),
    ]
    Case(nodes, {"x": random(rng, (4, 20))}, "g").check()


def test_threads_share_large_tensors(rng):
    x = random(rng, (3, 33, 1001))
    check("Tanh", x, threads=2)
    check("Mul", x, random(rng, (33, 1)), threads=2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", TRIGONOMETRY.split())
def test_trigonometry_is_within_a_few_units_in_the_last_place(rng, op):
    exact = getattr(np, op.lower().replace("a", "arc", 1) if op[0] == "A" else op.lower())
    for sizes in (
        10 ** rng.uniform(-30, 5, 9000),
        10 ** rng.uniform(5, 38, 900),
        rng.uniform(0, 3, 9000),
        1 + np.arange(-40, 40) * 2.0**-23,
        rng.integers(1, 80000, 9000) * np.pi / 2,
        np.r_[SPECIAL, 89.2, 89.5],
    ):
        x = np.r_[sizes, -sizes].astype(np.float32)
        expected = exact(x.astype(float)).astype(np.float32)
        check(op, fixed(x), expected=[expected], rtol=6e-7, atol=0)


@pytest.mark.parametrize("draw", range(30))
def test_any_chain_over_large_tensors(rng, draw):
    """Values are read twice, are outputs too, broadcast, and lie in either layout."""
    shape = [(2, 24, 19, 23), (1, 3, 70, 1100), (300, 7, 5, 3)][draw % 3]
    x = random(rng, shape)
    inputs = {"x": channels_last(x) if draw % 2 else x, "same": random(rng, shape), "number": 0.7}
    inputs |= {"row": random(rng, shape[-1]), "channel": weight(random(rng, (shape[1], 1, 1)))}
    nodes, made = [], ["x"]
    for index in range(int(rng.integers(3, 20))):
        op = str(rng.choice(["Add", "Sub", "Mul", "Max", "Sin", "Tanh", "Abs", "Sigmoid", "Where"]))
        operands = [made[-1], str(rng.choice([*made, *inputs]))]
        if op == "Where":
            nodes.append(node("Less", ["same", "row"], [f"less{index}"]))
            operands.insert(0, f"less{index}")
        made.append(f"t{index}")
        nodes.append(node(op, operands[:1] if op in UNARY.split() else operands, made[-1:]))
    outputs = sorted({made[-1], str(rng.choice(made[1:]))})
    Case(nodes, inputs, outputs).check(threads=1 + draw % 2, rtol=1e-3, atol=1e-3)
