"""Writes an .ort file anew from the listed fields."""

import math
import mmap
import struct
from typing import Any

import flatbuffers
import numpy as np

from opkiln._outline import rules
from opkiln._outline.rules import WIDTHS, Field, NoModelError, Place

_LAYOUTS = rules.layouts_of("ort")
_NUMBERS = {"fixed8": ("<B", "Uint8"), "fixed32": ("<I", "Uint32"), "fixed64": ("<Q", "Uint64")}
_NO_OFFSET = (1 << 64) - 1
_STRINGS_AT_ONCE = 1 << 14


class _Table:
    """Its fields are read only within the file."""

    def __init__(self, file: memoryview, layout: str, start: int) -> None:
        self.file, self.layout = file, layout
        slots = start - _number_at(file, "<i", start)
        count = (_number_at(file, "<H", slots) - 4) // 2
        offsets = struct.unpack_from(f"<{max(count, 0)}H", file, slots + 4)
        self.positions = {
            it.name: start + offsets[it.number]
            for it in _LAYOUTS[layout].values()
            if it.number < count and offsets[it.number]
        }

    def number(self, name: str, default: int = 0) -> int:
        at = self.positions.get(name)
        return (
            default
            if at is None
            else _number_at(self.file, _NUMBERS[_LAYOUTS[self.layout][name].kind][0], at)
        )

    def items(self, name: str, width: int = 1) -> memoryview:
        """The bytes of a string or a list."""
        at = self.positions.get(name)
        return memoryview(b"") if at is None else _items_at(self.file, _follow(self.file, at), width)

    def text(self, name: str) -> bytes:
        return bytes(self.items(name))


def _number_at(file: memoryview, form: str, at: int) -> int:
    if at < 0:
        raise NoModelError
    return int(struct.unpack_from(form, file, at)[0])


def _follow(file: memoryview, at: int) -> int:
    return at + _number_at(file, "<I", at)


def _items_at(file: memoryview, at: int, width: int) -> memoryview:
    end = at + 4 + width * _number_at(file, "<I", at)
    if end > len(file):
        raise NoModelError
    return file[at + 4 : end]


def _withholds_elements(tensor: _Table, place: Place) -> bool:
    if "raw" not in tensor.positions and tensor.number("offset", _NO_OFFSET) < 1 << 63:
        return False
    count = math.prod(size for (size,) in struct.iter_unpack("<Q", tensor.items("dims", 8)))
    raw = tensor.items("raw")
    return not rules.keeps_tensor(
        place, tensor.number("element"), count, len(raw), lambda it: set(raw) <= {it}
    )


def _place_within(table: _Table, outer: Place) -> Place:
    if table.layout == "Node":
        return Place(table.text("domain"))
    return Place(outer.domain, table.text("name")) if table.layout == "Attribute" else Place()


