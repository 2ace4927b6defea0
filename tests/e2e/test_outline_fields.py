"""What is in the outlines that the two clients write, field by field."""

import hashlib
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import examples
from opkiln._outline import NoModelError, outline_of
from opkiln._outline.pieces import PIECE_BYTES, head_of
from stock_tools import converted

SECRET = "a trade secret"
HEADER_BYTES = 96


def stored_outline(server, product, path):
    """The command's."""
    server.upload(product, "--no-weights", path)
    digest = hashlib.sha256(path.read_bytes()).hexdigest().encode()
    blobs = (it.read_bytes() for it in (server.data / "blobs").glob("*/*"))
    return next(it for it in blobs if it[16:80] == digest)


def by_python(path):
    return b"".join(outline_of(path, hashlib.sha256(path.read_bytes()).hexdigest()))


def outlined(server, product, model, path):
    """Both clients write the same bytes, so that neither replaces what the other has uploaded."""
    onnx.save(model, path)
    outline = stored_outline(server, product, path)
    assert by_python(path) == outline
    return onnx.load_from_string(outline[HEADER_BYTES:])


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for it in value if field.is_repeated else [value]:
                yield from messages_in(it)


def of_every_message():
    model = examples.model(
        """g (float[N,4] x, bool c) => (float[N,4] y) {
          y = If (c) <then_branch = a () => (float[N,4] r) { r = Add(x, w) },
                      else_branch = b () => (float[N,4] r) { r = local.Twice(x) }> }""",
        w=np.ones(4, np.float32),
    )
    graph, tensor = model.graph, helper.make_tensor_type_proto(TensorProto.FLOAT, ["N", 4])
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    model.functions.append(helper.make_function("local", "Twice", ["a"], ["b"], body, model.opset_import))
    model.opset_import.add(domain="local", version=1)
    mapping = helper.make_map_type_proto(TensorProto.INT64, tensor)
    nested = helper.make_optional_type_proto(helper.make_sequence_type_proto(mapping))
    graph.node.append(helper.make_node("Optional", [], ["nothing"], type=tensor))
    graph.value_info.add(name="nested", type=nested)
    graph.value_info.add(name="sparse", type=helper.make_sparse_tensor_type_proto(TensorProto.FLOAT, [4]))
    graph.value_info.add(name="opaque").type.opaque_type.name = "Thing"
    values, indices = (
        numpy_helper.from_array(np.float32([1, 2]), "s"),
        numpy_helper.from_array(np.int64([0, 2])),
    )
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    external = graph.initializer.add(name="far", data_type=TensorProto.FLOAT, dims=[4], data_location=1)
    for key, value in {"location": "weights.bin", "offset": "16", "length": "16"}.items():
        external.external_data.add(key=key, value=value)
    model.metadata_props.add(key="nchwc_block_size", value="8")
    return model


@pytest.mark.parametrize("repeats", [1, PIECE_BYTES // 10], ids=["short", "long"])
def test_only_listed_fields_leave_at_any_depth(server, product, repeats, tmp_path):
    model, secret = of_every_message(), SECRET * repeats
    plain = outlined(server, product, model, tmp_path / "plain.onnx")
    assert (
        plain.graph.value_info == model.graph.value_info
        and plain.graph.initializer[-1] == model.graph.initializer[-1]
    )
    assert plain.metadata_props == model.metadata_props and plain.functions == model.functions

    for key in ("basepath", "checksum"):
        model.graph.initializer[-1].external_data.add(key=key, value=secret)
    for message in list(messages_in(model)):
        fields = message.DESCRIPTOR.fields_by_name
        for name in {"doc_string", "denotation", "producer_name"}.intersection(fields):
            setattr(message, name, secret)
        if "metadata_props" in fields:
            message.metadata_props.add(key="nchwc_block_size", value=secret)
        # Protobuf also takes a number for unknown if it comes as a string.
        numbers = [it.number for it in fields.values() if it.type == it.TYPE_INT64 and not it.is_repeated]
        for number in (24, 1000, *numbers):
            message.MergeFromString(head_of(number, len(secret)) + secret.encode())
    assert outlined(server, product, model, tmp_path / "noted.onnx") == plain


def test_an_ort_file_keeps_no_note(server, product, tmp_path):
    model = examples.model("g (float[N,4] x) => (float[N,4] y) { y = Relu(x) }")
    kind = model.graph.input[0].type
    kind.denotation = kind.tensor_type.shape.dim[0].denotation = model.graph.node[0].doc_string = SECRET
    helper.set_model_props(model, {"note": SECRET, "nchwc_block_size": "16"})
    onnx.save(model, tmp_path / "a.onnx")
    path = converted(tmp_path / "a.onnx", "none")
    assert SECRET.encode() in path.read_bytes()
    for outline in (stored_outline(server, product, path), by_python(path)):
        assert SECRET.encode() not in outline and b"nchwc_block_size" in outline


@pytest.mark.parametrize("domain", ["ai.onnx.ml", "com.example"])
def test_lists_of_many_pieces_keep_their_lengths(server, product, domain, tmp_path):
    rng, count = np.random.default_rng(0), PIECE_BYTES // 2
    lists = {
        "floats": rng.random(count, np.float32).tolist(),
        "ints": (rng.integers(-9, 1 << 40, count) >> rng.integers(0, 50, count)).tolist(),
        "nodes_modes": [b"BRANCH_LEQ" if it else b"LEAF" for it in rng.integers(0, 2, count)],
        "words": [b"w" * it for it in rng.integers(0, 40, count)],
    }
    model = examples.model("g (float[4] x) => (float[4] y) { t = Relu(x) }", w=np.ones(count, np.float32))
    model.graph.node.append(helper.make_node("Own", ["t"], ["y"], domain=domain, **lists))
    model.graph.node.extend(helper.make_node("Neg", ["t"], [f"{it}"]) for it in range(count // 6))
    model.opset_import.add(domain=domain, version=1)

    graph = outlined(server, product, model, tmp_path / "a.onnx").graph
    assert {it.name: helper.get_attribute_value(it) for it in graph.node[1].attribute} == {
        "floats": [0] * count,
        "ints": lists["ints"] if domain == "ai.onnx.ml" else [0] * count,
        "nodes_modes": lists["nodes_modes"],
        "words": [b""] * count,
    }
    assert graph.node[2:] == model.graph.node[2:] and not graph.initializer[0].raw_data


@pytest.mark.parametrize("suffix", [".onnx", ".ort"])
def test_a_damaged_file_is_outlined_or_refused(server, product, suffix, tmp_path):
    onnx.save(examples.digits(), path := tmp_path / "a.onnx")
    whole = (path if suffix == ".onnx" else converted(path, "none")).read_bytes()
    rng, damaged = np.random.default_rng(1), tmp_path / f"damaged{suffix}"
    server.upload(product, path)
    refusals = 0
    for _ in range(40):
        content = bytearray(whole)
        for at in rng.integers(-600, 600, 4):
            content[at] = rng.integers(256)
        damaged.write_bytes(content)
        try:
            by_python(damaged)
        except NoModelError:
            refusals += 1
        words = [server.programs / "opkiln", "check", "-p", product, "--no-weights", damaged]
        assert subprocess.run(words, env=server.environment, capture_output=True).returncode in (0, 1, 2)
    assert 0 < refusals < 40
