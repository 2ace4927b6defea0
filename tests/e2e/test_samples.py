"""`check --samples`: how values are bound and compared, and what a run may cost."""

import re
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from harness import TARGET
from tiny_models import save

A, B = np.float32([[1, 5, 2], [9, 3, 4]]), np.float32([[1, 1, 2], [2, 1, 1]])
PRODUCT = "sampled"


def write(folder, inputs, outputs):
    """Each value is an array, or a pair of a name and an array."""
    folder.mkdir(parents=True, exist_ok=True)
    for stem, values in (("input", inputs), ("output", outputs)):
        for number, value in enumerate(values):
            name, array = value if isinstance(value, tuple) else (None, value)
            onnx.save_tensor(numpy_helper.from_array(array, name), folder / f"{stem}_{number}.pb")
    return folder


@pytest.fixture(scope="module")
def model(server, tmp_path_factory):
    graph = """g (float[N,3] a, float[N,3] b) => (float[N,3] sum, float[N,3] difference) {
        sum = Add(a, b)  difference = Sub(a, b) }"""
    path = save(tmp_path_factory.mktemp("sampled") / "model.onnx", graph)
    server.upload(PRODUCT, path)
    return path


@pytest.fixture
def run(server, model, tmp_path):
    def checked(inputs, outputs, *flags, status):
        words = ["check", "-p", PRODUCT, model, "--samples", write(tmp_path / "sample", inputs, outputs)]
        return server.json(*words, *flags, status=status)["verdicts"][0]["runs"][0]

    return checked


def test_values_bind_by_name(run):
    run([A, B], [A + B, A - B], status=0)
    run([("b", B), ("a", A)], [("difference", A - B), ("sum", A + B)], status=0)
    assert "'sum' differs" in run([A, B], [("difference", A - B), ("sum", A - B)], status=1)["failure"]


def test_a_name_that_the_model_lacks_does_not_bind_by_position(run):
    failure = run([("image", A), ("b", B)], [A + B], status=1)["failure"]
    assert failure == "input_0.pb is for the input 'image', and the model has only a, b"
    assert "the output 'scores'" in run([A, B], [("scores", A + B)], status=1)["failure"]


def test_a_sequence_binds_by_name(server, product, tmp_path):
    graph = """g (float[2,3] a) => (float[2,3] same, seq(float[2,3]) all) {
        same = Identity(a)  all = SequenceConstruct(a) }"""
    server.upload(product, model := save(tmp_path / "model.onnx", graph))
    sample = write(tmp_path / "sample", [A], [])
    (sample / "output_0.pb").write_bytes(numpy_helper.from_list([A], "all").SerializeToString())
    server.call("check", "-p", product, model, "--samples", sample)


@pytest.mark.parametrize("error", [3e-4, 0.0625, 0.3, 1.1])
def test_the_options_that_would_have_passed_do_pass(run, error):
    values = [A, B], [A + B + np.float32(error), A - B]
    options = run(*values, "--rtol=0", status=1)["passing_tolerance"].split(" or ")
    assert [it.split()[0] for it in options] == ["--atol", "--cosine", "--top-class"]
    for option in options:
        run(*values, "--rtol=0", *option.split(), status=0)
    run(*values, "--rtol=0", "--atol", 0.85 * float(options[0].split()[1]), status=1)


def test_scores_by_cosine_and_top_class(run):
    other = np.float32([[2, 6, 4], [11, 4, 12]])
    cosine = np.vdot(A + B, other) / np.linalg.norm(A + B) / np.linalg.norm(other)
    run([A, B], [other], "--cosine", cosine - 1e-4, status=0)
    failure = run([A, B], [other], "--cosine", cosine + 1e-4, status=1)["failure"]
    assert float(re.search(r"similarity of (\S+),", failure)[1]) == pytest.approx(cosine, abs=1e-5)
    failed = run([A, B], [other], "--top-class", "--cosine=0.5", status=1)
    assert "1 of 2 rows; row 1 has class 0, not 2" in failed["failure"]
    assert "--top-class" not in failed["passing_tolerance"]

    run([A, B], [np.float32([[6, 6, 0], [1, 0, 1]])], "--top-class", status=0)
    run([A, B], [0 * A], "--cosine=0.1", status=1)
    for criterion in ("--top-class", "--cosine=0", "--atol=1e9"):
        assert not run([A * np.nan, B], [A + B], criterion, status=1)["passing_tolerance"]


def test_time_and_memory_have_limits(run):
    values = [A, B], [A + B]
    passed = run(*values, "--max-time=100s", "--max-memory=1.5GB", status=0)
    assert passed["warm_seconds"] > 0 and passed["seconds"] > 0 and int(passed["peak_bytes"]) > 0
    assert "a warm run takes" in run(*values, "--max-time=0ms", status=1)["failure"]
    assert "memory peaks at" in run(*values, "--max-memory=100KB", status=1)["failure"]


@pytest.mark.parametrize(
    "option",
    ["--max-time=20", "--max-time=-1ms", "--max-memory=much", "--cosine=99", "--cosine=nan", "--atol=nan"],
)
def test_a_senseless_criterion_is_refused(server, model, option, tmp_path):
    sample = write(tmp_path / "sample", [A, B], [A + B])
    assert option.split("=")[0] in server.refusal("check", "-p", PRODUCT, model, "--samples", sample, option)


def test_samples_that_did_not_run_are_no_pass(server, product, model, tmp_path):
    server.upload(product, model)
    reports = ["--markdown", tmp_path / "gate.md", "--junit", tmp_path / "gate.xml"]
    check = [
        "check",
        "--live-releases",
        product,
        model,
        "--samples",
        write(tmp_path / "sample", [A, B], [A + B]),
    ]
    assert "The samples did not run" in server.text(*check, *reports, status=1)
    assert (tmp_path / "gate.md").read_text().startswith("## opkiln: the samples did not run")
    assert len(ElementTree.parse(tmp_path / "gate.xml").findall(".//failure")) == 1
    server.call("release", "create", f"{product}@1", "--target", TARGET)
    server.call(*check)
