"""The Python package, from the sources and as it is installed."""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest

import examples
import opkiln
from containers import copy_checkout
from harness import BIN, ROOT, TARGET
from test_ort_versions import of_opset
from tiny_models import binary, save

FULL_LIBRARY = BIN.parent / "lib/libopkiln_checked.so"
X = np.float32([1, 2, 3, 4])


@pytest.fixture
def client(server, api):
    with opkiln.Client(server.address) as connected:
        yield connected


@pytest.fixture
def two_outputs(tmp_path):
    graph = "g (float[N,4] x, int64[4] k) => (float[N,4] y, int64[4] z) { y = Add(x, x) z = Neg(k) }"
    return save(tmp_path / "two.onnx", graph)


@pytest.mark.parametrize("names", [None, [], ["z"], ["z", "y"]])
def test_a_session_is_called_as_onnx_runtimes_is(two_outputs, names):
    ours, theirs = opkiln.Session(FULL_LIBRARY, two_outputs), onnxruntime.InferenceSession(two_outputs)
    assert [(it.name, it.type) for it in ours.get_outputs()] == [
        (it.name, it.type) for it in theirs.get_outputs()
    ]
    assert [it.shape for it in ours.get_inputs()] == [[None, 4], [4]]
    strided = np.arange(24, dtype="f").reshape(4, 6).T[::2]
    for x in (strided, [[1, 2, 3, 4]], np.zeros((0, 4), "f")):
        feed = {"x": x, "k": [1, 2, 3, 4]}
        for got, expected in zip(ours.run(names, feed), theirs.run(names, feed), strict=True):
            np.testing.assert_array_equal(got, expected, strict=True)


def test_results_outlive_later_runs_of_any_thread(tmp_path):
    with opkiln.Session(FULL_LIBRARY, binary(tmp_path / "a.onnx")) as session, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda step: session.run(None, {"x": X * step})[0], range(200)))
        assert session.run(None, {"x": X.astype(">f4")})[0].tolist() == [2, 3, 4, 5]
    np.testing.assert_array_equal(results, [X * step + 1 for step in range(200)])
    with pytest.raises(opkiln.Error, match="closed"):
        session.run(None, {"x": X})


def test_a_sessions_errors_name_their_cause(two_outputs, tmp_path):
    with pytest.raises(opkiln.Error, match="no unpacked bundle"):
        opkiln.Session(tmp_path, two_outputs)
    with pytest.raises(opkiln.Error, match="built for this system"):
        opkiln.Session(two_outputs, two_outputs)
    session = opkiln.Session(FULL_LIBRARY, two_outputs)
    for names, x, message in (
        (["w"], X, "no output 'w', only y, z"),
        (None, np.zeros((1, 4)), "is double; the model wants float"),
        (None, np.zeros((1, 4), "datetime64[s]"), "no type for NumPy's datetime64"),
    ):
        with pytest.raises(opkiln.Error, match=message):
            session.run(names, {"x": x, "k": [1, 2, 3, 4]})


def test_a_library_that_is_built_again_in_its_folder_is_loaded_again(client, product, tmp_path):
    add, mul = binary(tmp_path / "add.onnx"), binary(tmp_path / "mul.onnx", "Mul", "double", 2)
    client.upload(product, add)
    client.build(product, tmp_path / "library", target=TARGET)
    first = opkiln.Session(tmp_path / "library", add)
    assert not client.check(product, mul).fits
    with pytest.raises(opkiln.Error, match="no kernel"):
        opkiln.Session(tmp_path / "library", mul)

    client.upload(product, mul)
    assert len(client.build(product, tmp_path / "library", target=TARGET).library.kernels) == 2
    assert opkiln.Session(tmp_path / "library", mul).run(None, {"x": X.astype("d")})[0].tolist() == [
        2,
        4,
        6,
        8,
    ]
    assert first.run(None, {"x": X})[0].tolist() == [2, 3, 4, 5]
    assert os.access(tmp_path / "library/bin/opkiln-run", os.X_OK)


