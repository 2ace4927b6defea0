"""Writes an .ort file anew from the fields that kernels/model/ort.fbs declares."""

import math
import struct
from typing import Any

import flatbuffers

from opkiln._outline.rules import WITHHELD_OFFSET, NoModelError, Place, kept_of

# Each table's slots, as NAME:KIND, with "-" for one that is left out. A kind is a table, "text", a letter of
# the struct module, or a list of one of these. A union's kind is in the slot before it.
_TABLES = {
    "Session": "format:text model:Model",
    "Model": "- opsets:[Opset] - - - - - graph:Graph",
    "Opset": "domain:text version:q",
    "Graph": "initializers:[Tensor] values:[ValueInfo] nodes:[Node] - - inputs:[text] outputs:[text] "
    "sparse:[SparseTensor] saved:RuntimeOptimizations",
    "RuntimeOptimizations": "optimizers:[Optimizer]",
    "Optimizer": "- records:[Record]",
    "Record": "- - - produced:[text]",
    "Node": "name:text - domain:text version:i - op:text - - "
    "inputs:[text] outputs:[text] attributes:[Attribute]",
    "Attribute": "name:text - kind:i float:f int:q string:text tensor:Tensor graph:Graph floats:[f] ints:[q] "
    "strings:[text] - graphs:[Graph]",
    "Tensor": "name:text - dims:[q] element:i data:[B] - offset:q",
    "SparseTensor": "values:Tensor indices:Tensor dims:[q]",
    "ValueInfo": "name:text - type:TypeInfo",
    "TypeInfo": "- which:B choice:union",
    "TensorType": "element:i shape:Shape",
    "SequenceType": "item:TypeInfo",
    "MapType": "key:i value:TypeInfo",
    "Shape": "dimensions:[Dimension]",
    "Dimension": "value:DimensionValue",
    "DimensionValue": "kind:b value:q name:text",
}
_SLOTS = {table: [word.partition(":")[::2] for word in slots.split()] for table, slots in _TABLES.items()}
_CHOICES = {1: "TensorType", 2: "SequenceType", 3: "MapType"}
_WRITERS = {"b": "Int8", "B": "Uint8", "i": "Int32", "q": "Int64", "f": "Float32"}

# Texts and lists of numbers are views of their bytes.
_Table = dict[str, Any]


def _kind_in(table: _Table, kind: str) -> str:
    return _CHOICES.get(table.get("which", 0), "") if kind == "union" else kind


def _withhold_tensor(tensor: _Table, place: Place) -> None:
    if "data" not in tensor and tensor.get("offset", -1) >= 0:
        return
    count = math.prod(size for (size,) in struct.iter_unpack("<Q", tensor.get("dims", b"")))
    if not place.keeps_tensor(tensor.get("element", 0), count, len(tensor.get("data", b""))):
        tensor.pop("data", None)
        tensor["offset"] = WITHHELD_OFFSET


def _withhold_lists(attribute: _Table, place: Place) -> None:
    for name, width, keeps in (("floats", 4, place.keeps_floats), ("ints", 8, place.keeps_ints)):
        if name in attribute and not keeps(len(attribute[name]) // width):
            attribute[name] = bytes(len(attribute[name]))
    if "string" in attribute:
        attribute["string"] = kept_of(attribute["string"])
    if strings := attribute.get("strings"):
        attribute["strings"] = [kept_of(it) if place.keeps_strings(len(strings)) else b"" for it in strings]


class _Reader:
    def __init__(self, file: memoryview) -> None:
        self.file = file
        self.budget = 16 * len(
            file
        )  # Tables may share their parts, so a small file could unfold without end.

    def number(self, kind: str, at: int) -> Any:
        if at < 0:
            raise NoModelError
        return struct.unpack_from(f"<{kind}", self.file, at)[0]

    def value(self, kind: str, at: int, place: Place) -> Any:
        if kind in _WRITERS:
            return self.number(kind, at)
        at += self.number("I", at)
        self.budget -= 4
        if self.budget < 0:
            raise NoModelError
        if kind in _SLOTS:
            return self.table(kind, at, place)
        item, count, start = "B" if kind == "text" else kind[1:-1], self.number("I", at), at + 4
        if item not in _WRITERS:
            return [self.value(item, start + 4 * index, place) for index in range(count)]
        end = start + count * struct.calcsize(item)
        self.budget -= end - start
        if end > len(self.file):
            raise NoModelError
        return self.file[start:end]

    def table(self, name: str, at: int, place: Place) -> _Table:
        slots = at - self.number("i", at)
        table: _Table = {}
        for index, (field, kind) in enumerate(_SLOTS[name][: (self.number("H", slots) - 4) // 2]):
            if (kind := _kind_in(table, kind)) and (offset := self.number("H", slots + 4 + 2 * index)):
                table[field] = self.value(kind, at + offset, _place_within(name, table, place))
        if name == "Tensor":
            _withhold_tensor(table, place)
        elif name == "Attribute":
            _withhold_lists(table, _place_within(name, table, place))
        return table


def _place_within(name: str, table: _Table, outer: Place) -> Place:
    if name == "Node":
        return Place(bytes(table.get("domain", b"")))
    return Place(outer.domain, bytes(table.get("name", b""))) if name == "Attribute" else Place()


def _write(out: Any, kind: str, value: Any) -> int:
    if kind == "text":
        return int(out.CreateSharedString(bytes(value)))
    if kind in _SLOTS:
        return _write_table(out, kind, value)
    item = kind[1:-1]
    if item in _WRITERS:
        width = struct.calcsize(item)
        out.StartVector(width, len(value) // width, width)
        for (number,) in reversed([*struct.iter_unpack(f"<{item}", value)]):
            getattr(out, f"Prepend{_WRITERS[item]}")(number)
    else:
        offsets = [_write(out, item, it) for it in value]
        out.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            out.PrependUOffsetTRelative(offset)
    return int(out.EndVector())


def _write_table(out: Any, name: str, table: _Table) -> int:
    slots = [
        (index, _kind_in(table, kind), table[field])
        for index, (field, kind) in enumerate(_SLOTS[name])
        if field in table
    ]
    slots = [(index, kind, it if kind in _WRITERS else _write(out, kind, it)) for index, kind, it in slots]
    out.StartObject(len(_SLOTS[name]))
    for index, kind, value in slots:
        getattr(out, f"Prepend{_WRITERS.get(kind, 'UOffsetTRelative')}Slot")(index, value, None)
    return int(out.EndObject())


def without_weights(file: memoryview) -> bytes:
    session = _Reader(file).value("Session", 0, Place())
    out = flatbuffers.Builder()
    out.Finish(_write_table(out, "Session", session), b"ORTM")
    return bytes(out.Output())
