"""Talks to an opkiln server, and runs models on the libraries that it builds."""

from typing import TYPE_CHECKING, Any

from opkiln.errors import Error, ServerError, ServerWarning
from opkiln.session import NodeArg, Session

if TYPE_CHECKING:
    from opkiln.client import Client

__all__ = ["Client", "Error", "NodeArg", "ServerError", "ServerWarning", "Session"]


def __getattr__(name: str) -> Any:
    """gRPC is loaded only for those who use it."""
    if name != "Client":
        raise AttributeError(f"module 'opkiln' has no attribute {name!r}")
    from opkiln.client import Client

    return Client