class _Copier:
    def __init__(self, file: memoryview) -> None:
        self.file = file
        self.out = flatbuffers.Builder(0)
        # The builder's own buffer would take all of its memory at once, and more each time that it doubles.
        self.out.head = len(file) // 8 * 8
        self.out.Bytes = mmap.mmap(-1, self.out.head)
        self.texts: dict[bytes, int] = {}
        self.budget = 16 * len(
            file
        )  # Tables may share their parts, so a small file could unfold without end.

    def spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise NoModelError

    def text(self, text: bytes) -> int:
        self.spend(len(text) + 4)
        if text not in self.texts:
            self.texts[text] = self.out.CreateString(text)
        return self.texts[text]

    def vector(self, count: int, width: int) -> tuple[int, memoryview]:
        """Its offset, and its items, which are zeros until they are filled."""
        self.spend(count * width)
        self.out.StartVector(width, count, width)
        self.out.head -= count * width
        items = memoryview(self.out.Bytes)[self.out.head : self.out.head + count * width]
        return self.out.EndVector(), items

    def offsets(self, targets: Any) -> int:
        vector, items = self.vector(len(targets), 4)
        distances = np.frombuffer(items, "<u4")
        distances[:] = (
            vector - 4 - 4 * np.arange(len(targets), dtype=np.uint32) - np.asarray(targets, np.uint32)
        )
        return vector

    def strings(self, at: int, is_in_attribute: bool) -> Any:
        """The offsets of their copies. A forest has millions, so they are found with NumPy."""
        distances = np.frombuffer(_items_at(self.file, at, 4), "<u4")
        words = np.frombuffer(self.file, "<u4", len(self.file) // 4)
        copies = np.empty(len(distances), np.uint32)
        for first in range(0, len(distances), _STRINGS_AT_ONCE):
            some = distances[first : first + _STRINGS_AT_ONCE]
            starts = at + 8 + 4 * (first + np.arange(len(some))) + some
            lengths = words[starts // 4 - 1]
            if (starts % 4).any() or (starts + lengths > len(self.file)).any():
                raise NoModelError
            if is_in_attribute:
                lengths = np.where(lengths <= rules.LONGEST_STRING, lengths, 0)
            spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
            copies[first : first + len(some)] = [self.text(self.file[a:b].tobytes()) for a, b in spans]
        return copies

    def list_of(self, field: Field, at: int, place: Place, is_in_attribute: bool) -> int:
        width = WIDTHS.get(field.kind, 4)
        items = _items_at(self.file, at, width)
        count = len(items) // width
        if field.kind in _LAYOUTS:
            starts = (_follow(self.file, at + 4 + 4 * index) for index in range(count))
            return self.offsets([copy for it in starts if (copy := self.table(field.kind, it, place))])
        is_kept = not is_in_attribute or rules.keeps_list(place, field.name, count)
        if field.kind == "bytes":
            return self.offsets(
                self.strings(at, is_in_attribute) if is_kept else np.full(count, self.text(b""))
            )
        vector, numbers = self.vector(count, width)
        if is_kept:
            numbers[:] = items
        return vector

    def field(self, table: _Table, field: Field, place: Place) -> int | None:
        """A number, or the offset of a copy."""
        if field.kind in WIDTHS and not field.label:
            return table.number(field.name)
        at = _follow(self.file, table.positions[field.name])
        is_in_attribute = table.layout == "Attribute" and field.name != "name"
        if field.label:
            return self.list_of(field, at, place, is_in_attribute)
        if field.kind == "bytes":
            text = table.text(field.name)
            return self.text(rules.kept_of(text) if is_in_attribute else text)
        layouts = field.kind.split("|")
        choice = table.number("which") - 1 if len(layouts) > 1 else 0
        return self.table(layouts[choice], at, place) if 0 <= choice < len(layouts) else None

    def table(self, layout: str, start: int, place: Place) -> int | None:
        """None for an entry that is not kept."""
        self.spend(4)
        table, fields = _Table(self.file, layout, start), _LAYOUTS[layout]
        if layout in rules.ENTRIES and not rules.keeps_entry(layout, table.text("key"), table.text("value")):
            return None
        is_withheld = layout == "Tensor" and _withholds_elements(table, place)
        inner = _place_within(table, place)
        names = [it for it in table.positions if not (is_withheld and it == "raw")]
        values = {name: self.field(table, fields[name], inner) for name in names}
        if is_withheld:
            values["offset"] = rules.WITHHELD_OFFSET

        self.out.StartObject(max(it.number for it in fields.values()) + 1)
        for name, value in values.items():
            field = fields[name]
            writer = (
                _NUMBERS[field.kind][1] if field.kind in WIDTHS and not field.label else "UOffsetTRelative"
            )
            getattr(self.out, f"Prepend{writer}Slot")(field.number, value, None)
        return int(self.out.EndObject())


def without_weights(file: memoryview) -> memoryview:
    copier = _Copier(file)
    copier.out.Finish(copier.table("Session", _follow(file, 0), Place()), b"ORTM")
    return memoryview(copier.out.Bytes)[copier.out.Head() :]
