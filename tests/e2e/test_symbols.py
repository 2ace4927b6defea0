"""Build IDs, the symbols that they lead to, and the parts list."""

import ctypes
import hashlib
import json
import os
import re
import shutil
import subprocess
import zipfile

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

import opkiln
from harness import ROOT, TARGET, Server
from tiny_models import binary, files_in, manifest, save
from toolchains import output_of, server_for_all_targets
from web_fleet import HTTP, fetch

# It gives the library a tensor whose data is not there.
CRASH = """
#include <opkiln.h>
int main(int argc, char** argv) {
  const int64_t dims[] = {4};
  opkiln_tensor x = {"x", OPKILN_FLOAT, 1, dims, (void*)16, 16};
  return opkiln_run(opkiln_open(argv[1], 1, 0), &x, 1, 0) != 0;
}
"""


def build_id(library):
    return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", library))[1]


def ids_of(bundle):
    files = manifest(bundle)["library"]["debug_files"]
    return {file["path"].removeprefix("symbols/"): file["build_id"] for file in files}


def assert_names_a_line(symbols, address):
    assert re.search(
        r"kernels/\w+/\w+\.(cc|h):[1-9]", output_of("llvm-symbolizer", "--obj", symbols, address)
    )


@pytest.fixture
def kiln(tmp_path):
    with Server(tmp_path / "server", *HTTP, "--retention-days", 0, "--no-build-ahead") as server:
        server.upload("camera", binary(tmp_path / "add.onnx"))
        yield server


@pytest.mark.parametrize("optimize", ["speed", pytest.param("size", marks=pytest.mark.deep)])
def test_gdb_names_the_line_of_a_crash_in_a_stripped_library(kiln, tmp_path, optimize):
    bundle = kiln.build("camera", "--optimize", optimize)
    assert not re.search(r"\.debug|\.symtab", output_of("readelf", "-S", bundle / "lib/libopkiln.so"))
    assert ".debug" not in output_of("readelf", "-S", bundle / "lib/libopkiln.a")
    (tmp_path / "crash.c").write_text(CRASH)
    flags = [f"-I{bundle}/include", f"-L{bundle}/lib", f"-Wl,-rpath,{bundle}/lib", "-lopkiln"]
    subprocess.run(["gcc", "crash.c", "-o", "crash", *flags], cwd=tmp_path, check=True)
    (tmp_path / "headers").write_text(f"Authorization: Bearer {kiln.use_new_token('me', 'read', 'camera')}\n")
    variables = {
        "PATH": os.environ["PATH"],
        "DEBUGINFOD_URLS": kiln.url,
        "DEBUGINFOD_HEADERS_FILE": tmp_path / "headers",
        "DEBUGINFOD_CACHE_PATH": tmp_path / "cache",
    }
    gdb = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled on", "-ex", "run", "-ex", "bt", "--args"]
    trace = subprocess.run(
        [*gdb, "./crash", "add.onnx"], cwd=tmp_path, env=variables, capture_output=True, text=True
    ).stdout
    *frames, outermost = re.findall(r"^#\d+ .*", trace, re.MULTILINE)
    assert "SIGSEGV" in trace and " main " in outermost and "kernels/api/" in frames[-1]
    places = [re.search(r" at (kernels/\S+):(\d+)$", frame) for frame in frames]
    assert "??" not in trace
    for file, line in (place.groups() for place in places if place):
        assert (ROOT / file).read_text().splitlines()[int(line) - 1].strip()


