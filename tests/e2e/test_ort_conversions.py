"""Our configs against what several versions of ONNX Runtime really make of generated models."""

import re

import grpc
import onnx
import pytest
from packages import onnx_of, python_with

import generated_models
import optimizable_models
from harness import ROOT
from stock_tools import Parsed

# With the newest opset that each loads.
RELEASES = {"1.17.3": 20, "1.21.1": 22, "1.26.0": 26, "1.32.0": 28}
RANDOM_MODELS = 400


def write_models(folder, newest_opset, kind):
    if kind == "operators":
        models = [it for opset in (13, newest_opset) for it in generated_models.operator_models(opset)]
    else:
        models = [(f"random_{seed}", generated_models.random_model(seed)) for seed in range(RANDOM_MODELS)]
        for name in optimizable_models.MODELS:
            models.append((name, onnx.load(optimizable_models.write(name, folder))))
            models[-1][1].ir_version = 9
    for name, model in models:
        onnx.save(model, folder / f"{name}.onnx")


def losses(api, stub, release, folder):
    """What each member's config lacks, by member and way of converting it, and how many were compared."""
    lost, compared = {}, 0
    for config in sorted(folder.glob("*/*/*.config")):
        name, way = config.parts[-3:-1]
        needed = Parsed(config.read_text(), folder)
        level = "ORT_OPTIMIZATION_NONE" if way == "unoptimized" else "ORT_OPTIMIZATION_ALL"
        for member in [folder / f"{name}.onnx", *config.parent.glob("*.ort")]:
            stub.Upload(api.upload_parts("converted", "member", member.read_bytes()))
            options = {"ort_version": release, "ort_optimization": level}
            try:
                ours = stub.GetConfig(api.usage.ExportRequest(products=["converted"], options=options))
                gaps = Parsed(ours.text.decode(), folder).loses(needed)
                gaps += [it for it in ours.warnings if re.search("has no CPU kernel", it)]
            except grpc.RpcError as error:
                gaps = [error.details()]
            if gaps:
                lost[f"{name} {way} {member.suffix}"] = gaps
            compared += 1
    return lost, compared


@pytest.mark.deep
@pytest.mark.parametrize("kind", ["operators", "graphs"])
@pytest.mark.parametrize("release", RELEASES)
def test_no_conversion_needs_what_a_config_lacks(own_server, api, tmp_path, release, kind):
    folder = tmp_path / "models"
    folder.mkdir()
    write_models(folder, RELEASES[release], kind)
    python_with(
        release, ROOT / "tests/e2e/programs/convert_models.py", folder, onnx=onnx_of(RELEASES[release])
    )
    lost, compared = losses(api, api.connect(own_server.address), release, folder)
    assert not lost
    assert compared > 4 * len(list(folder.glob("*.onnx")))
