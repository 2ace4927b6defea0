"""The statically linked command, in a bare root of another release of Debian."""

import shutil
import socket
import socketserver
import struct
import subprocess
import threading

import pytest

from harness import BIN, ROOT, TARGET, Server
from tiny_models import assert_runs, binary

NAME = "opkiln.test"


class Resolver(socketserver.BaseRequestHandler):
    """A name server that has one name, for loopback."""

    def handle(self):
        query, connection = self.request
        question = query[12 : query.index(b"\0", 12) + 5]
        is_ours = question.lower() == b"\x06opkiln\x04test\0" + struct.pack(">HH", 1, 1)
        record = struct.pack(">HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton("127.0.0.1")
        head = query[:2] + struct.pack(">5H", 0x8180, 1, is_ours, 0, 0)
        connection.sendto(head + question + record * is_ours, self.client_address)


@pytest.fixture
def resolver():
    with socketserver.UDPServer(("127.0.0.1", 0), Resolver) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.mark.deep
def test_it_does_the_main_job_by_name_and_over_tls(resolver, tmp_path):
    subprocess.run([ROOT / "deploy/build", "opkiln-static"], check=True)
    root = tmp_path / "root"
    # Only unpacked, with an older C library than the one that the command was linked with.
    subprocess.run(["debootstrap", "--variant=minbase", "--foreign", "bullseye", root], check=True)
    shutil.copy(BIN / "opkiln-static", root / "usr/bin/opkiln")
    model = binary(root / "a.onnx", constant=[1, 2, 3, 4])
    key, certificate = tmp_path / "server.key", root / "etc/ssl/certs/ca-certificates.crt"
    certificate.parent.mkdir(parents=True, exist_ok=True)
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={NAME} -addext subjectAltName=DNS:{NAME}"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)

    def inside(address, words):
        variables = {"PATH": "/usr/sbin:/usr/bin", "OPKILN_SERVER": address, "OPKILN_TLS": "1"}
        command = ["chroot", root, "opkiln", "--retries=0", *words.split()]
        return subprocess.run(command, env=variables, capture_output=True, text=True)

    with Server(tmp_path / "server", "--tls-cert", certificate, "--tls-key", key) as server:
        by_name = server.address.replace("127.0.0.1", NAME)
        done = inside(f"dns://{resolver}/{by_name}", "upload -p camera --no-weights a.onnx")
        assert done.returncode == 0, done.stderr
        (root / "etc/hosts").write_text(f"127.0.0.1 {NAME}\n")
        (root / "etc/resolv.conf").write_text("")
        done = inside(by_name, f"build -p camera --target {TARGET} -o library")
        assert done.returncode == 0, done.stderr
        assert inside(server.address, "products").returncode == 2  # The certificate is for the name alone.
    assert_runs(root / "library", model)
