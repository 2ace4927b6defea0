import re
import subprocess
from xml.etree import ElementTree

import onnx
import pytest

import examples
from harness import ROOT, TARGET
from tiny_models import binary, cast, custom, files_in, manifest, runs


def release(server, name, *flags):
    return server.json("release", "create", name, *(flags or ["--target", TARGET]))


def download(server, name, folder):
    server.call("release", "download", name, "-o", folder)
    return folder


def exports(server, *subject):
    return [
        server.text(*command, *subject) for command in (["config"], ["header"], ["header", "--for", "opkiln"])
    ]


def test_a_release_never_changes(own_server, tmp_path):
    server = own_server
    server.upload("camera", binary(tmp_path / "a.onnx"))
    frozen = exports(server, "--product", "camera")
    release(server, "camera@1.0")
    bundle = files_in(download(server, "camera@1.0", tmp_path / "first"))
    assert manifest(tmp_path / "first")["verified_models"] == ["a.onnx"]

    server.upload("camera", binary(tmp_path / "a.onnx", "Mul"))
    server.call("release", "retire", "camera@1.0")
    server.restart("--retention-days", 0)
    assert server.json("gc")["builds_removed"] == 1
    assert files_in(download(server, "camera@1.0", tmp_path / "second")) == bundle
    assert exports(server, "--release", "camera@1.0") == frozen
    assert (
        server.json("members", "--release", "camera@1.0")["members"]
        == manifest(tmp_path / "first")["members"]
    )

    assert "exists" in server.refusal("release", "create", "camera@1.0")
    assert "never changes" in server.refusal(
        "release", "download", "camera@1.0", "--target", "wasm32", "-o", tmp_path
    )
    assert "camera@1.0" in server.refusal("config", "--release", "camera@1.1")
    assert "frozen" in server.refusal("config", "--release", "camera@1.0", "--no-types")
    assert "has releases" in server.refusal("remove", "-p", "camera", "--whole-product")
    assert [(r["name"], r["retired"]) for r in server.json("release", "list")["releases"]] == [("1.0", True)]


def test_retention_and_the_cap_remove_only_what_nothing_holds(own_server, tmp_path):
    server = own_server
    kept, gone = binary(tmp_path / "kept.onnx"), binary(tmp_path / "gone.onnx", constant=2)
    server.upload("camera", kept, gone)
    server.build("camera")
    server.call("remove", "-p", "camera", "gone.onnx")
    assert server.json("gc")["bytes_freed"] == "0"

    server.restart("--disk-cap", "1KB")
    collected = server.json("gc")
    assert collected["builds_removed"] == 1 and int(collected["bytes_stored"]) <= 1000
    server.restart("--disk-cap", "1")
    server.call("gc")
    assert list(files_in(server.data / "blobs").values()) == [kept.read_bytes()]
    assert runs(server.build("camera"), kept)


def test_the_gate_agrees_with_the_library_both_ways(server, product, tmp_path):
    server.upload(
        product, cast(tmp_path / "a.onnx", "float", "int8"), cast(tmp_path / "b.onnx", "uint8", "double")
    )
    server.upload(product, binary(tmp_path / "c.onnx"))
    release(server, f"{product}@1")
    library = download(server, f"{product}@1", tmp_path / "library")
    types = ["float", "double", "int8", "uint8", "int32", "int64"]
    models = [cast(tmp_path / f"new/{a}-{b}.onnx", a, b) for a in types for b in types]
    models += [binary(tmp_path / f"new/{op}-{t}.onnx", op, t, 3) for op in ("Add", "Mul") for t in types]

    (verdict,) = server.json("check", "--release", f"{product}@1", tmp_path / "new", status=1)["verdicts"]
    unfit = {miss["model"] for miss in verdict["misses"]}
    assert unfit == {model.name for model in models if not runs(library, model)}
    assert "float-double.onnx" in unfit and "Add-float.onnx" not in unfit
    assert len(server.json("members", "-p", product)["members"]) == 3


