"""A model that replaces a release's member must serve the app that calls that member."""

import numpy as np
import pytest

from harness import TARGET
from tiny_models import save

RELEASE = "interfaced@1"


def model(folder, inputs="float[N,4] x", outputs="float[1,4] y", name="model.onnx", **weights):
    """Each output is the first input."""
    first = inputs.split()[1].rstrip(",")
    nodes = " ".join(f"{it.rstrip(',')} = Identity({first})" for it in outputs.split()[1::2])
    return save(folder / name, f"g ({inputs}) => ({outputs}) {{ {nodes} }}", **weights)


@pytest.fixture(scope="module", autouse=True)
def release(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("interfaced")
    server.call("pin", "-p", "interfaced", "Identity")
    server.call("release", "create", RELEASE, "--target", TARGET, model(folder))


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"inputs": "float[batch,4] x"},
        {"inputs": "float[N,M] x"},
        {"outputs": "float[1,4] extra, float[1,4] y"},
        {"inputs": "float[N,4] x, float[1] gain", "gain": np.float32([1])},
        {"inputs": "double[2] other", "outputs": "double[2] z", "name": "new.onnx"},
    ],
    ids=str,
)
def test_what_the_app_does_not_notice_fits(either_client, change, tmp_path):
    assert either_client.check(RELEASE, model(tmp_path, **change))["fits"]


@pytest.mark.parametrize("no_weights", [False, True])
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"inputs": "float[N,4] tokens"}, "tokens"),
        ({"inputs": "float[N,4] x, float[1] gain"}, "gain"),
        ({"inputs": "double[N,4] x", "outputs": "double[1,4] y"}, "double"),
        ({"inputs": "float[N,4,1] x", "outputs": "float[1,4,1] y"}, "'x'"),
        ({"inputs": "float[N,5] x", "outputs": "float[1,5] y"}, "5"),
        ({"inputs": "float[1,4] x"}, "'x'"),
        ({"outputs": "float[1,4] scores"}, "'y'"),
    ],
    ids=str,
)
def test_what_breaks_the_app_fits_only_if_that_changes(either_client, change, named, no_weights, tmp_path):
    path = model(tmp_path, **change)
    (verdict,) = either_client.check(RELEASE, path, no_weights=no_weights)["verdicts"]
    assert {it["remedy"] for it in verdict["misses"]} == {"REMEDY_APP"}
    assert named in " ".join(it["reason"] for it in verdict["misses"])
    assert either_client.check(RELEASE, path, no_weights=no_weights, app_changes=True)["fits"]


def test_the_report_lists_a_cause_once(server, product, tmp_path):
    for name in "12":
        server.call("release", "create", f"{product}@{name}", "--target", TARGET, model(tmp_path))
    check = ["check", "--live-releases", product, model(tmp_path, outputs="float[1,4] scores")]
    report = server.text(*check, "--markdown", tmp_path / "gate.md", status=1)
    for text in (report, (tmp_path / "gate.md").read_text()):
        assert (
            text.count("'y'") == text.count("--app-changes") == 1
            and text.count("model.onnx does not fit") == 2
        )
