"""An app's own operators: Python's functions, and through ctypes the rest of the C API."""

import ctypes as c

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper

from conformance import Case, assert_same, node, random, weight
from libopkiln import FULL_LIBRARY, Refusal, Session, Tensor, load
from opkiln import _operators
from opkiln.c_api import checked

LIBRARY = FULL_LIBRARY.with_name("libopkiln_custom.so")
X = np.float32([[1, -2, 3], [-4, 5, -6]])


def own(op, inputs, outputs, **attributes):
    return node(op, inputs, outputs, domain="my.app", name="mine", **attributes)


def session_of(case, **functions):
    operators = {f"my.app:{op}": function for op, function in functions.items()}
    return Session(case.model.SerializeToString(), library=LIBRARY, custom_ops=operators)


def between_others(op="Own"):
    return Case([node("Neg", ["x"], ["a"]), own(op, ["a"], ["b"]), node("Abs", ["b"], ["y"])], {"x": X}, "y")


def test_shapes_may_follow_from_the_data():
    session = session_of(between_others(), Own=lambda inputs, _: [inputs[0][inputs[0] < 0]])
    for x in [X, X, -X, np.abs(X), X[:1], 0 * X]:
        assert_same(session.run({"x": x}), [x[x > 0]])


def test_attributes_of_every_kind_arrive():
    attributes = {"i": 3, "f": 0.5, "s": "é\0", "ints": [4], "floats": [1.5, 2], "texts": ["a", ""]}
    table = np.arange(8192, dtype=np.float16).reshape(2, -1)
    tensor = helper.make_tensor("t", TensorProto.FLOAT16, table.shape, table.tobytes(), raw=True)
    seen = {}
    case = Case([own("Own", ["x"], ["y"], table=tensor, **attributes)], {"x": X}, "y")
    session_of(case, Own=lambda inputs, given: seen.update(given) or inputs).run({"x": X})
    np.testing.assert_array_equal(seen.pop("table"), table, strict=True)
    assert {name: getattr(it, "tolist", lambda it=it: it)() for name, it in seen.items()} == attributes


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float16, ml_dtypes.int4, np.float64, object])
def test_each_type_goes_in_and_out(dtype):
    x = np.array(["a", "", "ünï"], object) if dtype is object else np.array([1, 0, 1], dtype)
    case = Case([own("Own", ["x"], ["a"]), node("Identity", ["a"], ["y"])], {"x": x}, "y")
    (y,) = session_of(case, Own=lambda inputs, _: np.tile(inputs[0][1:], 3)).run({"x": x})
    np.testing.assert_array_equal(y, np.tile(x[1:], 3), strict=True)


def test_weights_layouts_and_absent_arguments(rng):
    table, x = random(rng, (100, 100)), random(rng, (1, 8, 5, 5))
    nodes = [node("Conv", ["x", "w"], ["a"]), own("Own", ["a", "", "table"], ["y", "", "z"])]
    filters = np.eye(8, dtype=np.float32).reshape(8, 8, 1, 1)
    case = Case(nodes, {"x": x, "w": weight(filters), "table": weight(table)}, "y z")
    session = session_of(case, Own=lambda inputs, _: inputs)
    for each in [session, session, session.share()]:
        assert_same(each.run({"x": x}), [x, table])


