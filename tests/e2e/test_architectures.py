"""Exports for a product's architectures. test_ort_conversions.py holds them against real conversions."""

import numpy as np
import pytest

from stock_tools import converted, statements
from tiny_models import save

X86, ARM = "com.microsoft.nchwc", "NhwcFusedConv"


@pytest.fixture
def convolution(tmp_path):
    graph = "g (float16[1,8,4,4] x) => (float16[1,8,4,4] y) { y = Conv(x, w) }"
    return save(tmp_path / "conv.onnx", graph, w=np.ones((8, 8, 1, 1), np.float16))


def layouts(server, *subject):
    config = "\n".join(statements(server.text("config", *subject)))
    return [name for name in (X86, ARM) if name in config]


def test_an_export_is_for_both_unless_the_product_or_the_call_names_one(server, product, convolution):
    other = f"{product}-other"
    for name in (product, other):
        server.upload(name, convolution)
    assert layouts(server, "-p", product) == [X86, ARM]
    server.call("set", "-p", product, "--architectures", "arm64")
    assert layouts(server, "-p", product) == [ARM]
    assert layouts(server, "-p", product, "--architectures", "x86-64") == [X86]
    assert layouts(server, "-p", product, other) == [X86, ARM]
    assert server.json("needed", "-p", product, "Conv", "float16")["needed"]
    assert not server.json("needed", "-p", product, "Conv", "float16", "--architectures", "x86-64")["needed"]
    assert "x86-64, aarch64" in server.refusal("set", "-p", product, "--architectures", "riscv")
    server.call("set", "-p", product, "--architectures", "all")
    assert layouts(server, "-p", product) == [X86, ARM]


def test_why_says_which_architecture_needs_a_row(server, product, convolution):
    server.upload(product, convolution)
    assert "layout optimizer, on aarch64" in server.text("why", ARM, "-p", product)
    uses = server.json("why", "Conv", "-p", product)["uses"]
    assert {(it["domain"], it["inputs"][0], *it["architectures"]) for it in uses} == {
        ("ai.onnx", "float16", "aarch64"),
        ("ai.onnx", "float"),
        (X86, "float", "x86-64"),
    }


def test_the_gate_judges_for_the_architectures_of_what_it_checks(server, product, convolution):
    server.upload(product, convolution)
    server.call("set", "-p", product, "--architectures", "x86-64")
    server.call("check", "-p", product, "--for", "onnxruntime", convolution)
    server.call("release", "create", f"{product}@1", "--no-library")
    server.call("set", "-p", product, "--architectures", "all")
    assert layouts(server, "--release", f"{product}@1") == [X86]
    server.call("check", "--release", f"{product}@1", "--for", "onnxruntime", convolution)


def test_a_file_that_is_tied_to_x86_is_refused_for_arm(server, product, tmp_path):
    graph = "g (float[1,16,4,4] x) => (float[1,16,4,4] y) { y = Conv(x, w) }"
    model = converted(save(tmp_path / "conv.onnx", graph, w=np.ones((16, 16, 1, 1), np.float32)), "all")
    if X86.encode() not in model.read_bytes():
        pytest.skip("this CPU has no blocked layout")
    server.upload(product, model)
    server.call("set", "-p", product, "--architectures", "aarch64", "--ort-version", "1.26")
    assert "has no CPU kernel in ONNX Runtime 1.26 on aarch64" in server.refusal("config", "-p", product)
