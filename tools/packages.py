"""Runs Python with another release of ONNX Runtime than the pinned one, from a cache that pip fills."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opkiln/packages"
FIRST_WITH_NUMPY_2 = (1, 19)


def numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def installed(requirement: str) -> Path:
    """A folder with that one package. What it depends on comes from this environment."""
    folder = CACHE / requirement.removesuffix(".*")
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as draft:
            options = ["--quiet", "--no-compile", "--no-deps", "--disable-pip-version-check"]
            target = ["--only-binary", ":all:", "--target", f"{draft}/package"]
            subprocess.run(
                [sys.executable, "-m", "pip", "install", *options, *target, requirement], check=True
            )
            Path(draft, "package").rename(folder)
    return folder


def onnx_of(opset: int) -> str:
    """Each release of ONNX has added one opset."""
    return f"onnx==1.{opset - 5}.*"


def python_with(release: str, *arguments: str | Path, onnx: str | None = None) -> str:
    """What Python prints for the arguments, with that release of ONNX Runtime, such as "1.21.1"."""
    requirements = [f"onnxruntime=={release}", *([onnx] if onnx else [])]
    if numbers(release) < FIRST_WITH_NUMPY_2:
        requirements.append("numpy==1.26.4")
    path = os.pathsep.join(str(installed(requirement)) for requirement in requirements)
    return subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "PYTHONPATH": path, "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode")},
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