def test_a_release_keeps_its_symbols_through_collection_and_backup(kiln, tmp_path):
    kiln.call("release", "create", "camera@1", "--target", f"{TARGET}+onnxruntime")
    kiln.call("release", "download", "camera@1", "-o", plain := tmp_path / "plain")
    unreleased = build_id(kiln.build("camera") / "lib/libopkiln.so")
    fetch(kiln, f"buildid/{unreleased}/debuginfo")
    kiln.task("backup", tmp_path / "backup")
    assert kiln.json("gc")["builds_removed"] == 2
    fetch(kiln, f"buildid/{unreleased}/debuginfo", status=404)
    kiln.restart()
    assert "set aside" not in kiln.log
    (restored := Server(tmp_path / "restored", *HTTP)).task("restore", tmp_path / "backup")
    with restored:
        for server in kiln, restored:
            server.task("verify")
            server.call(
                "release", "download", "camera@1", "--symbols", "-o", whole := server.folder / "whole"
            )
            assert files_in(plain).items() < files_in(whole).items()
            assert set(ids_of(plain)) == {"libopkiln.so", "libonnxruntime.so"}
            for name, number in ids_of(plain).items():
                assert number == build_id(plain / "lib" / name) == build_id(whole / "symbols" / name)
                assert (
                    fetch(server, f"buildid/{number}/debuginfo").body
                    == (whole / "symbols" / name).read_bytes()
                )

    kiln.use_new_token("radar", "admin", "radar")
    fetch(kiln, path := f"buildid/{number}/debuginfo", status=401)
    fetch(kiln, path, {"Authorization": f"Bearer {kiln.variables['OPKILN_TOKEN']}"}, status=404)
    fetch(kiln, path, {"Authorization": f"Bearer {kiln.use_new_token('camera', 'read', 'camera')}"})


def test_damaged_symbols_are_never_served_and_are_built_again(kiln, api, tmp_path):
    (file,) = manifest(kiln.build("camera"))["library"]["debug_files"]
    (blob,) = kiln.data.rglob(f"*{file['digest'][-60:]}")
    blob.chmod(0o644)
    blob.write_bytes(b"damaged")
    fetch(kiln, f"buildid/{file['build_id']}/debuginfo", status=500)
    with opkiln.Client(kiln.address) as client:
        client.build("camera", tmp_path / "again", target=TARGET, symbols=True)
    assert hashlib.sha256((tmp_path / "again" / file["path"]).read_bytes()).hexdigest() == file["digest"]


def test_a_library_tells_its_version_and_key(kiln):
    bundle = kiln.build("camera")
    version = ctypes.CDLL(bundle / "lib/libopkiln.so").opkiln_version
    version.restype = ctypes.c_char_p
    key = manifest(bundle)["library"]["key"]
    assert version().decode() == f"{kiln.text('--version').strip()}+{key}"
    assert build_id(bundle / "lib/libopkiln.so")[:24] == key[:24]


def test_an_upgraded_compiler_is_noticed_without_a_restart(tmp_path):
    (compiler := tmp_path / "g++").symlink_to(real := shutil.which("g++"))
    server = Server(tmp_path / "server")
    server.search_path = f"{tmp_path}:{server.search_path}"
    with server:
        assert "patched" not in server.text("targets")
        compiler.unlink()
        compiler.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "g++ patched" || exec {real} "$@"\n')
        compiler.chmod(0o755)
        assert "patched" in server.text("targets")


