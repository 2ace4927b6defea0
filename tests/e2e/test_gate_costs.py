"""What a pull request's files would cost, and the budgets that they would pass."""

from xml.etree import ElementTree

import numpy as np
import pytest

from harness import TARGET
from tiny_models import binary, manifest, save


def dense(path, columns=100):
    graph = f"g (float[1,100] x) => (float[1,{columns}] y) {{ y = MatMul(x, w) }}"
    return save(path, graph, w=np.ones((100, columns), np.float32))


def cost_of(answer, what):
    (cost,) = [it for it in answer["costs"] if it["of"] == what]
    return {**cost, **{it: int(cost[it]) for it in ("before", "after", "budget")}}


@pytest.mark.parametrize(
    ("api", "what", "file"),
    [("opkiln", "OF_LIBRARY", "libopkiln.so"), ("onnxruntime", "OF_DROP_IN", "libonnxruntime.so")],
)
def test_a_librarys_budget_fails_the_pull_request(server, product, api, what, file, tmp_path):
    def shipped_bytes():
        return (server.build(product, "--api", api) / "lib" / file).stat().st_size

    old, new = binary(tmp_path / "add.onnx"), dense(tmp_path / "dense.onnx")
    server.upload(product, old)
    before = shipped_bytes()
    budget = ["budget", "-p", product, "--target", TARGET, "--api", api]
    server.call(*budget, before)
    assert "within the budget" in server.text("check", "-p", product, old)

    reports = ["--markdown", tmp_path / "gate.md", "--junit", tmp_path / "gate.xml"]
    cost = cost_of(server.json("check", "-p", product, new, *reports, status=1), what)
    growths = [int(it["bytes"]) for it in cost["causes"]]
    assert (cost["before"], cost["budget"]) == (before, before) and growths == sorted(growths, reverse=True)
    page = (tmp_path / "gate.md").read_text()
    assert f"| {before:,} | {cost['after']:,} | +{cost['after'] - before:,} | over the budget" in page
    assert f"| The models | {old.stat().st_size} | {old.stat().st_size + new.stat().st_size:,} |" in page
    assert ElementTree.parse(tmp_path / "gate.xml").find("testsuite[@name='budgets']").get("failures") == "1"

    server.call(*budget, 0)
    server.upload(product, new)
    assert shipped_bytes() == cost["after"]


def test_a_models_budget_counts_what_replaces_and_what_is_added(server, either_client, product, tmp_path):
    old = dense(tmp_path / "old/a.onnx")
    server.upload(product, old)
    server.call("budget", "-p", product, "--models", "0.07MB")
    larger = dense(tmp_path / "new/a.onnx", 150)
    passed = either_client.check(product, larger)
    assert passed["fits"] and cost_of(passed, "OF_MODELS")["after"] == larger.stat().st_size

    for no_weights in (False, True):
        failed = either_client.check(
            product, larger, added := dense(tmp_path / "b.onnx", 99), no_weights=no_weights
        )
        cost = cost_of(failed, "OF_MODELS")
        assert not failed["fits"] and [it["name"] for it in cost["causes"]] == ["b.onnx", "a.onnx"]
        assert (cost["after"], cost["budget"]) == (larger.stat().st_size + added.stat().st_size, 70_000)
    assert f"{old.stat().st_size:,} of 70,000" in server.text("products")


def test_live_releases_report_the_next_one(server, product, tmp_path):
    server.upload(product, dense(tmp_path / "a.onnx"))
    server.call("release", "create", f"{product}@1", "--target", TARGET)
    check = [
        "check",
        "--live-releases",
        product,
        dense(tmp_path / "b.onnx", 99),
        "--markdown",
        tmp_path / "gate.md",
    ]
    library = manifest(server.build(product))["library"]["bytes"]
    server.call(*check)
    assert (
        f"| The library for {TARGET} | {library:,} | {library:,} | 0 |" in (tmp_path / "gate.md").read_text()
    )

    server.call("budget", "-p", product, "--models", "50KB")
    assert f"the next release of {product} would be over budget" in server.text(*check, status=1)
    assert (tmp_path / "gate.md").read_text().startswith("## opkiln: over budget")


def test_without_budgets_a_check_builds_nothing(own_server, tmp_path):
    own_server.upload("camera", model := binary(tmp_path / "a.onnx"))
    assert own_server.text("check", "-p", "camera", model) == "a.onnx fits camera\n"
    assert not own_server.json("builds", "list")["builds"]
