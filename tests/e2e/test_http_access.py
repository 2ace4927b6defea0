"""Who gets an answer over HTTP."""

import base64
import ssl
import subprocess

import pytest

from harness import TARGET, Server
from tiny_models import binary
from web_fleet import HTTP, fetch


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server", *HTTP) as running:
        running.upload("camera", binary(tmp_path / "add.onnx"))
        running.upload("secret", binary(tmp_path / "mul.onnx", "Mul"))
        yield running


def test_without_tokens_only_requests_addressed_to_loopback_are_answered(server):
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]:7411"):
        fetch(server, "products.json", {"Host": host})
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""):
        for path in ("", "products.json"):
            assert "loopback" in fetch(server, path, {"Host": host}, status=403).text
    server.restart("--allow-anonymous")
    fetch(server, "products.json", {"Host": "example.test"})


def test_a_token_comes_as_a_bearer_or_a_password(server):
    token = server.use_new_token("reader", "read")
    for path in ("", "products.json", "products/camera/usage.json", "nowhere"):
        assert fetch(server, path, status=401).headers["WWW-Authenticate"].startswith("Basic")
    for wrong in (f"Bearer {token}x", "Basic !", "Basic "):
        fetch(server, "products.json", {"Authorization": wrong}, status=401)
    fetch(server, f"products.json?token={token}", status=401)

    fetch(server, "products.json", {**bearer(token), "Host": "example.test"})
    password = base64.b64encode(f"anyone:{token}".encode()).decode()
    fetch(server, "products.json", {"Authorization": f"Basic {password}"})
    server.task("token", "revoke", "reader")
    assert "revoked" in fetch(server, "products.json", bearer(token), status=401).text
    assert token not in server.log


def test_a_token_sees_only_its_products(server):
    server.call("release", "create", "secret@1", "--no-library")
    ours = bearer(server.use_new_token("team", "read", "camera"))
    assert [each["name"] for each in fetch(server, "products.json", ours).json["products"]] == ["camera"]
    assert [row["op"] for row in fetch(server, "fleet/usage.json", ours).json["rows"]] == ["Add"]
    assert "secret" not in fetch(server, "fleet/required_ops.config", ours).text
    files = ["required_ops.config", "allowed_types.inc", "opkiln_selection.h", "usage.json", "members.json"]
    files += [f"libraries/{TARGET}.tar", f"libraries/{TARGET}.json"]
    files += [f"releases/1/{file}" for file in [*files, "diff.json?since=1"]]
    for file in [*files, "uses.json?member=mul.onnx", "history.json", "releases.json"]:
        for product in ("secret", "absent"):
            fetch(server, f"products/{product}/{file}", ours, status=403)
    fetch(server, "builds.json", ours, status=403)


def test_tls_and_client_certificates_are_those_of_grpc(server, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *request.split(), *names, "-out", certificate, "-keyout", key], check=True)
    trusting = ssl.create_default_context(cafile=certificate)

    tls = ["--tls-cert", certificate, "--tls-key", key]
    server.restart(*tls)
    assert server.url.startswith("https://")
    fetch(server, "products.json", tls=trusting)
    with pytest.raises(OSError):
        fetch(server, "products.json")

    server.restart(*tls, "--tls-client-ca", certificate)
    with pytest.raises(OSError):
        fetch(server, "products.json", tls=trusting)
    trusting.load_cert_chain(certificate, key)
    fetch(server, "products.json", tls=trusting)
