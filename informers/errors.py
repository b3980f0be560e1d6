"""The errors that callers are expected to handle. Each message is one line."""

_MAX_LENGTH = 400


def one_line(text: object) -> str:
    """The text on a single line of bounded length."""
    line = " ".join(str(text).split())
    return line if len(line) <= _MAX_LENGTH else f"{line[:_MAX_LENGTH]}..."


class CredentialsError(Exception):
    """The API server's address, or the credentials for it, could not be found or used."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


class KubeconfigError(Exception):
    """A kubeconfig setting that can't be used. `Credentials` reports it as a CredentialsError."""


class ApiError(Exception):
    """A failed API call.

    `status` is the HTTP code, or 0 if no usable answer came. `retry_after` is the delay in seconds that the
    API server asked for, or None.
    """

    def __init__(self, status: int, message: str, retry_after: float | None = None) -> None:
        super().__init__(one_line(message))
        self.status = status
        self.retry_after = retry_after


class ConnectionRefused(ApiError):
    """A call for which no connection could be made."""


class ConnectionBroke(ApiError):
    """A call whose connection ended before the whole answer had come."""


class PageTooLarge(Exception):
    """A page of a list was dropped, because it was larger than its caller can hold."""
