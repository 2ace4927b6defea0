"""What the gate says beyond yes and no: samples, remedies, and models with external weights."""

import subprocess
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from harness import TARGET
from tiny_models import assert_runs, binary, custom, manifest, save

X = np.arange(4, dtype=np.float32)


def sample(folder, x, y):
    folder.mkdir(parents=True)
    onnx.save_tensor(numpy_helper.from_array(x), folder / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(y), folder / "output_0.pb")


@pytest.fixture
def model(server, product, tmp_path):
    server.upload(product, binary(tmp_path / "add.onnx"))
    return binary(tmp_path / "new.onnx", constant=2)


def test_samples_are_run_and_compared(server, product, model, tmp_path):
    sample(tmp_path / "samples/right", X, X + 2)
    server.call("release", "create", f"{product}@1", "--target", TARGET)
    for subject in (
        ["-p", product, "--target", TARGET],
        ["--release", f"{product}@1"],
        ["--live-releases", product],
    ):
        report = server.text("check", *subject, model, "--samples", tmp_path / "samples/right")
        assert "the outputs match" in " ".join(report.split())

    sample(tmp_path / "samples/wrong", X, X + 2.01)
    check = ["check", "--release", f"{product}@1", model, "--samples", tmp_path / "samples"]
    reports = ["--markdown", tmp_path / "gate.md", "--junit", tmp_path / "gate.xml"]
    (verdict,) = server.json(*check, *reports, status=1)["verdicts"]
    assert [bool(run["failure"]) for run in verdict["runs"]] == [False, True]
    assert all(run["seconds"] > 0 and int(run["peak_bytes"]) > 0 for run in verdict["runs"])
    assert " MB" in (tmp_path / "gate.md").read_text()
    assert len(ElementTree.parse(tmp_path / "gate.xml").findall(".//failure")) == 1
    server.call(*check, "--atol", "0.02")
    assert "input_0.pb" in server.refusal(*check[:-1], server.folder / "data")


@pytest.mark.deep
def test_a_release_for_another_cpu_is_tried_on_its_twin(server, product, model, tmp_path):
    sample(tmp_path / "sample", X, X + 2)
    server.call("release", "create", f"{product}@1", "--target", "aarch64")
    (verdict,) = server.json("check", "--release", f"{product}@1", model, "--samples", tmp_path / "sample")[
        "verdicts"
    ]
    assert verdict["target"] == "aarch64" and verdict["runs"][0]["target"].startswith("x86-64")


def test_the_gate_says_what_would_help(server, product, model, tmp_path):
    wide, unknown = (
        binary(tmp_path / "wide.onnx", element="double"),
        custom(tmp_path / "unknown.onnx", "Long" * 40),
    )
    report = server.text("check", "-p", product, wide, unknown, status=1)
    hopeless, curable = report.split("A new release would fix this")
    assert "no such kernel" in hopeless and "unknown.onnx" in hopeless and "wide.onnx" in curable
    assert max(map(len, report.splitlines())) <= 100
    assert "warning" in server.call("upload", "-p", product, unknown).stderr


@pytest.mark.parametrize(
    ("node", "weights", "bias", "cause"),
    [
        ("Conv <group = 2> (x, w, b)", (6, 2, 3), 6, None),
        ("Conv (x, w, b)", (6, 4, 3), 4, "one entry for each filter"),
        ("Conv (x, w, x)", (6, 4, 3), 6, "one entry for each filter"),
        ("Conv <group = 2> (x, w, b)", (5, 2, 3), 5, "do not divide into its groups"),
        ("Conv <kernel_shape = [2]> (x, w, b)", (6, 4, 3), 6, "not that of the weights"),
        ("Conv (x, w, b)", (6, 4), 6, "no spatial axes"),
        ("ConvTranspose <group = 2> (x, w, b)", (4, 3, 3), 6, None),
        ("ConvTranspose <group = 2> (x, w, b)", (4, 3, 3), 3, "one entry for each filter"),
    ],
)
def test_a_convolutions_constants_must_fit_each_other(server, product, tmp_path, node, weights, bias, cause):
    (config := tmp_path / "convolutions.config").write_text("ai.onnx;11;Conv,ConvTranspose\n")
    server.upload(product, config)
    graph = f"g (float[1, 4, 8] x) => (float[1, C, W] y) {{ y = {node} }}"
    path = save(tmp_path / "conv.onnx", graph, w=np.ones(weights, np.float32), b=np.ones(bias, np.float32))
    report = server.text("check", "-p", product, path, status=1 if cause else 0)
    assert (cause or "fits") in report


