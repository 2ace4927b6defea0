"""Lets Ctrl-C stop a call into the library.

Python runs a signal's handler only once the call has returned, but writes the signal's number to its wakeup
descriptor at once. A thread reads it there, and cancels the run.
"""

from __future__ import annotations

import contextlib
import os
import selectors
import signal
import socket
import threading
import time
from collections.abc import Callable

# A cancel that comes before the library has begun its run is lost, so it is repeated.
_SECONDS_BETWEEN_CANCELS = 0.005


class _Watcher:
    def __init__(self) -> None:
        self._reader, self._writer = socket.socketpair()
        self._reader.setblocking(False)
        self._writer.setblocking(False)
        self._reading = threading.Lock()
        self.descriptor = self._writer.fileno()
        self.displaced = -1  # The program's own descriptor, such as an event loop's.
        self.cancel: Callable[[], None] | None = None  # A new object for each call.
        self.has_cancelled = False
        threading.Thread(target=self._watch, name="opkiln-interrupts", daemon=True).start()

    def take_signals(self) -> tuple[bytes, Callable[[], None] | None]:
        """Those that have come, which the program gets too, and the call that they came in."""
        signals = b""
        with self._reading, contextlib.suppress(OSError):
            signals = self._reader.recv(256)
            if self.displaced >= 0:
                os.write(self.displaced, signals)
        return signals, self.cancel

    def _watch(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self._reader, selectors.EVENT_READ)
        while True:
            selector.select()
            signals, cancel = self.take_signals()
            if signal.SIGINT not in signals or signal.getsignal(signal.SIGINT) != signal.default_int_handler:
                continue
            while cancel is not None and self.cancel is cancel:
                self.has_cancelled = True
                cancel()
                time.sleep(_SECONDS_BETWEEN_CANCELS)


_watcher: _Watcher | None = None
_main_thread = threading.main_thread().ident


def _forget_watcher() -> None:
    global _watcher, _main_thread
    _watcher, _main_thread = None, threading.get_ident()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_watcher)


def call(cancel: Callable[[], None], function: Callable[..., int | None], *arguments: int) -> int | None:
    global _watcher
    is_within_call = _watcher is not None and _watcher.cancel is not None
    if is_within_call or threading.get_ident() != _main_thread:
        return function(*arguments)
    watcher = _watcher = _watcher or _Watcher()
    watcher.cancel, watcher.has_cancelled = cancel, False
    try:
        watcher.displaced = signal.set_wakeup_fd(watcher.descriptor)
        result = function(*arguments)
        if watcher.has_cancelled:  # ctypes has dropped the exception, in a custom operator.
            raise KeyboardInterrupt
        return result
    except KeyboardInterrupt:
        watcher.take_signals()  # Or they would cancel the next call.
        raise
    finally:
        watcher.cancel = None
        signal.set_wakeup_fd(watcher.displaced)
