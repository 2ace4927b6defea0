"""Targets and kinds of bundle, as far as the host's own compiler can show them."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

import examples
from harness import BIN, ROOT, TARGET, Server
from ort_api import REAL_LIBRARY, OrtApi
from tiny_models import assert_runs, binary, files_in, manifest
from toolchains import api_of

NOT_IMPLEMENTED = 9


def exported(*nm_arguments):
    listing = subprocess.check_output(
        ["nm", "--defined-only", "--extern-only", "-j", *nm_arguments], text=True
    )
    return {name for name in listing.split() if not name.endswith(":")}


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    path = tmp_path_factory.mktemp("digits") / "digits.onnx"
    onnx.save(examples.digits(), path)
    return path


@pytest.fixture(scope="module")
def bundle(server, digits):
    server.upload("digits-on-devices", digits)
    return server.build("digits-on-devices", "--api", "onnxruntime", "--verify")


def test_only_the_api_is_exported(bundle):
    api = api_of(bundle)
    assert "opkiln_run" in api
    assert exported("-D", bundle / "lib/libopkiln.so") == exported(bundle / "lib/libopkiln.a") == api
    assert exported("-D", bundle / "lib/libonnxruntime.so") == {
        "OrtGetApiBase",
        "OrtSessionOptionsAppendExecutionProvider_CPU",
    }


def test_the_example_builds_against_a_bundle(bundle, digits, tmp_path):
    configure = ["cmake", "-G", "Ninja", "-S", ROOT / "examples/c", f"-DCMAKE_PREFIX_PATH={bundle}"]
    subprocess.run([*configure, "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"], cwd=tmp_path, check=True)
    subprocess.run(["ninja"], cwd=tmp_path, check=True)
    [scores] = onnxruntime.InferenceSession(digits).run(None, {"image": np.full((1, 1, 28, 28), 0.5, "f")})
    for program in ["classify", "classify-static"]:
        _, best, _, score = subprocess.check_output([tmp_path / program, digits], text=True).split()
        assert (best, float(score)) == (f"{scores.argmax()},", pytest.approx(scores.max(), abs=1e-4))


def test_the_drop_in_answers_as_onnx_runtime_does(bundle, digits):
    ours, theirs = OrtApi(bundle / "lib/libonnxruntime.so"), OrtApi(REAL_LIBRARY)
    feed = {"image": np.random.default_rng(0).random((1, 1, 28, 28), np.float32)}
    outputs = [it.name for it in onnxruntime.InferenceSession(digits).get_outputs()]
    scores = [api.run(api.session(digits), feed, outputs) for api in (ours, theirs)]
    np.testing.assert_allclose(*scores, atol=1e-4)
    refusal = ours.call(27, None, None)
    assert ours.call(1, refusal) == NOT_IMPLEMENTED
    assert re.match(b"CustomOpDomain_Add .*--custom-ops", ctypes.string_at(ours.call(2, refusal)))


def test_the_drop_in_adds_at_most_30_kb(bundle):
    sizes = [(bundle / "lib" / name).stat().st_size for name in ["libonnxruntime.so", "libopkiln.so"]]
    assert sizes[0] - sizes[1] <= 30_000


def test_the_drop_in_can_be_released_and_keeps_to_its_targets_budget(
    server, product, bundle, digits, tmp_path
):
    server.upload(product, digits)
    server.call("release", "create", f"{product}@1", "--target", f"{TARGET}+onnxruntime")
    server.call("release", "download", f"{product}@1", "-o", tmp_path)
    assert files_in(tmp_path / "lib") == files_in(bundle / "lib")
    server.call("budget", "-p", product, "--target", TARGET, 1000)
    flags = ["--target", TARGET, "--api", "onnxruntime", "-o", tmp_path]
    assert "over its budget" in server.refusal("build", "-p", product, *flags)


def test_a_source_bundle_builds_alone(server, product, tmp_path):
    model = binary(tmp_path / "add.onnx")
    server.upload(product, model)
    sources = tmp_path / "sources"
    server.call("build", "-p", product, "--source", "-o", sources)
    assert "Apache License" in (sources / "licenses/Apache-2.0.txt").read_text()
    assert (sources / "third_party/hwy/highway.h").exists()
    assert manifest(sources)["product"] == product
    subprocess.run(["cmake", "-G", "Ninja", "-S", sources, "-B", tmp_path / "out"], check=True)
    subprocess.run(["ninja", "-C", tmp_path / "out"], check=True)
    assert_runs(tmp_path / "out", model)
    with pytest.raises(subprocess.CalledProcessError):
        assert_runs(tmp_path / "out", binary(tmp_path / "other.onnx", element="double"))


def test_unknown_and_unusable_targets_are_refused_before_the_queue(tmp_path):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ["g++", "gcc", "ld", "ar", "objcopy", "cmake"]:
        (tools / name).symlink_to(shutil.which(name))
    (tmp_path / "broken.cmake").write_text('message(FATAL_ERROR "no SDK here")')
    flags = ["--target", f"board={tmp_path}/broken.cmake", "--target", f"lost={tmp_path}/lost.cmake"]
    server = Server(tmp_path / "server", *flags)
    server.search_path = str(tools)
    with server:
        server.upload("camera", binary(tmp_path / "add.onnx"))
        causes = {
            "vax": "unknown",
            "wasm32": "install emscripten",
            "board": "no SDK here",
            "lost": "lost.cmake",
        }
        for target, cause in causes.items():
            refusal = server.refusal("build", "-p", "camera", "--target", target, "--no-wait")
            usable = refusal.split("Usable targets:")[1]
            assert cause in refusal and TARGET in usable and target not in usable
        flags = ["--target", "android", "--api", "onnxruntime", "--no-wait"]
        assert "no libonnxruntime.so" in server.refusal("build", "-p", "camera", *flags)
        assert server.json("builds", "list")["builds"] == []
        usable = {target["name"]: target["usable"] for target in server.json("targets")["targets"]}
        assert usable[TARGET] and not usable["wasm32"] and not usable["board"]
        assert "install emscripten" in server.text("targets")


@pytest.mark.parametrize("definition", ["board", "=a.cmake", "board=", "a+b=a.cmake"])
def test_a_malformed_target_stops_the_server(definition, tmp_path):
    words = [BIN / "opkiln-server", "--data", tmp_path, "--listen", "127.0.0.1:0", "--target", definition]
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "NAME=TOOLCHAIN_FILE" in done.stderr
