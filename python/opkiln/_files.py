"""Local files on their way to a server, and bundles on their way back."""

import hashlib
import io
import mmap
import os
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from opkiln._outline import NoModelError, outline_of
from opkiln.errors import Error

AnyPath = str | os.PathLike[str]

_CHUNK_BYTES = 1 << 20
_MOST_BYTES = 2 << 30
_SUFFIXES = (".onnx", ".ort", ".config")


@dataclass
class Payload:
    """What is sent for a member: its file, or the outline that stands for it."""

    name: str
    path: Path
    digest: str
    size: int
    outline: bytes | None = None

    def chunks(self) -> Iterator[bytes]:
        with io.BytesIO(self.outline) if self.outline else self.path.open("rb") as content:
            while chunk := content.read(_CHUNK_BYTES):
                yield chunk


def _named_files(path: Path) -> list[tuple[str, Path]]:
    if not path.is_dir():
        return [(path.name, path)]
    files: list[Path] = []
    for parent, folders, names in os.walk(path, followlinks=True):
        folders[:] = [it for it in folders if not it.startswith(".")]
        files += [
            Path(parent, it) for it in names if it.lower().endswith(_SUFFIXES) and not it.startswith(".")
        ]
    if not files:
        raise Error(f"{path} holds no .onnx, .ort or .config file")
    return sorted((file.relative_to(path).as_posix(), file) for file in files)


def _payload(name: str, path: Path, no_weights: bool) -> Payload:
    size = path.stat().st_size
    if not 0 < size <= _MOST_BYTES:
        raise Error(f"{path}: {'it is larger than the limit of 2 GiB' if size else 'the file is empty'}")
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    whole = Payload(name, path, hashlib.sha256(content).hexdigest(), size)
    if not no_weights:
        return whole
    try:
        outline = outline_of(content, whole.digest)
    except NoModelError:
        if path.suffix.lower() == ".config":
            return whole
        raise Error(
            f"{path}: it is no whole .onnx or .ort model, so its weights cannot be taken out"
        ) from None
    return Payload(name, path, hashlib.sha256(outline).hexdigest(), len(outline), outline)


def payloads_of(paths: Iterable[AnyPath], no_weights: bool) -> list[Payload]:
    """A folder stands for the models and configs below it, as it does for the command."""
    return [_payload(*named, no_weights) for path in paths for named in _named_files(Path(path))]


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
