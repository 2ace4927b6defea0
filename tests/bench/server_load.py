"""The server under load: many clients at once, and one very large upload.

Usage: PYTHONPATH=deploy:tests/e2e .venv/bin/python tests/bench/server_load.py mixed|large [--seconds N]
"""

import argparse
import itertools
import os
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx

import examples
from generated_api import Api
from harness import TARGET, Server

UPLOADERS, QUERIERS, BUILDERS = 16, 14, 2
MEMBERS_IN_A_PRODUCT = 100  # Further uploads replace them, as a team's do.
SAMPLES = 10


def memory_mib(server: Server) -> float:
    """What the process holds beyond the file cache."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


class Clients:
    """Uploaders never pause. Others wait 0.1 s on average between queries, and 1 s between builds."""

    def __init__(self, server: Server, api: Api, seconds: float) -> None:
        self.server, self.api = server, api
        self.model = examples.offset().SerializeToString()
        self.times: dict[str, list[float]] = defaultdict(list)
        self.end = time.monotonic() + seconds

    def run(self, kind: str, number: int) -> None:
        stub, choices = self.api.connect(self.server.address), random.Random(number)
        for turn in itertools.takewhile(lambda _: time.monotonic() < self.end, itertools.count()):
            product = f"p{number if kind == 'upload' else choices.randrange(UPLOADERS)}"
            start = time.perf_counter()
            if kind == "upload":
                content = self.model + onnx.ModelProto(doc_string=f"{number} {turn}").SerializeToString()
                stub.Upload(self.api.upload_parts(product, f"{turn % MEMBERS_IN_A_PRODUCT}.onnx", content))
            elif kind == "build":
                list(
                    stub.Download(
                        self.api.builds.DownloadRequest(build={"product": product, "target": TARGET})
                    )
                )
            elif turn % 2:
                stub.GetConfig(self.api.usage.ExportRequest(products=[product]))
            else:
                stub.GetUsage(self.api.usage.UsageRequest())
            self.times[kind].append(time.perf_counter() - start)
            if kind != "upload":
                time.sleep(choices.uniform(0, 2 if kind == "build" else 0.2))


def mixed(server: Server, folder: Path, seconds: float) -> None:
    onnx.save(examples.offset(), folder / "first.onnx")
    for number in range(UPLOADERS):
        server.upload(f"p{number}", folder / "first.onnx")
    server.build("p0")
    clients = Clients(server, Api(folder), seconds)
    kinds = ["upload"] * UPLOADERS + ["query"] * QUERIERS + ["build"] * BUILDERS
    with ThreadPoolExecutor(len(kinds)) as pool:
        jobs = [pool.submit(clients.run, kind, number) for number, kind in enumerate(kinds)]
        memory = []
        for _ in range(SAMPLES):
            time.sleep(seconds / SAMPLES)
            memory.append(memory_mib(server))
    for job in jobs:
        job.result()
    for kind, times in sorted(clients.times.items()):
        median, tail = np.percentile(times, [50, 99]) * 1e3
        print(f"{kind}: {len(times) / seconds:.0f}/s, median {median:.1f} ms, p99 {tail:.1f} ms")
    print("memory, MiB:", *(f"{sample:.0f}" for sample in memory), "; load average:", os.getloadavg()[0])


def large(server: Server, folder: Path) -> None:
    graph = "g (float[N] x) => (float[N] y) { y = Add(x, w) }"
    onnx.save(examples.model(graph, w=np.ones(1 << 28, np.float32)), folder / "large.onnx")
    with ThreadPoolExecutor() as pool:
        upload, peak = pool.submit(server.upload, "large", folder / "large.onnx"), 0.0
        while not upload.done():
            peak = max(peak, memory_mib(server))
            time.sleep(0.005)
    upload.result()
    print(f"1 GiB uploaded with at most {peak:.0f} MiB beyond the file cache")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("load", choices=["mixed", "large"])
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Server(Path(name)) as running:
        if arguments.load == "mixed":
            mixed(running, Path(name), arguments.seconds)
        else:
            large(running, Path(name))
