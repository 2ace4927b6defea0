"""opkiln.h in ctypes, and its tensors as NumPy arrays."""

from __future__ import annotations

import ctypes as c
import math
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from opkiln.errors import Error

STRING, SEQUENCE, MAP, OPTIONAL = 8, 256, 257, 258

# By ONNX's number: its name, and NumPy's type.
ELEMENTS: dict[int, tuple[str, Any]] = {
    1: ("float", np.float32),
    2: ("uint8", np.uint8),
    3: ("int8", np.int8),
    4: ("uint16", np.uint16),
    5: ("int16", np.int16),
    6: ("int32", np.int32),
    7: ("int64", np.int64),
    STRING: ("string", np.object_),
    9: ("bool", np.bool_),
    10: ("float16", np.float16),
    11: ("double", np.float64),
    12: ("uint32", np.uint32),
    13: ("uint64", np.uint64),
    14: ("complex64", np.complex64),
    15: ("complex128", np.complex128),
    16: ("bfloat16", ml_dtypes.bfloat16),
    17: ("float8e4m3fn", ml_dtypes.float8_e4m3fn),
    18: ("float8e4m3fnuz", ml_dtypes.float8_e4m3fnuz),
    19: ("float8e5m2", ml_dtypes.float8_e5m2),
    20: ("float8e5m2fnuz", ml_dtypes.float8_e5m2fnuz),
    21: ("uint4", ml_dtypes.uint4),
    22: ("int4", ml_dtypes.int4),
    23: ("float4e2m1", ml_dtypes.float4_e2m1fn),
    24: ("float8e8m0", ml_dtypes.float8_e8m0fnu),
    25: ("uint2", ml_dtypes.uint2),
    26: ("int2", ml_dtypes.int2),
}
NUMBERS = {np.dtype(dtype): number for number, (_, dtype) in ELEMENTS.items()}
# NumPy gives each of these elements a byte, and the library packs them.
_BITS = {21: 4, 22: 4, 23: 4, 25: 2, 26: 2}
# The types whose arrays lie in memory as the library has them.
FLAT = {number: dtype for dtype, number in NUMBERS.items() if number != STRING and number not in _BITS}


