"""Loading models and passing tensors through opkiln.h."""

import ctypes as c

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from conformance import Case, assert_same, node, random, weight
from libopkiln import Refusal, Session, Tensor, load

X, Z, W = np.float32([[1, 2, 3]]), np.float32([10, 20, 30]), np.float32([2, 3, 4])
RESULT = (X - Z) * W


@pytest.fixture
def model():
    built = Case(
        [node("Sub", "x z", "d"), node("Mul", "d w", "y")], {"x": X, "z": Z, "w": weight(W)}, "y"
    ).model
    built.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 3]))
    built.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [3]))
    return built


@pytest.fixture
def session(model):
    with Session(model.SerializeToString()) as opened:
        yield opened


def tensor(name, array, **changes):
    made = Tensor.of(name, array)
    for field, value in changes.items():
        setattr(made, field, value)
    return made


def test_declarations_leave_out_initializers(session):
    x, z = session.inputs()
    assert (x.name, x.type, x.dims[: x.rank]) == (b"x", TensorProto.FLOAT, [-1, 3])
    assert (z.name, z.rank) == (b"z", -1)
    assert [output.name for output in session.outputs()] == [b"y"]


def test_inputs_bind_by_name_or_position(session):
    assert_same(session.run({"z": Z, "x": X}), RESULT)
    assert_same([session.run_tensors([tensor(None, X), tensor(None, Z)])[0].array()], RESULT)


@pytest.mark.parametrize(
    ("message", "inputs"),
    [
        ("'z' is missing", lambda: [tensor("x", X)]),
        ("no input 'q'", lambda: [tensor("x", X), tensor("q", Z)]),
        ("given twice", lambda: [tensor("x", X), tensor("x", X)]),
        ("only 2 inputs", lambda: [tensor(None, X)] * 3),
        ("is double; the model wants float", lambda: [tensor("x", X.astype("d")), tensor("z", Z)]),
        ("the model wants float", lambda: [tensor("x", X, type=1000), tensor("z", Z)]),
        (r"shape \[3, 1\]", lambda: [tensor("x", X.T), tensor("z", Z)]),
        ("12 bytes", lambda: [tensor("x", X, bytes=8), tensor("z", Z)]),
        ("12 bytes", lambda: [tensor("x", X, data=None), tensor("z", Z)]),
        ("no shape", lambda: [tensor("x", X), tensor("z", Z, dims=None)]),
        ("negative", lambda: [tensor("x", X), tensor("z", Z, dims=(c.c_int64 * 1)(-3))]),
        ("overflows", lambda: [tensor("x", X), tensor("z", Z, dims=(c.c_int64 * 1)(2**62))]),
        ("at most 8 axes", lambda: [tensor("x", X), tensor("z", Z.reshape([1] * 8 + [3]))]),
        ("do not broadcast", lambda: [tensor("x", X), tensor("z", Z[:2])]),
    ],
)
def test_bad_inputs_leave_the_session_usable(session, message, inputs):
    for _ in range(2):
        with pytest.raises(Refusal, match=message):
            session.run_tensors(inputs())
        assert_same(session.run({"x": X, "z": Z}), RESULT)


def test_outputs_can_be_the_next_inputs(rng):
    a, b = random(rng, 50), random(rng, 50)
    case = Case([node("Add", "a b", "sum"), node("Identity", "a", "old")], {"a": a, "b": b}, "sum old")
    with Session(case.model.SerializeToString()) as session:
        tensors = [tensor(None, a), tensor(None, b)]
        for _ in range(4):
            tensors, (a, b) = session.run_tensors(tensors), (a + b, a)
            assert_same([each.array() for each in tensors], [a, b])
            for each in tensors:
                each.name = None


