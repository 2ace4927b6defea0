"""Which of a model's numbers and texts an outline keeps, as in client/outline/rules.h."""

from dataclasses import dataclass

WITHHELD_OFFSET = 1 << 57

_SHORT_LIST, _SHORT_TEXT = 64, 1024
_UINT8, _INT32, _INT64, _STRING = 2, 6, 7, 8


class NoModelError(Exception):
    pass


@dataclass(frozen=True)
class Place:
    """Where a value stands. An initializer has neither."""

    domain: bytes = b""
    attribute: bytes = b""

    @property
    def is_classical(self) -> bool:
        return self.domain == b"ai.onnx.ml"

    def keeps_tensor(self, element: int, count: int, size: int) -> bool:
        if self.is_classical and element in (_UINT8, _INT32, _INT64):
            return True
        return (
            element != _STRING and size <= _SHORT_TEXT and count <= (_SHORT_LIST if element == _INT64 else 1)
        )

    def keeps_floats(self, count: int) -> bool:
        is_setting = self.attribute in (b"scales", b"activation_alpha", b"activation_beta")
        return count <= (_SHORT_LIST if is_setting else 1)

    def keeps_ints(self, count: int) -> bool:
        return count <= _SHORT_LIST or self.is_classical

    def keeps_strings(self, count: int) -> bool:
        return count <= _SHORT_LIST or self.attribute == b"nodes_modes"


def kept_of(text: memoryview) -> bytes:
    return bytes(text) if len(text) <= _SHORT_TEXT else b""
