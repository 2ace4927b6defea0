"""The API as a client in another language meets it, knowing only what reflection tells."""

import hashlib
import io
import tarfile

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from harness import TARGET
from tiny_models import binary, custom

SERVICE = "opkiln.v1.Opkiln"


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


@pytest.fixture
def call(channel):
    pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))

    def call(name, *requests):
        method = pool.FindServiceByName(SERVICE).methods_by_name[name]
        request, response = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        stream = channel.stream_stream(f"/{SERVICE}/{name}", request.SerializeToString, response.FromString)
        return list(stream(iter([request(**fields) for fields in requests])))

    return call


def header(product, content, **changes):
    member = {
        "name": "a.onnx",
        "digest": hashlib.sha256(content).hexdigest(),
        "size": len(content),
        **changes,
    }
    return {"header": {"product": product, "members": [member]}}


def chunk(content, data):
    return {"chunk": {"digest": hashlib.sha256(content).hexdigest(), "data": data}}


def test_health(channel):
    for service in ("", SERVICE):
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert answer.status == answer.SERVING


def test_the_main_job(call, product, tmp_path):
    model = binary(tmp_path / "a.onnx").read_bytes()
    call("Upload", header(product, model), chunk(model, model[:10]), chunk(model, model[10:]))
    assert b"ai.onnx;14;Add" in call("GetConfig", {"products": [product]})[0].text
    parts = call("Download", {"build": {"product": product, "target": TARGET}})
    archive = b"".join(part.data for part in parts)
    assert hashlib.sha256(archive).hexdigest() == parts[0].digest
    with tarfile.open(fileobj=io.BytesIO(archive)) as bundle:
        assert bundle.getmember("lib/libopkiln.so").size == parts[0].manifest.library.bytes


def test_a_faulty_upload_gets_its_documented_code(call, product, tmp_path):
    model = binary(tmp_path / "a.onnx", constant=8002).read_bytes()
    for code, cause, requests in [
        ("INVALID_ARGUMENT", "header must come first", [chunk(model, model)]),
        ("INVALID_ARGUMENT", "only 10 of", [header(product, model), chunk(model, model[:10])]),
        ("INVALID_ARGUMENT", "more arrived", [header(product, model), chunk(model, model * 2)]),
        ("INVALID_ARGUMENT", "do not match", [header(product, model), chunk(model, model[::-1])]),
        ("INVALID_ARGUMENT", "no file that", [header(product, model), chunk(b"other", b"other")]),
        ("INVALID_ARGUMENT", "SHA-256", [header(product, model, digest="abc")]),
        ("INVALID_ARGUMENT", "control characters", [header(product, model, name="a\nb")]),
        ("INVALID_ARGUMENT", "no product name", [header("a/b", model)]),
        ("OUT_OF_RANGE", "2 GiB", [header(product, model, size=(2 << 30) + 1)]),
        ("ABORTED", "was not sent", [header(product, model)]),
    ]:
        with pytest.raises(grpc.RpcError) as refusal:
            call("Upload", *requests)
        assert refusal.value.code().name == code and cause in refusal.value.details()
    with pytest.raises(grpc.RpcError) as refusal:
        call("ListMembers", {"product": product})
    assert refusal.value.code().name == "NOT_FOUND"


def test_a_long_refusal_still_reaches_a_stock_client(server, call, product, tmp_path):
    server.upload(product, *(custom(tmp_path / f"{'ü' * 60}{n}.onnx", f"Op{n}") for n in range(60)))
    with pytest.raises(grpc.RpcError) as refusal:
        call("StartBuild", {"product": product})
    assert refusal.value.code().name == "FAILED_PRECONDITION"
    assert "Op0" in refusal.value.details() and refusal.value.details().endswith("[cut short]")
