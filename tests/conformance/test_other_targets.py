"""The conformance cases whose values are plain numbers, with AVX-512, under qemu and Wine, and in Node."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

import test_values
from conformance import DRAWS_NUMBERS, assert_as_recorded
from harness import fastest_target
from toolchains import CROSS_COMPILED, QEMU_AARCH64, QEMU_ARMV7

pytestmark = CROSS_COMPILED

HAS_AVX512 = fastest_target() == "x86-64-v4"
USES_DOT_PRODUCTS = re.compile(b"QLinearConv|QLinearMatMul|Integer|QGemm|Quantize|NBits")


def is_plain(value):
    return (
        isinstance(value, np.ndarray)
        and value.dtype.kind in "biuf"
        and value.dtype.type.__module__ == "numpy"
    )


def piece(data):
    data = np.int64(data).tobytes() if isinstance(data, int | tuple) else data
    return np.int64(len(data)).tobytes() + data


def request(model, runs):
    parts = [model, len(runs)]
    for feeds, _ in runs:
        parts.append(len(feeds))
        for name, value in feeds.items():
            parts += [
                name.encode(),
                int(helper.np_dtype_to_tensor_dtype(value.dtype)),
                value.shape,
                value.tobytes(),
            ]
    return b"".join(map(piece, parts))


def faults_of(cases, program, folder):
    (folder / "requests").write_bytes(b"".join(request(*case) for case in cases.items()))
    subprocess.run([*program, "requests", "answers"], cwd=folder, check=True)
    with (folder / "answers").open("rb") as answers:

        def take():
            return answers.read(int.from_bytes(answers.read(8), "little"))

        for model, runs in cases.items():
            for _, expected in runs:
                if message := take():
                    yield message.decode()
                    continue
                pairs = [(np.frombuffer(take(), np.int64), take(), like) for like in expected]
                try:
                    outputs = [np.frombuffer(data, like.dtype).reshape(shape) for shape, data, like in pairs]
                    assert_as_recorded(model, outputs, expected)
                except AssertionError as error:
                    operators = [node.op_type for node in onnx.load_from_string(model).graph.node]
                    yield f"{operators}: {' '.join(str(error).split())[:300]}"


@pytest.fixture(scope="module")
def plain_cases(recorded_runs):
    cases = {
        model: runs[:2]
        for model, runs in recorded_runs.items()
        if not DRAWS_NUMBERS.search(model)
        and all(is_plain(value) for feeds, outputs in runs for value in [*feeds.values(), *outputs])
    }
    assert len(cases) > 2000
    return cases


@pytest.fixture(scope="module")
def arm_cases(plain_cases):
    """A model that ONNX Runtime laid out for AVX-512 is only for such CPUs."""
    return {
        model: runs for model, runs in plain_cases.items() if not (HAS_AVX512 and b"microsoft.nchwc" in model)
    }


def compiled(compiler, bundle, program, *libraries):
    source = [Path(__file__).with_name("replay.c"), "-I", bundle / "include"]
    subprocess.run([compiler, *source, *libraries, "-o", program], check=True)
    return program


def linux_replay(server, target, compiler, folder):
    bundle = server.build(None, target=target)
    return compiled(compiler, bundle, folder / "replay", bundle / "lib/libopkiln.a", "-lm")


@pytest.mark.skipif(not HAS_AVX512, reason="this CPU lacks AVX-512, and so does qemu")
def test_avx512(server, plain_cases, tmp_path):
    program = linux_replay(server, "x86-64-v4", "gcc", tmp_path)
    assert sorted(set(faults_of(plain_cases, [program], tmp_path))) == []


def test_armv7(server, arm_cases, tmp_path):
    program = linux_replay(server, "armv7", "arm-linux-gnueabihf-gcc", tmp_path)
    assert sorted(set(faults_of(arm_cases, [*QEMU_ARMV7, "-cpu", "cortex-a9", program], tmp_path))) == []


@pytest.mark.parametrize("cpu", ["cortex-a53", "cortex-a76", "max"])
def test_aarch64(server, arm_cases, cpu, tmp_path):
    program = linux_replay(server, "aarch64", "aarch64-linux-gnu-gcc", tmp_path)
    cases = {
        model: runs
        for model, runs in arm_cases.items()
        if cpu == "cortex-a53" or USES_DOT_PRODUCTS.search(model)
    }
    assert sorted(set(faults_of(cases, [*QEMU_AARCH64, "-cpu", cpu, program], tmp_path))) == []


def test_windows(server, plain_cases, wine, tmp_path):
    bundle = server.build(None, target="windows-x86-64")
    program = compiled(
        "x86_64-w64-mingw32-gcc",
        bundle,
        tmp_path / "replay.exe",
        shutil.copy(bundle / "bin/opkiln.dll", tmp_path),
    )
    assert sorted(set(faults_of(plain_cases, [*wine, program], tmp_path))) == []


@pytest.mark.parametrize("threads", ["1", "2"])
def test_wasm32(server, arm_cases, threads, tmp_path):
    program = ["node", Path(__file__).with_name("replay.mjs"), server.build(None, target="wasm32"), threads]
    assert sorted(set(faults_of(arm_cases, program, tmp_path))) == []


def test_the_runner_for_wasm32_reads_and_writes_every_kind_of_value(server, monkeypatch, tmp_path):
    monkeypatch.setattr(test_values, "PROGRAMS", server.build(None, target="wasm32") / "bin")
    for name in test_values.VALUES:
        for bound_as in ["x", "by position"]:
            test_values.test_opkiln_run_reads_and_writes_it(name, bound_as, tmp_path)
