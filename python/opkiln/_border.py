"""A session's inputs and outputs as NumPy's arrays.

Making a tensor in ctypes takes longer than running a small model, so both sides keep what they made for the
last run, and use it again while types and shapes stay.
"""

from __future__ import annotations

import ctypes as c
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opkiln.c_api import ELEMENTS, FLAT, MAP, NUMBERS, OPTIONAL, SEQUENCE, Buffer, Tensor
from opkiln.errors import Error

# Up to these sizes a copy is quicker than asking NumPy for an address, and than providing a buffer.
_MOST_COPIED_INPUT = 16 << 10
_MOST_COPIED_OUTPUT = 64 << 10
_MOST_AXES = 8
_FLAT_NUMBERS = {dtype: number for dtype, number in NUMBERS.items() if number in FLAT}


def _as_declared(name: str | None, value: Any, declared: Tensor | None) -> Tensor:
    """Python's own numbers take the declared type. An array keeps its own, for the library to judge."""
    if declared is None or not isinstance(value, list | dict):
        return Tensor.of(name, value)
    if declared.type == OPTIONAL:
        return _as_declared(name, value, declared.items()[0])
    if isinstance(value, dict) and declared.type == MAP:
        sides = zip(([*value], [*value.values()]), declared.items(), strict=True)
        return Tensor.holding(name, MAP, [_as_declared(None, *side) for side in sides])
    if isinstance(value, list) and declared.type == SEQUENCE:
        return Tensor.holding(name, SEQUENCE, [_as_declared(None, it, declared.items()[0]) for it in value])
    if isinstance(value, list) and declared.type in ELEMENTS:
        return Tensor.of(name, np.array(value, ELEMENTS[declared.type][1]))
    return Tensor.of(name, value)


class _Input:
    """One tensor of an array of them. `copy` holds a small input's elements, while `dtype` is set."""

    __slots__ = ("_declared", "_dims", "_name", "_tensor", "copy", "dtype", "shape")

    def __init__(self, tensor: Tensor, name: str, declared: Tensor | None) -> None:
        self._tensor, self._name, self._declared = tensor, name, declared
        self._dims = (c.c_int64 * _MOST_AXES)()
        tensor.name, tensor.dims = name.encode() if name else None, self._dims
        self.copy: NDArray[Any] = np.empty(0)
        self.dtype: object = None
        self.shape: tuple[int, ...] = ()

    def _point_at(self, other: Tensor) -> None:
        tensor, axes = self._tensor, min(other.rank, _MOST_AXES)
        tensor.type, tensor.rank, tensor.data, tensor.bytes = other.type, other.rank, other.data, other.bytes
        self._dims[:axes] = other.dims[:axes]

    def set(self, value: Any) -> object:
        """Returns what must stay alive for the run."""
        tensor, self.dtype = self._tensor, None
        number = _FLAT_NUMBERS.get(value.dtype) if type(value) is np.ndarray else None
        if number is None or value.ndim > _MOST_AXES:
            made = value if type(value) is Tensor else _as_declared(self._name, value, self._declared)
            self._point_at(made)
            return made
        is_small = value.nbytes <= _MOST_COPIED_INPUT
        array = value.copy() if is_small or not value.flags.c_contiguous else value
        tensor.type, tensor.rank, tensor.bytes = number, array.ndim, array.nbytes
        tensor.data = array.ctypes.data
        self._dims[: array.ndim] = array.shape
        if is_small:
            self.copy, self.shape, self.dtype = array, array.shape, array.dtype
        return array


class Inputs:
    def __init__(self, declared: Sequence[Tensor]) -> None:
        self._declared = {it.name.decode(errors="replace"): it for it in declared}
        self._lay_out([])

    def _lay_out(self, names: list[str]) -> None:
        tensors = (Tensor * len(names))()
        places = [_Input(tensors[i], name, self._declared.get(name)) for i, name in enumerate(names)]
        self._tensors, self._address, self._places, self._names = tensors, c.addressof(tensors), places, names

    def of(self, feed: Mapping[str, Any]) -> tuple[int, list[object]]:
        """The address of the feed's tensors, and what must stay alive for the run."""
        if (names := [*feed]) != self._names:
            self._lay_out(names)
        alive = []
        for place, value in zip(self._places, feed.values()):  # noqa: B905
            if type(value) is np.ndarray and value.dtype is place.dtype and value.shape == place.shape:
                place.copy[...] = value
            else:
                alive.append(place.set(value))
        return self._address, alive


