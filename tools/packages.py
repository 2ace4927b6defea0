"""Runs Python with another release of ONNX Runtime than the pinned one, from a cache that pip fills.

Its aarch64 package runs under qemu-user, with Debian's Python for that architecture.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opkiln/packages"
FIRST_WITH_NUMPY_2 = (1, 19)
PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"

# qemu's names for a CPU without float16 arithmetic, one with it, and one with SME as well.
ARM_CPUS = ["cortex-a53", "cortex-a76", "max"]
# ONNX Runtime does not start unless this file names an Arm CPU. It asks the kernel for the features.
CPUINFO = (
    "processor : {}\nFeatures : fp asimd\nCPU implementer : 0x41\nCPU architecture: 8\nCPU part : 0xd0b\n\n"
)


def numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def cached(folder: Path, fill: Callable[[Path], None]) -> Path:
    """The folder, which appears only once it is whole."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            fill(Path(draft, "content"))
            Path(draft, "content").rename(folder)
    return folder


def installed(requirement: str, for_arm: bool = False) -> Path:
    """A folder with that one package, without what it depends on."""

    def install(folder: Path) -> None:
        options = ["--quiet", "--no-compile", "--no-deps", "--disable-pip-version-check"]
        if for_arm:
            options += [f"--platform=manylinux{glibc}_aarch64" for glibc in ("2014", "_2_27", "_2_28")]
        target = ["--only-binary", ":all:", "--target", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, *target, requirement], check=True)

    return cached(CACHE / ("aarch64" if for_arm else "") / requirement.removesuffix(".*"), install)


def unpack_arm_system(root: Path) -> None:
    """apt gets a state of its own, so this needs no privileges and changes nothing on the machine."""
    state = root.with_name("apt")
    for folder in (state / "lists/partial", state / "archives/partial", root / "proc"):
        folder.mkdir(parents=True)
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "APT::Sandbox::User": "root",  # Its own user could not reach this folder.
        "Dir::Cache": state,
        "Dir::State": state,
        "Dir::State::status": os.devnull,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run(
        [*apt, "install", "--download-only", "--no-install-recommends", PYTHON, "libstdc++6"], check=True
    )
    for package in state.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    (root / "proc/cpuinfo").write_text("".join(map(CPUINFO.format, range(os.cpu_count() or 1))))


def onnx_of(opset: int) -> str:
    """Each release of ONNX has added one opset."""
    return f"onnx==1.{opset - 5}.*"


def python_with(release: str, *arguments: str | Path, onnx: str | None = None, cpu: str | None = None) -> str:
    """What Python prints for the arguments, with that release of ONNX Runtime, such as "1.21.1".

    What that depends on comes from this environment, of which only NumPy and pure Python work on ARM_CPUS.
    """
    requirements = [f"onnxruntime=={release}", *([onnx] if onnx else [])]
    if cpu or numbers(release) < FIRST_WITH_NUMPY_2:
        requirements.append("numpy==1.26.4")
    python: list[str | Path] = [sys.executable]
    path = [str(installed(requirement, for_arm=bool(cpu))) for requirement in requirements]
    if cpu:
        root = cached(CACHE / "aarch64" / PYTHON, unpack_arm_system)
        python = ["qemu-aarch64", "-L", root, "-cpu", cpu, root / "usr/bin" / PYTHON, "-S"]
        path.append(sysconfig.get_path("purelib"))
    variables = {
        "PYTHONPATH": os.pathsep.join(path),
        "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode"),
        "OPENBLAS_NUM_THREADS": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    return subprocess.run(
        [*python, *arguments], env=os.environ | variables, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
