import re
import subprocess

import onnx
import pytest

import networks
from try_model import host_target

# A page above what each takes, so that growth is a decision.
CEILINGS = {networks.separable: 117_000, networks.streaming: 109_000}


@pytest.mark.skipif(host_target() != "x86-64-v3", reason="the ceilings are for x86-64-v3")
@pytest.mark.parametrize("network", CEILINGS, ids=lambda network: network.__name__)
def test_a_library_is_small_and_needs_only_libc(server, product, tmp_path, network):
    onnx.save(network(), tmp_path / "model.onnx")
    server.upload(product, tmp_path / "model.onnx")
    library = server.build(product) / "lib/libopkiln.so"
    assert library.stat().st_size <= CEILINGS[network]
    needed = re.findall(
        r"NEEDED\s+([a-z+-]+)", subprocess.check_output(["objdump", "-p", library], text=True)
    )
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "libpthread", "ld-linux-x"}
