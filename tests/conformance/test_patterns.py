"""Nodes that the library computes as one: each pattern fires, and agrees with ONNX Runtime."""

import numpy as np
import pytest

from conformance import Case, changing, channels_last, check, fixed, node, random, weight
from libopkiln import Session


def nodes_of(text, **attributes):
    """Lines of "OUTPUT = OP INPUT...". `attributes` are by output."""
    lines = [line.split() for line in text.strip().splitlines()]
    return [node(op, inputs, [output], **attributes.get(output, {})) for output, _, op, *inputs in lines]


def assert_becomes(case, ops, **tolerances):
    for threads in (1, 2):
        case.check(threads=threads, **tolerances)
    with Session(case.model.SerializeToString()) as session:
        assert session.ops_at_work(case.feeds()) == ops.split()


def test_attention(rng):
    text = """
        turned = Transpose k
        scores = MatMul q turned
        scaled = Div scores root
        masked = Add scaled mask
        shares = Softmax masked
        y = MatMul shares v"""

    def heads():
        return changing(*(random(rng, (2, 3, length, 16)) for length in (70, 1, 9)))

    mask = changing(*(random(rng, (2, 1, 1, length)) for length in (70, 1, 9)))
    inputs = {"q": heads(), "k": heads(), "v": heads(), "mask": mask, "root": 4.0}
    assert_becomes(Case(nodes_of(text, turned={"perm": [0, 1, 3, 2]}), inputs, "y"), "Attention")


@pytest.mark.parametrize("group", [1, 3])
def test_attention_as_pytorch_exports_it(rng, group):
    """Heads are repeated, both sides are scaled, and a query that sees no key gets zeros."""
    text = """
        k_groups = Expand k groups
        keys = Reshape k_groups heads
        v_groups = Expand v groups
        values = Reshape v_groups heads
        turned = Transpose keys
        left = Mul q root
        right = Mul turned root
        scores = MatMul left right
        masked = Add scores mask
        shares = Softmax masked
        unseeing = IsNaN shares
        safe = Where unseeing zero shares
        y = MatMul safe values"""
    lengths = [(5, 40), (1, 41)]
    masks = [np.where(rng.random((2, 1, *it)) < 0.3, -np.inf, 0).astype("f") for it in lengths]
    masks[0][1, 0, 2] = -np.inf
    inputs = {name: changing(*(random(rng, (2, 2, 1, keys, 16)) for _, keys in lengths)) for name in "kv"}
    inputs["q"] = changing(*(random(rng, (2, 2 * group, queries, 16)) for queries, _ in lengths))
    inputs |= {"mask": changing(*masks), "groups": [1, 1, group, 1, 1], "heads": [2, 2 * group, -1, 16]}
    nodes = nodes_of(text, turned={"perm": [0, 1, 3, 2]})
    assert_becomes(Case(nodes, inputs | {"root": 0.5, "zero": 0.0}, "y"), "Attention")


@pytest.mark.parametrize("middle", [20, 12])
def test_rotary_embedding(rng, middle):
    """Only two equal halves are one."""
    text = """
        low = Slice x start middle last
        high = Slice x middle end last
        negated = Neg high
        turned = Concat negated low
        by_cosines = Mul x cos
        by_sines = Mul turned sin
        y = Add by_cosines by_sines"""
    inputs = {name: random(rng, (2, 1, 7, 40)) for name in ("cos", "sin")} | {"x": random(rng, (2, 3, 7, 40))}
    inputs |= {"start": [0], "middle": [middle], "end": [2**63 - 1], "last": [-1]}
    case = Case(nodes_of(text, turned={"axis": -1}), inputs, "y")
    case.check()
    with Session(case.model.SerializeToString()) as session:
        assert (session.ops_at_work(case.feeds()) == ["RotaryEmbedding"]) == (middle == 20)


def test_rms_normalization_between_casts(rng):
    text = """
        wide = Cast x
        squares = Pow wide two
        mean = ReduceMean squares
        safe = Add mean epsilon
        root = Sqrt safe
        factor = Div one root
        normal = Mul wide factor
        narrow = Cast normal
        y = Mul gamma narrow"""
    inputs = {"x": random(rng, (2, 5, 40)), "two": 2.0, "one": 1.0, "epsilon": 1e-5}
    nodes = nodes_of(text, wide={"to": 1}, narrow={"to": 1}, mean={"axes": [-1]})
    case = Case(nodes, inputs | {"gamma": weight(random(rng, (40,)))}, "y", opset=13)
    assert_becomes(case, "LayerNormalization")