class Outputs:
    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._all = range(len(names))
        self._positions = {name: names.index(name) for name in names}
        self._tensors, self._bytes = Tensor * len(names), c.c_char * (c.sizeof(Tensor) * len(names))
        self.offered = (Buffer * len(names))()
        self._offers = list(self.offered)
        self.fed_to: dict[int, str] = {}  # By position, the input that takes an output.
        self.fed_back: dict[str, Tensor] = {}  # By input, those of the last run.
        self._large: dict[int, int] = {}  # By position, the bytes in the last run.
        self._buffers: dict[int, NDArray[np.uint8]] = {}
        # Of the last run, if all its outputs were small: their address, the memory that describes them with
        # what that held, and their elements.
        self._address = 0
        self._descriptions: list[tuple[Any, bytes]] = []
        self._views: list[NDArray[Any]] = []

    def positions(self, names: Sequence[str] | None) -> Sequence[int]:
        try:
            return [self._positions[name] for name in names] if names else self._all
        except KeyError as missing:
            raise Error(f"the model has no output {missing}, only {', '.join(self._names)}") from None

    def feed_back(self, output: str, name: str) -> None:
        (position,) = self.positions([output])
        self.fed_to[position], self.fed_back, self._address, self._large = name, {}, 0, {}

    def take_fed_back(self, feed: Mapping[str, Any]) -> Mapping[str, Any]:
        """The feed with them. Those that it replaces are forgotten, as a failed run may destroy them."""
        self.fed_back = {name: tensor for name, tensor in self.fed_back.items() if name not in feed}
        return {**feed, **self.fed_back}

    def offer(self, wanted: Sequence[int]) -> None:
        """Has each output that was large computed in an array of its own, with room for a cache to grow."""
        for position in wanted if self._large else ():
            if last := self._large.get(position):
                unit = 1 << (last.bit_length() - 4)
                buffer = self._buffers[position] = np.empty((last // unit + 2) * unit, np.uint8)
                offer = self._offers[position]
                offer.data, offer.bytes = c.addressof(c.c_char.from_buffer(buffer.data)), len(buffer)

    def withdraw(self) -> None:
        if self._buffers:
            c.memset(self.offered, 0, c.sizeof(self.offered))
            self._buffers.clear()

    def arrays(self, address: int, wanted: Sequence[int]) -> list[Any]:
        """Of the tensors there, for the caller to keep."""
        if address == self._address:
            # Each lies where those before it say, so none is read unless it is still there.
            for memory, known in self._descriptions:
                if memory.raw != known:
                    break
            else:
                views = self._views
                return [views[position].copy() for position in wanted]
        self._address = 0
        tensors = list(self._tensors.from_address(address))
        self.fed_back = {name: tensors[position] for position, name in self.fed_to.items()}
        results = [None if i in self.fed_to else self._array(tensors[i], i) for i in wanted]
        if self.fed_to:  # Nothing is offered then, as what is fed back could come to lie in it.
            return results
        self._large = {i: it.bytes for i, it in enumerate(tensors) if it.bytes > _MOST_COPIED_OUTPUT}
        if not (self._buffers or self._large) and all(it.type in FLAT for it in tensors):
            self._remember(address, tensors)
        return results

    def _array(self, tensor: Tensor, position: int) -> Any:
        buffer, offer = self._buffers.get(position), self._offers[position]
        if buffer is None or tensor.data != offer.data or 2 * tensor.bytes < offer.bytes:
            return tensor.array()
        offer.data = None  # An output that is asked for twice is copied the second time.
        return np.ndarray(tensor.dims[: tensor.rank], FLAT[tensor.type], buffer)

    def _remember(self, address: int, tensors: list[Tensor]) -> None:
        memories = [self._bytes.from_address(address)]
        memories += [
            (c.c_char * (8 * it.rank)).from_address(c.addressof(it.dims.contents))
            for it in tensors
            if it.rank
        ]
        self._descriptions = [(memory, memory.raw) for memory in memories]
        self._views = [it.view() for it in tensors]
        self._address = address
