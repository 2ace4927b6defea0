"""Exports, the gate and previews for the version of ONNX Runtime that a team has pinned."""

import sqlite3
from contextlib import closing

import numpy as np
import onnx
import pytest

from stock_tools import Parsed, converted, statements
from tiny_models import binary, save
from web_fleet import fetch


def of_opset(path, opset, body="y = Relu(x)", ir_version=9, **weights):
    model = onnx.load(save(path, f"g (float[1,1,4,4] x) => (float[?,?,?,?] y) {{ {body} }}", **weights))
    model.opset_import[0].version, model.ir_version = opset, ir_version
    onnx.save(model, path)
    return path


@pytest.fixture
def gelu(tmp_path):
    """1.17 runs its function's body, and later versions a kernel."""
    return of_opset(tmp_path / "gelu.onnx", 20, "y = Gelu(x)")


@pytest.fixture
def recent(tmp_path):
    return of_opset(tmp_path / "recent.onnx", 23)


def test_each_export_is_for_the_version_asked_and_says_so(server, product, gelu):
    server.upload(product, gelu)
    usual, old = (server.json("config", "-p", product, *flags) for flags in ([], ["--ort-version", "1.17.3"]))
    assert (usual["ort_version"], old["ort_version"]) == ("1.26", "1.17")
    assert old["text"].startswith("# Written by opkiln for ONNX Runtime 1.17 ")
    assert "Erf" in old["text"] and "Erf" not in usual["text"]
    assert "Sqrt, Input, 0, float" in server.text("header", "-p", product, "--ort-version", "v1.17")
    for version, is_needed in (("1.17", True), ("1.26", False)):
        answer = server.json("needed", "-p", product, "Sqrt", "float", "--ort-version", version)
        assert (answer["needed"], answer["ort_version"]) == (is_needed, version)


def test_a_products_setting_serves_calls_that_name_no_version(server, product, gelu):
    server.call("set", "-p", product, "--ort-version", "1.17.3")
    assert "unchanged" in server.text("set", "-p", product, "--ort-version", "1.17")
    server.upload(product, gelu)
    assert server.text("config", "-p", product) == server.text(
        "config", "-p", product, "--ort-version", "1.17"
    )
    assert server.json("config", "-p", product, "--ort-version", "1.30")["ort_version"] == "1.30"
    assert [use["origin"] for use in server.json("why", "Erf", "-p", product)["uses"]] == ["expansion"]
    listed = {it["name"]: it["ort_version"] for it in server.json("products")["products"]}
    assert listed[product] == "1.17"
    assert "set ort-version to 1.17" in server.text("history", "-p", product)

    server.call("set", "-p", product, "--ort-version", "default")
    assert server.json("config", "-p", product)["ort_version"] == "1.26"


def test_products_of_different_versions_merge_only_for_one(server, product, gelu):
    other = f"{product}-old"
    for name in (product, other):
        server.upload(name, gelu)
    server.call("set", "-p", other, "--ort-version", "1.17")
    refusal = server.refusal("config", "-p", product, other)
    assert f"{product} uses ONNX Runtime 1.26 and {other} uses 1.17" in refusal
    server.call("config", "-p", product, other, "--ort-version", "1.21")
    assert server.json("upgrade", "-p", product, "-p", other)["before"] == "1.17"
    server.call("set", "-p", other, "--ort-version", "default")


@pytest.mark.parametrize("text", ["1.16", "1", "1.21.x", "latest", "1.-21"])
def test_an_unknown_version_gets_the_known_ones(server, product, text):
    server.call("pin", "-p", product, "Relu")
    for command in ("config", "set", "upgrade"):
        assert "1.17, 1.18, 1.19" in server.refusal(command, "-p", product, "--ort-version", text)


def test_the_newest_stands_in_for_a_newer_one(server, product, gelu):
    server.upload(product, gelu)
    newest = server.json("upgrade", "-p", product)["known_versions"][-1]
    for words in (["config"], ["needed", "Add", "float"], ["check", gelu], ["set"]):
        done = server.call(*words, "-p", product, "--ort-version", "2.5.1")
        assert f"so {newest} stands in" in done.stderr
    exported = server.json("config", "-p", product)
    assert exported["ort_version"] == newest and "ONNX Runtime 2.5 is newer" in exported["warnings"][0]


def test_each_member_that_the_version_cannot_load_is_refused_by_name(server, product, recent, tmp_path):
    twin = of_opset(tmp_path / "twin.onnx", 23, "t = Relu(x) y = Relu(t)")
    server.upload(product, recent, twin, binary(tmp_path / "plain.onnx"))
    for words in (
        ["config", "-p", product],
        ["header", "-p", product],
        ["needed", "-p", product, "Relu", "float"],
        ["release", "create", f"{product}@1", "--no-library"],
    ):
        assert server.refusal(*words, "--ort-version", "1.21").splitlines()[1:] == [
            f"  {product}/{name}: ONNX Runtime 1.21 loads opsets up to 22, not 23; "
            "the oldest version that can load it is 1.23"
            for name in ("recent.onnx", "twin.onnx")
        ]
    assert len(server.json("set", "-p", product, "--ort-version", "1.21")["warnings"]) == 2
    (warning,) = server.upload(product, of_opset(tmp_path / "third.onnx", 24))["warnings"]
    assert warning.startswith("third.onnx: ONNX Runtime 1.21 loads opsets up to 22, not 24")
    server.call("check", "-p", product, "--for", "onnxruntime", tmp_path / "plain.onnx")


