"""`opkiln.Session` on the library with every kernel, with the C API's own tensors laid open."""

import ctypes
import itertools
import os
from pathlib import Path

import opkiln
from opkiln import c_api
from opkiln.c_api import MAP, OPTIONAL, SEQUENCE, Tensor

__all__ = ["FULL_LIBRARY", "MAP", "OPTIONAL", "PROGRAMS", "SEQUENCE", "Refusal", "Session", "Tensor", "load"]

PROGRAMS = Path(os.environ.get("OPKILN_BIN", Path(__file__).parents[2] / "build" / "bin"))
# Every kernel, on a runtime that audits them.
FULL_LIBRARY = PROGRAMS.parent / "lib" / "libopkiln_checked.so"

Refusal = opkiln.Error


def load(path=FULL_LIBRARY):
    return c_api.load(Path(path))


class NodeTime(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("op", ctypes.c_char_p), ("nanoseconds", ctypes.c_int64))


class Session(opkiln.Session):
    def __init__(self, model, threads=1, library=FULL_LIBRARY, **options):
        super().__init__(library, model, threads=threads, **options)

    def run(self, feeds):
        return super().run(None, feeds)

    def run_tensors(self, tensors):
        inputs = (Tensor * len(tensors))(*tensors)
        outputs = self._compute(ctypes.addressof(inputs), len(tensors))
        return list((Tensor * len(self.outputs())).from_address(outputs))

    def ops_at_work(self, feeds):
        """The operators that take time in a second run."""
        self.run(feeds)
        self._library.opkiln_start_profile(ctypes.c_void_p(self._handle))
        self.run(feeds)
        times = (NodeTime() for _ in itertools.count())
        profile = self._library.opkiln_profile
        listed = itertools.takewhile(
            lambda at: profile(ctypes.c_void_p(self._handle), ctypes.c_size_t(at[0]), ctypes.byref(at[1])),
            enumerate(times),
        )
        return [time.op.decode() for _, time in listed if time.nanoseconds > 0]

    def explain(self):
        self._library.opkiln_explain.restype = ctypes.c_char_p
        return self._library.opkiln_explain(ctypes.c_void_p(self._handle)).decode()

    def inputs(self):
        return self._declared("inputs")

    def overridable_inputs(self):
        return self._declared("overridable_inputs")

    def outputs(self):
        return self._declared("outputs")
