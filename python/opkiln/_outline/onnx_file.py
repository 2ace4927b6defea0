"""Writes an .onnx file anew from the fields that the server reads, without copying the weights to memory."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from opkiln._outline.rules import WITHHELD_OFFSET, NoModelError, Place, kept_of

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5


class _Field(NamedTuple):
    number: int
    whole: memoryview
    content: memoryview


def _varint_at(data: memoryview, at: int) -> tuple[int, int]:
    """Its value and its end."""
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7F) << 7 * index
        if data[at + index] < 0x80:
            return value, at + index + 1
    raise NoModelError


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | _BYTES) + _varint(len(content)) + content


class _Message:
    def __init__(self, data: memoryview) -> None:
        self.fields: list[_Field] = []
        end = 0
        while (start := end) < len(data):
            tag, at = _varint_at(data, start)
            if tag & 7 == _VARINT:
                end = _varint_at(data, at)[1]
            elif tag & 7 == _BYTES:
                length, at = _varint_at(data, at)
                end = at + length
            elif tag & 7 in (_FIXED32, _FIXED64):
                end = at + (4 if tag & 7 == _FIXED32 else 8)
            if not start < end <= len(data):
                raise NoModelError
            self.fields.append(_Field(tag >> 3, data[start:end], data[at:end]))

    def contents(self, *numbers: int) -> list[memoryview]:
        return [it.content for it in self.fields if it.number in numbers]

    def text(self, number: int) -> bytes:
        return b"".join(self.contents(number)[-1:])

    def varints(self, number: int) -> Iterator[int]:
        for content in self.contents(number):
            at = 0
            while at < len(content):
                value, at = _varint_at(content, at)
                yield value

    def varint(self, number: int) -> int:
        return [0, *self.varints(number)][-1]

    def only(self, *numbers: int) -> bytes:
        return b"".join(it.whole for it in self.fields if it.number in numbers)

    def each(self, rewrite: Callable[[memoryview], bytes], *numbers: int) -> bytes:
        return b"".join(_field(it.number, rewrite(it.content)) for it in self.fields if it.number in numbers)


_INITIALIZER = Place()


def _tensor(data: memoryview, place: Place = _INITIALIZER) -> bytes:
    dims, element, name, external_data, location = 1, 2, 8, 13, 14
    elements = (4, 5, 6, 7, 9, 10, 11)
    message = _Message(data)
    head = message.only(dims, element, name)
    if message.varint(location) == 1:
        return head + message.only(external_data, location)
    size = sum(map(len, message.contents(*elements)))
    if place.keeps_tensor(message.varint(element), math.prod(message.varints(dims)), size):
        return head + message.only(*elements)
    offset = _field(1, b"offset") + _field(2, b"%d" % WITHHELD_OFFSET)
    return head + _field(external_data, offset) + _varint(location << 3 | _VARINT) + _varint(1)


def _sparse_tensor(data: memoryview) -> bytes:
    values, indices, dims = 1, 2, 3
    message = _Message(data)
    return message.only(dims) + message.each(_tensor, values, indices)


def _attribute(data: memoryview, domain: bytes = b"") -> bytes:
    name, one_float, one_int, string, tensor, graph, floats, ints, strings = range(1, 10)
    graphs, value_type, kind, reference, sparse_tensor = 11, 14, 20, 21, 22
    message = _Message(data)
    place = Place(domain, message.text(name))
    float_count, int_count = (
        sum(map(len, message.contents(floats))) // 4,
        sum(1 for _ in message.varints(ints)),
    )
    keeps_strings = place.keeps_strings(len(message.contents(strings)))
    return (
        message.only(name, one_float, one_int, value_type, kind, reference)
        + (
            message.only(floats)
            if place.keeps_floats(float_count)
            else _field(floats, bytes(4 * float_count))
        )
        + (message.only(ints) if place.keeps_ints(int_count) else _field(ints, bytes(int_count)))
        + message.each(kept_of, string)
        + message.each(lambda it: kept_of(it) if keeps_strings else b"", strings)
        + message.each(lambda it: _tensor(it, place), tensor)
        + message.each(_sparse_tensor, sparse_tensor)
        + message.each(_graph, graph, graphs)
    )


def _node(data: memoryview) -> bytes:
    inputs, outputs, name, op, attributes, domain, overload = 1, 2, 3, 4, 5, 7, 8
    message = _Message(data)
    head = message.only(inputs, outputs, name, op, domain, overload)
    return head + message.each(lambda it: _attribute(it, message.text(domain)), attributes)


def _name_and_type(data: memoryview) -> bytes:
    return _Message(data).only(1, 2)


def _graph(data: memoryview) -> bytes:
    nodes, initializers, inputs, outputs, value_info, sparse_initializers = 1, 5, 11, 12, 13, 15
    message = _Message(data)
    return (
        message.each(_node, nodes)
        + message.each(_tensor, initializers)
        + message.each(_sparse_tensor, sparse_initializers)
        + message.each(_name_and_type, inputs, outputs, value_info)
    )


def _function(data: memoryview) -> bytes:
    name, inputs, outputs, nodes, opsets, domain, defaults, overload = 1, 4, 5, 7, 9, 10, 11, 13
    message = _Message(data)
    head = message.only(name, inputs, outputs, opsets, domain, overload)
    return head + message.each(_node, nodes) + message.each(_attribute, defaults)


def without_weights(file: memoryview) -> bytes:
    ir_version, graph, opsets, functions = 1, 7, 8, 25
    message = _Message(file)
    if not message.contents(graph):
        raise NoModelError
    return message.only(ir_version, opsets) + message.each(_graph, graph) + message.each(_function, functions)
