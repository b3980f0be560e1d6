"""The errors that callers are expected to handle. Each message is one line."""

from __future__ import annotations

_MAX_LENGTH = 400


def one_line(text: object) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= _MAX_LENGTH else f"{line[:_MAX_LENGTH]}..."


class CredentialsError(Exception):
    """The API server's address, or the credentials for it, could not be found or used."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


class KubeconfigError(Exception):
    """A kubeconfig setting that can't be used. `Credentials` reports it as a CredentialsError."""


class ApiError(Exception):
    """A failed call. `status` is 0 if no usable answer came, and `retry_after` if none was asked for."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(one_line(message))
        self.status = status
        self.retry_after = retry_after


class PageTooLarge(Exception):
    """A page of a list was dropped, because it was larger than its caller can hold."""
