"""The Java binding on the desktop JVM, over the library with every kernel."""

import shutil
import subprocess
from pathlib import Path

from harness import BIN, ROOT


def compiled(program: Path, folder: Path) -> list[str]:
    """The words that run it."""
    kernels, libraries = ROOT / "kernels", BIN.parent / "lib"
    jdk = Path(shutil.which("javac") or "javac").resolve().parents[1]
    includes = [f"-I{path}" for path in (kernels, jdk / "include", jdk / "include/linux")]
    inputs = [kernels / "java/jni.cc", libraries / "libopkiln.so"]
    subprocess.run(
        [
            "g++",
            "-std=c++20",
            "-Os",
            "-shared",
            "-fPIC",
            *includes,
            *inputs,
            "-o",
            folder / "libopkiln_jni.so",
        ],
        check=True,
    )
    subprocess.run(["javac", "-sourcepath", kernels / "java", "-d", folder, program], check=True)
    return ["java", "-cp", str(folder), f"-Djava.library.path={folder}:{libraries}", program.stem]
