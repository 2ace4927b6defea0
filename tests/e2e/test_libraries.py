import hashlib
import io
import os
import subprocess
import tarfile
import time

import pytest

import examples
from harness import TARGET
from tiny_models import assert_runs, binary, cast, files_in, manifest, runs, save
from web_fleet import fetch

PROGRAM = """
#include <opkiln.h>
int main(int argc, char** argv) { return argc == 2 && opkiln_open(argv[1], 1, 0) ? 0 : 1; }
"""


def library_bytes(library):
    return (library / "lib/libopkiln.so").stat().st_size


@pytest.fixture
def narrow(tmp_path):
    return cast(tmp_path / "narrow.onnx", "float", "int8")


@pytest.fixture
def wide(tmp_path):
    return binary(tmp_path / "wide.onnx", "Mul", "double")


def test_the_examples_run_on_their_library(server, product, tmp_path):
    examples.write(tmp_path)
    server.upload(product, tmp_path)
    library = server.build(product)
    for model in tmp_path.rglob("*.onnx"):
        assert_runs(library, model)


def test_a_cast_to_the_same_type_needs_no_kernel(server, product, wide, tmp_path):
    server.upload(product, wide)
    library = server.build(product)
    idle = cast(tmp_path / "idle.onnx", "double", "double")
    server.call("check", "--product", product, idle)
    assert_runs(library, idle)
    server.call("check", "--product", product, cast(tmp_path / "busy.onnx", "double", "float"), status=1)


def test_the_manifest_accounts_for_the_bundle(server, product, narrow):
    server.upload(product, narrow)
    library = server.build(product, "--verify")
    found, files = manifest(library), files_in(library)
    del files["manifest.json"]
    assert {file["path"]: file["digest"] for file in found["files"]} == {
        path: hashlib.sha256(content).hexdigest() for path, content in files.items()
    }
    assert [(member["name"], member["digest"]) for member in found["members"]] == [
        ("narrow.onnx", hashlib.sha256(narrow.read_bytes()).hexdigest())
    ]
    assert "Cast" in [kernel["op"] for kernel in found["library"]["kernels"]]
    assert found["library"]["toolchain"]
    assert found["verified_models"] == ["narrow.onnx"]
    assert manifest(server.build(product))["verified_models"] == []
    assert files["include/opkiln_selection.h"].decode() == server.text(
        "header", "-p", product, "--for", "opkiln"
    )


def test_new_weights_share_the_build_but_not_the_manifest(server, product, tmp_path):
    server.upload(product, binary(tmp_path / "a.onnx", constant=1))
    server.upload(f"{product}-b", binary(tmp_path / "b.onnx", constant=2))
    first, second = manifest(server.build(product)), manifest(server.build(f"{product}-b"))
    assert first["library"] == second["library"]
    assert (first["product"], second["product"]) == (product, f"{product}-b")


def test_an_excluded_type_is_refused_by_name(server, product, narrow, tmp_path):
    server.upload(product, narrow)
    other = cast(tmp_path / "other.onnx", "double", "uint16")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        assert_runs(server.build(product), other)
    assert "Cast" in refusal.value.stderr and "double" in refusal.value.stderr


def test_a_config_drives_the_library(server, product, wide, tmp_path):
    (tmp_path / "a.config").write_text('ai.onnx;14;Mul{"inputs": {"0": ["double"]}}\n')
    server.upload(product, tmp_path / "a.config")
    assert runs(server.build(product), wide)


def test_a_model_that_does_not_load_fails_verification(server, product, tmp_path):
    short = save(
        tmp_path / "short.onnx", "g (float[4] x) => (float[4] y) <float[4] w = {1.0}> { y = Add(x, w) }"
    )
    server.upload(product, short)
    refusal = server.refusal("build", "-p", product, "--target", TARGET, "--verify", "-o", tmp_path / "out")
    assert "short.onnx does not load" in refusal
    assert not (tmp_path / "out").exists()


