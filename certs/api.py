"""The interface that this package needs from a Kubernetes API client."""

from collections.abc import Mapping
from typing import Any, Protocol


class ApiCall(Protocol):
    """A function that makes one API call.

    It fails with an exception whose `status` is the HTTP code, or 0 if no answer came.
    """

    async def __call__(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, str] = ...,
        content_type: str = ...,
    ) -> dict[str, Any]: ...


def status_of(error: BaseException | None) -> int | None:
    """The HTTP status of a failed API call, or None for any other exception."""
    return getattr(error, "status", None)
