import numpy as np
import pytest

import examples
from conformance import MICROSOFT, Case, changing, channels_last, check, node, random, refuses, weight
from libopkiln import Session

CLOSE = {"rtol": 1e-4, "atol": 2e-4}
SIZES = [1, 1, 2, 3, 4, 6, 7, 8, 12, 13, 16, 17, 33, 70, 130]
BATCHES = [((), ()), ((3,), ()), ((), (2,)), ((5,), (5,)), ((2, 1), (3,)), ((2, 3), (2, 1))]


def shapes(rng):
    rows, depth, columns = rng.choice(SIZES, 3).tolist()
    of_a, of_b = BATCHES[rng.integers(len(BATCHES))]
    return (*of_a, rows, depth), (*of_b, depth, columns)


@pytest.mark.parametrize("draw", range(80))
def test_matmul(rng, draw):
    a, b = (random(rng, shape) for shape in shapes(rng))
    a = channels_last(a) if a.ndim > 2 and draw % 3 == 0 else a
    check("MatMul", a, weight(b) if draw % 2 else b, threads=1 + draw % 3, **CLOSE)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64, np.uint32, np.uint64])
@pytest.mark.parametrize(
    ("a", "b"), [((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((2, 4, 3), (1, 3, 2)), ((0, 3), (3, 2))]
)
def test_matmul_types_and_vectors(rng, dtype, a, b):
    check("MatMul", random(rng, a, dtype), random(rng, b, dtype), expected=np.matmul)


def test_matmul_without_depth(rng):
    check("MatMul", random(rng, (3, 0)), random(rng, (0, 20)), expected=np.matmul)


def test_weights_larger_than_a_cache_block(rng):
    rows = changing(random(rng, (1, 300)), random(rng, (50, 300)))
    check("MatMul", rows, weight(random(rng, (300, 531))), threads=2, **CLOSE)


@pytest.mark.parametrize("draw", range(48))
def test_gemm(rng, draw):
    rows, depth, columns = rng.choice(SIZES, 3).tolist()
    dtype = np.float64 if draw % 5 == 0 else np.float32
    flags = {
        "transA": draw % 2,
        "transB": draw // 2 % 2,
        "alpha": float(rng.choice([1, 0.5])),
        "beta": float(rng.choice([1, -2])),
    }
    a = random(rng, (depth, rows) if flags["transA"] else (rows, depth), dtype)
    b = random(rng, (columns, depth) if flags["transB"] else (depth, columns), dtype)
    c = [None, (), (columns,), (1, columns), (rows, 1), (rows, columns)][draw // 4 % 6]
    check("Gemm", a, weight(b), None if c is None else random(rng, c, dtype), **flags, **CLOSE)


@pytest.mark.parametrize(
    "activation",
    [
        "Relu",
        "Sigmoid",
        "Tanh",
        "LeakyRelu",
        "HardSigmoid",
        "Elu",
        "Selu",
        "Softplus",
        "Softsign",
        "ThresholdedRelu",
    ],
)
def test_fused_gemm(rng, activation):
    parameters = {
        "LeakyRelu": {"alpha": 0.3}, "Elu": {"alpha": 0.7}, "ThresholdedRelu": {"alpha": 0.5},
        "HardSigmoid": {"alpha": 0.1, "beta": 0.4}, "Selu": {"alpha": 1.5, "gamma": 1.1},
    }  # fmt: skip
    attributes = {f"activation_{name}": value for name, value in parameters.get(activation, {}).items()}
    inputs = random(rng, (3, 5)), weight(random(rng, (5, 9))), weight(random(rng, (9,)))
    check("FusedGemm", *inputs, domain=MICROSOFT, activation=activation, **attributes, **CLOSE)


@pytest.mark.parametrize("flags", range(16))
def test_fused_matmul(rng, flags):
    attributes = {
        name: flags >> bit & 1 for bit, name in enumerate(["transA", "transB", "transBatchA", "transBatchB"])
    }
    check(
        "FusedMatMul",
        random(rng, (3, 3, 3, 3)),
        random(rng, (3, 3, 3, 3)),
        domain=MICROSOFT,
        alpha=0.5,
        **attributes,
    )


def test_transpose_matmul(rng):
    inputs = random(rng, (2, 5, 3)), random(rng, (2, 5, 4))
    check("TransposeMatMul", *inputs, domain=MICROSOFT, alpha=0.5, transA=1)


def bytes_of(rng, shape, dtype):
    """Signed weights have seven bits, which keeps ONNX Runtime's own multiplies from saturating."""
    return random(rng, shape, dtype, *((-64, 64) if dtype == np.int8 else (0, 256)))


@pytest.mark.parametrize("draw", range(24))
def test_integer_products(rng, draw):
    of_a, of_b = shapes(rng)
    dtype = [np.uint8, np.int8][draw % 2]
    a, b = bytes_of(rng, of_a, np.uint8), weight(bytes_of(rng, of_b, dtype))
    a_zero, b_zero = changing(np.uint8(120), np.uint8(3)), weight(dtype(5))
    scales = weight(random(rng, of_b[-1:], low=0.01, high=0.02)) if len(of_b) == 2 else 0.01
    bias = weight(random(rng, of_b[-1:]))
    check("MatMulInteger", a, b, a_zero, b_zero)
    check("QLinearMatMul", a, 0.02, a_zero, b, 0.01, b_zero, 0.4, weight(np.uint8(99)), atol=1)
    check("MatMulIntegerToFloat", a, b, 0.02, scales, a_zero, b_zero, bias, domain=MICROSOFT, **CLOSE)
    check("DynamicQuantizeMatMul", random(rng, of_a), b, scales, b_zero, bias, domain=MICROSOFT, **CLOSE)


def test_extreme_bytes_do_not_saturate():
    a, b = np.full((2, 64), 255, np.uint8), np.full((64, 20), -128, np.int8)
    check("MatMulInteger", a, weight(b), expected=np.full((2, 20), 255 * -128 * 64, np.int32))


@pytest.mark.parametrize("to_bytes", [False, True])
def test_qgemm(rng, to_bytes):
    a = bytes_of(rng, (7, 21), np.uint8), 0.02, weight(np.uint8(100))
    b = (
        weight(bytes_of(rng, (18, 21), np.int8)),
        weight(random(rng, (18,), low=0.01, high=0.02)),
        weight(np.zeros(18, np.int8)),
    )
    result = (0.2, weight(np.uint8(128))) if to_bytes else ()
    bias = weight(random(rng, (18,), np.int32, -999, 999))
    check("QGemm", *a, *b, bias, *result, domain=MICROSOFT, transB=1, alpha=0.5, atol=1 if to_bytes else 1e-4)


def test_dynamically_quantised_layer(rng):
    nodes = [
        node("DynamicQuantizeLinear", "x", "q scale zero"),
        node("Mul", "scale w_scale", "both"),
        node("MatMulInteger", "q w zero", "sums"),
        node("Cast", "sums", "floats", to=1),
        node("Mul", "floats both", "scaled"),
        node("Add", "scaled bias", "y"),
    ]
    x = changing(random(rng, (9, 40)), 5 * random(rng, (9, 40)))
    inputs = {
        "x": x,
        "w": weight(bytes_of(rng, (40, 19), np.int8)),
        "w_scale": 0.01,
        "bias": weight(random(rng, (19,))),
    }
    Case(nodes, inputs, "y").check(**CLOSE)


def test_mismatched_factors(rng):
    refuses(
        "cannot multiply",
        "MatMul",
        changing(random(rng, (2, 3)), random(rng, (2, 4))),
        weight(random(rng, (3, 2))),
    )
    refuses("B, of type int64 and not float", "MatMul", random(rng, (2, 3)), random(rng, (3, 2), np.int64))
    refuses("broadcast", "Gemm", random(rng, (2, 3)), random(rng, (3, 2)), random(rng, (5,)))


@pytest.mark.parametrize("kind", [np.uint8, np.int8])
@pytest.mark.parametrize("usual", [32, 64])
@pytest.mark.parametrize("share_of_large", [0, 0.003, 1])
@pytest.mark.parametrize("zero", [0, 3])
def test_byte_weights_at_the_ends_of_their_range_are_exact(rng, kind, usual, share_of_large, zero):
    """Four weights over 32, or two over 64, overflow x86's quickest sums. If few, they are set aside."""
    limits = np.iinfo(kind)
    for rows, depth in ((1, 64), (13, 200), (7, 99), (3, 12)):
        a = rng.choice([limits.min, limits.max], (rows, depth)).astype(kind)
        large = rng.choice([-128, -65, 65, 127], (depth, 70))
        small = rng.choice([-usual, usual, 1], large.shape)
        small[:, 0], small[:, 1], small[:8, 2], small[:8, 3] = usual, -usual, usual + 1, -128
        b = np.where(rng.random(large.shape) < share_of_large, large, small)
        b = b.astype(np.int8)
        letter = np.dtype(kind).name
        graph = f"g ({letter}[m,k] a) => (int32[m,n] y) {{ y = MatMulInteger(a, b, za, zb) }}"
        session = Session(examples.model(graph, b=b, za=kind(5), zb=np.int8(zero)).SerializeToString())
        (y,) = session.run({"a": a})
        np.testing.assert_array_equal(y, (a.astype(int) - 5) @ (b.astype(int) - zero))


@pytest.mark.parametrize("rows", [1, 13])
def test_nan_reaches_its_row(rng, rows):
    a = random(rng, (rows, 20))
    a[0, 7] = np.nan
    (y,) = check("MatMul", a, weight(random(rng, (20, 37))), atol=1e-4)
    assert np.isnan(y).sum() == 37