def test_programs_link_through_cmake_and_pkg_config(server, product, narrow, tmp_path):
    server.upload(product, narrow)
    library = server.build(product)
    (tmp_path / "main.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(app C)
        find_package(opkiln REQUIRED)
        foreach(kind shared static)
          add_executable(${kind} main.c)
          target_link_libraries(${kind} opkiln::${kind})
        endforeach()""")
    environment = {**os.environ, "PKG_CONFIG_PATH": library / "lib/pkgconfig", "CMAKE_PREFIX_PATH": library}
    script = """
        cmake -G Ninja -B out
        ninja -C out
        out/shared narrow.onnx
        out/static narrow.onnx
        cc main.c $(pkg-config --cflags --libs opkiln)
        LD_LIBRARY_PATH=$CMAKE_PREFIX_PATH/lib ./a.out narrow.onnx"""
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)


def test_size_attributes_every_byte_and_predicts_a_removal(server, product, narrow, wide):
    server.upload(product, narrow, wide)
    size = server.json("size", "-p", product, "--target", TARGET)
    before = library_bytes(server.build(product))
    parts = {kernel["op"]: kernel["bytes"] for kernel in size["library"]["kernels"]}
    assert parts["Cast"] > 0 and parts["Mul"] > 0
    assert sum(parts.values()) + size["library"]["runtime_bytes"] + size["library"]["padding_bytes"] == before
    assert size["library"]["padding_bytes"] < 16384
    assert "wide.onnx is the only user of double" in server.text("size", "-p", product, "--target", TARGET)

    saving = next(saving for saving in size["savings"] if saving["member"] == "wide.onnx")
    server.call("remove", "-p", product, "wide.onnx")
    assert saving["file_bytes"] == before - library_bytes(server.build(product))
    assert saving["bytes"] >= parts["Mul"] / 2


def test_a_budget_fails_the_build_and_shows_what_grew(server, product, narrow, wide, tmp_path):
    server.upload(product, narrow)
    server.call("budget", "-p", product, "--target", TARGET, library_bytes(server.build(product)))
    server.build(product)
    # The file grows a page at a time, and one kernel might fit into the padding.
    server.upload(product, wide)
    server.call("pin", "-p", product, "MatMul:float")
    for command in (["build", "-p", product, "-o", tmp_path / "out"], ["release", "create", f"{product}@1"]):
        refusal = server.refusal(*command, "--target", TARGET)
        assert "over its budget" in refusal and "Mul" in refusal
    server.call("budget", "-p", product, "--target", TARGET, 0)
    server.build(product)


def test_a_pin_makes_room_for_a_future_model(server, product, narrow, wide):
    server.upload(product, narrow)
    assert not runs(server.build(product), wide)
    server.call("pin", "-p", product, "Mul:double")
    assert runs(server.build(product), wide)
    savings = server.json("size", "-p", product, "--target", TARGET)["savings"]
    assert next(saving for saving in savings if saving["member"] == "pin:Mul:double")["bytes"] > 0
    server.call("unpin", "-p", product, "Mul:double")
    server.call("check", "-p", product, wide, status=1)


def test_kernels_lists_what_a_library_can_hold(server):
    listed = server.json("kernels")
    assert any(
        kernel["op"] == "Add" and "double" in " ".join(kernel["types"]) for kernel in listed["kernels"]
    )
    assert TARGET in listed["targets"]


def test_a_later_bundle_is_newer_than_what_was_made_from_the_last(web):
    """make and FetchContent go by the times of files."""

    def times(path):
        with tarfile.open(
            fileobj=io.BytesIO(fetch(web, f"products/camera/{path}libraries/{TARGET}.tar").body)
        ) as bundle:
            return {entry.mtime for entry in bundle}

    for path in ("", "releases/1.0/"):
        (time_of_all,) = times(path)
        assert web.data.stat().st_ctime - 3600 < time_of_all <= time.time()
        assert times(path) == {time_of_all}
