"""`opkiln.Session` on the library with every kernel, with the C API's own tensors laid open."""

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


class Session(opkiln.Session):
    def __init__(self, model, threads=1, library=FULL_LIBRARY, **options):
        super().__init__(library, model, threads=threads, **options)

    def run(self, feeds):
        return super().run(None, feeds)

    def run_tensors(self, tensors):
        return self._run_tensors(tensors)

    def inputs(self):
        return self._declared("inputs")

    def overridable_inputs(self):
        return self._declared("overridable_inputs")

    def outputs(self):
        return self._declared("outputs")