@pytest.mark.parametrize(
    "squaring", ["squares = Pow centered two", "wide = Cast centered\nsquares = Pow wide two"]
)
def test_layer_normalization(rng, squaring):
    text = f"""
        mean = ReduceMean x
        centered = Sub x mean
        {squaring}
        variance = ReduceMean squares
        safe = Add variance epsilon
        deviation = Sqrt safe
        normal = Div centered deviation
        scaled = Mul normal gamma
        y = Add scaled beta"""
    inputs = {"x": random(rng, (2, 5, 40)), "two": 2.0, "epsilon": 1e-5}
    inputs |= {name: weight(random(rng, (40,))) for name in ("gamma", "beta")}
    nodes = nodes_of(text, mean={"axes": [-1]}, variance={"axes": [-1]}, wide={"to": 1})
    assert_becomes(Case(nodes, inputs, "y", opset=13), "LayerNormalization")


ACTIVATIONS = {
    "Gelu": "a = Div x root\nb = Erf a\nc = Add b one\nd = Mul x c\ny = Mul d half",
    "Swish": "a = Sigmoid x\ny = Mul x a",
    "HardSwish": "a = Add x three\nb = Clip a zero six\nc = Mul x b\ny = Div c six",
    "HardSwish ": "gate = HardSigmoid x\ny = Mul gate x",
}
NUMBERS = {"root": 2**0.5, "one": 1.0, "half": 0.5, "three": 3.0, "zero": 0.0, "six": 6.0}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations(rng, name):
    nodes = nodes_of(ACTIVATIONS[name], gate={"alpha": 1 / 6})
    assert_becomes(Case(nodes, {"x": 3 * random(rng, (3, 50)), **NUMBERS}, "y"), name)


@pytest.mark.parametrize(
    "cubing", ["cube = Pow x three\nterm = Mul cube small", "a = Mul x x\nb = Mul small x\nterm = Mul a b"]
)
def test_gelu_from_tanh(rng, cubing):
    text = f"""
        {cubing}
        inner = Add x term
        scaled = Mul steepness inner
        curve = Tanh scaled
        raised = Add one curve
        gate = Mul half raised
        y = Mul x gate"""
    inputs = {"x": 3 * random(rng, (3, 50)), "small": 0.044715, "steepness": (2 / np.pi) ** 0.5, **NUMBERS}
    assert_becomes(Case(nodes_of(text), inputs, "y"), "Gelu")


@pytest.mark.parametrize("activation", [*list(ACTIVATIONS.values())[1:], "y = Sigmoid x", "y = HardSwish x"])
@pytest.mark.parametrize(
    ("filters", "group"), [((70, 20, 1, 1), 1), ((20, 1, 3, 3), 20), ((24, 20, 3, 3), 1), ((6, 10, 3, 3), 2)]
)
def test_a_convolution_applies_the_curve_after_it(rng, activation, filters, group):
    nodes = nodes_of(f"x = Conv image w\n{activation}", x={"group": group}, gate={"alpha": 1 / 6})
    case = Case(
        nodes, {"image": random(rng, (2, 20, 9, 11)), "w": weight(random(rng, filters) / 4), **NUMBERS}, "y"
    )
    assert_becomes(case, "Conv", atol=1e-4)


def test_silu_after_a_convolution_at_any_size():
    x = np.float32([0, 1e-20, 0.3, 5, 20, 87, 88.5, 89, 200, 1e30, 3e38, np.nan])
    x = np.concatenate([x, -x, np.float32([np.inf])]).reshape(1, 1, 1, -1)
    nodes = nodes_of(f"x = Conv image w\n{ACTIVATIONS['Swish']}")
    with np.errstate(over="ignore"):
        expected = (x / (1 + np.exp(-x.astype(np.float64)))).astype(np.float32)
    Case(nodes, {"image": fixed(x), "w": [[[[1.0]]]]}, "y").check(expected, rtol=2e-6, atol=1e-35)


def test_winograd(rng):
    for channels, filters, largest in [(16, 16, 30), (19, 45, 70), (64, 33, 20), (256, 257, 9)]:
        sizes = [rng.integers(3, largest, 2) for _ in range(3)]
        images = changing(*(random(rng, (1 + i % 2, channels, *size)) for i, size in enumerate(sizes)))
        bank = weight(random(rng, (filters, channels, 3, 3)) / np.float32(np.sqrt(9 * channels)))
        for x, threads in [(images, 1), (channels_last(images), 2)]:
            check(
                "Conv",
                x,
                bank,
                weight(random(rng, (filters,))),
                pads=rng.integers(0, 4, 4).tolist(),
                threads=threads,
                atol=3e-5,
            )


