"""Libraries for Apple, Windows, and old or small Linux."""

import plistlib
import re
import shutil
import subprocess

import pytest

from device_models import Case
from harness import ROOT, TARGET
from tiny_models import binary, manifest
from toolchains import (
    CROSS_COMPILED,
    FOLDER,
    PRODUCT,
    QEMU_ARMV7,
    ZIG,
    api_of,
    assert_small,
    assert_weighed,
    output_of,
)

pytestmark = CROSS_COMPILED


@pytest.fixture
def server(device_server):
    return device_server


def test_armv7(server, cases):
    bundle = server.build(PRODUCT, target="armv7")
    for case in cases:
        case.check(case.run(*QEMU_ARMV7, "-cpu", "cortex-a9", bundle / "bin/opkiln-run"))
    assert_weighed(bundle)
    assert_small(server, bundle)


@pytest.mark.parametrize("target", ["x86-64", "x86-64-v3", "x86-64-v4", "aarch64", "armv7"])
def test_linux_needs_at_most_glibc_2_17(server, target):
    bundle = server.build(PRODUCT, "--api", "onnxruntime", target=target)
    for file in ("lib/libopkiln.so", "lib/libonnxruntime.so", "bin/opkiln-run"):
        versions = re.findall(r"Name: GLIBC_2\.(\d+)", output_of("readelf", "-V", bundle / file))
        assert versions and max(map(int, versions)) <= 17, file


def test_it_runs_on_glibc_2_17(server, cases):
    bundle, libraries = server.build(PRODUCT), FOLDER / "glibc/x86_64-conda-linux-gnu/sysroot/lib64"
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", f"{libraries}:{bundle / 'lib'}"]
    for case in cases:
        case.check(case.run(*loader, bundle / "bin/opkiln-run"))


def test_windows(server, cases, wine, tmp_path):
    bundle = server.build(PRODUCT, "--api", "onnxruntime", target="windows-x86-64")
    for case in cases:
        renamed = Case(
            shutil.copy(case.path, tmp_path / f"модель {case.path.name}"), case.inputs, case.tolerance
        )
        renamed.check(renamed.run(*wine, bundle / "bin/opkiln-run.exe"))
    for name in ("opkiln.dll", "onnxruntime.dll", "opkiln-run.exe"):
        needed = re.findall(
            r"DLL Name: (\S+)", output_of("x86_64-w64-mingw32-objdump", "-p", bundle / "bin" / name)
        )
        beside_the_c_runtime = {dll.lower() for dll in needed if not dll.startswith("api-ms-win-crt-")}
        assert beside_the_c_runtime <= {"kernel32.dll", "opkiln.dll"}
    assert_weighed(bundle)
    assert_small(server, server.build(PRODUCT, target="windows-x86-64"))

    program = tmp_path / "wide.exe"
    source = ROOT / "tests/e2e/programs/wide_paths.c"
    subprocess.run(
        [
            "x86_64-w64-mingw32-gcc",
            "-municode",
            source,
            shutil.copy(bundle / "bin/onnxruntime.dll", tmp_path),
            "-o",
            program,
        ],
        check=True,
    )
    assert output_of(*wine, program, renamed.path).strip() == "1 input"


@pytest.mark.parametrize(("target", "cpu"), [("macos-arm64", "arm64"), ("macos-x86-64", "x86_64")])
def test_macos(server, target, cpu):
    bundle = server.build(PRODUCT, target=target)
    library = bundle / "lib/libopkiln.dylib"
    assert cpu.upper() in output_of("llvm-objdump", "--macho", "--private-header", library).split()
    exported = set(output_of("llvm-nm", "-gUj", library).split())
    assert exported - {"___dso_handle", "__mh_dylib_header"} == {f"_{name}" for name in api_of(bundle)}
    needed = re.findall(r"\t(\S+)", output_of("llvm-objdump", "--macho", "--dylibs-used", library))
    assert set(needed) == {"@rpath/libopkiln.dylib", "/usr/lib/libSystem.B.dylib"}
    assert (bundle / "lib/libopkiln.a").exists()
    assert_weighed(bundle)
    assert_small(server, bundle)


def test_the_swift_package_compiles_for_ios(server, product, tmp_path):
    """With Zig's headers for macOS, as no SDK for iOS can be installed."""
    server.upload(product, binary(tmp_path / "add.onnx"))
    server.call("build", "-p", product, "--source", "-o", tmp_path / "opkiln")
    root, package = tmp_path / "opkiln/kernels", (tmp_path / "opkiln/Package.swift").read_text()
    sources, unused, flags = (
        re.findall(r'"(.*)"', text) for text in re.findall(r"\[String\] = \[(.*?)\n\]", package, re.DOTALL)
    )
    assert sources and all((root / name).exists() for name in [*sources, *unused])
    assert "NSPrivacyAccessedAPITypes" in plistlib.loads((root / "apple/PrivacyInfo.xcprivacy").read_bytes())
    assert "module opkiln" in (root / "include/module.modulemap").read_text()
    zig = ZIG.parents[1] / "lib/zig"
    headers = [f"-I{root}", f"-I{root}/../include", f"-I{root}/../third_party", "-nostdinc++"]
    headers += [
        f"-isystem{FOLDER}/libc++-19/usr/lib/llvm-19/include/c++/v1",
        f"-idirafter{zig}/libc/include/any-macos-any",
    ]
    for source in sources:
        words = [
            "clang++-19",
            "--target=arm64-apple-ios13",
            "-std=c++20",
            "-nostdlibinc",
            *headers,
            *flags,
            "-c",
            source,
            "-o",
            tmp_path / "part.o",
        ]
        subprocess.run(words, cwd=root, check=True)
        assert "platform ios" in output_of(
            "llvm-objdump", "--macho", "--private-headers", tmp_path / "part.o"
        )


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_a_source_bundle_and_the_server_give_the_same_library(server, tmp_path, optimize):
    server.call("build", "-p", PRODUCT, "--optimize", optimize, "--source", "-o", tmp_path / "sources")
    bundle = server.build(PRODUCT, "--optimize", optimize)
    library = manifest(bundle)["library"]
    configure = [
        "cmake",
        "-G",
        "Ninja",
        "-S",
        tmp_path / "sources",
        f"-DCMAKE_CXX_FLAGS=-march={TARGET} '-DOPKILN_BUILD_KEY=\"{library['key']}\"'",
        f"-DCMAKE_C_STANDARD_LIBRARIES=-Wl,--build-id=0x{library['debug_files'][0]['build_id']}",
        f"-DCMAKE_C_FLAGS=-march={TARGET}",
    ]
    subprocess.run(configure, cwd=tmp_path, check=True)
    subprocess.run(["ninja"], cwd=tmp_path, check=True)
    for name, folder in {"theirs": tmp_path, "ours": bundle}.items():
        subprocess.run(["objcopy", "-O", "binary", folder / "lib/libopkiln.so", tmp_path / name], check=True)
    assert (tmp_path / "theirs").read_bytes() == (tmp_path / "ours").read_bytes()
