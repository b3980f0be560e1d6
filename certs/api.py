"""What this package asks of an API client."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol


class Request(Protocol):
    """One call. A failure is an exception with a `status`: the HTTP code, or 0 if no answer came."""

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
    """None for an exception that is not a failed call."""
    return getattr(error, "status", None)
