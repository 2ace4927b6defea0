"""A model without its weights. The command makes the same, by the same rules.json."""

import mmap
import struct
from collections.abc import Sequence
from pathlib import Path

from google.protobuf.message import DecodeError

from opkiln._outline import onnx_file, ort_file
from opkiln._outline.pieces import PIECE_BYTES, Extent
from opkiln._outline.rules import NoModelError

__all__ = ["NoModelError", "external_locations", "outline_of"]

_SIGNATURE = b"\0opkiln outline\1"
_MALFORMED = (DecodeError, IndexError, NoModelError, RecursionError, struct.error)


def outline_of(path: Path, digest: str) -> Sequence[bytes | memoryview]:
    """In parts, which are not joined, as that would take their memory twice."""
    size = path.stat().st_size
    header = _SIGNATURE + f"{digest}{size:016}".encode()
    try:
        with path.open("rb") as file:
            if file.read(8)[4:] != b"ORTM":
                return [header, *onnx_file.Filter(Extent(file, 0, size)).parts]
            return [
                header,
                ort_file.without_weights(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))),
            ]
    except _MALFORMED:
        raise NoModelError from None


def external_locations(path: Path) -> set[bytes]:
    """Where an .onnx model says that its external weights are. Any other file names none."""
    try:
        with path.open("rb") as file:
            whole = Extent(file, 0, path.stat().st_size)
            # Most models never say the word, and to search is quicker than to parse.
            windows = (whole.after(at).read(PIECE_BYTES + 8) for at in range(0, len(whole), PIECE_BYTES))
            return onnx_file.Filter(whole).locations if any(b"location" in it for it in windows) else set()
    except _MALFORMED:
        return set()  # The server says what is wrong with it.
