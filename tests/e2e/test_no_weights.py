"""Uploads and checks for which the weights stay at home."""

import hashlib
import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import examples
import generated_models
import optimizable_models
from harness import TARGET, Server
from stock_tools import converted
from tiny_models import assert_runs, binary, manifest

pytestmark = pytest.mark.filterwarnings("ignore::opkiln.ServerWarning")

SECRET = np.float32(1234.5678)
SECRET_TEXT = "a trade secret"


def secrets(count):
    return np.full(count, SECRET)


def stored_bytes(server):
    return b"".join(path.read_bytes() for path in server.data.rglob("*") if path.is_file())


def hoarder(path):
    """A model that runs, with weights wherever ONNX has room for them."""
    branch = "{0} () => (float[4] r) <float[4] inner = {{{1},{1},{1},{1}}}> {{ r = Add(s, inner) }}"
    model = examples.model(
        f"""g (float[4] x, bool c) => (float[1,4] y) {{
          listed = Constant <value_floats = [{SECRET}, {SECRET}, {SECRET}, {SECRET}]> ()
          s = Sum(x, raw, typed, listed, held, sparse)
          t = If (c) <then_branch = {branch.format("a", SECRET)}, else_branch = {branch.format("b", SECRET)}>
          y = Reshape(t, shape) }}""",
        raw=secrets(4),
        shape=np.int64([1, 4]),
    )
    graph = model.graph
    graph.initializer.append(helper.make_tensor("typed", TensorProto.FLOAT, [4], secrets(4)))
    graph.node.insert(
        0, helper.make_node("Constant", [], ["held"], value=numpy_helper.from_array(secrets(4)))
    )
    values, indices = numpy_helper.from_array(secrets(2), "sparse"), numpy_helper.from_array(np.int64([0, 2]))
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    graph.initializer.append(numpy_helper.from_array(np.array([SECRET_TEXT]), "words"))
    for part in (model, graph, graph.node[0], graph.input[0], graph.initializer[0]):
        part.doc_string = SECRET_TEXT
        part.metadata_props.add(key="note", value=SECRET_TEXT)
    onnx.save(model, path)
    return path


def hoarder_of_extras(path):
    """With weights in what no run uses, in a classical operator, and in a compiled blob."""
    model = examples.model("g (float[1,4] x) => (float[1,1] y) { t = Relu(x) }")
    model.graph.node.extend([
        helper.make_node(
            "LinearRegressor", ["t"], ["u"], domain="ai.onnx.ml", coefficients=secrets(4).tolist()
        ),
        helper.make_node("Compiled", ["u"], ["y"], domain="com.example", blob=SECRET_TEXT * 100,
                         words=[SECRET_TEXT] * 65, tensors=[numpy_helper.from_array(secrets(4))]),
    ])  # fmt: skip
    model.opset_import.extend([helper.make_opsetid("ai.onnx.ml", 1), helper.make_opsetid("com.example", 1)])
    body = [helper.make_node("Constant", [], ["out"], value=numpy_helper.from_array(secrets(4)))]
    model.functions.append(helper.make_function("local", "Unused", [], ["out"], body, model.opset_import[:1]))
    model.training_info.add().initialization.initializer.append(numpy_helper.from_array(secrets(4), "moment"))
    onnx.save(model, path)
    return path


@pytest.fixture(params=["command", "python"])
def upload(request, api):
    """Uploads without weights, by each of the two clients."""

    def by_python(server, product, *paths):
        import opkiln

        with opkiln.Client(server.address) as client:
            client.upload(product, *paths, no_weights=True)

    def by_command(server, product, *paths):
        server.upload(product, "--no-weights", *paths)

    return by_python if request.param == "python" else by_command


def test_no_weight_or_note_reaches_the_server(own_server, upload, tmp_path):
    model = hoarder(tmp_path / "a.onnx")
    files = [model, converted(model, "none"), hoarder_of_extras(tmp_path / "b.onnx")]
    assert all(SECRET.tobytes() in file.read_bytes() for file in files)
    upload(own_server, "camera", *files)
    own_server.stop()
    stored = stored_bytes(own_server)
    own_server.start()
    assert b"Reshape" in stored and SECRET.tobytes() not in stored and SECRET_TEXT.encode() not in stored
    members = own_server.json("members", "-p", "camera")["members"]
    assert {(it["digest"], it["size"], it["without_weights"]) for it in members} == {
        (hashlib.sha256(file.read_bytes()).hexdigest(), file.stat().st_size, True) for file in files
    }


@pytest.fixture(scope="module")
def many_models(tmp_path_factory):
    """Each operator with constants among its inputs, the optimisers' patterns, and .ort files of those."""
    folder = tmp_path_factory.mktemp("many")
    for op, example in generated_models.examples().items():
        onnx.save(generated_models.retyped(*example, TensorProto.FLOAT, 24), folder / f"{op}.onnx")
    for path in generated_models.NODE_TESTS.glob("test_ai_onnx_ml_*/model.onnx"):
        (folder / f"{path.parent.name}.onnx").write_bytes(path.read_bytes())
    for model in [
        hoarder(folder / "hoarder.onnx"),
        *(optimizable_models.write(it, folder) for it in optimizable_models.MODELS),
    ]:
        converted(model, "extended")
    hoarder_of_extras(folder / "extras.onnx")
    (folder / "old.config").write_text("ai.onnx;14;Add\n")
    return folder


