"""The server under load: many clients at once, and one very large upload.

Usage: tests/bench/run server_load mixed|large [--seconds N]
"""

import argparse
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
SMALL_MODEL = examples.offset().SerializeToString()
OPERATORS = ["Abs", "Cos", "Erf", "Exp", "Floor", "Log", "Neg", "Relu", "Sigmoid", "Softmax", "Sqrt", "Tanh"]


def memory_mib(server: Server) -> float:
    """What the process holds beyond the file cache."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


class Client:
    """One of the kinds below, by its method's name. Any failed call ends the benchmark."""

    def __init__(self, server: Server, api: Api, number: int) -> None:
        self.api, self.stub, self.number = api, api.connect(server.address), number
        self.choices = random.Random(number)

    def upload(self, turn: int) -> None:
        content = SMALL_MODEL + onnx.ModelProto(doc_string=f"{self.number} {turn}").SerializeToString()
        name = f"{turn % MEMBERS_IN_A_PRODUCT}.onnx"
        self.stub.Upload(self.api.upload_parts(f"p{self.number}", name, content))

    def query(self, turn: int) -> None:
        if turn % 2:
            self.stub.GetConfig(
                self.api.usage.ExportRequest(products=[f"p{self.choices.randrange(UPLOADERS)}"])
            )
        else:
            self.stub.GetUsage(self.api.usage.UsageRequest())

    def build(self, _: int) -> None:
        """Of a model with other kernels each time, so that compilers run throughout."""
        first, second = self.choices.choices(OPERATORS, k=2)
        element, product = self.choices.choice(["float", "double"]), f"b{self.number}"
        model = examples.model(f"g ({element}[4] x) => ({element}[4] y) {{ a = {first}(x) y = {second}(a) }}")
        self.stub.Upload(self.api.upload_parts(product, "a.onnx", model.SerializeToString()))
        list(
            self.stub.Download(self.api.builds.DownloadRequest(build={"product": product, "target": TARGET}))
        )

    def repeat(self, kind: str, until: float) -> list[float]:
        """The seconds that each turn took. Only queries pause in between, for 0.1 s on average."""
        times: list[float] = []
        while (start := time.monotonic()) < until:
            getattr(self, kind)(len(times))
            times.append(time.monotonic() - start)
            if kind == "query":
                time.sleep(self.choices.uniform(0, 0.2))
        return times


def mixed(server: Server, folder: Path, seconds: float) -> None:
    onnx.save(examples.offset(), folder / "first.onnx")
    for number in range(UPLOADERS):
        server.upload(f"p{number}", folder / "first.onnx")
    server.build("p0")
    (folder / "cache" / "ccache.conf").write_text("recache = true\n")  # Each build compiles all its files.
    api, until = Api(folder), time.monotonic() + seconds
    kinds = ["upload"] * UPLOADERS + ["query"] * QUERIERS + ["build"] * BUILDERS
    with ThreadPoolExecutor(len(kinds)) as pool:
        jobs = [
            pool.submit(Client(server, api, number).repeat, kind, until) for number, kind in enumerate(kinds)
        ]
        memory = []
        for _ in range(SAMPLES):
            time.sleep(seconds / SAMPLES)
            memory.append(memory_mib(server))
    by_kind: dict[str, list[float]] = defaultdict(list)
    for kind, job in zip(kinds, jobs, strict=True):
        by_kind[kind] += job.result()
    for kind, times in by_kind.items():
        median, tail = np.percentile(times, [50, 99]) * 1e3
        print(
            f"{kind}: {len(times)}, {len(times) / seconds:.1f}/s, median {median:.1f} ms, p99 {tail:.1f} ms"
        )
    print("memory, MiB:", *(f"{sample:.0f}" for sample in memory))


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
    with (
        tempfile.TemporaryDirectory() as name,
        Server(Path(name), compiler_cache=Path(name) / "cache") as running,
    ):
        if arguments.load == "mixed":
            mixed(running, Path(name), arguments.seconds)
        else:
            large(running, Path(name))
