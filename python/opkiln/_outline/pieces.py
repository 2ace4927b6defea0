"""Cuts a large protobuf message between its fields.

Protobuf takes several times a message's bytes to hold it, and copies all weights. So it is given a piece at a
time, and a field that is larger than a piece is left in the file until someone wants it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError

from opkiln._outline.rules import NoModelError

PIECE_BYTES = 1 << 18  # It holds the longest list of zero points that the rules keep.

_LONGEST_HEAD = 20  # A tag and a length.
_LONGEST_ITEM = 16  # A number or a mode of a tree, with its tag.
_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5


@dataclass(frozen=True)
class Extent:
    """Some bytes of a file."""

    file: BinaryIO
    start: int
    end: int

    def __len__(self) -> int:
        return self.end - self.start

    def read(self, most: int) -> bytes:
        self.file.seek(self.start)
        return self.file.read(min(most, len(self)))

    def after(self, count: int) -> Extent:
        return Extent(self.file, self.start + count, self.end)

    def chunks(self) -> Iterator[bytes]:
        return (self.after(it).read(PIECE_BYTES) for it in range(0, len(self), PIECE_BYTES))


class LongField(NamedTuple):
    number: int
    content: Extent


def head_of(number: int, length: int) -> bytes:
    """What comes before the content of a string, a message or a packed list."""

    def varint(value: int) -> bytes:
        return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)

    return varint(number << 3 | _BYTES) + varint(length)


def _varint_at(data: bytes, at: int) -> tuple[int, int]:
    """Its value and its end."""
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    raise NoModelError


def _field_at(data: bytes, at: int) -> tuple[int, int, int]:
    """Its number, and the start and the end of its content."""
    tag, at = _varint_at(data, at)
    if tag & 7 in (_FIXED32, _FIXED64):
        return tag >> 3, at, at + (4 if tag & 7 == _FIXED32 else 8)
    if tag & 7 not in (_VARINT, _BYTES):
        raise NoModelError
    value, after = _varint_at(data, at)
    return (tag >> 3, at, after) if tag & 7 == _VARINT else (tag >> 3, after, after + value)


def _ends_between_fields(data: bytes) -> bool:
    try:
        Empty.FromString(data)
    except DecodeError:
        return False
    return True


def _whole_fields(window: bytes) -> bytes:
    """Those that start it, up to the size of a piece."""
    # A list has millions of short fields, which only protobuf steps over fast enough.
    if _field_at(window, 0)[2] <= _LONGEST_ITEM:
        for end in range(PIECE_BYTES, PIECE_BYTES - _LONGEST_ITEM, -1):
            if _ends_between_fields(window[:end]):
                return window[:end]
    end = 0
    while (following := _field_at(window, end)[2]) <= PIECE_BYTES:
        end = following
    return window[:end]


def pieces_of(message: Extent) -> Iterator[bytes | LongField]:
    while len(message) > PIECE_BYTES:
        number, start, end = _field_at(message.read(_LONGEST_HEAD), 0)
        if end > len(message):
            raise NoModelError
        if end > PIECE_BYTES:
            yield LongField(number, Extent(message.file, message.start + start, message.start + end))
        else:
            yield (piece := _whole_fields(message.read(PIECE_BYTES + _LONGEST_HEAD)))
            end = len(piece)
        message = message.after(end)
    yield message.read(PIECE_BYTES)
