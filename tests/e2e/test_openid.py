"""Signing in with an issuer's ID tokens, and tokens that expire."""

import ssl
import subprocess
import time

import pytest

import opkiln
from harness import Server, wait_until
from openid_provider import AUDIENCE, Provider, new_key

MAIN = {"repository": "acme/camera", "ref": "refs/heads/main", "event_name": "push"}


def trusting(folder, provider, more=""):
    rules = [
        provider.rule("main", {"repository": "acme/camera", "ref": "refs/heads/main"}, "write", "camera"),
        provider.rule("others", {"repository": "acme/*"}, "read"),
    ]
    (settings := folder / "settings.toml").write_text("".join(rule + more for rule in rules))
    return Server(folder, "--settings", settings)


def said(server, token, *words):
    """The error, or nothing."""
    command = [server.programs / "opkiln", *(words or ["products"])]
    variables = server.environment | {"OPKILN_TOKEN": token, "OPKILN_RETRIES": "0"}
    return subprocess.run(command, env=variables, capture_output=True, text=True).stderr.partition(
        "opkiln: "
    )[2]


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def kiln(tmp_path, provider):
    with trusting(tmp_path, provider) as running:
        yield running


def test_only_the_main_branch_writes_and_the_history_names_it(kiln, provider):
    pin = ["pin", "-p", "camera", "Abs", "--author", "anyone"]
    for other in (
        {"ref": "refs/heads/main-2"},
        {"repository": "acme/web"},
        {"event_name": "pull_request_target"},
    ):
        assert "needs write rights" in said(kiln, provider.token(**MAIN | other), *pin)
        assert not said(kiln, provider.token(**MAIN | other))
    kiln.variables["OPKILN_TOKEN"] = token = provider.token(
        sub="repo:acme/camera", aud=["x", AUDIENCE], **MAIN
    )
    kiln.call(*pin)
    kiln.call("release", "create", "camera@1", "--no-library")
    assert "not for radar" in kiln.refusal("pin", "-p", "radar", "Abs")
    kiln.use_new_token("person", "write")
    kiln.call("pin", "-p", "camera", "Neg")
    identities = [change["identity"] for change in kiln.json("history", "-p", "camera")["changes"]]
    assert identities == ["token person", *[f"repo:acme/camera at {provider.url}"] * 2]
    assert token.split(".")[2] not in kiln.log
    assert provider.requests == ["/.well-known/openid-configuration", "/keys"]


def test_each_fault_of_a_token_is_named(kiln, provider):
    now = int(time.time())
    faults = [
        ({"signer": ("RS256", new_key())}, "not signed by"),
        ({"signer": ("ES256", new_key("ES256"))}, "not signed by"),
        ({"signer": ("PS256", provider.keys["first"][1])}, "not signed by"),
        ({"signer": ("none", None)}, "algorithm 'none'"),
        ({"signer": ("HS256", provider.public_key("first")["n"])}, "algorithm 'HS256'"),
        ({"iss": provider.url + "/other"}, "does not trust"),
        ({"aud": AUDIENCE + ".net"}, "no [[trust]] rule"),
        ({"aud": None}, "no [[trust]] rule"),
        ({"repository": "acme-2/camera"}, "no [[trust]] rule"),
        ({"repository": None}, "no [[trust]] rule"),
        ({"exp": now - 120}, "expired"),
        ({"exp": None}, "'exp' is not a time"),
        ({"nbf": now + 600}, "not valid yet"),
        ({"iat": now + 600}, "not valid yet"),
        ({"sub": None}, "no subject"),
    ]
    for claims, words in faults:
        assert words in said(kiln, provider.token(**MAIN | claims)), claims
    header, payload, signature = provider.token(**MAIN).split(".")
    changed = provider.token(**MAIN, more=1).split(".")[1]
    for text in f"{header}.{changed}.{signature}", f"{header}.{payload}.":
        assert "not signed by" in said(kiln, text)
    for text in "..", "a.b.c", f"{header}.{payload}", f"{header}.{payload}.{signature}.":
        assert "well-formed" in said(kiln, text)
    assert "needs a bearer token" in said(kiln, "")


