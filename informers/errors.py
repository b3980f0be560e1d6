"""The expected faults. Each reads as one line."""

from __future__ import annotations

_LONGEST = 400


def one_line(text: object) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= _LONGEST else f"{line[:_LONGEST]}..."


class CredentialsError(Exception):
    """There is no telling where the API server is, or who we are."""

    def __init__(self, message: str) -> None:
        super().__init__(one_line(message))


class ApiError(Exception):
    """A failed call. `status` is 0 if no usable answer came, and `retry_after` if none was asked for."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(one_line(message))
        self.status = status
        self.retry_after = retry_after
