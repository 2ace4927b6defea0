"""The client behind Debian's nginx, and its reading of the proxy variables."""

import contextlib
import shutil
import socket
import subprocess

import numpy as np
import pytest

from harness import ROOT, TARGET, Server, wait_until
from tiny_models import assert_runs, binary, save
from web_fleet import HTTP

NAME = "localhost"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def behind_nginx(server, folder, *changes):
    """Points the server's client at deploy/nginx.conf, with `changes` as pairs of texts. Gives the URL."""
    port, key, certificate = free_port(), folder / "key", folder / "certificate"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={NAME} -addext subjectAltName=DNS:{NAME}"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    site = (ROOT / "deploy/nginx.conf").read_text()
    for old, new in [
        ("listen 443", f"listen 127.0.0.1:{port}"),
        ("/etc/ssl/opkiln.crt", str(certificate)),
        ("/etc/ssl/opkiln.key", str(key)),
        ("127.0.0.1:7410", server.address),
        ("http://127.0.0.1:7411", server.url.rstrip("/")),
        *changes,
    ]:
        assert old in site
        site = site.replace(old, new)
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}\n{site} }}"
    )
    with subprocess.Popen(
        [shutil.which("nginx", path="/usr/sbin:/usr/bin"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"]
    ) as nginx:
        try:
            wait_until(lambda: accepts(port))
            server.variables |= {
                "OPKILN_SERVER": f"{NAME}:{port}",
                "OPKILN_TLS": "1",
                "SSL_CERT_FILE": str(certificate),
            }
            yield f"https://{NAME}:{port}"
        finally:
            nginx.terminate()


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server", *HTTP, "--http-writes") as running:
        running.use_new_token("ci", "write")
        yield running


@pytest.fixture
def large_model(tmp_path):
    return save(
        tmp_path / "large.onnx",
        "g (float[600000] x) => (float[600000] y) { y = Add(x, w) }",
        w=np.ones(600_000, np.float32),
    )


def test_the_example_passes_everything_on(server, large_model, tmp_path):
    with behind_nginx(server, tmp_path) as url:
        server.upload("camera", large_model)
        assert_runs(server.build("camera"), large_model)
        curl = [
            "curl",
            "-fsS",
            "--noproxy",
            "*",
            "--cacert",
            tmp_path / "certificate",
            "-H",
            f"Authorization: Bearer {server.variables['OPKILN_TOKEN']}",
            "-T",
            large_model,
        ]
        subprocess.run([*curl, f"{url}/products/doorbell/members/"], env=server.environment, check=True)
        assert "large.onnx" in server.text("members", "-p", "doorbell")


def test_errors_name_what_the_proxy_did(server, large_model, tmp_path):
    with behind_nginx(server, tmp_path, ("client_max_body_size 0;", "")):
        refusal = server.refusal("upload", "-p", "camera", "--retries=0", large_model)
        assert "proxy" in refusal and "size" in refusal
    with behind_nginx(server, tmp_path, (server.address, f"127.0.0.1:{free_port()}")):
        assert "a proxy answered, and cannot reach the server" in server.refusal("products", "--retries=0")


@pytest.mark.deep
def test_a_release_outlasts_the_default_timeouts(server, tmp_path):
    (tmp_path / "slow").mkdir()
    linker = tmp_path / "slow/ar"
    linker.write_text(f'#!/bin/sh\ncase $1 in -*) ;; *) sleep 70 ;; esac\nexec {shutil.which("ar")} "$@"\n')
    linker.chmod(0o755)
    server.search_path = f"{linker.parent}:{server.search_path}"
    server.restart()
    with behind_nginx(server, tmp_path):
        server.call(
            "release", "create", "camera@1", "--retries=0", "--target", TARGET, binary(tmp_path / "a.onnx")
        )


def test_no_proxy_is_read_as_curl_reads_it(own_server):
    """The address is loopback's under a name that does not look it, and the proxy is a closed port."""
    own_server.variables |= {
        "OPKILN_SERVER": own_server.address.replace("127.0.0.1", "[::ffff:7f00:1]"),
        **dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy", "no_grpc_proxy", "no_proxy"], ""),
        "HTTPS_PROXY": f"127.0.0.1:{free_port()}",
    }
    for listed, status in [("example.com", 2), ("example.com, ::ffff:7f00:1", 0), ("*", 0)]:
        own_server.variables["NO_PROXY"] = listed
        own_server.call("products", "--retries=0", status=status)
