"""A model without its weights. The command makes the same; client/outline/ explains the parts."""

import struct

from opkiln._outline import onnx_file, ort_file
from opkiln._outline.rules import NoModelError

__all__ = ["NoModelError", "outline_of"]

_SIGNATURE = b"\0opkiln outline\1"


def outline_of(file: memoryview, digest: str) -> bytes:
    try:
        model: bytes = (ort_file if bytes(file[4:8]) == b"ORTM" else onnx_file).without_weights(file)
    except (IndexError, RecursionError, struct.error):
        raise NoModelError from None
    return _SIGNATURE + f"{digest}{len(file):016}".encode() + model