def test_the_client_gets_what_the_command_does(client, server, product, tmp_path):
    from opkiln.v1 import builds_pb2

    binary(tmp_path / "models/deep/add.onnx")
    binary(tmp_path / "models/.hidden/sub.onnx", "Sub")
    change = client.upload(product, tmp_path / "models", author="ci", labels={"commit": "4f2a"}).change
    assert ([it.subject for it in change.items], change.attribution.labels) == (
        ["deep/add.onnx"],
        ["commit=4f2a"],
    )
    assert [(row.op, row.types) for row in client.usage(product, by=["operator", "type"])] == [
        ("Add", ["float"])
    ]
    assert client.config(product, ort_version="1.19") == server.text(
        "config", "-p", product, "--ort-version=1.19"
    )
    assert client.header(product, runtime="opkiln") == server.text("header", "-p", product, "--for", "opkiln")

    client.call("CreateRelease", builds_pb2.CreateReleaseRequest(release=f"{product}@1", no_library=True))
    assert client.config(f"{product}@1") == client.config(product)
    verdict = client.check(product, tmp_path / "models", live_releases=True, runtime="onnxruntime")
    assert verdict.fits and verdict.verdicts[0].subject == f"{product}@1"

    with pytest.warns(opkiln.ServerWarning, match="not 27"):
        client.upload(product, of_opset(tmp_path / "future.onnx", 27), sync=True)
    with pytest.warns(opkiln.ServerWarning, match="not 27"):
        assert "Add" not in client.config(product)
    with pytest.raises(opkiln.ServerError, match="the oldest version that can") as refusal:
        client.config(product, ort_version="1.26")
    assert refusal.value.code == "FAILED_PRECONDITION"


def test_architectures_are_set_and_shown(client, server, product, tmp_path):
    onnx.save(examples.digits(), tmp_path / "digits.onnx")
    client.upload(product, tmp_path)
    client.set(product, ort_version="1.32")
    assert "optimizer, on aarch64" in server.text("why", "com.microsoft:NhwcFusedConv", "-p", product)
    both, tight = client.config(product), client.config(product, architectures=["x86-64"])
    assert "NhwcFusedConv" in both and "NhwcFusedConv" not in tight
    assert server.text("config", "-p", product, "--architectures", "x86-64") == tight

    client.set(product, architectures="x86-64")
    assert client.config(product) == tight and "1.32, on x86-64" in server.text("products")
    server.call("set", "-p", product, "--architectures", "default")
    assert client.config(product) == both
    assert "--architectures" in server.refusal("set", "-p", product)


@pytest.mark.deep
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_does_the_main_job(server, product, source, tmp_path):
    if source == "wheel":
        subprocess.run([ROOT / "deploy/wheel", tmp_path], check=True)
        (requirement,) = tmp_path.glob("opkiln-*.whl")
    else:
        copy_checkout(tmp_path / "clone")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
            subprocess.run(["git", *words], cwd=tmp_path / "clone", check=True)
        requirement = f"git+{(tmp_path / 'clone').as_uri()}"
    home = tmp_path / "environment"
    venv.create(home)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", requirement], check=True)
    model = binary(tmp_path / "a.onnx", constant=[1, 2, 3, 4])
    shutil.copy(ROOT / "tests/e2e/programs/python_tour.py", tmp_path)

    def output_of(program, *words):
        variables = {"OPKILN_SERVER": server.address}
        return subprocess.check_output(
            [home / "bin" / program, *words], cwd=tmp_path, env=variables, text=True
        )

    assert output_of("python", "python_tour.py", product, TARGET, model).startswith(
        f"[2.0, 3.0, 4.0, 5.0] {home}"
    )
    if source == "wheel":
        assert output_of("opkiln", "config", "-p", product) == server.text("config", "-p", product)
