"""Our configs against what several versions of ONNX Runtime really make of generated models."""

import functools
import subprocess
import sys

import grpc
import numpy as np
import onnx
import pytest
from packages import ARM_CPUS, onnx_of, python_with

import generated_models
import optimizable_models
from harness import ROOT
from stock_tools import Parsed, statements
from tiny_models import save

# With the newest opset that each loads.
RELEASES = {"1.17.3": 20, "1.21.1": 22, "1.26.0": 26, "1.32.0": 28}
RANDOM_MODELS = 1000
ARM_MODELS = 150  # Of each kind; an emulated conversion takes ten times as long.
CONVERTER = ROOT / "tests/e2e/programs/convert_models.py"


def write_models(folder, newest_opset, kind):
    if kind == "operators":
        opsets = {13, min(newest_opset, 26), newest_opset}  # The newest may still lack many kernels.
        models = [it for opset in opsets for it in generated_models.operator_models(opset)]
    elif kind == "for_arm":
        operators = generated_models.operator_models(min(newest_opset, 26))
        models = [it for it in operators if "_float16_" in it[0]]
        for make in (generated_models.random_model, generated_models.convolutional_model):
            models += [(f"{make.__name__}_{seed}", make(seed)) for seed in range(ARM_MODELS)]
    else:
        models = [(f"random_{seed}", generated_models.random_model(seed)) for seed in range(RANDOM_MODELS)]
        for name in optimizable_models.MODELS:
            models.append((name, onnx.load(optimizable_models.write(name, folder))))
            models[-1][1].ir_version = 9
    for name, model in models:
        onnx.save(model, folder / f"{name}.onnx")


def losses(config_for, folder, prefix=""):
    """What each member's config lacks, by member and way of converting it, and how many were compared."""
    parsed = functools.cache(lambda lines: Parsed("\n".join(lines), folder))
    config_for = functools.cache(config_for)
    lost, compared = {}, 0
    for config in sorted(folder.glob(f"*/{prefix}*/*.config")):
        name, way = config.parts[-3:-1]
        needed = parsed(tuple(statements(config.read_text())))
        # The config of a Runtime conversion also covers a second file. On Arm that can keep in float16 what
        # the first has cast for good, so there the first is judged by what it needs once it is loaded.
        files = [] if prefix and way.endswith("runtime") else config.parent.glob("*.ort")
        for member in [folder / f"{name}.onnx", *files]:
            level = "NONE" if way.endswith("unoptimized") and member.suffix == ".onnx" else "ALL"
            try:
                gaps = parsed(tuple(statements(config_for(member.read_bytes(), level)))).loses(needed)
            except grpc.RpcError as error:
                gaps = [error.details()]
            if gaps:
                lost[f"{name} {way} {member.suffix}"] = gaps
            compared += 1
    return lost, compared


def configs_from(server, api, release, architecture):
    stub = api.connect(server.address)

    def config_for(member, level):
        stub.Upload(api.upload_parts("converted", "member", member))
        options = {"ort_version": release, "ort_optimization": f"ORT_OPTIMIZATION_{level}"}
        options["architectures"] = [architecture]
        return stub.GetConfig(api.usage.ExportRequest(products=["converted"], options=options)).text.decode()

    return config_for


def test_a_saved_optimization_loses_no_8_bit_kernel(server, api, tmp_path):
    operators = "MaxPool Resize Slice Expand ArgMax ReduceMax ReduceMin Gather GatherElements Split Transpose"
    examples = generated_models.examples(operators.split())
    for op, example in examples.items():
        onnx.save(generated_models.between_quantizers(*example, np.uint8, 21), tmp_path / f"{op}.onnx")
    subprocess.run([sys.executable, CONVERTER, tmp_path], check=True)
    assert losses(configs_from(server, api, "1.26", "x86-64"), tmp_path) == ({}, 11 * 4 * 2)


def test_a_body_without_its_optional_inputs_keeps_what_stands_in_for_them(server, product, tmp_path):
    graph = "g (float16[2,4] x, float16[4] scale) => (float16[2,4] y) { y = LayerNormalization(x, scale) }"
    server.upload(product, save(tmp_path / "unbiased.onnx", graph))
    assert "Identity" in server.text("config", "-p", product, "--ort-version", "1.17")


@pytest.mark.deep
@pytest.mark.parametrize("kind", ["operators", "graphs"])
@pytest.mark.parametrize("release", RELEASES)
def test_no_conversion_needs_what_a_config_lacks(own_server, api, tmp_path, release, kind):
    folder = tmp_path / "models"
    folder.mkdir()
    write_models(folder, RELEASES[release], kind)
    python_with(release, CONVERTER, folder, onnx=onnx_of(RELEASES[release]))
    lost, compared = losses(configs_from(own_server, api, release, "x86-64"), folder)
    assert not lost
    assert compared > 4 * len(list(folder.glob("*.onnx")))


@pytest.mark.deep
@pytest.mark.parametrize("release", RELEASES)
def test_no_conversion_on_arm_needs_what_a_config_lacks(own_server, api, tmp_path, release):
    folder = tmp_path / "models"
    folder.mkdir()
    write_models(folder, RELEASES[release], "for_arm")
    python_with(release, CONVERTER, folder, onnx=onnx_of(RELEASES[release]))
    config_for = configs_from(own_server, api, release, "aarch64")
    for cpu in ARM_CPUS:
        python_with(release, CONVERTER, folder, f"{cpu}-", cpu=cpu)
        lost, compared = losses(config_for, folder, f"{cpu}-")
        assert not lost
        assert compared > 4 * len(list(folder.glob("*.onnx")))
    # What is converted for Arm on x86-64 needs no more.
    assert not losses(config_for, folder, "fixed")[0]
    assert len(list(folder.glob("*/max-loaded/*.config"))) > ARM_MODELS
    assert any("NhwcFusedConv" in it.read_text() for it in folder.glob("*/cortex-a76-fixed/*.config"))


@pytest.mark.deep
def test_the_tables_are_what_their_generator_writes(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "tools/operator_tables.py", "--root", tmp_path, *RELEASES], check=True
    )
    for table in ("server/ort/runtimes.inc", "server/usage/schemas.inc"):
        assert (tmp_path / table).read_text() == (ROOT / table).read_text()