def test_the_gate_judges_live_releases_and_writes_reports(server, product, tmp_path):
    server.upload(product, binary(tmp_path / "a.onnx"))
    assert "no live release" in server.call("check", "--live-releases", product, tmp_path / "a.onnx").stderr
    release(server, f"{product}@1")
    new = onnx.load(binary(tmp_path / "new.onnx", "Add", "double"))
    new.graph.node[0].name = '<b>|"&'
    onnx.save(new, tmp_path / "new.onnx")
    server.upload(product, tmp_path / "new.onnx")
    release(server, f"{product}@2")

    reports = ["--markdown", tmp_path / "gate.md", "--junit", tmp_path / "gate.xml"]
    old, current = server.json("check", "--live-releases", product, *reports, tmp_path, status=1)["verdicts"]
    (miss,) = old["misses"]
    assert (miss["model"], miss["nodes"], miss["op"], miss["version"]) == ("new.onnx", ['<b>|"&'], "Add", 14)
    assert "double" in miss["type"] and not current["misses"]
    (failure,) = ElementTree.parse(tmp_path / "gate.xml").findall(".//testcase[@name='new.onnx']/failure")
    assert '<b>|"&' in failure.text
    (row,) = [line for line in (tmp_path / "gate.md").read_text().splitlines() if "| new.onnx" in line]
    assert "<b>" not in row and row.count("|") == 7

    server.call("release", "retire", f"{product}@1")
    server.call("check", "--live-releases", product, tmp_path)


def test_a_team_with_onnx_runtime_is_judged_by_its_config(server, product, tmp_path):
    server.upload(product, custom(tmp_path / "odd.onnx"), binary(tmp_path / "a.onnx"))
    assert "Frobnicate" in server.refusal("release", "create", f"{product}@1")
    release(server, f"{product}@1", "--no-library")
    assert "has no library" in server.refusal("check", "--release", f"{product}@1", tmp_path / "a.onnx")
    wide = binary(tmp_path / "wide.onnx", "Add", "double")
    for subject in (["--release", f"{product}@1"], ["--product", product]):
        server.call("check", *subject, "--for", "onnxruntime", tmp_path / "odd.onnx", tmp_path / "a.onnx")
        assert "double" in server.text("check", *subject, "--for", "onnxruntime", wide, status=1)


def test_diff_compares_members_kernels_and_bytes(server, product, tmp_path):
    server.upload(product, binary(tmp_path / "a.onnx"))
    (bundle,) = release(server, f"{product}@1")["bundles"]
    assert not server.json("diff", f"{product}@1", product)["kernels"]
    server.upload(product, binary(tmp_path / "wide.onnx", "Add", "double"))

    diff = server.json("diff", f"{product}@1", product)
    assert [(item["action"], item["subject"]) for item in diff["members"]] == [("add", "wide.onnx")]
    change = next(change for change in diff["kernels"] if change["after"]["op"] == "Add")
    assert ["double" in " ".join(change[side]["types"]) for side in ("before", "after")] == [False, True]
    assert change["after"]["bytes"] > change["before"]["bytes"]
    assert diff["bytes_before"] == bundle["library_bytes"]
    assert diff["bytes_after"] == (server.build(product) / "lib/libopkiln.so").stat().st_size


@pytest.mark.skipif(TARGET != "x86-64-v3", reason="the page uses the default target")
def test_the_cycle_in_the_docs(own_server, tmp_path):
    """Runs each command of the page, and looks for the output that it shows, whatever the numbers."""

    def plain(text):
        return " ".join(re.sub(r"\d[\d,.]*", "0", text).split())

    examples.write(tmp_path)
    sessions = re.findall(r"```console\n(.*?)```", (ROOT / "docs/team-cycle.md").read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", "".join(sessions), re.MULTILINE)
    assert len(steps) >= 10
    for command, shown in steps:
        done = subprocess.run(
            ["bash", "-c", command], cwd=tmp_path, env=own_server.environment, capture_output=True, text=True
        )
        assert done.returncode == (1 if "# exits with 1" in command else 0), done.stderr
        for line in shown.splitlines():
            assert line == "..." or plain(line) in plain(done.stderr + done.stdout), command


def test_a_release_from_files_leaves_the_products_last_library(server, product, tmp_path):
    def targets():
        return next(each for each in server.json("products")["products"] if each["name"] == product)[
            "targets"
        ]

    other = binary(tmp_path / "b.onnx", "Mul", "double")
    server.call("release", "create", f"{product}@1", "--target", "x86-64", other)
    assert targets() == []
    assert [
        each["target"] for each in server.json("release", "create", f"{product}@2", other)["bundles"]
    ] == ["x86-64"]
    server.upload(product, binary(tmp_path / "a.onnx"))
    server.build(product, target="x86-64")
    before = targets()
    server.call("release", "create", f"{product}@3", "--optimize", "size", other)
    assert targets() == before
