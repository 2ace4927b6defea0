"""What `opkiln` makes of answers that the real server never gives."""

import hashlib
import io
import os
import socketserver
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness import BIN, TIMEOUT_SECONDS


def archive_of(name, kind=tarfile.REGTYPE):
    entry, content = tarfile.TarInfo(name), io.BytesIO()
    entry.type, entry.linkname = kind, ".."
    with tarfile.open(fileobj=content, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("first"))
        archive.addfile(entry)
    return content.getvalue()


def head_of(api, archive):
    return api.builds.DownloadResponse(manifest={}, digest=hashlib.sha256(archive).hexdigest())


def run_at(port, folder, *words):
    environment = os.environ | {"OPKILN_SERVER": f"127.0.0.1:{port}"}
    command = [BIN / "opkiln", *words]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )


def run_against(api, folder, *words, **handlers):
    """Runs `opkiln` in `folder`, against a server that has only these calls."""
    server = grpc.server(ThreadPoolExecutor(1))
    calls = api.service.OpkilnServicer()
    vars(calls).update(handlers)
    api.service.add_OpkilnServicer_to_server(calls, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        return run_at(port, folder, *words)
    finally:
        server.stop(None).wait()


def download(api, folder, handler):
    return run_against(api, folder, "release", "download", "camera@1", "-o", "out", Download=handler)


def refusing(requests, code, message, trailers=()):
    """A handler that notes each request and refuses it."""

    def refuse(request, context):
        requests.append(request)
        context.set_trailing_metadata(trailers)
        context.abort(code, message)

    return refuse


def test_a_download_that_differs_from_its_digest_is_not_unpacked(api, tmp_path):
    parts = [head_of(api, archive_of("a")), api.builds.DownloadResponse(data=archive_of("b"))]
    done = download(api, tmp_path, lambda *_: iter(parts))
    assert done.returncode == 2
    assert "does not match its digest" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "kind"),
    [("../a", tarfile.REGTYPE), ("{}/a", tarfile.REGTYPE), ("a", tarfile.SYMTYPE), ("a", tarfile.LNKTYPE)],
)
def test_nothing_is_unpacked_from_an_archive_that_leaves_its_folder(api, tmp_path, name, kind):
    archive = archive_of(name.format(tmp_path), kind)
    parts = [head_of(api, archive), api.builds.DownloadResponse(data=archive)]
    done = download(api, tmp_path, lambda *_: iter(parts))
    assert done.returncode == 2
    assert "not a plain file inside its folder" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_download_that_is_cut_off_begins_again(api, tmp_path):
    archive = archive_of("second")
    lengths = [700, len(archive)]

    def serve(_, context):
        yield head_of(api, archive)
        yield api.builds.DownloadResponse(data=archive[: lengths.pop(0)])
        if lengths:
            context.abort(grpc.StatusCode.UNAVAILABLE, "cut off")

    assert download(api, tmp_path, serve).returncode == 0
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == ["first", "second"]


@pytest.mark.parametrize(
    ("command", "call", "attempts"),
    [
        ("products", "ListProducts", 3),
        ("remove -p camera a.onnx", "RemoveMembers", 1),
        ("release create camera@1", "Await", 3),  # Its key makes a repeat join the first.
    ],
)
def test_only_what_is_safe_to_repeat_is_retried(api, tmp_path, command, call, attempts):
    requests = []
    refuse = refusing(requests, grpc.StatusCode.UNAVAILABLE, "busy")
    done = run_against(api, tmp_path, *command.split(), "--retries=2", **{call: refuse})
    assert (done.returncode, len(requests)) == (2, attempts), done.stderr


@pytest.mark.parametrize(("trailers", "attempts"), [([], 3), ([("x-request-id", "1")], 1)])
def test_a_call_that_a_stopping_server_drops_is_retried_unlike_one_that_it_cancels(
    api, tmp_path, trailers, attempts
):
    requests = []
    cancel = refusing(requests, grpc.StatusCode.CANCELLED, "", trailers)
    done = run_against(api, tmp_path, "products", "--retries=2", ListProducts=cancel)
    assert (done.returncode, len(requests)) == (2, attempts), done.stderr


def test_retries_connect_anew(tmp_path):
    connections = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *call: connections.append(call)) as hangs_up:
        threading.Thread(target=hangs_up.serve_forever, daemon=True).start()
        done = run_at(hangs_up.server_address[1], tmp_path, "products")
        hangs_up.shutdown()
    assert done.returncode == 2
    assert len(connections) >= 4
