"""ONNX Runtime's C API by slot numbers, for the drop-in and the real library alike."""

import ctypes
import os
from ctypes import byref, c_char_p, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import helper

REAL_LIBRARY = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*"))
STRING = 8


class StatusError(Exception):
    pass


class OrtApi:
    """Each argument and result fits a pointer's register."""

    def __init__(self, library):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        get_base = ctypes.CDLL(str(library)).OrtGetApiBase
        get_base.restype = ctypes.POINTER(c_void_p)
        self.table = ctypes.CFUNCTYPE(ctypes.POINTER(c_void_p), ctypes.c_uint32)(get_base()[0])(17)
        self.version = ctypes.CFUNCTYPE(c_char_p)(get_base()[1])().decode()

    def call(self, slot, *arguments):
        return ctypes.CFUNCTYPE(c_void_p, *[c_void_p] * len(arguments))(self.table[slot])(*arguments)

    def do(self, slot, *arguments):
        if status := self.call(slot, *arguments):
            raise StatusError(ctypes.string_at(self.call(2, status)).decode(errors="replace"))

    def make(self, slot, *arguments):
        self.do(slot, *arguments, byref(made := c_void_p()))
        return made

    def session(self, model, options=None, environment=None):
        return self.make(7, environment or self.make(3, 4, b"test"), bytes(model), options or self.make(10))

    def value(self, array):
        """It uses the memory of an array of numbers."""
        dims = (c_int64 * array.ndim)(*array.shape)
        if array.dtype != object:
            element = helper.np_dtype_to_tensor_dtype(array.dtype)
            return self.make(
                49, self.make(69, 0, 0), array.ctypes.data, array.nbytes, dims, array.ndim, element
            )
        value = self.make(48, self.make(78), dims, array.ndim, STRING)
        self.do(52, value, (c_char_p * array.size)(*(text.encode() for text in array.flat)), array.size)
        return value

    def array(self, value):
        info = self.make(65, value)
        dims = (c_int64 * (self.make(61, info).value or 0))()
        self.do(62, info, dims, len(dims))
        element, count = self.make(60, info).value, int(np.prod(dims))
        if element != STRING:
            dtype = helper.tensor_dtype_to_np_dtype(element)
            data = ctypes.string_at(self.make(51, value), count * dtype.itemsize) if count else b""
            return np.frombuffer(data, dtype).reshape(dims)
        text = ctypes.create_string_buffer(size := self.make(53, value).value or 0)
        self.do(54, value, text, size, starts := (c_size_t * count)(), count)
        texts = [text.raw[a:b].decode() for a, b in zip(starts, [*starts[1:], size], strict=False)]
        return np.array(texts, object).reshape(dims)

    def run_values(self, session, inputs, outputs, options=None):
        """Both map names to values, which for an output may be None."""
        names = [(c_char_p * len(side))(*map(str.encode, side)) for side in (inputs, outputs)]
        given, made = [(c_void_p * len(side))(*side.values()) for side in (inputs, outputs)]
        self.do(9, session, options, names[0], given, len(inputs), names[1], len(outputs), made)
        return list(made)

    def run(self, session, feed, outputs, options=None):
        inputs = {name: self.value(array) for name, array in feed.items()}
        return [self.array(it) for it in self.run_values(session, inputs, dict.fromkeys(outputs), options)]
