"""The events in the stream of a watch."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator
from typing import Any, NamedTuple

from informers.decoding import decode
from informers.errors import ApiError


class Event(NamedTuple):
    type: str
    object: dict[str, Any]
    resource_version: str


async def line_batches(chunks: AsyncIterable[bytes]) -> AsyncIterator[list[bytes]]:
    """The lines that each chunk completes. They may be of any length, which `readline` does not allow."""
    unfinished: list[bytes] = []
    async for chunk in chunks:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join([*unfinished, lines[0]])
            unfinished.clear()
            yield [line for line in lines if line]
        unfinished.append(rest)


def parse_event(line: bytes, source: str) -> Event:
    """An ERROR event is raised, with the code of its Status."""
    match decode(line, source):
        case {"type": "ERROR", "object": dict(status)}:
            code = status.get("code") or 0
            retry_after = (status.get("details") or {}).get("retryAfterSeconds") or 0
            raise ApiError(code, f"{source}: error {code}: {status.get('message')}", retry_after)
        case {"type": str(kind), "object": {"metadata": {"resourceVersion": str(version)}}} as event:
            return Event(kind, event["object"], version)
    raise ApiError(0, f"{source}: a line is not a watch event")
