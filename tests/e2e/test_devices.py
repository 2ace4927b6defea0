"""Libraries on other CPUs, in browsers and under ONNX Runtime's own headers: for `tests/run --deep`."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import examples
import foreign_apps
import relaxed_simd
from device_models import Case
from harness import ROOT, Server
from ort_api import OrtApi
from test_targets import exported
from tiny_models import binary, files_in, manifest
from toolchains import (
    CROSS_COMPILED,
    PRODUCT,
    QEMU_AARCH64,
    assert_cpu_is_refused,
    assert_weighed,
)

pytestmark = CROSS_COMPILED

ONNXRUNTIME = Path(os.environ.get("ONNXRUNTIME_PREFIX", ROOT / "build/onnxruntime"))

# As in the Android NDK: Clang for another target, with lld and LLVM's tools.
CLANG_TOOLCHAIN = """
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_FLAGS_INIT [[-march=armv8.2-a+dotprod -DBOARD="it's one word"]])
set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -fuse-ld=lld)
"""


@pytest.fixture
def server(device_server):
    return device_server


def test_aarch64(server, cases):
    bundle = server.build(PRODUCT, target="aarch64")
    for case in cases:
        case.check(case.run(*QEMU_AARCH64, "-cpu", "cortex-a53", bundle / "bin/opkiln-run"))
    assert_weighed(bundle)


def test_x86_64_on_the_oldest_cpu(server, cases):
    bundle = server.build(PRODUCT, target="x86-64")
    for case in cases:
        case.check(case.run("qemu-x86_64", "-cpu", "Opteron_G1", bundle / "bin/opkiln-run"))


@pytest.mark.parametrize(
    ("target", "cpu"), [("x86-64-v3", "Opteron_G1"), ("x86-64-v3", "IvyBridge"), ("x86-64-v4", "Haswell")]
)
def test_a_cpu_without_the_instructions_gets_an_error(server, cases, app, target, cpu, tmp_path):
    bundle = server.build(PRODUCT, "--api", "onnxruntime", target=target)
    emulator = ["qemu-x86_64", "-cpu", cpu, "-E", f"LD_LIBRARY_PATH={bundle / 'lib'}"]
    assert_cpu_is_refused([*emulator, bundle / "bin/opkiln-run", "--load", cases[0].path], target)
    assert_cpu_is_refused([*emulator, app, cases[0].path], target)
    example = [ROOT / "examples/c/classify.c", "-I", bundle / "include", bundle / "lib/libopkiln.a", "-lm"]
    subprocess.run(["gcc", *example, "-o", tmp_path / "classify"], check=True)
    done = subprocess.run([*emulator, tmp_path / "classify", cases[0].path], capture_output=True, text=True)
    assert done.returncode == 1 and target in done.stderr


@pytest.mark.parametrize("report_of", [foreign_apps.report_of_node, foreign_apps.report_of_chromium])
def test_wasm32(server, cases, report_of):
    bundle = server.build(PRODUCT, target="wasm32")
    foreign_apps.stage_web_app(bundle, cases)
    report = report_of(bundle)
    assert report.startswith("["), report
    results = json.loads(report)
    for case, result in zip(cases, results, strict=True):
        case.check(foreign_apps.web_outputs(result))
    assert results[0]["declared"] == [
        {
            "name": "image",
            "type": "float32",
            "dims": [-1, 3, -1, -1],
            "dimNames": ["batch", "", "height", "width"],
        }
    ]
    missing, mistyped, truncated = results[0]["refusals"]
    assert missing == "input 'image' is missing" and "Float32Array" in mistyped and "truncated" in truncated
    assert_weighed(bundle)


@pytest.fixture(scope="module")
def relaxed(cases, tmp_path_factory):
    """The cases with one whose 16-bit sums would overflow, and a bundle for them."""
    folder, random = tmp_path_factory.mktemp("relaxed"), np.random.default_rng(3)
    graph = "extremes(uint8[13,70] x) => (int32[13,21] y) { y = MatMulInteger(x, w) }"
    x, w = random.choice(np.uint8([0, 128, 255]), (13, 70)), random.choice(np.int8([-128, 127]), (70, 21))
    onnx.save(examples.model(graph, w=w), folder / "extremes.onnx")
    all_cases = [*cases, Case(folder / "extremes.onnx", {"x": x})]
    with relaxed_simd.server_in(folder / "server") as server:
        server.upload(PRODUCT, *(case.path for case in all_cases))
        bundle = server.build(PRODUCT, target="wasm32-relaxed")
    foreign_apps.stage_web_app(bundle, all_cases)
    return cases, bundle, x.astype(np.int32) @ w


@pytest.mark.parametrize("engine", ["node", "node without VNNI", "chromium"])
def test_relaxed_simd_keeps_products_exact(relaxed, engine):
    cases, bundle, product = relaxed
    node = [relaxed_simd.NODE, *(["--no-enable-avx-vnni"] if "VNNI" in engine else [])]
    report = (
        foreign_apps.report_of_chromium(bundle)
        if engine == "chromium"
        else foreign_apps.report_of_node(bundle, node)
    )
    *results, extremes = map(foreign_apps.web_outputs, json.loads(report))
    for case, outputs in zip(cases, results, strict=True):
        case.check(outputs)
    np.testing.assert_array_equal(extremes[0], product)
    assert_weighed(bundle)


def test_relaxed_simd_needs_a_newer_emscripten_than_debians(server):
    assert "3.1.58 or later" in server.refusal(
        "build", "-p", PRODUCT, "--target", "wasm32-relaxed", "--no-wait"
    )


def test_the_typescript_declarations_compile(server, cases):
    bundle = server.build(PRODUCT, target="wasm32")
    (bundle / "app.mts").write_text("""
        import { open } from "./lib/opkiln.mjs";
        const { y } = (await open(new Uint8Array())).run({ x: { dims: [1], data: Float32Array.of(1) } });
        export const data: Float32Array | null = y.type === "float32" ? y.data : null;
        // @ts-expect-error
        await open(7);""")
    flags = ["--strict", "--noEmit", "--module", "node16", "--target", "es2022"]
    subprocess.run(["tsc", *flags, bundle / "app.mts"], check=True)


def test_a_target_from_a_toolchain_file(cases, tmp_path):
    (tmp_path / "a board.cmake").write_text(CLANG_TOOLCHAIN)
    with Server(tmp_path / "server", "--target", f"board={tmp_path}/a board.cmake") as server:
        server.upload(PRODUCT, *(case.path for case in cases))
        bundle = server.build(PRODUCT, target="board")
    for case in cases:
        case.check(case.run(*QEMU_AARCH64, "-cpu", "cortex-a76", bundle / "bin/opkiln-run"))
    assert_cpu_is_refused([*QEMU_AARCH64, "-cpu", "cortex-a53", bundle / "bin/opkiln-run"], "Armv8.2")
    assert "-DBOARD=it's one word" in manifest(bundle)["library"]["flags"]
    assert exported(bundle / "lib/libopkiln.a") == exported("-D", bundle / "lib/libopkiln.so")
    assert_weighed(bundle)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return foreign_apps.compile_onnxruntime_app(ONNXRUNTIME, tmp_path_factory.mktemp("app") / "app")


def test_an_unchanged_program_runs_on_either_library(server, cases, app):
    bundle = server.build(PRODUCT, "--api", "onnxruntime")
    for case in cases:
        facts, outputs = foreign_apps.run_onnxruntime_app(app, bundle / "lib", case)
        assert facts == foreign_apps.run_onnxruntime_app(app, ONNXRUNTIME / "lib", case)[0]
        case.check(outputs)


def test_no_slot_gives_a_status_where_a_value_is_due(server, cases):
    api = OrtApi(server.build(PRODUCT, "--api", "onnxruntime") / "lib/libonnxruntime.so")
    header = next(ONNXRUNTIME.glob("include/**/onnxruntime_c_api.h"))
    text = subprocess.check_output(["gcc", "-E", "-P", "-xc", header], text=True)
    slots = text.split("struct OrtApi {")[1].split("\n};")[0].split(";")[:-1]
    unserved = api.table[1000]
    assert len(slots) > 400
    for number, slot in enumerate(slots):
        assert api.table[number]
        assert api.table[number] != unserved or re.match(r"\s*(OrtStatusPtr|void) ?\(", slot), slot


def test_two_servers_build_the_same_bytes(tmp_path):
    model = binary(tmp_path / "add.onnx")
    bundles = []
    for folder in [tmp_path / "one", tmp_path / "another/further down"]:
        with Server(folder, compiler_cache=folder / "cache") as server:
            server.upload(PRODUCT, model)
            bundle = server.build(PRODUCT, "--api", "onnxruntime")
            bundles.append((manifest(bundle)["library"], manifest(bundle)["files"], files_in(bundle / "lib")))
    assert bundles[0] == bundles[1]
