class Error(Exception):
    """A library, a server or this package refused something, and says why."""


class ServerError(Error):
    """A call that the server refused, or that did not reach it."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        super().__init__(message)
        self.code = code
        """gRPC's name for the status, such as "NOT_FOUND"."""


class ServerWarning(UserWarning):
    """What the server has to say about an export or a change."""
