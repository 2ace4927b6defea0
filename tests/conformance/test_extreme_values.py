"""A fast path gives the plain path's answer, also where the data are huge, infinite or NaN."""

import numpy as np
import pytest

from conformance import Case, assert_same, changing, fixed, node, onnx_runtime, random, weight
from libopkiln import Session
from test_patterns import ACTIVATIONS, NUMBERS, nodes_of

MARKS = [3000, 65535, 1e9, -3.4e38, -np.inf, np.inf, np.nan]
EXTREMES = np.float32(
    [0, 1e-30, -1e-30, 50, -50, 1e4, -1e4, 1e12, -1e12, 1e30, -1e30, np.inf, -np.inf, np.nan]
)

# Winograd's three methods, merged pixels, joined groups and wide depthwise kernels.
FILTERS = {
    "4x4 tiles": ((24, 17, 3, 3), (2, 17, 13, 10), {}),
    "2x2 tiles": ((256, 256, 3, 3), (1, 256, 7, 6), {}),
    "a row of 5": ((65, 64, 1, 5), (1, 64, 3, 21), {}),
    "a dilated column of 7": ((64, 70, 7, 1), (1, 70, 40, 2), {"dilations": [2, 1]}),
    "a signal": ((64, 64, 6), (2, 64, 31), {}),
    "one filter": ((1, 1, 3, 3), (1, 1, 9, 64), {}),
    "few filters": ((3, 5, 2, 5), (2, 5, 4, 49), {"strides": [1, 2]}),
    "few filters on a signal": ((2, 3, 7), (1, 3, 96), {}),
    "narrow groups": ((24, 4, 3, 3), (1, 24, 9, 11), {"group": 6}),
    "a depth multiplier": ((18, 1, 3, 3), (2, 9, 7, 8), {"group": 9}),
    "a wide depthwise kernel": ((21, 1, 7, 7), (1, 21, 12, 33), {"group": 21}),
}


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("name", FILTERS)
def test_an_output_depends_only_on_its_window(rng, name, mark):
    bank, shape, attributes = FILTERS[name]
    filters = random(rng, bank) / np.float32(np.sqrt(np.prod(bank[1:])))
    x, pads = random(rng, shape), [size // 2 for size in bank[2:]] * 2
    case = Case.of_node("Conv", x, weight(filters), weight(random(rng, bank[:1])), pads=pads, **attributes)
    oracle = onnx_runtime(case.model)
    (clean,) = oracle.run(None, {"x0": x})
    with Session(case.model.SerializeToString(), threads=2) as session:
        for draw in range(12):
            marked = x.copy()
            for _ in range(1 + draw % 3):
                place = [int(rng.integers(size)) for size in shape]
                marked[(place[0], slice(None) if draw % 2 and abs(mark) < 1e30 else place[1], *place[2:])] = (
                    mark
                )
            (ours,), (theirs,) = session.run({"x0": marked}), oracle.run(None, {"x0": marked})
            beyond = theirs == clean
            assert_same([ours[beyond]], clean[beyond], atol=1e-4)
            if abs(mark) != 3.4e38:  # Whether a sum overflows depends on its order.
                assert_same([ours], theirs, atol=1e-4 * (abs(mark) if np.isfinite(mark) else 1))


def test_a_mark_among_zeros_leaves_them_zeros(rng):
    x = np.zeros((1, 16, 12, 12), np.float32)
    x[0, 3, 6, 6] = 65535
    (y,) = Case.of_node("Conv", fixed(x), weight(random(rng, (16, 16, 3, 3)))).check(atol=0.1)
    assert np.count_nonzero(y.any(axis=(0, 1))) == 9


@pytest.mark.parametrize("queries", [1, 30])
@pytest.mark.parametrize("hidden", [-np.inf, np.finfo("f").min, -1e4])
@pytest.mark.parametrize("choice", ["mask scores low", "mask low scores"])
def test_where_replaces_a_score(rng, queries, hidden, choice):
    text = f"scores = MatMul q k\nmasked = Where {choice}\nshares = Softmax masked\ny = MatMul shares v"
    mask = np.arange(20) % 3 == 0
    keys = [random(rng, (2, 8, 20)) for _ in range(4)]
    for key, mark in zip(keys, [np.nan, np.inf, 3e38], strict=False):
        key[:, 2, mask != choice.endswith("low")] = mark
    masks = [mask] * 3 + [np.full(20, not choice.endswith("low"))]
    inputs = {"q": random(rng, (2, queries, 8)), "k": changing(*keys), "v": random(rng, (2, 20, 5))}
    case = Case(nodes_of(text), inputs | {"mask": changing(*masks), "low": float(hidden)}, "y")
    case.check()
    with Session(case.model.SerializeToString()) as session:
        assert session.ops_at_work(case.feeds()) == ["Attention"]


def plain_softmax(x):
    shares = np.exp(x - x.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("queries", [1, 30])
@pytest.mark.parametrize("where", ["q", "k", "v", "mask"])
def test_attention_passes_on_what_is_not_finite(rng, queries, where):
    text = "scores = MatMul q k\nmasked = Add scores mask\nshares = Softmax masked\ny = MatMul shares v"
    shapes = {"q": (3, queries, 8), "k": (3, 8, 20), "v": (3, 20, 5), "mask": (3, 1, 20)}
    inputs = {name: random(rng, shape) for name, shape in shapes.items()}
    inputs[where][:, 0, 0] = [np.nan, np.inf, -np.inf]
    case = Case(nodes_of(text), {name: fixed(array) for name, array in inputs.items()}, "y")
    case.check(lambda q, k, v, mask: plain_softmax(q @ k + mask) @ v)


def test_scores_that_overflow_in_a_cast(rng):
    text = "scores = MatMul q k\nhalves = Cast scores\nshares = Softmax halves\ny = MatMul shares v"
    inputs = {
        "q": np.full((1, 2, 4), 300, "f"),
        "k": np.full((1, 4, 3), 300, "f"),
        "v": np.ones((1, 3, 2), "f2"),
    }
    Case(nodes_of(text, halves={"to": 10}), inputs, "y").check(np.full((1, 2, 2), np.nan, "f2"))


TANH_GELU = """a = Pow x three\nb = Mul a small\nc = Add x b\nd = Mul c slope\ne = Tanh d
f = Add e one\ng = Mul x f\ny = Mul g half"""


@pytest.mark.parametrize("text", [*ACTIVATIONS.values(), TANH_GELU])
@pytest.mark.parametrize("source", ["x = Identity given", "x = Conv given unit"])
def test_spelt_out_activations(text, source):
    inputs = {"given": np.tile(EXTREMES, 9).reshape(1, 1, -1), "unit": weight(np.ones((1, 1, 1), "f"))}
    inputs |= NUMBERS | {"small": 0.044715, "slope": 0.79788456}
    Case(nodes_of(f"{source}\n{text}", gate={"alpha": 1 / 6}), inputs, "y").check()


def test_spelt_out_normalization(rng):
    text = """
        mean = ReduceMean x
        centered = Sub x mean
        squares = Mul centered centered
        variance = ReduceMean squares
        safe = Add variance epsilon
        deviation = Sqrt safe
        y = Div centered deviation"""
    x = random(rng, (len(EXTREMES), 40))
    x[:, 7] = EXTREMES
    nodes = nodes_of(text, mean={"axes": [-1]}, variance={"axes": [-1]})
    Case(nodes, {"x": fixed(x), "epsilon": 1e-5}, "y", opset=13).check()


def dequantized(op, first, second, **attributes):
    nodes = [node("DequantizeLinear", f"{name} step", f"{name}_real") for name in "ab"]
    nodes.append(node(op, "a_real b_real", "y", **attributes))
    return Case(nodes, {"a": first, "b": second, "step": 2.0**-6}, "y")


@pytest.mark.parametrize("depth", [33025, 40000])
@pytest.mark.parametrize("second", [weight, fixed])
def test_quantised_sums_past_32_bits(depth, second):
    def full(*shape):
        return np.full(shape, 255, np.uint8)

    total = np.float32(depth * (255 / 64) ** 2)
    dequantized("MatMul", full(2, depth), second(full(depth, 3))).check(np.full((2, 3), total), rtol=2e-3)
    convolution = dequantized("Conv", full(1, depth, 2), second(full(3, depth, 1)))
    convolution.check(np.full((1, 3, 2), total), rtol=2e-3)


@pytest.mark.parametrize("op", ["Add", "Mul"])
@pytest.mark.parametrize(
    "steps", [(1e7, 1, 1), (1, 1e5, 1), (2000, 1, 1), (1e-30, 1e30, 1), (1e25, 1e25, 1e-9)]
)
def test_quantised_operands_whose_steps_are_far_apart(rng, op, steps):
    nodes = [node("DequantizeLinear", f"{name} {name}_step zero", f"{name}_real") for name in "ab"]
    nodes += [node(op, "a_real b_real", "c"), node("QuantizeLinear", "c c_step zero", "y")]
    inputs = {name: random(rng, (300,), np.uint8, 0, 256) for name in "ab"}
    inputs["a"][:100] = inputs["b"][100:200] = 131
    inputs = {name: fixed(array) for name, array in inputs.items()} | {"zero": weight(np.uint8(131))}
    Case(
        nodes, inputs | {f"{name}_step": float(step) for name, step in zip("abc", steps, strict=True)}, "y"
    ).check(atol=1)


def test_quantised_mean_of_twenty_megapixels():
    nodes = nodes_of(
        "a = DequantizeLinear x step zero\nb = GlobalAveragePool a\ny = QuantizeLinear b step zero"
    )
    x = np.full((1, 1, 4000, 5000), 250, np.uint8)
    x[..., :1000] = 200
    case = Case(nodes, {"x": fixed(x), "step": 0.5, "zero": weight(np.uint8(3))}, "y")
    case.check(np.full((1, 1, 1, 1), 240, np.uint8))
