import json

import pytest

from harness import Server
from split_models import split_model
from tiny_models import binary
from web_fleet import HTTP, fetch

MEMBER = "products/camera/members/vision/add.onnx"


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server", *HTTP, "--http-writes", "--max-upload", "1MB") as running:
        yield running


@pytest.fixture
def model(tmp_path):
    return binary(tmp_path / "add.onnx").read_bytes()


def test_an_upload_has_its_history_and_its_limits(server, model):
    fetch(server, f"{MEMBER}?author=ci&label=commit%3D1&expect-revision=0", method="PUT", body=model)
    history = server.text("history", "-p", "camera")
    assert "vision/add.onnx" in history and "ci" in history and "commit=1" in history
    fetch(server, f"{MEMBER}?expect-revision=0", method="PUT", body=model + b"\x32\x01a", status=409)
    fetch(server, MEMBER, method="PUT", body=model[:-9], status=400)
    fetch(server, MEMBER, {"Content-Length": "2000000"}, method="PUT", status=413)
    fetch(server, "products/camera/members/../a.onnx", method="PUT", body=model, status=400)
    assert server.text("revision", "-p", "camera") == "1\n"


def test_a_body_too_large_for_a_model_is_refused_before_it_is_read(server):
    server.flags = [*HTTP, "--http-writes"]
    server.restart()
    fetch(server, MEMBER, {"Content-Length": str(5 << 30)}, method="PUT", status=413)


def test_a_quota_is_no_reason_to_try_again(server, model):
    server.restart("--quota", f"camera={len(model) - 1}")
    assert "its quota" in fetch(server, MEMBER, method="PUT", body=model, status=507).text


def form(*fields):
    """The headers and the body that `curl -F` sends."""
    parts = [
        b'--edge\r\nContent-Disposition: form-data; name="%s"; filename="f"\r\n\r\n%s\r\n'
        % (name.encode(), content)
        for name, content in fields
    ]
    return {
        "headers": {"Content-Type": "multipart/form-data; boundary=edge"},
        "body": b"".join(parts) + b"--edge--\r\n",
    }


def test_external_files_come_as_a_form(server, tmp_path):
    model, files = split_model(tmp_path, {"a.data": 1, "sub/b.data": 1, "c.data": 2})
    whole, cut_off = form(("model", model), *files.items()), form(("model", model), ("a.data", b"1"))
    fetch(server, MEMBER, method="PUT", **whole)
    (member,) = fetch(server, "products/camera/members.json").json["members"]
    assert [file["location"] for file in member["external_files"]] == sorted(files) and not member[
        "absent_files"
    ]
    assert "3 blobs" in server.task("verify")
    fetch(server, "products/camera/check", method="POST", **whole)
    assert (
        "has only 1 of" in fetch(server, "products/camera/check", method="POST", status=422, **cut_off).text
    )
    fetch(server, MEMBER, method="PUT", status=400, **form(("model", model), ("../a.data", b"1")))


@pytest.mark.parametrize("subject", ["check", "releases/check", "releases/1/check"])
def test_the_gate(server, model, subject, tmp_path):
    fetch(server, MEMBER, method="PUT", body=model)
    server.call("release", "create", "camera@1")
    path, other = (
        f"products/camera/{subject}?name=new.onnx",
        binary(tmp_path / "mul.onnx", "Mul").read_bytes(),
    )
    assert json.loads(fetch(server, path, method="POST", body=model).text)["fits"]
    (verdict,) = json.loads(fetch(server, path, method="POST", body=other, status=422).text)["verdicts"]
    assert [(miss["model"], miss["op"]) for miss in verdict["misses"]] == [("new.onnx", "Mul")]


@pytest.mark.parametrize(("method", "path"), [("PUT", MEMBER), ("POST", "products/camera/check")])
def test_who_may_write(server, model, method, path):
    fetch(server, MEMBER, method="PUT", body=model)
    fetch(server, path, {"Origin": "https://example.com"}, method=method, body=model, status=403)
    tokens = {"": "", **{rights: server.use_new_token(rights, rights) for rights in ("read", "write")}}
    tokens["other"] = server.use_new_token("other", "admin", "doorbell")
    for who, status in {"": 401, "other": 403, "read": 403 if method == "PUT" else 200, "write": 200}.items():
        headers = {"Authorization": f"Bearer {tokens[who]}"} if who else {}
        fetch(server, path, headers, method=method, body=model, status=status)
