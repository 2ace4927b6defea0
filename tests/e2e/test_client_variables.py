"""Each of the command's variables has the same effect on the Python client."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

import opkiln
from harness import BIN, Server
from test_access import identity, pem  # noqa: F401
from test_proxies import free_port
from tiny_models import binary

PROXIES = ["grpc_proxy", "https_proxy", "HTTPS_PROXY", "http_proxy"]
EXCEPTIONS = ["no_grpc_proxy", "no_proxy", "NO_PROXY"]


def by_command(product, model):
    return (
        subprocess.run([BIN / "opkiln", "upload", "-p", product, model], capture_output=True).returncode == 0
    )


def by_python(product, model):
    try:
        with opkiln.Client() as client:
            client.upload(product, model, no_weights=False)
    except opkiln.Error:
        return False
    return True


@contextmanager
def unavailable():
    """A server that is never ready. Gives its address, and the seconds that each call had left."""
    calls = []

    def refuse(_, context):
        calls.append(context.time_remaining())
        context.abort(grpc.StatusCode.UNAVAILABLE, "not yet")

    methods = {"FindMissingFiles": grpc.unary_unary_rpc_method_handler(refuse)}
    mock = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("opkiln.v1.Opkiln", methods)]
    )
    port = mock.add_insecure_port("127.0.0.1:0")
    mock.start()
    try:
        yield f"127.0.0.1:{port}", calls
    finally:
        mock.stop(0)


def variables_in_help(*words):
    text = subprocess.check_output([BIN / "opkiln", *words, "--help"], text=True)
    below = re.findall(r"^  ([a-z]+)  ", text.partition("\nSubcommands:\n")[2].split("\n\n")[0], re.MULTILINE)
    return set(re.findall(r"OPKILN_\w+", text)).union(*(variables_in_help(*words, it) for it in below))


@pytest.mark.parametrize("client", [by_command, by_python])
def test_both_clients_honour_every_variable(client, own_server, api, pem, tmp_path, monkeypatch):  # noqa: F811
    server, model, tried = own_server, binary(tmp_path / "a.onnx"), set()
    token = server.use_new_token("ci", "write")

    def uploads(product="camera", **variables):
        tried.update(variables)
        usual = {"OPKILN_SERVER": server.address, "OPKILN_TOKEN": token, "OPKILN_RETRIES": "0"}
        with monkeypatch.context() as patch:
            for name in [*PROXIES, *EXCEPTIONS, *(it for it in os.environ if it.startswith("OPKILN_"))]:
                patch.delenv(name, raising=False)
            for name, value in (usual | variables).items():
                patch.setenv(name, str(value))
            return client(product, model)

    assert uploads(OPKILN_TOKEN=token + "\n") and not uploads(OPKILN_TOKEN="")

    for number, (value, withholds) in enumerate(
        {"1": True, "TRUE": True, "y": True, "0": False, "off": False, "": False}.items()
    ):
        assert uploads(f"p{number}", OPKILN_NO_WEIGHTS=value)
        assert server.json("members", "-p", f"p{number}")["members"][0]["without_weights"] == withholds
    assert not uploads(OPKILN_NO_WEIGHTS="please")

    for author, expected in (("", "runner"), ("ci", "ci")):
        assert uploads(expected, OPKILN_AUTHOR=author, USER="runner")
        assert server.json("history", "-p", expected)["changes"][0]["attribution"]["author"].startswith(
            expected
        )

    with unavailable() as (address, calls):
        assert not uploads(OPKILN_SERVER=address, OPKILN_RETRIES=2, OPKILN_TIMEOUT=500)
        assert len(calls) == 3 and all(400 < it < 600 for it in calls)
    assert not uploads(OPKILN_TIMEOUT=0) and not uploads(OPKILN_RETRIES="often")

    # The address is loopback's under a name that does not look it, and the proxy is a closed port.
    far = {"OPKILN_SERVER": server.address.replace("127.0.0.1", "[::ffff:7f00:1]")}
    closed = f"127.0.0.1:{free_port()}"
    for name in PROXIES:
        assert not uploads(**far, **{name: closed}) and uploads(**{name: closed})
    for name in EXCEPTIONS:
        assert uploads(**far, HTTPS_PROXY=closed, **{name: "example.com, ::ffff:7f00:0/112"})

    with Server(tmp_path / "tls", *identity(pem, "server"), "--tls-client-ca", pem / "ca.crt") as secure:
        known = {"OPKILN_SERVER": secure.address, "OPKILN_TOKEN": ""}
        assert not uploads(**known, OPKILN_TLS_CA=pem / "ca.crt")
        known |= {"OPKILN_TLS_CERT": pem / "client.crt", "OPKILN_TLS_KEY": pem / "client.key"}
        assert uploads(**known, OPKILN_TLS_CA=pem / "ca.crt") and uploads(
            **known, SSL_CERT_FILE=pem / "ca.crt"
        )
        assert not uploads(**known, SSL_CERT_FILE=pem / "stranger.crt")
    assert not uploads(OPKILN_TLS=1) and uploads(OPKILN_TLS=0)

    assert {"OPKILN_NO_WEIGHTS", "OPKILN_TLS"} < variables_in_help() <= tried
