"""The toolchains and emulators of other platforms, as tests/run --deep installs them."""

import contextlib
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BIN, Server
from tiny_models import manifest

FOLDER = BIN.parent / "toolchains"
ZIG = FOLDER / "tools/bin/zig"
PRODUCT = "devices"
CROSS_COMPILED = [
    pytest.mark.deep,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="they cross-compile from x86-64"),
]
QEMU_AARCH64 = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
X86_LOADER = ["/usr/i686-linux-gnu/lib/ld-linux.so.2", "--library-path", "/usr/i686-linux-gnu/lib"]
QEMU_ARMV7 = ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"]

# Debian has no NDK. This has the NDK's compiler, linker and C++ library, and glibc in
# place of Bionic, so that what it makes runs here.
NDK_COMPILER = """#!/bin/bash
words=("${{@/#--target=armv7a-linux-androideabi21/--target=armv7a-linux-gnueabihf}}")
exec {llvm}/{name} -Qunused-arguments -fuse-ld=lld -static-libgcc -nostdinc++ -isystem {headers} \\
  -isystem {jdk}/include -isystem {jdk}/include/linux "${{words[@]/%-linux-android21/-linux-gnu}}"
"""


def lay_out_ndk(folder, llvm_version, revision="27.2.12479018"):
    tools, llvm = folder / "toolchains/llvm/prebuilt/linux-x86_64/bin", f"/usr/lib/llvm-{llvm_version}/bin"
    tools.mkdir(parents=True)
    (folder / "source.properties").write_text(f"Pkg.Desc = Android NDK\nPkg.Revision = {revision}\n")
    headers = FOLDER / f"libc++-{llvm_version}/usr/lib/llvm-{llvm_version}/include/c++/v1"
    jdk = Path(shutil.which("javac")).resolve().parents[1]
    for name in ["clang", "clang++"]:
        (tools / name).write_text(NDK_COMPILER.format(llvm=llvm, name=name, headers=headers, jdk=jdk))
        (tools / name).chmod(0o755)
        os.utime(
            tools / name, (llvm_version, llvm_version)
        )  # The compiler cache knows a compiler by its time.
    for name in ["llvm-ar", "llvm-objcopy"]:
        (tools / name).symlink_to(f"{llvm}/{name}")
    return folder


def server_for_all_targets(folder, llvm_version=19):
    server = Server(folder, "--android-ndk", lay_out_ndk(folder / "an ndk", llvm_version))
    server.search_path += f":{ZIG.parent}"
    return server


@contextlib.contextmanager
def running_wine(prefix):
    """Gives the words that start a Windows program. Wine's own server stays between programs."""
    variables = [
        f"WINEPREFIX={prefix}",
        "WINEDEBUG=-all",
        "WINEDLLOVERRIDES=mscoree,mshtml=",
        "LC_ALL=C.UTF-8",
    ]
    prefix.mkdir(exist_ok=True)
    subprocess.run(["env", *variables, "wineserver", "--persistent"], check=True)
    try:
        subprocess.run(["env", *variables, "wine", "wineboot", "--init"], check=True)
        yield ["env", *variables, "wine"]
    finally:
        subprocess.run(["env", *variables, "wineserver", "--kill"], check=True)


def output_of(*words):
    return subprocess.check_output(words, text=True)


def api_of(bundle):
    header = (bundle / "include/opkiln.h").read_text().splitlines()
    return {line.split("(")[0].split()[-1] for line in header if line.startswith("OPKILN_API")}


def assert_weighed(bundle):
    """For the product of device_models.py."""
    library = manifest(bundle)["library"]
    assert library["bytes"] == (bundle / library["file"]).stat().st_size
    assert all(kernel["bytes"] > 0 for kernel in library["kernels"])
    conv = next(kernel for kernel in library["kernels"] if kernel["id"] == "Conv")
    assert (
        1000 < conv["bytes"] < library["bytes"] and 10_000 < library["runtime_bytes"] < library["bytes"] * 0.7
    )


def assert_small(server, bundle):
    plain = manifest(server.build(PRODUCT, target="x86-64"))["library"]["bytes"]
    assert manifest(bundle)["library"]["bytes"] <= 1.3 * plain


def assert_cpu_is_refused(words, lacking):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 2 and lacking in done.stderr, done.stderr
