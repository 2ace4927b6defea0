"""The channel to a server, with the deadline, the token and the retries of each call."""

import contextlib
import os
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import grpc

from opkiln import _settings
from opkiln.errors import Error, ServerError
from opkiln.v1 import service_pb2_grpc

_Answer = TypeVar("_Answer")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.2, 5.0


def open_channel(address: str, tls: bool, authority: str, key: str, certificate: str) -> grpc.Channel:
    """The last three are paths, and may be empty."""
    proxy = _settings.proxy_for(address)
    options = [
        ("grpc.max_receive_message_length", -1),
        ("grpc.keepalive_time_ms", 30_000),  # A ping finds a server that vanished during a long build.
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.http_proxy", proxy) if proxy else ("grpc.enable_http_proxy", 0),
    ]
    if bool(key) != bool(certificate):
        raise Error("a client's certificate and its key go together")
    if not (tls or authority or key):
        return grpc.insecure_channel(address, options)
    files = authority or os.environ.get("SSL_CERT_FILE", ""), key, certificate
    credentials = grpc.ssl_channel_credentials(*(Path(it).read_bytes() if it else None for it in files))
    return grpc.secure_channel(address, credentials, options)


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        # A server that stops, or a proxy that is reloaded, drops calls without an answer of ours.
        is_answer = any(key == "x-request-id" for key, _ in error.trailing_metadata() or ())
        is_reset = "RST_STREAM with error code 2" in (error.details() or "")
        is_dropped = not is_answer and (error.code() == grpc.StatusCode.CANCELLED or is_reset)
        raise ServerError(error.details(), "UNAVAILABLE" if is_dropped else error.code().name) from None


class Transport:
    def __init__(self, channel: grpc.Channel, token: str, timeout: float, retries: int) -> None:
        self.channel = channel
        self._stub = service_pb2_grpc.OpkilnStub(channel)
        self._options = {
            "timeout": timeout,
            "metadata": [("authorization", f"Bearer {token}")] if token else [],
        }
        self._retries = retries

    def call(self, method: str, request: Any) -> Any:
        with _refusals():
            return getattr(self._stub, method)(request, **self._options)

    def read(self, method: str, request: Any) -> list[Any]:
        """All the messages of a call that answers with a stream."""
        with _refusals():
            return list(self.call(method, request))

    def retrying(self, attempt: Callable[[], _Answer]) -> _Answer:
        """Repeats it while the server is unavailable. It must do no harm if an earlier one took effect."""
        pause = _FIRST_PAUSE_SECONDS
        for _ in range(self._retries):
            try:
                return attempt()
            except ServerError as error:
                if error.code != "UNAVAILABLE":
                    raise
            # Jobs that lost a server together should not come back together.
            seconds = pause * random.uniform(0.8, 1.2)
            # A channel that nobody waits on takes seconds to notice that the server is back.
            ready = grpc.channel_ready_future(self.channel)
            time.sleep(seconds)
            ready.cancel()
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        return attempt()
