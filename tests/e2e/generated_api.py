"""A stock grpcio client, as a user would generate it from proto/."""

import hashlib
import importlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

from harness import ROOT

NO_PROXY = [("grpc.enable_http_proxy", 0)]
CHUNK_BYTES = 1 << 20


class Api:
    Error = grpc.RpcError

    def __init__(self, folder: Path) -> None:
        protos = sorted((ROOT / "proto").rglob("*.proto"))
        outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}", *outputs, *protos], check=True
        )
        sys.path.append(str(folder))
        # Where our own package is on the path, the API joins it, as it does in the wheel.
        importlib.import_module("opkiln").__path__.append(str(folder / "opkiln"))
        self.members, self.usage, self.builds, self.service = (
            importlib.import_module(f"opkiln.v1.{name}")
            for name in ("members_pb2", "usage_pb2", "builds_pb2", "service_pb2_grpc")
        )

    def connect(self, address: str, credentials: Any = None) -> Any:
        if credentials:
            return self.service.OpkilnStub(grpc.secure_channel(address, credentials, NO_PROXY))
        return self.service.OpkilnStub(grpc.insecure_channel(address, NO_PROXY))

    def upload_parts(self, product: str, name: str, content: bytes) -> Iterator[Any]:
        digest = hashlib.sha256(content).hexdigest()
        member = {"name": name, "digest": digest, "size": len(content)}
        yield self.members.UploadRequest(header={"product": product, "members": [member]})
        for start in range(0, len(content), CHUNK_BYTES):
            yield self.members.UploadRequest(
                chunk={"digest": digest, "data": content[start : start + CHUNK_BYTES]}
            )
