"""The time and the memory that the two clients take for large files.

Usage: tests/bench/run client_costs outlines
       tests/bench/run client_costs weights [GIGABYTES]
"""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

import examples
from generated_api import Api
from harness import BIN, Server, Word
from stock_tools import converted

PYTHON_UPLOAD = """
import sys, opkiln
opkiln.__path__.append(sys.argv[1])
opkiln.Client().upload(sys.argv[2], sys.argv[3], no_weights=len(sys.argv) > 4)"""


def forest(folder: Path) -> None:
    """Full binary trees, in the lists that scikit-learn's exporter writes."""
    trees, size = 825, 2047
    tree, node = np.divmod(np.arange(trees * size), size)
    is_leaf, rng = node >= size // 2, np.random.default_rng(0)
    lists = {
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_featureids": np.where(is_leaf, 0, rng.integers(0, 100, len(node))),
        "nodes_truenodeids": np.where(is_leaf, 0, 2 * node + 1),
        "nodes_falsenodeids": np.where(is_leaf, 0, 2 * node + 2),
        "nodes_missing_value_tracks_true": np.zeros_like(node),
        "nodes_values": rng.random(len(node)),
        "nodes_hitrates": np.ones(len(node)),
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "target_treeids": tree[is_leaf],
        "target_nodeids": node[is_leaf],
        "target_ids": np.zeros(is_leaf.sum(), int),
        "target_weights": rng.random(is_leaf.sum()),
    }
    model = examples.model(
        "g (float[1,100] x) => (float[1,1] y) { y = ai.onnx.ml.TreeEnsembleRegressor <n_targets = 1> (x) }"
    )
    model.graph.node[0].attribute.extend(helper.make_attribute(k, v.tolist()) for k, v in lists.items())
    model.opset_import.add(domain="ai.onnx.ml", version=3)
    onnx.save(model, folder / "forest.onnx")
    converted(folder / "forest.onnx", "none").rename(folder / "forest.ort")


def long_list(folder: Path) -> None:
    model = examples.model("g (float[1,38000000] x) => (float[1,1] y) { y = ai.onnx.ml.LinearRegressor(x) }")
    model.graph.node[0].attribute.add(name="coefficients", type="FLOATS").floats.extend([0.5] * 38_000_000)
    model.opset_import.add(domain="ai.onnx.ml", version=3)
    onnx.save(model, folder / "list.onnx")


def with_external_weights(path: Path, gigabytes: float) -> Path:
    """Most of the data file is a hole, which costs the clients and the server as much as any bytes."""
    columns = int(gigabytes * 1e9 / 4000)
    model = examples.model("g (float[1,1000] x) => (float[1,n] y) { y = MatMul(x, w) }")
    weights = model.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[1000, columns])
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=f"{path.name}.data")
    onnx.save(model, path)
    with Path(f"{path}.data").open("wb") as data:
        data.write(os.urandom(4000))
        data.truncate(4000 * columns)
    return path


def apart(write: Callable[[Path], None], folder: Path) -> None:
    process = multiprocessing.Process(target=write, args=[folder])
    process.start()
    process.join()


def peak_of(pid: int) -> int:
    """In bytes, or 0 once it has ended. getrusage would also count what this process held at the fork."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) << 10 if found else 0


class Clients:
    def __init__(self, server: Server) -> None:
        self.server = server
        Api(server.folder)

    def upload(self, client: str, path: Path, *flags: str) -> tuple[float, float, int]:
        """The seconds of the clock and of the client's processor, and its peak of memory."""
        words: list[Word] = [BIN / "opkiln", "upload", "--product"]
        if client == "Python":
            words = [sys.executable, "-c", PYTHON_UPLOAD, self.server.folder / "opkiln"]
        start, peak = time.perf_counter(), 0
        command = list(map(str, [*words, client.lower(), path, *flags]))
        with subprocess.Popen(command, env=self.server.environment, stdout=subprocess.DEVNULL) as process:
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                peak = max(peak, peak_of(process.pid))
                time.sleep(0.002)
        assert ended[1] == 0
        return time.perf_counter() - start, ended[2].ru_utime + ended[2].ru_stime, peak


def outlines(clients: Clients, folder: Path) -> None:
    apart(forest, folder)
    apart(long_list, folder)
    onnx.save(examples.offset(), folder / "tiny.onnx")
    for client in ("command", "Python"):
        least = clients.upload(client, folder / "tiny.onnx", "--no-weights")[2]
        print(f"{client} takes {least / 1e6:.0f} MB for a tiny model")
        for path in (folder / it for it in ("forest.onnx", "forest.ort", "list.onnx")):
            _, seconds, peak = clients.upload(client, path, "--no-weights")
            size = path.stat().st_size
            more = (peak - least) / size
            print(f"  {path.name:12} {size / 1e6:4.0f} MB: {seconds:.2f} s of CPU, {more:.2f} times its size")


def weights(clients: Clients, folder: Path, gigabytes: str = "5") -> None:
    for client in ("command", "Python"):
        path = with_external_weights(folder / "model.onnx", float(gigabytes))
        for turn in ("first", "second"):
            before = received(clients.server)
            clock, seconds, peak = clients.upload(client, path)
            print(
                f"{client}, {turn} upload: {clock:.1f} s, {seconds:.1f} s of CPU, {peak >> 20} MiB; "
                f"the server wrote {(received(clients.server) - before) / 1e6:.0f} MB"
            )
    print(f"the server: {peak_of(clients.server.process.pid) >> 20} MiB")


def received(server: Server) -> int:
    return int(Path(f"/proc/{server.process.pid}/io").read_text().split("wchar:")[1].split()[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, Server(Path(name, "server")) as running:
        if sys.argv[1] == "outlines":
            outlines(Clients(running), Path(name))
        else:
            weights(Clients(running), Path(name), *sys.argv[2:])
