"""The server, and all that it starts, needs no writable place but its own folders."""

import re
import urllib.error
import urllib.request

import pytest

from harness import COMPILER_CACHE, TARGET, Server, wait_until
from tiny_models import binary

WRITTEN = re.compile(r'O_(?:WRONLY|RDWR|CREAT).* = \d+<(/[^<>]*)|mkdir(?:at)?\([^"]*"(/[^"]*)"')


@pytest.mark.parametrize("target", [TARGET, pytest.param("wasm32", marks=pytest.mark.deep)])
def test_nothing_is_written_outside_the_data_folder_and_the_compiler_cache(tmp_path, target):
    server, trace = Server(tmp_path / "server"), tmp_path / "trace"
    calls = "trace=creat,open,openat,mkdir,mkdirat"
    server.launcher = ["strace", "-D", "-f", "--seccomp-bpf", "-y", "-z", "-e", calls, "-o", trace]
    server.launcher += ["-E", "LSAN_OPTIONS=detect_leaks=0"]  # That check hangs in a traced process.
    server.launcher += ["-E", f"TEST_TMPDIR={server.data}"]  # For a file of ThreadSanitizer's own.
    with server:
        wait_until(lambda: "passed its self-test" in server.log)
        server.upload("camera", binary(tmp_path / "a.onnx"))
        server.call("release", "create", "camera@1", "--target", target)
        server.call("gc")
    written = {opened or made for opened, made in WRITTEN.findall(trace.read_text())}
    assert any(path.endswith(".o") for path in written)
    assert not [
        it for it in written if not it.startswith((str(server.data), str(COMPILER_CACHE.resolve()), "/dev/"))
    ]


def test_a_server_whose_compiles_fail_is_not_ready(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/ccache.conf").write_text("no such setting\n")
    with Server(tmp_path / "server", "--monitor", "127.0.0.1:0", compiler_cache=tmp_path / "cache") as server:
        wait_until(lambda: "failed its self-test" in server.log)
        with pytest.raises(urllib.error.HTTPError, match="503"):
            urllib.request.urlopen(f"{server.monitor}/readyz")
