"""Splits the stream of a watch into lines, and parses them into events."""

from collections.abc import AsyncIterable, AsyncIterator
from typing import Any, NamedTuple

from informers.errors import ApiError

# etcd holds an object to 1.5 MB by default, and JSON's escapes can make that six times as long.
MAX_LINE_BYTES = 32 * 2**20


class WatchEvent(NamedTuple):
    """A watch event, whose `type` is ADDED, MODIFIED, DELETED or BOOKMARK."""

    type: str
    object: dict[str, Any]
    resource_version: str


async def line_batches(chunks: AsyncIterable[bytes]) -> AsyncIterator[list[bytes]]:
    """The complete lines, in one batch for each chunk. Raises ApiError if one grows past MAX_LINE_BYTES."""
    unfinished = bytearray()
    async for chunk in chunks:
        *lines, rest = chunk.split(b"\n")
        if lines:
            lines[0] = b"".join([unfinished, lines[0]])
            unfinished.clear()
            yield [line for line in lines if line]
        unfinished += rest
        if len(unfinished) > MAX_LINE_BYTES:
            raise ApiError(0, f"a line of a watch is longer than {MAX_LINE_BYTES // 2**20} MiB")


def event_of(line: dict[str, Any], source: str) -> WatchEvent:
    """The event on a parsed line. An ERROR event is raised as an ApiError, with the code of its Status."""
    match line:
        case {"type": "ERROR", "object": dict(status)}:
            code, retry_after = _whole_number(status, "code"), 0
            if isinstance(details := status.get("details"), dict):
                retry_after = _whole_number(details, "retryAfterSeconds")
            message = text if isinstance(text := status.get("message"), str) else "no message"
            raise ApiError(code, f"{source}: error {code}: {message}", retry_after)
        case {"type": str(kind), "object": {"metadata": {"resourceVersion": str(version)}}}:
            return WatchEvent(kind, line["object"], version)
    raise ApiError(0, f"{source}: a line is not a watch event")


def _whole_number(fields: dict[str, Any], name: str) -> int:
    return value if isinstance(value := fields.get(name), int) else 0
