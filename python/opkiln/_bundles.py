"""Bundles on their way from a server."""

import io
import tarfile
from pathlib import Path, PurePosixPath, PureWindowsPath

from opkiln.errors import Error


def unpack(archive: bytes, folder: Path) -> None:
    """Writes nothing unless all are plain files inside the folder."""
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
        for entry in tar.getmembers():
            spellings = (PurePosixPath(entry.name), PureWindowsPath(entry.name))
            if not entry.isfile() or any(it.anchor or ".." in it.parts for it in spellings):
                raise Error(f"bad archive: {entry.name} is not a plain file inside its folder")
        for entry in tar.getmembers():
            path = folder / entry.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # A session that runs on the old file keeps it.
            path.write_bytes(archive[entry.offset_data : entry.offset_data + entry.size])
            path.chmod(entry.mode & 0o755)
