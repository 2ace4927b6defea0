"""Times each kernel alone in the wasm32 library beside onnxruntime-web, in Node, on one thread.

Usage: tests/bench/run web_operators PEER_FOLDER [PATTERN]

PEER_FOLDER is as for web.py. Cases with strings or containers are left out, as are those that the native
ONNX Runtime cannot run.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

from engines import ort_session
from harness import Server
from operator_cases import NCHWC, cases
from ratios import Ratios
from web import WARM, smallest_module, write_job


def main(peer_folder: Path, pattern: str, scratch: Path) -> None:
    peer, model = smallest_module(peer_folder), scratch / "case.onnx"
    with Server(scratch / "server") as server:
        ours = server.build(None, target="wasm32") / "lib"
    command = ["node", *WARM, str(Path(__file__).with_suffix(".mjs")), str(ours), str(peer.parent)]
    ratios = Ratios("microseconds", 1e6)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        assert node.stdout is not None
        for case in cases(pattern):
            onnx.save(case.model(), model)
            try:
                expected = ort_session(model, 1).run(None, case.feed)
            except Exception:  # Its errors have no other base.
                continue
            is_plain = all(isinstance(it, np.ndarray) and it.dtype != object for it in expected)
            if is_plain and case.is_plain and case.domain != NCHWC:
                print(write_job(model, case.feed, expected, peer, scratch), file=node.stdin, flush=True)
                own, theirs = map(float, node.stdout.readline().split())
                ratios.add(case.label, own, theirs or None)
    ratios.summarize()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), "".join(sys.argv[2:]), Path(folder))
