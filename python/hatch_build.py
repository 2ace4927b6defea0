"""Adds the generated API to the wheel, and the command if OPKILN_COMMAND names it."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.generated = tempfile.TemporaryDirectory()
        protos = Path(self.root, "proto")
        outputs = [f"--{kind}_out={self.generated.name}" for kind in ("python", "pyi", "grpc_python")]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}"]
        subprocess.run([*protoc, *outputs, *map(str, protos.rglob("*.proto"))], check=True)
        api = Path(self.generated.name, "opkiln/v1")
        (api / "__init__.py").touch()
        build_data["force_include"][str(api)] = "opkiln/v1"

        if command := os.environ.get("OPKILN_COMMAND"):
            build_data["shared_scripts"][str(Path(command).resolve())] = "opkiln"
            build_data["pure_python"] = False
            # It is linked statically, so any C library will do.
            machine = platform.machine()
            build_data["tag"] = f"py3-none-manylinux_2_17_{machine}.musllinux_1_1_{machine}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.generated.cleanup()
