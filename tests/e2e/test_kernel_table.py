import subprocess
import sys

from harness import ROOT


def test_the_docs_list_the_kernels_that_the_server_has(server):
    command = [sys.executable, ROOT / "tools/kernel_table.py"]
    page = subprocess.check_output(command, input=server.text("kernels", "--json"), text=True)
    assert page == (ROOT / "docs/kernels.md").read_text()
