"""The wasm32 library beside onnxruntime-web, in Node: download, time to the first result, and latency.

Usage: tests/bench/run web PEER_FOLDER [MODEL[:INPUT_DIR]...]

PEER_FOLDER is onnxruntime-web's dist/, or any folder with an ort-wasm-simd-threaded*.mjs and its .wasm.
The default models are generated networks. One library serves all of them.
"""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper

from engines import agree, ort_session
from harness import Server
from inference import inputs_of
from networks import NETWORKS
from try_model import Array

SCRIPT = Path(__file__).with_name("web_compare.mjs")
# A page starts on the engine's quick compiler, and settles on its good one.
WARM = ["--no-liftoff", "--wasm-lazy-compilation"]


def download(files: list[Path]) -> str:
    contents = [file.read_bytes() for file in files]
    return f"{sum(map(len, contents)):,} bytes, {sum(len(gzip.compress(c)) for c in contents):,} with gzip"


def smallest_module(peer_folder: Path) -> Path:
    return min(peer_folder.glob("ort-wasm-simd-threaded*.wasm"), key=lambda file: file.stat().st_size)


def write_job(model: Path, feed: dict[str, Array], expected: list[Array], peer: Path, scratch: Path) -> Path:
    outputs = onnx.load(model, load_external_data=False).graph.output
    job: dict[str, Any] = {
        "model": str(model),
        "peer": peer.stem,
        "inputs": [],
        "outputs": [
            {"name": output.name, "bytes": array.nbytes}
            for output, array in zip(outputs, expected, strict=True)
        ],
    }
    for index, (name, array) in enumerate(feed.items()):
        array.tofile(file := scratch / f"input{index}")
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        job["inputs"].append({"name": name, "type": kind, "dims": array.shape, "file": str(file)})
    (path := scratch / "job.json").write_text(json.dumps(job))
    return path


def compare(model: Path, inputs: str, ours: Path, peer: Path, scratch: Path) -> list[float]:
    """Seconds to the first result, ours and the peer's; then of a run, those two and ours on two threads."""
    feed = inputs_of(model, inputs)
    expected = ort_session(model, 1).run(None, feed)
    path = write_job(model, feed, expected, peer, scratch)

    def seconds(mode: str, *engines: str) -> list[float]:
        flags = WARM if mode == "warm" else []
        words = subprocess.check_output(["node", *flags, SCRIPT, mode, path, *engines], text=True).split()
        for index, engine in enumerate(engines):
            if not agree([np.fromfile(f"{path}.{index}", expected[0].dtype)], expected[:1]):
                sys.exit(f"{engine} is wrong on {model.name}")
        return list(map(float, words))

    both = [f"opkiln={ours}", f"onnxruntime={peer.parent}"]
    return [*(seconds("first", one)[0] for one in both), *seconds("warm", *both, f"opkiln:2={ours}")]


def main(peer_folder: Path, arguments: list[str], scratch: Path) -> None:
    peer = smallest_module(peer_folder)
    models = {Path(model): inputs for model, _, inputs in (word.partition(":") for word in arguments)}
    for network in [] if arguments else NETWORKS:
        onnx.save(network(), path := scratch / f"{network.__name__}.onnx")
        models[path] = ""
    with Server(scratch / "server") as server:
        server.upload("web", *models)
        ours = server.build("web", "--api", "onnxruntime", target="wasm32") / "lib"
    print("opkiln:", download([ours / name for name in ("opkiln.wasm", "opkiln.mjs", "onnxruntime.mjs")]))
    print(f"{peer.name}:", download([peer, peer.with_suffix(".mjs")]))

    print("\n| Model | First result, ms | The peer's | Run, ms | The peer's | Ratio | Gain of two threads |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for model, inputs in models.items():
        *times, two = compare(model, inputs, ours, peer, scratch)
        ratios.append(times[2] / times[3])
        cells = [
            model.stem,
            *(f"{time * 1e3:.3g}" for time in times),
            f"{ratios[-1]:.2f}",
            f"{times[2] / two:.2f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)
    print(f"\nOver the peer: mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(folder))