def test_an_input_may_stay_at_one_address_and_then_move(rng):
    model = Case.of_node("Neg", random(rng, (4096,))).model
    buffers = [np.empty(4096, np.float32) for _ in range(2)]
    with Session(model.SerializeToString()) as session:
        for which in [0] * 6 + [1, 0, 1] + [1] * 20 + [0]:
            buffers[1 - which][:] = np.nan
            buffers[which][:] = random(rng, (4096,))
            np.testing.assert_array_equal(session.run({"x0": buffers[which]})[0], -buffers[which])


def test_null_arguments():
    library = load()
    assert not library.opkiln_open(None, 1, None)
    assert not library.opkiln_open_memory(None, 9, 1, None)
    assert not library.opkiln_run(None, None, 0, None)
    library.opkiln_close(None)


def test_bad_loads(model, tmp_path):
    with pytest.raises(Refusal, match="threads"):
        Session(model.SerializeToString(), threads=0)
    with pytest.raises(Refusal, match=r"absent\.onnx"):
        Session(tmp_path / "absent.onnx")
    model.graph.node[0].op_type = "Unheard"
    with pytest.raises(Refusal, match=r"Unheard.*no kernel"):
        Session(model.SerializeToString())


def test_a_model_cut_short_is_refused(model):
    whole = model.SerializeToString()
    for length in range(len(whole)):
        with pytest.raises(Refusal):
            Session(whole[:length])


def test_the_file_or_memory_is_not_needed_after_loading(model, tmp_path):
    path, memory = tmp_path / "model.onnx", model.SerializeToString()
    path.write_bytes(memory)
    with Session(path) as from_file, Session(memory) as from_memory:
        path.write_bytes(b"")
        c.memset(memory, 0, len(memory))
        for session in (from_file, from_memory):
            assert_same(session.run({"x": X, "z": Z}), RESULT)


def save_with_weights_at(model, folder, location, offset=4):
    """The same weights lie in `folder`/data/w.bin, and in w.bin outside of it."""
    (folder / "data").mkdir(parents=True)
    for path in (folder / "data" / "w.bin", folder.parent / "w.bin"):
        path.write_bytes(b"skip" + W.tobytes())
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location, offset)
    model.graph.initializer[0].ClearField("raw_data")
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_external_weights(model, tmp_path, monkeypatch):
    path = save_with_weights_at(model, tmp_path / "folder", "data/w.bin")
    monkeypatch.chdir(path.parent)
    for spelling in (path, path.name):
        with Session(spelling) as session:
            assert_same(session.run({"x": X, "z": Z}), RESULT)
    with pytest.raises(Refusal, match="in memory"):
        Session(path.read_bytes())


@pytest.mark.parametrize(
    ("location", "offset", "message"),
    [
        ("../w.bin", 4, "outside"),
        ("link.bin", 4, "outside"),
        ("{tmp_path}/w.bin", 4, "outside|cannot find"),
        ("absent.bin", 4, "cannot find"),
        ("data/w.bin", 5, "too short"),
        ("data/w.bin", 2**50, "too short"),
    ],
)
def test_external_weights_stay_in_the_folder(model, tmp_path, location, offset, message):
    path = save_with_weights_at(model, tmp_path / "folder", location.format(tmp_path=tmp_path), offset)
    (path.parent / "link.bin").symlink_to(tmp_path / "w.bin")
    with pytest.raises(Refusal, match=message):
        Session(path)


def test_a_plan_can_be_read(rng):
    inputs = {"x": random(rng, (1, 3, 5, 5)), "w": weight(random(rng, (12, 3, 1, 1)))}
    case = Case([node("Conv", "x w", "c"), node("Relu", "c", "r"), node("Neg", "r", "y")], inputs, "y")
    with Session(case.model.SerializeToString()) as session:
        session.run(case.feeds())
        first, second, *_, last = session.explain().splitlines()
    assert "Conv" in first and "+ Relu: convolution -> float[1, 12, 5, 5] channels-last" in first
    assert "Neg" in second and "in place" in second
    assert last.startswith("workspace: ")
