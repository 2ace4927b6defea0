import re
import subprocess

import onnx
import pytest

import networks
from harness import BIN
from try_model import host_target

# Within a page of what each takes, so that growth is a decision.
CEILINGS = {
    (networks.separable, "speed"): 121_000,
    (networks.streaming, "speed"): 109_000,
    (networks.streaming, "size"): 76_000,
}


@pytest.mark.skipif(host_target() != "x86-64-v3", reason="the ceilings are for x86-64-v3")
@pytest.mark.parametrize(("network", "aim"), CEILINGS)
def test_a_library_is_small_and_needs_only_libc(server, product, tmp_path, network, aim):
    onnx.save(network(), tmp_path / "model.onnx")
    server.upload(product, tmp_path / "model.onnx")
    library = server.build(product, "--optimize", aim) / "lib/libopkiln.so"
    assert library.stat().st_size <= CEILINGS[network, aim]
    needed = re.findall(
        r"NEEDED\s+([a-z+-]+)", subprocess.check_output(["objdump", "-p", library], text=True)
    )
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "libpthread", "ld-linux-x"}


@pytest.mark.skipif(not (BIN.parent / "lib/libopkiln.so").exists(), reason="the whole library is not built")
def test_optimising_for_size_leaves_curves_inside_their_loops():
    """A call for each element would keep the loop from being vectorised."""
    code = subprocess.check_output(["objdump", "-dC", BIN.parent / "lib/libopkiln.so"], text=True)
    loops = re.findall(r"^\w+ <void opkiln::map_with<float, (.*)\n((?:.+\n)+)", code, re.MULTILINE)
    assert len(loops) > 20
    assert [name for name, body in loops if re.search(r"\t(call|bl)\s+\w+ <.*opkiln::", body)] == []