def test_a_change_of_keys_is_followed(kiln, provider):
    assert not said(kiln, old := provider.token(**MAIN))
    provider.keys = {"second": ("ES256", new_key("ES256"))}
    wait_until(lambda: not said(kiln, provider.token("second", **MAIN)))
    assert "not signed by" in said(kiln, old)
    assert provider.requests.count("/keys") == 2


@pytest.mark.parametrize("detour", ["redirect", "jwks_uri", "issuer"])
def test_keys_come_only_from_the_issuer(kiln, provider, detour):
    with Provider() as other:
        other.keys = provider.keys
        if detour == "redirect":
            provider.redirect = other.url
        else:
            provider.configuration[detour] = other.configuration[detour]
        assert "cannot fetch the keys" in said(kiln, provider.token(**MAIN))
        assert not other.requests


def test_the_issuers_certificate_is_checked(tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=issuer -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", "key", "-out", "crt"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "crt", tmp_path / "key")
    with Provider(tls) as provider:
        with trusting(tmp_path, provider) as kiln:
            assert "cannot fetch" in said(kiln, provider.token(**MAIN)) and "certificate" in kiln.log
        with trusting(tmp_path, provider, 'issuer-ca = "crt"\n') as kiln:
            assert not said(kiln, provider.token(**MAIN))


def test_removing_the_last_rule_does_not_open_the_server(kiln, provider):
    (kiln.folder / "settings.toml").write_text("")
    kiln.restart()
    assert "needs a bearer token" in said(kiln, "")
    assert "does not trust" in said(kiln, provider.token(**MAIN))


def test_unsafe_and_mistyped_rules_are_refused(tmp_path, provider):
    sound = provider.rule("ci", {"repository": "acme/camera"}, "read", "camera")
    for before, after, words in [
        ("claims.repository", "claims.ref", "other customers"),
        ("acme/camera", "acme*", "other customers"),
        ('"acme/camera"', '["acme/camera", "*/camera"]', "other customers"),
        (provider.url, "http://issuer.invalid", "is not https"),
        ("products", "product", "products"),
        ('["camera"]', "[]", "empty list"),
        ('"read"', '"all"', "not read, write or admin"),
        (f'audience = "{AUDIENCE}"', "", "audience"),
        ("[[trust]]", "[trust]", "[[trust]]"),
    ]:
        (settings := tmp_path / "settings.toml").write_text(sound.replace(before, after))
        error = Server(tmp_path).task("token", "list", "--settings", settings, status=2)
        assert words in error and "settings.toml:1" in error


def test_a_token_expires_and_frees_its_name(own_server):
    def create(lifetime):
        return own_server.task("token", "create", "ci", "--rights", "read", "--expires", lifetime).strip()

    short = create("1s")
    wait_until(lambda: "'ci' has expired" in said(own_server, short))
    assert not said(own_server, create("90d"))
    assert time.strftime("%F", time.gmtime(time.time() + 90 * 86_400)) in own_server.task("token", "list")


def test_both_clients_ask_a_command_for_the_token(own_server, api, monkeypatch):
    (file := own_server.folder / "token").write_text(own_server.use_new_token("ci", "read") + "\n")
    own_server.variables = {"OPKILN_TOKEN_COMMAND": f"cat '{file}'"}
    monkeypatch.setenv("OPKILN_TOKEN_COMMAND", f"cat '{file}'")
    own_server.call("products")
    with opkiln.Client(own_server.address) as client:
        assert not client.usage()
    file.unlink()
    assert "command failed" in own_server.refusal("products")
    with opkiln.Client(own_server.address) as client, pytest.raises(opkiln.Error, match="command failed"):
        client.usage()
