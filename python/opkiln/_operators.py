"""Python's functions as custom operators, through opkiln_operators.h."""

from __future__ import annotations

import ctypes as c
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opkiln.c_api import Message, Tensor, checked
from opkiln.errors import Error

Operator = Callable[[list[Any], dict[str, Any]], Any]

_TENSORS, _ERROR = c.POINTER(Tensor), c.POINTER(Message)


class _Node(c.Structure):
    """As far as it is read here."""

    _fields_ = (
        ("name", c.c_char_p),
        ("domain", c.c_char_p),
        ("op", c.c_char_p),
        ("opset", c.c_int32),
        ("attributes", _TENSORS),
        ("attribute_count", c.c_size_t),
    )


_Create = c.CFUNCTYPE(c.c_int, c.POINTER(_Node), c.POINTER(c.c_size_t), _ERROR)
_Compute = c.CFUNCTYPE(c.c_int, c.c_size_t, _TENSORS, c.c_size_t, c.c_void_p, _ERROR)


class _Operator(c.Structure):
    _fields_ = (
        ("domain", c.c_char_p),
        ("op", c.c_char_p),
        ("compute", _Compute),
        ("shape", c.c_void_p),
        ("create", _Create),
        ("destroy", c.c_void_p),
        ("data", c.c_size_t),
    )


def _attribute(tensor: Tensor) -> Any:
    value = tensor.array() if tensor.type else None
    return value.item() if value is not None and value.ndim == 0 else value


class Operators:
    """Those of one model. Every session that shares it keeps this alive."""

    def __init__(self, library: c.CDLL, functions: Mapping[str, Operator]) -> None:
        self._library = library
        self._names = [name.rpartition(":") for name in functions]
        # A state is a position here: first each operator's, and then each node's, with its attributes.
        self._states: list[tuple[Operator, dict[str, Any]]] = [(it, {}) for it in functions.values()]
        self._raised = threading.local()
        for name, function in functions.items():
            if ":" not in name or not callable(function):
                raise Error(f'custom_ops takes a function for each "DOMAIN:OP", which {name!r} is not')
        if functions and not hasattr(library, "opkiln_register"):
            raise Error("this library has no custom operators; list them with: opkiln set --custom-ops")

    def register(self, session: int) -> None:
        if not hasattr(self._library, "opkiln_register"):
            return
        create, compute = self._callbacks = _Create(self._create), _Compute(self._compute)
        operators = (_Operator * len(self._names))()
        for i, (domain, _, op) in enumerate(self._names):
            operators[i] = _Operator(domain.encode(), op.encode(), compute, None, create, None, i)
        self._library.opkiln_register.argtypes = [c.c_void_p, c.c_void_p, c.c_size_t, _ERROR]
        self._library.opkiln_set_output.argtypes = [c.c_void_p, c.c_size_t, _TENSORS]
        checked(self._library.opkiln_register, session, operators, len(operators))

    def blame(self, error: Error) -> BaseException:
        """What to raise for a run that has failed on this thread."""
        raised: BaseException | None = self._raised.__dict__.pop("exception", None)
        if raised is not None and not isinstance(raised, Exception):
            return raised
        error.__cause__ = raised
        return error

    def _create(self, node: Any, state: Any, _error: Any) -> int:
        listed = node[0].attributes[: node[0].attribute_count]
        attributes = {it.name.decode(errors="replace"): _attribute(it) for it in listed}
        self._states.append((self._states[state[0]][0], attributes))
        state[0] = len(self._states) - 1
        return 1

    def _compute(self, state: int, inputs: Any, count: int, call: int, error: Any) -> int:
        try:
            function, attributes = self._states[state]
            outputs = function([it.array() if it.type else None for it in inputs[:count]], attributes)
            for index, output in enumerate(outputs if isinstance(outputs, list | tuple) else [outputs]):
                if output is not None:
                    self._library.opkiln_set_output(call, index, Tensor.of(None, np.asarray(output)))
        except BaseException as raised:
            self._raised.exception = raised
            error[0].message = f"{type(raised).__name__}: {raised}".encode(errors="replace")[:400]
            return 0
        return 1