def test_all_that_follows_equals_that_of_the_whole_files(server, product, upload, many_models):
    whole, bare = f"{product}-whole", f"{product}-bare"
    server.upload(whole, many_models)
    upload(server, bare, many_models)
    for question in (
        "config",
        "config --ort-optimization none",
        "header",
        "header --for opkiln",
        "usage --by model,operator,type",
    ):
        answers = [
            server.call(*question.split(), "-p", it, "--json").stdout.replace(it, "") for it in (whole, bare)
        ]
        assert json.loads(answers[0]) == json.loads(answers[1])
    difference = server.json("diff", whole, bare, "--quick")
    assert not difference["members"] and not difference["kernels"]


def test_the_gate_gives_the_same_verdicts(server, product, many_models):
    server.call("pin", "-p", product, "Relu")
    for runtime in ("opkiln", "onnxruntime"):
        words = ["check", "-p", product, "--for", runtime, many_models]
        assert server.json(*words, "--no-weights", status=1) == server.json(*words, status=1)


def quantized(path, element, zero_points, is_raw):
    model = examples.model(
        "g (uint8[1,1,4,4] x) => (int32[1,3,4,4] y) { y = ConvInteger(x, w, x_zero, w_zero) }",
        w=np.ones((3, 1, 1, 1), element),
        x_zero=np.uint8(1),
    )
    points = np.array(zero_points, element)
    kind = helper.np_dtype_to_tensor_dtype(points.dtype)
    model.graph.initializer.append(
        helper.make_tensor("w_zero", kind, [3], points.tobytes() if is_raw else points, is_raw)
    )
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(("element", "middle"), [("int8", 0), ("uint8", 128)])
def test_zero_points_give_the_same_verdicts(server, product, upload, element, middle, tmp_path):
    """A small library for symmetric weights lacks the code for others."""
    raw, typed = (quantized(tmp_path / f"{it}.onnx", element, [middle] * 3, it) for it in (True, False))
    symmetric = [raw, typed, converted(raw, "none")]
    asymmetric = quantized(tmp_path / "asymmetric.onnx", element, [middle, middle, middle + 1], True)
    server.upload(f"{product}-whole", *symmetric)
    upload(server, product, *symmetric)
    for subject in (product, f"{product}-whole"):
        for flags in ([], ["--no-weights"]):
            server.call("check", "-p", subject, "--optimize", "size", *flags, *symmetric)
            server.call("check", "-p", subject, "--optimize", "size", *flags, asymmetric, status=1)


def test_a_release_runs_the_whole_model(server, product, tmp_path):
    model = binary(tmp_path / "a.onnx", constant=[1, 2, 3, 4])
    digest = hashlib.sha256(model.read_bytes()).hexdigest()
    assert server.upload(product, model, "--no-weights")["change"]["items"][0]["detail"] == digest
    assert server.call("upload", "-p", product, model, "--no-weights").stderr.startswith("sent 0 bytes")
    server.call("release", "create", f"{product}@1", "--target", TARGET)
    server.call("release", "download", f"{product}@1", "-o", tmp_path / "library")
    assert [it["digest"] for it in manifest(tmp_path / "library")["members"]] == [digest]
    assert_runs(tmp_path / "library", model)

    server.upload(f"{product}-whole", model)
    assert manifest(server.build(f"{product}-whole"))["library"] == manifest(tmp_path / "library")["library"]


def test_an_outline_cannot_stand_in_for_anothers_file(server, product, api, tmp_path):
    """Its word for the whole file's digest cannot be checked, so nothing is looked up by that."""
    from opkiln._outline import outline_of

    real, other = binary(tmp_path / "real.onnx", "Sub", constant=77), binary(tmp_path / "other.onnx", "Mul")
    claim = b"".join(outline_of(other, hashlib.sha256(real.read_bytes()).hexdigest()))
    api.connect(server.address).Upload(api.upload_parts(f"{product}-other", "a.onnx", claim))
    server.upload(product, real)
    assert [row["op"] for row in server.json("usage", "-p", product)["rows"]] == ["Sub"]


def test_what_is_no_model_is_not_sent(server, product, api, tmp_path):
    import opkiln

    model = hoarder(tmp_path / "whole.onnx")
    for content in (model.read_bytes()[:-400], converted(model, "none").read_bytes()[:900], b"graph { }\n"):
        (tmp_path / "bad.onnx").write_bytes(content)
        refusal = server.refusal("upload", "-p", product, "--no-weights", tmp_path / "bad.onnx")
        assert "bad.onnx: it is no whole .onnx or .ort model" in refusal
        with opkiln.Client(server.address) as client, pytest.raises(opkiln.Error, match="no whole"):
            client.upload(product, tmp_path / "bad.onnx", no_weights=True)


def test_a_server_can_require_it(api, tmp_path):
    import grpc

    import opkiln

    model, config = hoarder(tmp_path / "a.onnx"), tmp_path / "old.config"
    config.write_text("ai.onnx;14;Add\n")
    with Server(tmp_path / "server", "--require-no-weights") as server:
        server.upload("camera", config)
        for command in ("upload", "check"):
            assert "--no-weights" in server.refusal(command, "-p", "camera", model)
        with opkiln.Client(server.address) as client, pytest.raises(opkiln.Error, match="no_weights=True"):
            client.upload("camera", model)
        # A client that does not ask first, whatever it calls the file.
        for name in ("a.onnx", "a.config"):
            with pytest.raises(grpc.RpcError, match="--no-weights"):
                api.connect(server.address).Upload(api.upload_parts("camera", name, model.read_bytes()))
        server.upload("camera", model, config, "--no-weights")
    assert SECRET.tobytes() not in stored_bytes(server)
