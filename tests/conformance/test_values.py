"""Inputs and outputs that are more than a tensor: sequences, maps, optionals and overridable initializers."""

import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from conformance import Case, assert_same, node, onnx_runtime, random, weight
from libopkiln import MAP, OPTIONAL, PROGRAMS, SEQUENCE, Refusal, Session, Tensor

FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
TEXTS = helper.make_tensor_type_proto(TensorProto.STRING, None)
sequence, optional, mapping = (
    helper.make_sequence_type_proto,
    helper.make_optional_type_proto,
    helper.make_map_type_proto,
)
A, B = np.float32([[1, 2]]), np.float32([3])

VALUES = {
    "sequence": (sequence(FLOATS), [A, B], "list"),
    "empty sequence": (sequence(FLOATS), [], "list"),
    "strings": (sequence(TEXTS), [np.array(["", "é"], object)], "list"),
    "map": (mapping(TensorProto.INT64, FLOATS), {-7: np.float32(1), 300: np.float32(2)}, "dict"),
    "maps": (sequence(mapping(TensorProto.INT64, FLOATS)), [{1: np.float32(k)} for k in range(99)], "list"),
    "optional": (optional(FLOATS), A, "optional"),
    "optional sequence": (optional(sequence(FLOATS)), [A], "optional"),
    "empty optional": (optional(FLOATS), None, "optional"),
}


def identity(kind):
    x, y = (helper.make_value_info(name, kind) for name in "xy")
    graph = helper.make_graph([node("Identity", "x", "y")], "identity", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]).SerializeToString()


@pytest.mark.parametrize("name", VALUES)
def test_a_value_comes_back_whole(name):
    kind, value, _ = VALUES[name]
    with Session(identity(kind)) as session:
        assert_same(session.run({"x": value}), [value])
        (output,) = session.run_tensors([Tensor.of("x", value)])
        output.name = None
        assert_same([session.run_tensors([output])[0].array()], [value])


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("bound_as", ["x", "by position"])
def test_opkiln_run_reads_and_writes_it(name, bound_as, tmp_path):
    kind, value, form = VALUES[name]
    message = getattr(numpy_helper, f"from_{form}")(value, bound_as)
    (tmp_path / "model.onnx").write_bytes(identity(kind))
    (tmp_path / "input_0.pb").write_bytes(message.SerializeToString())
    subprocess.run([PROGRAMS / "opkiln-run", tmp_path / "model.onnx", tmp_path, tmp_path], check=True)
    written = type(message).FromString((tmp_path / "output_0.pb").read_bytes())
    assert written.name == "y"
    written.name = bound_as
    decode = getattr(numpy_helper, f"to_{form}")
    np.testing.assert_equal(decode(written), decode(message))


def test_declarations_say_what_is_held():
    with Session(identity(sequence(mapping(TensorProto.STRING, FLOATS)))) as session:
        (rows,) = session.inputs()
        (row,) = rows.items()
        assert (rows.type, row.type) == (SEQUENCE, MAP)
        assert [column.type for column in row.items()] == [TensorProto.STRING, TensorProto.FLOAT]


def test_an_optional_may_be_left_out():
    with Session(identity(optional(FLOATS))) as session:
        assert session.run({}) == [None]


@pytest.mark.parametrize(
    ("name", "message", "given"),
    [
        ("sequence", "is float; the model wants a sequence", lambda: Tensor.of("x", A)),
        ("sequence", "is double; the model wants float", lambda: Tensor.of("x", [A.astype("d")])),
        ("sequence", "is a sequence; the model wants float", lambda: Tensor.of("x", [[A]])),
        ("sequence", "what a sequence must", lambda: Tensor(b"x", SEQUENCE, 0, None, None, 400)),
        ("map", "what a map must", lambda: Tensor.holding("x", MAP, [])),
        (
            "map",
            "what a map must",
            lambda: Tensor.holding("x", MAP, [Tensor.of("", v) for v in (np.arange(2), B)]),
        ),
        ("optional", "what an optional must", lambda: Tensor.holding("x", OPTIONAL, [Tensor.of("", A)] * 2)),
    ],
)
def test_a_malformed_value_is_refused(name, message, given):
    kind, value, _ = VALUES[name]
    with Session(identity(kind)) as session:
        with pytest.raises(Refusal, match=message):
            session.run_tensors([given()])
        assert_same(session.run({"x": value}), [value])


def test_an_initializer_can_be_overridden(rng):
    """Each weight is folded, packed, fused or captured before it first changes."""
    x, weights = random(rng, (1, 4, 5, 5)), {"w": random(rng, (8, 4, 3, 3)), "gain": random(rng, (8, 1, 1))}
    empty = helper.make_empty_tensor_value_info
    steps = [node("Identity", "go", "again"), node("Neg", "gain", "minus"), node("Add", "sum minus", "next")]
    counters = [helper.make_tensor_value_info(n, t, []) for n, t in [("i", 7), ("go", 9)]]
    body = helper.make_graph(steps, "body", [*counters, empty("sum")], [empty("again"), empty("next")])
    nodes = [
        node("Abs", "gain", "scale"),
        node("Conv", "x w", "c"),
        node("Mul", "c scale", "scaled"),
        node("Loop", ["trips", "", "scaled"], "y", body=body),
    ]
    model = Case(nodes, {"x": x, "trips": 2} | {k: weight(v) for k, v in weights.items()}, "y").model
    model.graph.input.extend(helper.make_value_info(name, FLOATS) for name in weights)
    reference, other = onnx_runtime(model), {k: random(rng, v.shape) for k, v in weights.items()}
    with Session(model.SerializeToString()) as session:
        assert [each.name for each in session.overridable_inputs()] == [b"w", b"gain"]
        for given in [{}, {"gain": other["gain"]}, {}, other, {"gain": B}, {"w": other["w"]}, {}]:
            assert_same(session.run({"x": x} | given), reference.run(None, {"x": x} | given), atol=1e-4)
        with pytest.raises(Refusal, match="'gain' is double"):
            session.run({"x": x, "gain": B.astype("d")})


def test_a_declared_scalar_takes_one_element():
    model = onnx.load_from_string(identity(helper.make_tensor_type_proto(TensorProto.FLOAT, [])))
    with Session(model.SerializeToString()) as session:
        assert_same(session.run({"x": B}), B)
