"""Counts the instructions of each kernel alone on an emulated Cortex-A76, beside ONNX Runtime's.

Usage: tests/bench/run arm_operators PEER [PATTERN]

PEER is ONNX Runtime's libonnxruntime.so for aarch64. It needs qemu 7.2 and g++-aarch64-linux-gnu. A count is
no time, as it leaves out caches and stalls. Cases with strings or containers are left out.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import helper

from harness import Server
from operator_cases import NCHWC, Case, cases
from ratios import Ratios

HERE = Path(__file__).with_suffix("")
CORTEX_A76 = "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd0b\nFeatures\t: fp asimd\n"


def prepare(scratch: Path) -> list[str | Path]:
    """Gives the emulator's command. ONNX Runtime asks /proc/cpuinfo which core it is on."""
    (scratch / "proc").mkdir()
    cores = (f"processor\t: {number}\n{CORTEX_A76}" for number in range(os.cpu_count() or 1))
    (scratch / "proc/cpuinfo").write_text("\n".join(cores))
    (scratch / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    plugin, guest = scratch / "counter.so", scratch / "guest"
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", HERE / "counter.c", "-o", plugin], check=True)
    subprocess.run(["aarch64-linux-gnu-gcc", "-O2", HERE / "guest.c", "-o", guest], check=True)
    return ["qemu-aarch64", "-cpu", "cortex-a76", "-L", scratch, "-plugin", plugin, guest]


def job_for(case: Case, scratch: Path) -> str:
    onnx.save(model := case.model(), scratch / "case.onnx")
    words: list[object] = [scratch / "case.onnx", len(case.feed), len(model.graph.output)]
    for name, array in case.feed.items():
        array.tofile(scratch / name)
        words += [name, int(helper.np_dtype_to_tensor_dtype(array.dtype)), scratch / name]
        words += [array.ndim, *array.shape]
    return " ".join(map(str, words + [output.name for output in model.graph.output]))


def count(guests: list[subprocess.Popen[str]], job: str) -> list[int]:
    for guest in guests:
        print(job, file=guest.stdin, flush=True)
    return [int(guest.stdout.readline()) for guest in guests if guest.stdout]


def main(peer: Path, pattern: str, scratch: Path) -> None:
    with Server(scratch / "server") as server:
        ours = server.build(None, "--api", "onnxruntime", target="aarch64") / "lib/libonnxruntime.so"
    command, pipe = prepare(scratch), subprocess.PIPE
    guests = [subprocess.Popen([*command, it], stdin=pipe, stdout=pipe, text=True) for it in (ours, peer)]
    ratios = Ratios("thousands of instructions", 1e-3)
    for case in cases(pattern):
        if case.is_plain and case.domain != NCHWC:
            own, theirs = count(guests, job_for(case, scratch))
            if own == 0:
                sys.exit(f"{case.label}: it does not run")
            ratios.add(case.label, own, theirs or None)
    for guest in guests:
        guest.communicate()
    ratios.summarize()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), "".join(sys.argv[2:]), Path(folder))
