"""Tokens, their rights and products, TLS, and the rule for listening beyond loopback."""

import hashlib
import io
import subprocess
import tarfile

import grpc
import pytest

from harness import TARGET, Server
from tiny_models import assert_runs, binary, custom


def test_tokens_are_needed_from_the_first_on_and_leave_no_trace(own_server):
    server = own_server
    server.call("products")
    token = server.use_new_token("ci", "read")
    server.variables["OPKILN_TOKEN"] += "\r\n"
    server.call("products")
    assert "there is a token 'ci'" in server.task("token", "create", "ci", "--rights", "admin", status=2)
    assert token not in server.task("token", "revoke", token, status=2)
    server.task("token", "revoke", "ci")

    for given, cause in [
        (token, "revoked"),
        (token[:-1], "does not know"),
        ("", "needs a bearer"),
        ("a\nb", "characters"),
    ]:
        server.variables["OPKILN_TOKEN"] = given
        assert cause in server.refusal("products")
    server.use_new_token("ci", "read", "camera")
    server.call("products")
    assert [row.split()[4] == "-" for row in server.task("token", "list").splitlines()[1:]] == [False, True]
    for file in server.folder.rglob("*"):
        assert not file.is_file() or token[:-1].encode() not in file.read_bytes()


def test_each_change_needs_its_rights(own_server, tmp_path):
    server, model = own_server, binary(tmp_path / "a.onnx")
    server.upload("camera", model)
    server.upload("old", model)
    writes = [
        ["upload", "-p", "camera", "--name", "b.onnx", model],
        ["pin", "-p", "camera", "Relu"],
        ["remove", "-p", "camera", "b.onnx"],
        ["budget", "-p", "camera", "1MB"],
        ["release", "create", "camera@1", "--no-library"],
        ["release", "retire", "camera@1"],
    ]
    upkeep = [["gc"], ["remove", "-p", "old", "--whole-product"]]
    for rights, allowed, refused, needed in [
        (
            "read",
            [["usage"], ["check", "-p", "camera", model]],
            [*writes, ["builds", "cancel", "0"]],
            "write",
        ),
        ("write", writes, upkeep, "admin"),
        ("admin", upkeep, [], ""),
    ]:
        server.use_new_token(rights, rights)
        for words in refused:
            assert f"needs {needed} rights" in server.refusal(*words)
        for words in allowed:
            server.call(*words)


@pytest.fixture
def tenant(own_server, tmp_path):
    """A server with the products `ours` and `secret`, and a token with all rights to the first."""
    own_server.upload("ours", binary(tmp_path / "a.onnx"))
    own_server.upload(
        "secret", custom(tmp_path / "secret.onnx"), binary(tmp_path / "secret2.onnx", constant=2)
    )
    own_server.call("release", "create", "secret@1", "--no-library")
    own_server.use_new_token("team", "admin", "ours")
    return own_server


def test_another_product_is_refused_alike_whether_or_not_it_exists(tenant, tmp_path):
    model, out = tmp_path / "a.onnx", tmp_path / "out"
    for command in [
        f"upload -p NAME {model}",
        "pin -p NAME Relu",
        "remove -p NAME secret.onnx",
        "remove -p NAME --whole-product",
        "budget -p NAME 1",
        "members -p NAME",
        "members --release NAME@1",
        "history -p NAME",
        "usage -p ours,NAME",
        "why -p NAME Add",
        "needed -p NAME Add float",
        "config -p NAME",
        "config --release NAME@1",
        "header -p NAME --for opkiln",
        f"check -p NAME {model}",
        f"check --release NAME@1 {model}",
        f"build -p NAME -o {out}",
        "size -p NAME",
        "size --release NAME@1",
        "diff ours NAME",
        "diff NAME@1 ours",
        "release create NAME@2",
        "release retire NAME@1",
        "release list -p NAME",
        f"release download NAME@1 -o {out}",
    ]:
        for name in ("secret", "absent"):
            refusal = tenant.refusal(*command.replace("NAME", name).split())
            assert refusal == f"opkiln: the token 'team' is for ours, not for {name}\n"
    for command in ("gc", "builds list", "builds watch 0", "builds cancel " + "0" * 64):
        assert "needs a token for all products" in tenant.refusal(*command.split())


def test_fleet_wide_answers_and_hints_leave_other_products_out(tenant):
    answers = [
        tenant.text(*command.split())
        for command in (
            "products",
            "usage --by model,operator",
            "why Add",
            "config --fleet",
            "header --fleet",
            "release list",
            "needed Add float",
        )
    ]
    answers += [tenant.refusal("why", "Frobnicat"), tenant.refusal("usage", "--domain", "com.exampl")]
    assert "a.onnx" in answers[1]
    for hidden in ("secret", "Frobnicate", "com.example"):
        assert hidden not in "".join(answers)
    assert "unknown operator" in tenant.refusal("why", "Frobnicate")