def test_without_a_chosen_version_such_a_member_is_only_warned_of(server, product, tmp_path):
    expected = ["future.onnx: ONNX Runtime 1.26 loads opsets up to 26, not 27"]
    assert server.upload(product, of_opset(tmp_path / "future.onnx", 27))["warnings"] == expected
    assert server.json("config", "-p", product)["warnings"] == expected


def test_the_gate_judges_a_release_in_its_own_version(server, product, gelu, recent, tmp_path):
    server.upload(product, of_opset(tmp_path / "relu.onnx", 17))
    server.call("pin", "-p", product, "Gelu")
    for name, version in (("old", "1.17"), ("new", "1.26")):
        release = server.json(
            "release", "create", f"{product}@{name}", "--no-library", "--ort-version", version
        )
        assert (
            release["ort_version"] == server.json("config", "--release", f"{product}@{name}")["ort_version"]
        )
        assert release["ort_version"] == version

    def unfit(model, *flags):
        verdicts = server.json("check", "--live-releases", product, model, *flags, status=1)["verdicts"]
        return {it["ort_version"]: it["misses"][0]["reason"] for it in verdicts if it["misses"]}

    assert list(unfit(gelu, "--for", "onnxruntime")) == ["1.17"]
    assert unfit(recent, "--for", "onnxruntime")["1.17"].endswith(
        "the oldest version that can load it is 1.23"
    )
    assert list(unfit(recent, "--ort-version", "1.21")) == ["1.21"]
    assert "our own library" in server.refusal(
        "check", "-p", product, gelu, "--for=opkiln", "--ort-version=1.21"
    )


def test_an_upgrade_shows_members_and_kernels(server, product, gelu, recent):
    server.upload(product, gelu, recent)
    preview = server.json("upgrade", "-p", product, "--from", "1.17", "--to", "1.26")
    assert [(it["member"], it["ort_version"], it["oldest_version"]) for it in preview["unloadable"]] == [
        ("recent.onnx", "1.17", "1.23")
    ]
    kernels = {
        it["op"]: (it["before"], it["after"]) for it in preview["kernels"] if it["domain"] == "ai.onnx"
    }
    nothing = {"versions": [], "types": []}
    assert kernels["Sqrt"] == ({"versions": [13], "types": ["float"]}, nothing)
    assert kernels["Gelu"] == (nothing, {"versions": [20], "types": ["*"]})

    downgrade = server.text("upgrade", "-p", product, "--to", "1.17", status=1).splitlines()
    assert downgrade[0] == "From ONNX Runtime 1.26 to 1.17"
    assert ["Sqrt", "add", "version", "13,", "float"] in [line.split() for line in downgrade]
    assert not server.json("upgrade", "-p", product, "--to", "1.26")["kernels"]


def test_versions_over_http(web):
    for name, command in (("required_ops.config", "config"), ("allowed_types.inc", "header")):
        expected = web.text(command, "-p", "camera", "--ort-version", "1.19")
        assert fetch(web, f"products/camera/{name}?ort-version=1.19.2").text == expected
    assert "1.17, 1.18" in fetch(web, "fleet/required_ops.config?ort-version=1.2", status=400).text
    preview = fetch(web, "fleet/upgrade.json?from=1.18&to=1.30").text
    assert preview.strip() == web.text("upgrade", "--from", "1.18", "--to", "1.30", "--json").strip()


def test_usage_that_the_first_analyser_stored_is_never_exported_as_it_is(own_server, tmp_path):
    """It has no patterns, so this file's config would lack the 8-bit MaxPool that loading it makes."""
    body = """a = QuantizeLinear(x, step, zero)  b = DequantizeLinear(a, step, zero)
              c = MaxPool <kernel_shape = [2, 2]> (b)
              d = QuantizeLinear(c, step, zero)  y = DequantizeLinear(d, step, zero)"""
    model = of_opset(tmp_path / "pool.onnx", 19, body, step=np.float32(0.5), zero=np.uint8(0))
    own_server.upload("camera", converted(model, "none"))
    right = own_server.text("config", "-p", "camera")
    assert "uint8_t" in Parsed(right, tmp_path).types["kOnnxDomain", "MaxPool", "Input", "0"]
    (member,) = own_server.json("members", "-p", "camera")["members"]
    own_server.stop()
    with closing(sqlite3.connect(own_server.data / "catalog.sqlite")) as catalog, catalog:
        for table in ("model_usage", "product_signatures"):
            catalog.execute(
                f"DELETE FROM {table} WHERE signature IN (SELECT id FROM signatures WHERE origin > 6)"
            )
        catalog.execute("UPDATE models SET analyzer = 1")

    # Without its file, the old usage still serves, and says what it is.
    (blob,) = (own_server.data / "blobs").rglob(f"*{member['digest'][-20:]}")
    blob.rename(tmp_path / "blob")
    own_server.start()
    stale = own_server.json("config", "-p", "camera")
    assert statements(stale["text"]) != statements(right) and "upload it again" in stale["warnings"][0]
    own_server.upload("camera", "--name", member["name"], tmp_path / "blob")
    assert own_server.json("config", "-p", "camera") == {"text": right, "warnings": [], "ort_version": "1.26"}