def test_it_runs_each_time_although_its_inputs_are_constant():
    calls = iter(range(9))
    session = session_of(Case([own("Own", ["w"], ["y"])], {"w": weight(X)}, "y"), Own=lambda *_: next(calls))
    assert [session.run({})[0] for _ in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("op", ["If", "Cast", "Mul"])
def test_it_may_have_the_name_of_a_standard_operator(op):
    assert_same(session_of(between_others(op), **{op: lambda x, _: 2 * x[0]}).run({"x": X}), [np.abs(2 * X)])


def test_within_a_loop():
    kinds = {
        "trip": TensorProto.INT64,
        "go": TensorProto.BOOL,
        "a": TensorProto.STRING,
        "b": TensorProto.STRING,
    }
    trip, go, a, b = (helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items())
    body = helper.make_graph([own("Own", ["a"], ["b"])], "body", [trip, go, a], [go, b])
    feed = {"trips": np.array(3), "x": np.array(["x"], object)}
    case = Case([node("Loop", ["trips", "", "x"], ["y"], body=body)], feed, "y")
    case.model.opset_import.append(helper.make_opsetid("my.app", 1))
    session = session_of(case, Own=lambda inputs, _: np.append(inputs[0], inputs[0][-1:] + "y"))
    assert session.run(feed)[0].tolist() == ["x", "xy", "xyy", "xyyy"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda x: 1 // 0, "ZeroDivisionError"),
        (lambda x: [], "did not give output 0"),
        (lambda x: [x, x], "gave output 1, and it has only 1"),
        (lambda x: x.astype(np.int32), "output 0 is int32; the model declares float"),
        (lambda x: x.T, r"output 0 has shape \[3, 2\]; the model declares \[.*, 3\]"),
        (lambda x: x.astype(np.complex64), "cannot be of type 14"),
    ],
)
def test_a_fault_names_the_node_and_leaves_the_session_usable(fault, message):
    case = between_others()
    case.model.graph.value_info.append(helper.make_tensor_value_info("b", TensorProto.FLOAT, [None, 3]))
    session = session_of(case, Own=lambda inputs, _: fault(inputs[0]) if inputs[0][0, 0] > 0 else inputs)
    for _ in range(2):
        with pytest.raises(Refusal, match=rf"node 'mine' \(my.app:Own\): .*{message}"):
            session.run({"x": -X})
        assert_same(session.run({"x": X}), [np.abs(X)])


def test_mistakes_of_registering():
    model = between_others().model.SerializeToString()
    with pytest.raises(Refusal, match=r"node 'mine' .*registered none"):
        session_of(between_others(), Other=print)
    with pytest.raises(Refusal, match="--custom-ops"):
        Session(model, custom_ops={"my.app:Own": print})
    with pytest.raises(Refusal, match="DOMAIN:OP"):
        Session(model, library=LIBRARY, custom_ops={"Own": print})
    session = session_of(between_others(), Own=lambda *_: session.run({"x": X}))
    with pytest.raises(Refusal, match="in a run"):
        session.run({"x": X})


class Planned:
    """An operator of the C API with a `shape`, which doubles its input in the memory that it is given."""

    def __init__(self, monkeypatch, case):
        with monkeypatch.context() as patch:
            patch.setattr(_operators.Operators, "register", lambda *_: None)
            self.session = session_of(case)
        self.library, self.shapes, self.destroyed, self.extra = load(LIBRARY), [], [], 0
        self.library.opkiln_make_output.restype = c.c_void_p
        self.callbacks = [*map(_operators._Compute, (self.compute, self.shape))]
        self.callbacks.append(c.CFUNCTYPE(None, c.c_size_t)(self.destroyed.append))

    def register(self):
        compute, *others = self.callbacks
        shape, destroy = (c.cast(it, c.c_void_p) for it in others)
        operator = _operators._Operator(b"my.app", b"Own", compute, shape, _operators._Create(), destroy, 7)
        self.library.opkiln_register.argtypes = [c.c_void_p, c.c_void_p, c.c_size_t, _operators._ERROR]
        checked(self.library.opkiln_register, self.session._handle, c.byref(operator), 1)

    def shape(self, _state, inputs, _count, call, _error):
        self.shapes.append((inputs[0].dims[: inputs[0].rank], inputs[0].data))
        return self.library.opkiln_set_output(c.c_void_p(call), c.c_size_t(0), inputs)

    def compute(self, _state, inputs, _count, call, _error):
        x = inputs[0]
        form = (x.type, x.rank - self.extra, x.dims)
        if data := self.library.opkiln_make_output(c.c_void_p(call), c.c_size_t(0), *form):
            Tensor(None, *form, data, x.bytes).view()[...] = 2 * x.view()
        return 1


def test_with_shapes_it_is_planned_once_and_may_be_registered_late(monkeypatch):
    own = Planned(monkeypatch, between_others())
    with pytest.raises(Refusal, match=r"node 'mine' .*registered none"):
        own.session.run({"x": X})
    own.register()
    for x in [X, X + 1, X + 2, X[:1]]:
        assert_same(own.session.run({"x": x}), [np.abs(2 * x)])
    assert own.shapes == [([2, 3], None), ([1, 3], None)]

    own.extra = 1
    with pytest.raises(Refusal, match=r"output 0 is float \[2\]; its `shape` said float \[2, 3\]"):
        own.session.run({"x": X})
    own.extra, other = 0, own.session.share()
    own.session.close()
    assert_same(other.run({"x": X}), [np.abs(2 * X)])
    assert own.destroyed == []
    other.close()
    assert own.destroyed == [7]