def parts_of(bundle):
    """Its parts list must be valid, and have the digest of each other file."""
    text = (bundle / "sbom.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    parts = {part["name"]: part for part in json.loads(text)["components"]}
    for path, content in files_in(bundle).items():
        if path not in ("sbom.cdx.json", "manifest.json") and not path.startswith("symbols/"):
            assert parts.pop(path)["hashes"][0]["content"] == hashlib.sha256(content).hexdigest()
    assert "licenses" not in parts.pop("opkiln")
    for name, part in parts.items():
        assert re.fullmatch(r"[\d.]+", part["version"]) and part["licenses"]
        assert f"{name} {part['version']}" in (bundle / "licenses/NOTICE.txt").read_text()
    return {name: part["version"] for name, part in parts.items()}


def test_each_bundle_lists_its_parts(kiln, tmp_path):
    bundle, gcc = kiln.build("camera"), output_of("g++", "-dumpfullversion").strip()
    assert parts_of(bundle) == {
        "Highway": output_of("pkg-config", "--modversion", "libhwy").strip(),
        "FlatBuffers": output_of("flatc", "--version").split()[-1],
        "libstdc++": gcc,
        "libgcc": gcc,
    }
    assert gcc in str(json.loads((bundle / "sbom.cdx.json").read_text())["metadata"]["tools"])
    kiln.call("build", "-p", "camera", "--source", "-o", tmp_path / "sources")
    assert "Highway" in parts_of(tmp_path / "sources")
    kiln.upload(
        "text", save(tmp_path / "text.onnx", "g (string[2] x) => (string[?] y) { y = StringNormalizer(x) }")
    )
    assert "Unicode's letter cases" in parts_of(kiln.build("text"))


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    with server_for_all_targets(tmp_path_factory.mktemp("symbols")) as server:
        server.upload("camera", binary(server.folder / "add.onnx"))
        yield lambda target: server.build("camera", "--symbols", target=target)


@pytest.mark.deep
def test_android(build, tmp_path):
    bundle = build("android")
    zipfile.ZipFile(bundle / "lib/opkiln.aar").extractall(tmp_path / "aar")
    zipfile.ZipFile(bundle / "symbols/native-debug-symbols.zip").extractall(tmp_path / "play")
    assert set(files_in(tmp_path / "play")) == set(files_in(tmp_path / "aar/jni")) == set(ids_of(bundle))
    assert len(set(ids_of(bundle).values())) == 8
    for name, number in ids_of(bundle).items():
        assert number == build_id(tmp_path / "aar/jni" / name) == build_id(tmp_path / "play" / name)
    start = re.search(
        r"(\w+) T opkiln_run", output_of("llvm-nm", "-D", bundle / "arm64-v8a/lib/libopkiln.so")
    )[1]
    assert_names_a_line(tmp_path / "play/arm64-v8a/libopkiln.so", f"0x{start}")
    assert {"libc++", "compiler-rt"} < set(parts_of(bundle))


@pytest.mark.deep
def test_macos(build):
    bundle = build("macos-arm64")
    library, dsym = bundle / "lib/libopkiln.dylib", bundle / "symbols/libopkiln.dylib.dSYM"
    (uuid,) = {output_of("llvm-dwarfdump", "--uuid", it).split()[1] for it in (library, dsym)}
    assert uuid.replace("-", "").lower() in ids_of(bundle).values()
    dwarf = dsym / "Contents/Resources/DWARF/libopkiln.dylib"
    functions = [re.findall(r"(\w+) T _opkiln_", output_of("llvm-nm", it)) for it in (library, dwarf)]
    assert functions[0] == functions[1]
    assert_names_a_line(dwarf, f"0x{functions[0][0]}")
    assert "debug" not in output_of("llvm-objdump", "-h", bundle / "lib/libopkiln.a")
    assert "libc++" in parts_of(bundle)


@pytest.mark.deep
def test_windows(build):
    bundle = build("windows-x86-64")
    for file in "bin/opkiln.dll", "symbols/opkiln.dll":
        headers = output_of("x86_64-w64-mingw32-objdump", "-p", bundle / file)
        assert f"RSDS signature {ids_of(bundle)['opkiln.dll']}" in headers
        assert re.search(r"Time/Date\s.* 19(69|70)", headers)
    start = re.search(r"(\w+) T opkiln_run", output_of("llvm-nm", bundle / "symbols/opkiln.dll"))[1]
    assert_names_a_line(bundle / "symbols/opkiln.dll", f"0x{start}")
    for file in "bin/opkiln.dll", "lib/libopkiln.a":
        assert ".debug" not in output_of("llvm-objdump", "-h", bundle / file)
    assert "mingw-w64" in parts_of(bundle)


@pytest.mark.deep
def test_webassembly(build):
    bundle = build("wasm32")
    module, named = ((bundle / folder / "opkiln.wasm").read_bytes() for folder in ("lib", "symbols"))
    section = b"\0\x1a\x08build_id\x10" + bytes.fromhex(ids_of(bundle)["opkiln.wasm"])
    assert module.endswith(section) and named.endswith(section)
    assert named.startswith(module.removesuffix(section)) and b"opkiln::" not in module
    sources = json.loads((bundle / "symbols/opkiln.wasm.map").read_text())["sources"]
    assert any(source.endswith("kernels/api/c_api.cc") for source in sources)
    assert "Emscripten" in parts_of(bundle)