def _packed(array: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    spread = np.unpackbits(array.reshape(-1, 1).view(np.uint8), axis=1, count=bits, bitorder="little")
    return np.packbits(spread, bitorder="little")


def _unpacked(data: NDArray[np.uint8], bits: int, count: int) -> NDArray[np.uint8]:
    spread = np.unpackbits(data, count=count * bits, bitorder="little").reshape(count, bits)
    return np.packbits(spread, axis=1, bitorder="little")


def _encoded(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    if isinstance(text, bytes):
        return text
    raise Error(f"an array of objects must hold strings, not {type(text).__name__}")


def _strings(texts: list[Any]) -> tuple[NDArray[np.uintp], NDArray[np.uint8]]:
    """Rows of an address and a size, and the one block that those point into."""
    try:
        block = "".join(texts).encode("ascii")
    except (TypeError, UnicodeEncodeError):
        texts = [*map(_encoded, texts)]
        block = b"".join(texts)
    memory, sizes = np.frombuffer(block + b"\0", np.uint8), np.fromiter(map(len, texts), np.uintp, len(texts))
    return np.column_stack([np.cumsum(sizes) - sizes + np.uintp(memory.ctypes.data), sizes]), memory


def _texts(strings: NDArray[np.uintp]) -> list[str]:
    memory: Any = _Memory.from_address(0)  # Its slices are bytes, which the stubs do not know.
    starts, sizes = strings.reshape(-1, 2).T.tolist()
    return [
        memory[at : at + size].decode(errors="surrogateescape")
        for at, size in zip(starts, sizes, strict=True)
    ]


class Message(c.Structure):
    _fields_ = (("message", c.c_char * 512),)


class Memory(c.Structure):
    """In bytes: what all the sessions of a model share, and what this one holds now and has held at most."""

    _fields_ = (("model", c.c_size_t), ("session", c.c_size_t), ("session_peak", c.c_size_t))


class Buffer(c.Structure):
    _fields_ = (("data", c.c_void_p), ("bytes", c.c_size_t))


# All from some address on. One type serves every size, as ctypes is slow to make one.
_Memory = c.c_char * sys.maxsize


class Tensor(c.Structure):
    """One that is made here keeps alive what it points to, in `owned`."""

    _fields_ = (
        ("name", c.c_char_p),
        ("type", c.c_int32),
        ("rank", c.c_int32),
        ("dims", c.POINTER(c.c_int64)),
        ("data", c.c_void_p),
        ("bytes", c.c_size_t),
    )

    @classmethod
    def holding(cls, name: str | None, kind: int, items: Sequence[Tensor]) -> Tensor:
        data = (cls * len(items))(*items)
        holder = cls(name.encode() if name else None, kind, 0, None, c.addressof(data), c.sizeof(data))
        holder.owned = (items, data)
        return holder

    @classmethod
    def of(cls, name: str | None, value: Any) -> Tensor:
        """As in ONNX Runtime, a list is a sequence, a dict a map, and None an empty optional."""
        if value is None:
            return cls.holding(name, OPTIONAL, [])
        if isinstance(value, list):
            return cls.holding(name, SEQUENCE, [cls.of(None, item) for item in value])
        if isinstance(value, dict):
            sides = (np.array([*value]), np.array([*value.values()]))
            return cls.holding(name, MAP, [cls.of(None, side) for side in sides])
        array = np.asarray(value)
        dtype = np.dtype(object) if array.dtype.kind in "SUT" else array.dtype
        dtype = dtype if dtype.isnative else dtype.newbyteorder("=")
        if dtype not in NUMBERS:
            raise Error(f"ONNX has no type for NumPy's {array.dtype}")
        number, array = NUMBERS[dtype], np.require(array, dtype, ["C", "A"])
        owned: Any
        if number == STRING:
            owned = _strings(array.ravel().tolist())
            address, size = owned[0].ctypes.data, owned[0].nbytes
        else:
            owned = _packed(array, _BITS[number]) if number in _BITS else array
            address, size = owned.ctypes.data, owned.nbytes
        dims = (c.c_int64 * array.ndim)(*array.shape)
        tensor = cls(name.encode() if name else None, number, array.ndim, dims, address, size)
        tensor.owned = owned
        return tensor

    def items(self) -> list[Tensor]:
        """Of a sequence, a map or an optional."""
        return list(c.cast(self.data, c.POINTER(Tensor))[: self.bytes // c.sizeof(Tensor)])

    def array(self) -> Any:
        """A copy of the value, in the form that `of` takes."""
        if self.type >= SEQUENCE:
            items = [item.array() for item in self.items()]
            if self.type == MAP:
                return dict(zip(items[0].tolist(), items[1].tolist(), strict=True))
            return items if self.type == SEQUENCE else next(iter(items), None)
        shape = self.dims[: self.rank]
        if self.type == STRING:
            return np.array(
                _texts(np.frombuffer(c.string_at(self.data, self.bytes), np.uintp)), object
            ).reshape(shape)
        if self.type in FLAT:
            return self.view().copy()
        data = np.frombuffer(c.string_at(self.data, self.bytes), np.uint8)
        return _unpacked(data, _BITS[self.type], math.prod(shape)).view(ELEMENTS[self.type][1]).reshape(shape)

    def view(self) -> NDArray[Any]:
        """For a type in FLAT: the library's own memory."""
        memory: Any = _Memory.from_address(self.data) if self.bytes else None
        return np.ndarray(self.dims[: self.rank], FLAT[self.type], memory)


_TENSORS, _COUNT, _ERROR = c.POINTER(Tensor), c.POINTER(c.c_size_t), c.POINTER(Message)
# With the result first.
_FUNCTIONS: dict[str, list[Any]] = {
    "opkiln_open": [c.c_void_p, c.c_char_p, c.c_int, _ERROR],
    "opkiln_open_mapped": [c.c_void_p, c.c_char_p, c.c_int, _ERROR],
    "opkiln_open_memory": [c.c_void_p, c.c_char_p, c.c_size_t, c.c_int, _ERROR],
    "opkiln_share": [c.c_void_p, c.c_void_p, c.c_int, _ERROR],
    "opkiln_memory_use": [Memory, c.c_void_p],
    "opkiln_limit_memory": [None, c.c_void_p, c.c_size_t],
    "opkiln_trim_memory": [None, c.c_void_p],
    "opkiln_close": [None, c.c_void_p],
    "opkiln_inputs": [_TENSORS, c.c_void_p, _COUNT],
    "opkiln_overridable_inputs": [_TENSORS, c.c_void_p, _COUNT],
    "opkiln_outputs": [_TENSORS, c.c_void_p, _COUNT],
    "opkiln_run": [c.c_void_p, c.c_void_p, c.c_void_p, c.c_size_t, c.c_void_p],
    "opkiln_cancel": [None, c.c_void_p],
    "opkiln_offer_buffers": [None, c.c_void_p, c.c_void_p],
}

_loaded: dict[tuple[Path, int, int], c.CDLL] = {}


def _opened(path: Path) -> c.CDLL:
    if all(known != path for known, *_ in _loaded):
        return c.CDLL(str(path))
    # The system's loader answers a name that it has seen with the library that had it then.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return c.CDLL(shutil.copy(path, folder))


def load(path: Path) -> c.CDLL:
    """The library that is in that file now, even if an earlier one has been loaded from there."""
    path, status = path.resolve(), path.stat()
    key = (path, status.st_ino, status.st_mtime_ns)
    if key not in _loaded:
        try:
            library = _opened(path)
            for name, (result, *arguments) in _FUNCTIONS.items():
                function = getattr(library, name)
                function.restype, function.argtypes = result, arguments
        except OSError as error:
            raise Error(f"{path} cannot be loaded; is it built for this system? {error}") from None
        except AttributeError:
            raise Error(f"{path} has no {name}; build it again with this version of opkiln") from None
        _loaded[key] = library
    return _loaded[key]


def checked(function: Any, *arguments: object) -> Any:
    """Calls a function whose last parameter takes its error."""
    error = Message()
    if result := function(*arguments, error):
        return result
    raise Error(error.message.decode(errors="replace"))
