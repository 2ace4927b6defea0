"""The Android targets, built with an NDK's parts and run on the desktop JVM; see toolchains.py."""

import json
import re
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

from device_models import Case
from harness import ROOT, Server
from toolchains import (
    CROSS_COMPILED,
    PRODUCT,
    QEMU_AARCH64,
    QEMU_ARMV7,
    X86_LOADER,
    assert_small,
    assert_weighed,
    output_of,
    server_for_all_targets,
)

ABIS = ["arm64-v8a", "armeabi-v7a", "x86", "x86_64"]  # Those that Gradle builds by default.


def cross_compiled(test):
    for mark in CROSS_COMPILED:
        test = mark(test)
    return test


@pytest.fixture(scope="module")
def archive(device_server):
    """The folder of the unpacked .aar, which lies beside its POM."""
    (aar,) = device_server.build(PRODUCT, target="android").rglob("*.aar")
    with zipfile.ZipFile(aar) as packed:
        packed.extractall(aar.with_suffix(".unpacked"))
    return aar.with_suffix(".unpacked")


@cross_compiled
@pytest.mark.parametrize(
    ("target", "emulator"),
    [
        ("android-arm64", QEMU_AARCH64),
        ("android-armv7", QEMU_ARMV7),
        ("android-x86-64", []),
        ("android-x86", X86_LOADER),
    ],
)
def test_each_abi_runs(device_server, cases, target, emulator):
    bundle = device_server.build(PRODUCT, target=target)
    for case in cases:
        case.check(case.run(*emulator, bundle / "bin/opkiln-run"))
    assert_weighed(bundle)
    assert_small(device_server, bundle)


@cross_compiled
def test_an_older_ndk(cases, tmp_path):
    with server_for_all_targets(tmp_path, llvm_version=16) as server:
        server.upload(PRODUCT, cases[0].path)
        cases[0].check(
            cases[0].run(*QEMU_AARCH64, server.build(PRODUCT, target="android-arm64") / "bin/opkiln-run")
        )


@cross_compiled
def test_the_archive_has_the_published_layout(archive):
    assert ElementTree.parse(archive / "AndroidManifest.xml").getroot().get("package") == "dev.opkiln"
    (pom,) = archive.parent.glob("*.pom")
    assert ElementTree.parse(pom).findtext("{*}packaging") == "aar"
    assert json.loads((archive / "prefab/prefab.json").read_text()) == {
        "schema_version": 2,
        "name": "opkiln",
        "dependencies": [],
    }
    module = archive / "prefab/modules/opkiln"
    assert (module / "include/opkiln.h").exists() and (archive / "R.txt").exists()
    for abi in ABIS:
        described = json.loads((module / f"libs/android.{abi}/abi.json").read_text())
        assert described == {"abi": abi, "api": 21, "ndk": 27, "stl": "none", "static": False}
        # Gradle packages both, and refuses two files of one name unless they are equal.
        copies = [module / f"libs/android.{abi}/libopkiln.so", archive / "jni" / abi / "libopkiln.so"]
        assert copies[0].read_bytes() == copies[1].read_bytes()
        for library in ("libopkiln.so", "libopkiln_jni.so"):
            alignments = re.findall(
                r"LOAD .* (0x\w+)\n", output_of("readelf", "-lW", archive / "jni" / abi / library)
            )
            assert alignments and all(int(alignment, 16) >= 16384 for alignment in alignments)
        assert (
            sum((archive / name).stat().st_size for name in ("classes.jar", f"jni/{abi}/libopkiln_jni.so"))
            <= 15_000
        )
    assert all(name.startswith("dev/opkiln/") for name in zipfile.ZipFile(archive / "classes.jar").namelist())


@cross_compiled
def test_java_runs_a_model_and_turns_misuse_into_exceptions(archive, cases, tmp_path):
    sources = list((ROOT / "tests/e2e/programs").rglob("*.java"))
    subprocess.run(
        ["javac", "-Xlint:all", "-Werror", "-cp", archive / "classes.jar", "-d", tmp_path, *sources],
        check=True,
    )
    java = [
        "java",
        "-Xcheck:jni",
        f"-Djava.library.path={archive / 'jni/x86_64'}",
        "-cp",
        f"{tmp_path}:{archive / 'classes.jar'}",
    ]
    lines = output_of(*java, "App", cases[0].path).splitlines()
    for line in lines[:3]:
        Case(cases[0].path, {"image": np.full((1, 3, 8, 8), 0.5, np.float32)}).check(
            [np.float32([json.loads(line)])]
        )
    assert len(lines) == 13 and all(line.endswith("Exception") for line in lines[3:]), lines


def test_a_missing_or_old_ndk_is_refused_before_anything_is_queued(tmp_path):
    old = tmp_path / "old"
    old.mkdir()
    (old / "source.properties").write_text("Pkg.Revision = 21.4.7075529\n")
    for ndk in (old, tmp_path / "missing"):
        with Server(tmp_path / "server", "--android-ndk", ndk) as server:
            server.call("pin", "-p", PRODUCT, "Relu")
            assert "NDK" in server.refusal(
                "build", "-p", PRODUCT, "--target", "android-arm64", "-o", tmp_path
            )
            assert "android" not in server.text("builds", "list") and "NDK" in server.text("targets")
