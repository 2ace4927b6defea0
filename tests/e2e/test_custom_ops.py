"""`opkiln set --custom-ops`: builds, the gate, releases and verification."""

import subprocess

import numpy as np
import onnx
import pytest

import examples
import opkiln
from harness import ROOT, TARGET
from tiny_models import binary, custom, manifest
from toolchains import output_of

FROBNICATE = "com.example:Frobnicate"


def remedies(verdict):
    return [miss["remedy"] for each in verdict["verdicts"] for miss in each["misses"]]


def test_a_refusal_suggests_the_setting_with_which_builds_go_through(server, product, tmp_path):
    advice = f"opkiln set --product {product} --custom-ops {FROBNICATE}"
    model = custom(tmp_path / "m.onnx")
    assert advice in " ".join(server.upload(product, model)["warnings"])
    assert advice in server.refusal("build", "-p", product, "--target", TARGET, "-o", tmp_path / "none")

    server.call(*advice.split()[1:])
    (listed,) = [it for it in server.json("products")["products"] if it["name"] == product]
    assert (listed["custom_ops"], listed["has_obstacles"]) == ([FROBNICATE], False)
    bundle = server.build(product, "--verify")
    (verified,) = manifest(bundle)["verified"]
    assert verified["depth"] == "DEPTH_LOADED"
    assert FROBNICATE in verified["limit"]
    session = opkiln.Session(bundle, model, custom_ops={FROBNICATE: lambda inputs, _: -inputs[0]})
    assert session.run(None, {"x": np.float32([1, 2, 3, 4])})[0].tolist() == [-1, -2, -3, -4]

    server.call("set", "-p", product, "--custom-ops", "default")
    assert advice in server.refusal("build", "-p", product, "--target", TARGET, "-o", tmp_path / "none")


def test_other_products_have_no_byte_of_it(server, product, tmp_path):
    server.upload(product, binary(tmp_path / "add.onnx"))
    bundle = server.build(product, "--api", "onnxruntime")
    assert not (bundle / "include/opkiln_operators.h").exists()
    for name in ["libopkiln.so", "libonnxruntime.so"]:
        held = (bundle / "lib" / name).read_bytes()
        assert not [
            word for word in [b"opkiln_register", b"its operator", b"dlopen", b"stdc++"] if word in held
        ]


def test_a_release_remembers_its_list(server, product, tmp_path):
    first, other = custom(tmp_path / "first.onnx"), custom(tmp_path / "other.onnx", "Other")
    server.upload(product, first)
    server.call("set", "-p", product, "--custom-ops", FROBNICATE)
    release = server.json("release", "create", f"{product}@1", "--target", TARGET)
    assert release["custom_ops"] == [FROBNICATE]

    def check(subject, model, status):
        return server.json(
            "check", "--release" if "@" in subject else "--product", subject, model, status=status
        )

    assert f"the app of {product}@1 supplies {FROBNICATE}" in " ".join(
        check(f"{product}@1", first, 0)["warnings"]
    )
    verdict = check(f"{product}@1", other, 1)
    assert remedies(verdict) == ["REMEDY_NONE"]
    assert f"--custom-ops {FROBNICATE},com.example:Other" in " ".join(verdict["warnings"])

    server.call("set", "-p", product, "--custom-ops", " com.example , ai.onnx")
    check(product, other, 0)
    assert remedies(check(f"{product}@1", other, 1)) == ["REMEDY_RELEASE"]
    # A whole domain does not stand for the operators that opkiln has.
    assert remedies(check(product, binary(tmp_path / "add.onnx"), 1)) == ["REMEDY_RELEASE"]


@pytest.mark.parametrize("entry", [":Op", "domain:", "two words", "x" * 400])
def test_a_malformed_list_is_refused(server, product, entry):
    assert "neither DOMAIN nor DOMAIN:OP" in server.refusal("set", "-p", product, "--custom-ops", entry)


@pytest.mark.parametrize(
    "flags", [["--optimize", "size"], pytest.param(["--source"], marks=pytest.mark.deep)]
)
def test_the_example_runs(server, product, tmp_path, flags):
    model = examples.model("g (string[1] x) => (string[1] y) { y = com.example.Repeat<times = 3>(x) }")
    model.opset_import.add(domain="com.example", version=1)
    onnx.save(model, path := tmp_path / "repeat.onnx")
    server.call("set", "-p", product, "--custom-ops", "com.example:Repeat")
    server.upload(product, path)
    example, app = ROOT / "examples/custom_operator", tmp_path / "app"
    if "--source" in flags:
        server.call("build", "-p", product, *flags, "-o", bundle := tmp_path / "bundle")
        output_of("cmake", "-S", bundle, "-B", app, "-G", "Ninja", "-DOPKILN_ONNXRUNTIME=ON")
        output_of("cmake", "--build", app)
        sources = [example / "main.c", app / "lib/libopkiln.a", "-lm"]
        output_of("gcc", "-I", bundle / "include", *sources, "-o", app / "repeat")
    else:
        bundle, strict = server.build(product, *flags), "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"
        output_of("cmake", "-S", example, "-B", app, f"-DCMAKE_PREFIX_PATH={bundle}", strict)
        output_of("cmake", "--build", app)
    assert subprocess.check_output([app / "repeat", path, "ha"], text=True) == "hahaha\n"