def test_a_digest_gives_no_hold_on_another_products_model(tenant, api, tmp_path):
    stub, secret = api.connect(tenant.address), (tmp_path / "secret.onnx").read_bytes()
    token = [("authorization", "Bearer " + tenant.variables["OPKILN_TOKEN"])]
    refusals = set()
    for content in (secret, secret[::-1]):
        claim = next(api.upload_parts("ours", "b.onnx", content))
        digests = [claim.header.members[0].digest]
        question = api.members.FindMissingFilesRequest(product="ours", digests=digests)
        assert stub.FindMissingFiles(question, metadata=token).digests == digests
        check = api.usage.CheckRequest(header={"product": "ours", "members": claim.header.members})
        for call, request in ((stub.Upload, claim), (stub.Check, check)):
            with pytest.raises(grpc.RpcError) as refusal:
                call(iter([request]), metadata=token)
            refusals.add((refusal.value.code().name, refusal.value.details()))
    assert refusals == {("ABORTED", "b.onnx: it was not sent, and the server does not have it")}
    tenant.upload("ours", tmp_path / "secret.onnx")  # Whoever has the bytes may.


def test_a_limited_token_swaps_the_names_of_its_models(tenant, tmp_path):
    tenant.upload("ours", binary(tmp_path / "b.onnx", constant=3))
    swapped = tenant.upload("ours", binary(tmp_path / "a.onnx", constant=3), binary(tmp_path / "b.onnx"))
    assert [item["action"] for item in swapped["change"]["items"]] == ["replace", "replace"]


def test_listening_beyond_loopback_needs_a_token_or_the_flag(tmp_path):
    server = Server(tmp_path)
    for address in ("0.0.0.0:0", "[::]:0"):
        assert "beyond loopback" in server.task("--listen", address, status=2)
    server.listen = "0.0.0.0:0"
    server.start("--allow-anonymous")
    server.stop()
    assert "has all rights" in server.log
    server.use_new_token("ci", "read")
    with server:
        assert "in the clear" in server.log


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """An authority, a server and a client that it signed, and a stranger."""
    folder = tmp_path_factory.mktemp("pem")
    for name in ("ca", "stranger", "server", "client"):
        signer = (
            "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
            if name in ("server", "client")
            else ""
        )
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        command = f"openssl req -x509 {key} -subj /CN={name} -out {name}.crt {signer}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def identity(pem, name):
    return ["--tls-cert", pem / f"{name}.crt", "--tls-key", pem / f"{name}.key"]


def test_mutual_tls_lets_in_only_those_whom_the_authority_signed(pem, tmp_path):
    with Server(tmp_path, *identity(pem, "server"), "--tls-client-ca", pem / "ca.crt") as server:
        trust, known = ["--tls-ca", pem / "ca.crt"], identity(pem, "client")
        server.call("products", *trust, *known)
        for flags in (
            [],
            trust,
            [*trust, *identity(pem, "stranger")],
            ["--tls-ca", pem / "stranger.crt", *known],
        ):
            assert "TLS options" in server.refusal("products", "--retries", 0, *flags)


def test_unusable_tls_files_stop_the_server(pem, tmp_path):
    for flags, cause in [
        (["--tls-client-ca", pem / "ca.crt"], "needs both"),
        (["--tls-cert", pem / "server.crt", "--tls-key", pem / "client.key"], "TLS files"),
        (["--tls-cert", pem / "server.crt", "--tls-key", pem / "lost.key"], "lost.key: No such file"),
    ]:
        assert cause in Server(tmp_path).task("--listen", "127.0.0.1:0", *flags, status=2)


def test_a_generated_python_client_does_the_main_job_with_tls_and_a_token(pem, api, tmp_path):
    model = binary(tmp_path / "a.onnx")
    with Server(tmp_path / "server", *identity(pem, "server")) as server:
        tls = grpc.ssl_channel_credentials((pem / "ca.crt").read_bytes())
        token = grpc.access_token_call_credentials(server.use_new_token("ci", "write", "camera"))
        with pytest.raises(grpc.RpcError) as refusal:
            api.connect(server.address, tls).ListProducts(api.members.ListProductsRequest())
        assert refusal.value.code().name == "UNAUTHENTICATED"

        stub = api.connect(server.address, grpc.composite_channel_credentials(tls, token))
        stub.Upload(api.upload_parts("camera", "a.onnx", model.read_bytes()))
        assert b"ai.onnx;14;Add" in stub.GetConfig(api.usage.ExportRequest(products=["camera"])).text
        parts = list(stub.Download(api.builds.DownloadRequest(build={"product": "camera", "target": TARGET})))
    archive = b"".join(part.data for part in parts)
    assert hashlib.sha256(archive).hexdigest() == parts[0].digest
    with tarfile.open(fileobj=io.BytesIO(archive)) as bundle:
        bundle.extractall(tmp_path / "library")
    assert_runs(tmp_path / "library", model)
