"""Running a model on a downloaded library."""

from __future__ import annotations

import ctypes as c
import os
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opkiln import _interrupts
from opkiln._border import Inputs, Outputs
from opkiln._operators import Operator, Operators
from opkiln.c_api import ELEMENTS, MAP, SEQUENCE, Memory, Message, Tensor, checked, load
from opkiln.errors import Error

_LIBRARY_FILES = ("lib/libopkiln.so", "lib/libopkiln.dylib", "bin/opkiln.dll")


@dataclass(frozen=True)
class NodeArg:
    """An input or an output, as the model declares it."""

    name: str
    type: str
    """Such as "tensor(float)" or "seq(map(int64,tensor(float)))"."""
    shape: list[int | None]
    """None is a size that the model leaves open. It is empty if even the rank is."""


def _library_in(bundle: Path) -> Path:
    for path in (bundle, *(bundle / name for name in _LIBRARY_FILES)):
        if path.is_file():
            return path
    raise Error(f"{bundle} is no unpacked bundle: it has none of {', '.join(_LIBRARY_FILES)}")


def _type_name(declared: Tensor) -> str:
    if declared.type < SEQUENCE:
        return f"tensor({ELEMENTS[declared.type][0] if declared.type else 'undefined'})"
    held = declared.items()
    if declared.type == MAP:
        return f"map({ELEMENTS[held[0].type][0]},{_type_name(held[1])})"
    return f"{'seq' if declared.type == SEQUENCE else 'optional'}({_type_name(held[0])})"


def _described(declared: Tensor) -> NodeArg:
    sizes = declared.dims[: declared.rank] if declared.type < SEQUENCE and declared.rank > 0 else []
    name = declared.name.decode(errors="replace")
    return NodeArg(name, _type_name(declared), [size if size >= 0 else None for size in sizes])


class Session:
    """A model on a bundle's library, called as `onnxruntime.InferenceSession` is. Runs take turns.

    `bundle` is the folder that `opkiln build -o` or `Client.build` filled, or the library's own file. `model`
    is the path of an .onnx or .ort file, or its bytes. `threads` counts the caller's. With `mapped`, weights
    are read from the file as they are needed, so it must not change while the session lasts.

    `custom_ops` has a function for each "DOMAIN:OP" that the app supplies. It takes a list of the node's
    inputs and a dict of its attributes, and returns a list of its outputs.
    """

    def __init__(
        self,
        bundle: str | os.PathLike[str],
        model: str | os.PathLike[str] | bytes,
        *,
        threads: int = 1,
        mapped: bool = False,
        custom_ops: Mapping[str, Operator] | None = None,
    ) -> None:
        library = load(_library_in(Path(bundle)))
        self._operators = Operators(library, custom_ops or {})
        if isinstance(model, bytes):
            self._adopt(library, checked(library.opkiln_open_memory, model, len(model), threads))
        else:
            opener = library.opkiln_open_mapped if mapped else library.opkiln_open
            self._adopt(library, checked(opener, os.fsencode(model), threads))
        self._operators.register(self._handle)

    def _adopt(self, library: c.CDLL, handle: int) -> None:
        self._library, self._handle = library, handle
        self._close = weakref.finalize(self, library.opkiln_close, handle)
        self._close.atexit = False  # A daemon thread may still be running it.
        self._turn = threading.RLock()
        self._closing = threading.RLock()  # Keeps cancel, which takes no turn, apart from close.
        self._is_running = False
        self._error = Message()
        self._error_address = c.addressof(self._error)
        self._inputs = Inputs([*self._declared("inputs"), *self._declared("overridable_inputs")])
        self._outputs = Outputs([it.name for it in self.get_outputs()])
        library.opkiln_offer_buffers(handle, self._outputs.offered)

    def close(self) -> None:
        """Frees the model now, and not only with this object."""
        with self._turn, self._closing:
            if self._close.alive:
                self._check_ready()
            self._close()

    def cancel(self) -> None:
        """From any thread: the run in progress, if any, soon raises Error. A later run is not affected."""
        with self._closing:
            if self._close.alive:
                self._library.opkiln_cancel(self._handle)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_inputs(self) -> list[NodeArg]:
        return self._node_args("inputs")

    def get_outputs(self) -> list[NodeArg]:
        return self._node_args("outputs")

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._node_args("overridable_inputs")

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: object = None
    ) -> list[Any]:
        """The outputs with those names, or all. A list is a sequence, a dict a map, and None no value.

        `run_options` is there for code that was written for ONNX Runtime, and has no effect.
        """
        with self._turn:
            self._check_ready()
            wanted = self._outputs.positions(output_names)
            self._is_running = True
            try:
                if self._outputs.fed_back:
                    input_feed = self._outputs.take_fed_back(input_feed)
                inputs, _alive = self._inputs.of(input_feed)
                self._outputs.offer(wanted)
                return self._outputs.arrays(self._compute(inputs, len(input_feed)), wanted)
            finally:
                self._outputs.withdraw()
                self._is_running = False

    def feed_back(self, output: str, input: str) -> None:
        """Keeps a cache within the session, where it grows in place and is never copied.

        From now on runs give None for that output, and take their predecessor's as that input, unless their
        feed has one, as the first must.
        """
        with self._turn:
            self._check_ready()
            self._outputs.feed_back(output, input)

    def share(self, threads: int = 1) -> Session:
        """A further session on the same weights, which can run beside this one."""
        other = object.__new__(type(self))
        other._operators = self._operators
        with self._turn:
            self._check_ready()
            other._adopt(self._library, checked(self._library.opkiln_share, self._handle, threads))
        return other

    def memory_use(self) -> Memory:
        use: Memory = self._call("opkiln_memory_use")
        return use

    def limit_memory(self, size: int) -> None:
        """A run that would make the session hold more bytes fails. 0 removes the limit."""
        self._call("opkiln_limit_memory", size)

    def trim_memory(self) -> None:
        with self._turn:
            self._call("opkiln_trim_memory")
            self._outputs.fed_back.clear()

    def _call(self, function: str, *arguments: object) -> Any:
        with self._turn:
            self._check_ready()
            return getattr(self._library, function)(self._handle, *arguments)

    def _check_ready(self) -> None:
        if self._is_running:
            raise Error("the session is in a run, and cannot be used from within that")
        if not self._close.alive:
            raise Error("the session is closed")

    def _compute(self, inputs: int, count: int) -> int:
        """From and to the addresses of tensors. The outputs point into the session, until its next run."""
        run = self._library.opkiln_run
        # They are valid again only if the run fails, and not if an interrupt hides its outcome.
        fed_back, self._outputs.fed_back = self._outputs.fed_back, {}
        if outputs := _interrupts.call(self.cancel, run, self._handle, inputs, count, self._error_address):
            return outputs
        self._outputs.fed_back = fed_back
        raise self._operators.blame(Error(self._error.message.decode(errors="replace")))

    def _declared(self, what: str) -> list[Tensor]:
        self._check_ready()
        count = c.c_size_t()
        return list(getattr(self._library, f"opkiln_{what}")(self._handle, count)[: count.value])

    def _node_args(self, what: str) -> list[NodeArg]:
        with self._turn:
            return [_described(it) for it in self._declared(what)]