def test_narrow_weights(rng):
    x, w = random(rng, (3, 130)), random(rng, (130, 150))
    nodes = nodes_of("wide = Cast w\ny = MatMul x wide", wide={"to": 1})
    assert_becomes(Case(nodes, {"x": x, "w": weight(w.astype(np.float16))}, "y"), "HalfMatMul", atol=1e-4)
    inputs = {"x": x, "w": weight((60 * w).astype(np.int8)), "scale": weight(random(rng, (150,)) / 60)}
    assert_becomes(
        Case(nodes_of("wide = DequantizeLinear w scale\ny = MatMul x wide"), inputs, "y"),
        "ScaledMatMul",
        atol=1e-4,
    )


def test_a_tied_embedding_exists_once(rng):
    text = """
        x = Gather table tokens
        turned = Transpose table
        y = MatMul x turned"""
    shapes = [(1, 1), (2, 3), (1, 37), (), (0, 2)]
    table = random(rng, (15_001, 70))
    inputs = {"table": weight(table), "tokens": changing(*(random(rng, it, np.int64) for it in shapes))}
    case = Case(nodes_of(text), inputs, "y")
    assert_becomes(case, "Gather TiedMatMul", atol=1e-4)
    with Session(case.model.SerializeToString()) as session:
        session.run(case.feeds())
        assert session.memory_use().model < 1.2 * table.nbytes


def test_a_quantized_gemm_with_an_integer_bias(rng):
    text = """
        a = DequantizeLinear x step zero
        b = DequantizeLinear w steps
        c = DequantizeLinear bias bias_steps
        r = Gemm a b c
        y = QuantizeLinear r step zero"""
    steps = random(rng, (20,), low=0.001, high=0.002)
    inputs = {"x": random(rng, (3, 40), np.uint8, 0, 256), "step": 0.03, "zero": weight(np.uint8(100))}
    inputs |= {"w": weight(random(rng, (20, 40), np.int8, -128, 128)), "steps": weight(steps)}
    inputs |= {
        "bias": weight(random(rng, (20,), np.int32, -9999, 9999)),
        "bias_steps": weight(steps * np.float32(0.03)),
    }
    nodes = nodes_of(text, b={"axis": 0}, c={"axis": 0}, r={"transB": 1})
    assert_becomes(Case(nodes, inputs, "y"), "QuantizedMatMul", atol=1, rtol=0)


CONCAT, POOL = {"axis": 1}, {"kernel_shape": [3, 2]}


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize(
    ("text", "attributes", "op"),
    [
        ("r = Conv a dense bias", {"pads": [1, 2, 0, 1]}, "QuantizedConv"),
        ("c = Conv a dense\nr = Relu c", {}, "QuantizedConv"),
        ("r = Conv a depthwise bias", {"group": 6, "auto_pad": "SAME_LOWER"}, "QuantizedConv"),
        ("r = MatMul a matrix", {}, "QuantizedMatMul"),
        ("r = Add a b", {}, "QLinearAdd"),
        ("r = Mul a b", {}, "QLinearMul"),
        ("r = Concat a b a", CONCAT, "QLinearConcat"),
        ("r = AveragePool a", POOL, "QLinearAveragePool"),
        ("r = GlobalAveragePool a", {}, "QLinearAveragePool"),
        ("r = MaxPool a", POOL, "MaxPool"),
        ("r = Transpose a", {}, "Transpose"),
    ],
)
def test_between_dequantize_and_quantize(rng, dtype, text, attributes, op):
    around = f"""
        a = DequantizeLinear x step zero
        b = DequantizeLinear other small_step zero
        dense = DequantizeLinear w steps
        depthwise = DequantizeLinear d steps zeros
        matrix = DequantizeLinear m small_step
        {text}
        y = QuantizeLinear r step zero"""
    nodes = nodes_of(around, r=attributes, dense={"axis": 0}, depthwise={"axis": 0})
    read = {name for each in nodes for name in each.input}
    nodes = [each for each in nodes if each.output[0] in read or each.output[0] == "y"]
    limits = np.iinfo(dtype)
    inputs = {name: random(rng, (2, 6, 7, 9), dtype, limits.min, limits.max + 1) for name in ("x", "other")}
    inputs |= {
        "step": 0.03,
        "small_step": 0.002,
        "zero": weight(dtype(limits.min + 100)),
        "bias": weight(random(rng, (6,))),
    }
    inputs |= {
        "steps": weight(random(rng, (6,), low=0.001, high=0.002)),
        "zeros": weight(random(rng, (6,), np.int8)),
    }
    for name, shape in {"w": (6, 6, 3, 3), "d": (6, 1, 3, 3), "m": (9, 20)}.items():
        inputs[name] = weight(random(rng, shape, np.int8, -128, 128))
    read = {name for each in nodes for name in each.input}
    assert_becomes(
        Case(nodes, {name: value for name, value in inputs.items() if name in read}, "y"), op, atol=1, rtol=0
    )
