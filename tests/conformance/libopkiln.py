"""A ctypes binding of kernels/include/opkiln.h that speaks NumPy arrays."""

import ctypes as c
import functools
import os
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

PROGRAMS = Path(os.environ.get("OPKILN_BIN", Path(__file__).parents[2] / "build" / "bin"))
# Every kernel, on a runtime that audits them.
FULL_LIBRARY = PROGRAMS.parent / "lib" / "libopkiln_checked.so"

SEQUENCE, MAP, OPTIONAL = 256, 257, 258


class Refusal(Exception):
    """The library reported an error."""


class Error(c.Structure):
    _fields_ = (("message", c.c_char * 512),)


class String(c.Structure):
    _fields_ = (("data", c.c_void_p), ("size", c.c_size_t))


class Tensor(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("type", c.c_int32),
        ("rank", c.c_int32),
        ("dims", c.POINTER(c.c_int64)),
        ("data", c.c_void_p),
        ("bytes", c.c_size_t),
    )

    @classmethod
    def holding(cls, name, kind, items):
        data = (cls * len(items))(*items)
        holder = cls(name and name.encode(), kind, 0, None, c.addressof(data), c.sizeof(data))
        holder.owned = (items, data)
        return holder

    @classmethod
    def of(cls, name, array):
        """As in ONNX Runtime, a list is a sequence, a dict a map, and None an empty optional."""
        if array is None:
            return cls.holding(name, OPTIONAL, [])
        if isinstance(array, list):
            return cls.holding(name, SEQUENCE, [cls.of(None, item) for item in array])
        if isinstance(array, dict):
            return cls.holding(
                name, MAP, [cls.of(None, np.array([*side])) for side in (array, array.values())]
            )
        proto = numpy_helper.from_array(np.asarray(array))
        if proto.data_type == TensorProto.STRING:
            texts = [c.create_string_buffer(text, len(text)) for text in proto.string_data]
            data = (String * len(texts))(*(String(c.addressof(text), len(text)) for text in texts))
        else:
            texts, data = None, c.create_string_buffer(proto.raw_data, len(proto.raw_data))
        dims = (c.c_int64 * len(proto.dims))(*proto.dims)
        tensor = cls(
            name and name.encode(), proto.data_type, len(dims), dims, c.addressof(data), c.sizeof(data)
        )
        tensor.owned = (texts, data)
        return tensor

    def items(self):
        return c.cast(self.data, c.POINTER(Tensor))[: self.dims[0]]

    def array(self):
        if self.type >= SEQUENCE:
            items = [item.array() for item in self.items()]
            if self.type == MAP:
                return dict(zip(items[0].tolist(), items[1], strict=True))
            return items if self.type == SEQUENCE else next(iter(items), None)
        proto = TensorProto(data_type=self.type, dims=self.dims[: self.rank])
        data = c.string_at(self.data, self.bytes)
        if self.type == TensorProto.STRING:
            texts = (String * (self.bytes // c.sizeof(String))).from_buffer_copy(data)
            proto.string_data.extend(c.string_at(text.data, text.size) for text in texts)
        else:
            proto.raw_data = data
        if 0 in proto.dims:
            return np.empty(proto.dims, helper.tensor_dtype_to_np_dtype(self.type))
        return numpy_helper.to_array(proto)


@functools.cache
def load(path=FULL_LIBRARY):
    library = c.CDLL(str(path))
    session, error, tensors = c.c_void_p, c.POINTER(Error), c.POINTER(Tensor)
    for function, result, arguments in [
        (library.opkiln_open, session, [c.c_char_p, c.c_int, error]),
        (library.opkiln_open_memory, session, [c.c_char_p, c.c_size_t, c.c_int, error]),
        (library.opkiln_close, None, [session]),
        (library.opkiln_inputs, tensors, [session, c.POINTER(c.c_size_t)]),
        (library.opkiln_overridable_inputs, tensors, [session, c.POINTER(c.c_size_t)]),
        (library.opkiln_outputs, tensors, [session, c.POINTER(c.c_size_t)]),
        (library.opkiln_run, tensors, [session, tensors, c.c_size_t, error]),
    ]:
        function.restype, function.argtypes = result, arguments
    return library


def _call(function, *arguments):
    error = Error()
    result = function(*arguments, error)
    if not result:
        raise Refusal(error.message.decode(errors="replace"))
    return result


class Session:
    """A model, given as a path or as bytes. Use it in a `with` block."""

    def __init__(self, model, threads=1, library=FULL_LIBRARY):
        self.library = load(library)
        if isinstance(model, bytes):
            self.handle = _call(self.library.opkiln_open_memory, model, len(model), threads)
        else:
            self.handle = _call(self.library.opkiln_open, os.fsencode(model), threads)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.library.opkiln_close(self.handle)

    def inputs(self):
        return self._declared(self.library.opkiln_inputs)

    def overridable_inputs(self):
        return self._declared(self.library.opkiln_overridable_inputs)

    def outputs(self):
        return self._declared(self.library.opkiln_outputs)

    def run(self, feeds):
        """From arrays by name to the list of outputs."""
        return [output.array() for output in self.run_tensors([Tensor.of(*feed) for feed in feeds.items()])]

    def run_tensors(self, tensors):
        outputs = _call(self.library.opkiln_run, self.handle, (Tensor * len(tensors))(*tensors), len(tensors))
        return outputs[: len(self.outputs())]

    def _declared(self, function):
        count = c.c_size_t()
        return function(self.handle, count)[: count.value]
