"""The channel to a server, with the deadline, the token and the retries of each call."""

import contextlib
import os
import random
import subprocess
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
_TOKEN_RENEWAL_SECONDS = 60  # ID tokens last five minutes or more.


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


class TokenSource:
    """A token, or else what a shell command printed lately."""

    def __init__(self, token: str, command: str) -> None:
        self._token = token.strip()
        self._command = "" if token else command
        self._renew_at = time.monotonic()

    def current(self) -> str:
        if self._command and (now := time.monotonic()) >= self._renew_at:
            done = subprocess.run(self._command, shell=True, stdout=subprocess.PIPE, text=True, check=False)
            if done.returncode or not done.stdout.strip():
                raise Error("the token's command failed, or printed nothing")
            self._token, self._renew_at = done.stdout.strip(), now + _TOKEN_RENEWAL_SECONDS
        return self._token


class Transport:
    def __init__(self, channel: grpc.Channel, tokens: TokenSource, timeout: float, retries: int) -> None:
        self.channel = channel
        self._stub = service_pb2_grpc.OpkilnStub(channel)
        self._tokens = tokens
        self._timeout = timeout
        self._retries = retries

    def call(self, method: str, request: Any) -> Any:
        token = self._tokens.current()
        metadata = [("authorization", f"Bearer {token}")] if token else []
        with _refusals():
            return getattr(self._stub, method)(request, timeout=self._timeout, metadata=metadata)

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
