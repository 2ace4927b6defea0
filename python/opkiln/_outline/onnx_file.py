"""Writes an .onnx file anew from the listed fields. Protobuf parses it by a schema that has only those."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from opkiln._outline import rules
from opkiln._outline.pieces import PIECE_BYTES, Extent, LongField, head_of, pieces_of
from opkiln._outline.rules import Field, NoModelError, Place

_LAYOUTS = rules.layouts_of("onnx")
_BY_NUMBER = {name: {it.number: it for it in fields.values()} for name, fields in _LAYOUTS.items()}
# The rules look into these. Within another message each stays in bytes, until its turn comes.
_RULED = {"Function", "Graph", "Node", "Attribute", "Tensor", "SparseTensor", *rules.ENTRIES}
_LISTS = ("floats", "ints", "strings")
_WHEREABOUTS = ("external", "location")
_ELEMENTS = _LAYOUTS["Tensor"].keys() - {"dims", "element", "name", *_WHEREABOUTS}
_EXTERNAL_LOCATION = 1
_CONTINUATIONS = bytes(range(0x80, 0x100))  # The bytes that end no varint.
_ZEROS = bytes(PIECE_BYTES)


def _message_classes() -> dict[str, Any]:
    spec = descriptor_pb2.FieldDescriptorProto
    types = {"varint": spec.TYPE_UINT64, "fixed32": spec.TYPE_FIXED32, "fixed64": spec.TYPE_FIXED64}
    schema = descriptor_pb2.FileDescriptorProto(name="outline.proto")
    for name, fields in _LAYOUTS.items():
        message = schema.message_type.add(name=name)
        for it in fields.values():
            # Protobuf would merge a message that comes twice, while the server reads the last.
            label = spec.LABEL_REPEATED if it.label or it.kind in _LAYOUTS else spec.LABEL_OPTIONAL
            field = message.field.add(name=it.name, number=it.number, label=label)
            if it.kind in _LAYOUTS and it.kind not in _RULED:
                field.type, field.type_name = spec.TYPE_MESSAGE, f".{it.kind}"
            else:
                field.type = types.get(it.kind, spec.TYPE_BYTES)
            if it.label == "packed":
                field.options.packed = True
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in _LAYOUTS}


_CLASSES = _message_classes()


class _Message:
    def __init__(self, layout: str, content: bytes | Extent) -> None:
        self.layout = layout
        self._content = content
        self._whole = None
        if len(content) <= PIECE_BYTES:
            self._whole = self._parse(content if isinstance(content, bytes) else content.read(PIECE_BYTES))

    def _parse(self, piece: bytes) -> Any:
        parsed = _CLASSES[self.layout].FromString(piece)
        parsed.DiscardUnknownFields()
        return parsed

    def pieces(self) -> Iterator[tuple[Field, Extent] | Any]:
        """Its long fields, and the others as parsed messages."""
        if self._whole is not None:
            yield self._whole
            return
        assert isinstance(self._content, Extent)
        for piece in pieces_of(self._content):
            if not isinstance(piece, LongField):
                yield self._parse(piece)
            elif (field := _BY_NUMBER[self.layout].get(piece.number)) and (
                field.label or field.kind not in ("varint", *rules.WIDTHS)
            ):
                yield field, piece.content

    def survey(self, counted: Collection[str] = (), exactly: bool = False) -> tuple[Any, Counter[str]]:
        """Its short fields, and the lengths of some, which a large message then lacks.

        Unless `exactly`, a long list of varints is not read, and counts as a list of one-byte numbers.
        """
        if self._whole is not None:
            return self._whole, Counter({name: len(getattr(self._whole, name)) for name in counted})
        short, lengths = _CLASSES[self.layout](), Counter[str]()
        for piece in self.pieces():
            if isinstance(piece, tuple):
                lengths[piece[0].name] += _length_of(piece[0], piece[1], exactly)
                continue
            for name in counted:
                lengths[name] += len(getattr(piece, name))
                piece.ClearField(name)
            short.MergeFrom(piece)
        return short, lengths

    def is_all(self, byte: int) -> bool:
        """Whether each element of a tensor is this one."""
        return self._whole is not None and all(set(getattr(self._whole, it)) <= {byte} for it in _ELEMENTS)


def _length_of(field: Field, content: Extent, exactly: bool) -> int:
    if field.kind == "bytes" and field.label:
        return 1
    if field.kind == "varint" and exactly:
        return sum(len(it.translate(None, _CONTINUATIONS)) for it in content.chunks())
    return len(content) // rules.WIDTHS.get(field.kind, 1)


def _blank_list(field: Field, count: int) -> list[bytes]:
    if field.kind == "bytes":
        return [head_of(field.number, 0) * count]
    size = count * rules.WIDTHS.get(field.kind, 1)
    return [head_of(field.number, size), *[_ZEROS] * (size // PIECE_BYTES), _ZEROS[: size % PIECE_BYTES]]


def _entry(key: bytes, value: bytes) -> bytes:
    return bytes(_CLASSES["ExternalEntry"](key=key, value=value).SerializeToString())


_WITHHELD: bytes = _CLASSES["Tensor"](
    external=[_entry(b"offset", b"%d" % rules.WITHHELD_OFFSET)], location=_EXTERNAL_LOCATION
).SerializeToString()


class Filter:
    """`parts` are the model without its weights, and `locations` the files of its external ones."""

    def __init__(self, file: Extent) -> None:
        self.locations: set[bytes] = set()
        self._has_graph = False
        self.parts = self._message("Model", file, Place())
        if not self._has_graph:
            raise NoModelError

    def _message(self, layout: str, content: bytes | Extent, place: Place) -> list[bytes]:
        """No parts at all for an entry that is not kept."""
        message = _Message(layout, content)
        self._has_graph |= layout == "Graph"
        if layout == "Attribute":
            return self._attribute(message, place.domain)
        if layout == "Tensor":
            return self._tensor(message, place)
        if layout in rules.ENTRIES:
            entry = message.survey()[0]
            return (
                [_entry(entry.key, entry.value)] if rules.keeps_entry(layout, entry.key, entry.value) else []
            )
        return self._fields(message, Place(message.survey()[0].domain if layout == "Node" else b""))

    def _attribute(self, message: _Message, domain: bytes) -> list[bytes]:
        short, lengths = message.survey(_LISTS, exactly=True)
        place = Place(domain, short.name)
        withheld = [it for it in _LISTS if not rules.keeps_list(place, it, lengths[it])]
        parts = self._fields(message, place, withheld)
        for name in withheld:
            parts += _blank_list(_LAYOUTS["Attribute"][name], lengths[name])
        return parts

    def _tensor(self, message: _Message, place: Place) -> list[bytes]:
        short, lengths = message.survey(_ELEMENTS)
        if short.location == _EXTERNAL_LOCATION:
            entries = {it.key: it.value for it in map(_CLASSES["ExternalEntry"].FromString, short.external)}
            if location := entries.get(b"location"):
                self.locations.add(location)
            return self._fields(message, Place(), _ELEMENTS)
        stored = sum(lengths[it] * rules.WIDTHS.get(_LAYOUTS["Tensor"][it].kind, 1) for it in _ELEMENTS)
        if rules.keeps_tensor(place, short.element, math.prod(short.dims), stored, message.is_all):
            return self._fields(message, Place(), _WHEREABOUTS)
        return [*self._fields(message, Place(), [*_ELEMENTS, *_WHEREABOUTS]), _WITHHELD]

    def _fields(self, message: _Message, place: Place, dropped: Collection[str] = ()) -> list[bytes]:
        parts = [b""]
        for piece in message.pieces():
            if not isinstance(piece, tuple):
                parts.append(self._short_fields(message.layout, piece, place, dropped))
            elif piece[0].name not in dropped:
                parts += self._long_field(piece[0], piece[1], place)
        return parts

    def _short_fields(self, layout: str, piece: Any, place: Place, dropped: Iterable[str]) -> bytes:
        for name in dropped:
            piece.ClearField(name)
        for descriptor, value in piece.ListFields():
            field = _LAYOUTS[layout][descriptor.name]
            if field.kind in _RULED:
                value[:] = [
                    b"".join(parts) for it in value if (parts := self._message(field.kind, it, place))
                ]
            elif field.name == "string":
                piece.string = rules.kept_of(value)
            elif field.name == "strings" and max(map(len, value)) > rules.LONGEST_STRING:
                value[:] = [rules.kept_of(it) for it in value]
        return bytes(piece.SerializeToString())

    def _long_field(self, field: Field, content: Extent, place: Place) -> list[bytes]:
        if field.kind in _LAYOUTS:
            parts = self._message(field.kind, content, place)
        else:
            parts = [b""] if field.name in ("string", "strings") else list(content.chunks())
        return [head_of(field.number, sum(map(len, parts))), *parts] if parts else []