def test_a_type_that_shares_the_code_fits(server, product, tmp_path):
    def sliced(element):
        graph = f"g ({element}[4] x) => ({element}[2] y) {{ y = Slice(x, first, last) }}"
        return save(tmp_path / f"{element}.onnx", graph, first=np.array([1]), last=np.array([3]))

    server.upload(product, sliced("float"))
    server.call("check", "-p", product, sliced("int8"))
    assert_runs(server.build(product), sliced("int8"))


@pytest.fixture
def with_external_weights(tmp_path):
    path = binary(tmp_path / "snapshots/main/model.onnx", constant=[1, 2, 3, 4])
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="model.onnx.data", size_threshold=0)
    return path


def test_external_weights_are_normal(server, product, with_external_weights, tmp_path):
    model = with_external_weights
    assert "weights" in server.refusal("upload", "-p", product, model.with_suffix(".onnx.data"))
    server.upload(product, model, model.with_suffix(".onnx.data"))
    server.call("release", "create", f"{product}@1", "--target", TARGET)
    bundle = server.build(product, "--verify")
    assert "model.onnx" in str(manifest(bundle)["verified"])

    # As Hugging Face's cache has them.
    assert_runs(bundle, model)
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate(list(model.parent.iterdir())):
        file.rename(tmp_path / f"blobs/{number}")
        file.symlink_to(f"../../blobs/{number}")
    subprocess.run([bundle / "bin/opkiln-run", "--try", model], check=True)
    data = model.with_suffix(".onnx.data")
    outside = data.resolve().rename(tmp_path / "outside")
    data.unlink()
    data.symlink_to(outside)
    assert subprocess.run([bundle / "bin/opkiln-run", "--try", model]).returncode == 2


def test_what_a_small_build_leaves_out_does_not_fit(server, product, model, with_external_weights):
    small, usual = server.build(product, "--optimize", "size"), server.build(product)
    assert manifest(small)["library"]["bytes"] < 0.8 * manifest(usual)["library"]["bytes"]
    assert b".gnu.lto_" not in (small / "lib/libopkiln.a").read_bytes()
    assert_runs(small, model)
    server.call("release", "create", f"{product}@1", "--target", TARGET, "--optimize", "size")
    server.call("check", "-p", product, "--optimize", "speed", with_external_weights)
    for subject in (["-p", product], ["--release", f"{product}@1"]):
        assert "external weights" in server.text("check", *subject, with_external_weights, status=1)
    done = subprocess.run(
        [small / "bin/opkiln-run", "--load", with_external_weights], capture_output=True, text=True
    )
    assert done.returncode == 2 and "external weights" in done.stderr


def test_a_budget_counts_the_file_that_it_was_set_for(server, product, model):
    bundle = server.build(product, "--api", "onnxruntime")
    between = (bundle / "lib/libopkiln.so").stat().st_size + 1
    server.call("budget", "-p", product, "--target", TARGET, between)
    server.build(product, "--api", "onnxruntime")
    server.call("budget", "-p", product, "--target", TARGET, "--api", "onnxruntime", between)
    server.build(product)
    assert "over its budget" in server.refusal(
        "build", "-p", product, "--target", TARGET, "--api", "onnxruntime", "-o", bundle
    )
