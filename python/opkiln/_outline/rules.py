"""What an outline may hold. rules.json says it, for both clients; this reads that file."""

import json
from collections.abc import Callable
from importlib import resources
from typing import NamedTuple

WITHHELD_OFFSET = 1 << 57
WIDTHS = {"fixed8": 1, "fixed32": 4, "fixed64": 8}

_RULES = json.loads(resources.files(__package__).joinpath("rules.json").read_bytes())
_MOST_BYTES_PER_ELEMENT = 16  # That of complex128. More would be something else than the elements.

LONGEST_STRING: int = _RULES["longest_string"]
ENTRIES: dict[str, dict[str, list[str]]] = _RULES["entries"]


class NoModelError(Exception):
    pass


class Field(NamedTuple):
    name: str
    number: int
    """In .onnx its field number, and in .ort its slot."""
    label: str
    """Empty, "repeated" or "packed"."""
    kind: str


class Place(NamedTuple):
    """Where a value stands. An initializer has neither."""

    domain: bytes = b""
    attribute: bytes = b""


def layouts_of(file_format: str) -> dict[str, dict[str, Field]]:
    """The listed fields of each message or table."""

    def field(name: str, description: str) -> Field:
        number, *label, kind = description.split()
        return Field(name, int(number), "".join(label), kind)

    return {
        layout: {name: field(name, it) for name, it in fields.items()}
        for layout, fields in _RULES[file_format].items()
    }


def _keeps(what: str, place: Place, count: int, element: int, is_all: Callable[[int], bool]) -> bool:
    domain, attribute = (it.decode("latin-1") for it in place)
    return any(
        count <= rule.get("most", count)
        and domain == rule.get("domain", domain)
        and attribute in rule.get("attributes", [attribute])
        and element in rule.get("types", [element])
        and element not in rule.get("other_than", [])
        and ("all" not in rule or is_all(rule["all"]))
        for rule in _RULES["kept"][what]
    )


def keeps_tensor(place: Place, element: int, count: int, stored: int, is_all: Callable[[int], bool]) -> bool:
    """`stored` is in bytes. `is_all` tells whether each element is a given one."""
    return stored <= _MOST_BYTES_PER_ELEMENT * count and _keeps("tensors", place, count, element, is_all)


def keeps_list(place: Place, name: str, count: int) -> bool:
    """One that is not kept gets zeros or empty strings, so that its length stays."""
    return count == 0 or _keeps(name, place, count, 0, bool)


def keeps_entry(layout: str, key: bytes, value: bytes) -> bool:
    values = ENTRIES[layout].get(key.decode("latin-1"))
    return values is not None and (not values or value.decode("latin-1") in values)


def kept_of(text: bytes) -> bytes:
    """Of a string in an attribute: all or nothing."""
    return text if len(text) <= LONGEST_STRING else b""
