"""How far the reader of a watch is behind the data that has arrived for it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator

import aiohttp

# What a watch may receive ahead of its reader. It is also about the most that one turn of the loop brings.
READ_AHEAD_BYTES = 2 * 2**20


class Backlog:
    """Measures lag by this process's clock alone, and only while there is data to work on.

    So neither a quiet resource nor a skewed clock can look like lag. A delay inside the API server, or in
    the network, is not seen.
    """

    def __init__(self) -> None:
        self._oldest_arrival: float | None = None

    @property
    def seconds(self) -> float:
        """For how long, at most, the oldest data that is not yet dealt with has been waiting."""
        return 0 if self._oldest_arrival is None else time.monotonic() - self._oldest_arrival

    def clear(self) -> None:
        self._oldest_arrival = None

    async def chunks(self, stream: aiohttp.StreamReader) -> AsyncIterator[bytes]:
        """The stream's data. A chunk counts as waiting until the next one is asked for."""
        # aiohttp stops receiving at twice this size.
        stream.set_read_chunk_size(READ_AHEAD_BYTES // 2)
        arrival, was_full = time.monotonic(), False
        while not stream.at_eof():
            # Data that had to wait in the socket takes up to two turns of the loop to come in.
            if not (chunk := await _arriving_within(stream, turns=2 if was_full else 0)):
                self.clear()
                chunk = await stream.readany()
                arrival = time.monotonic()
            self._oldest_arrival, taken = arrival, time.monotonic()
            yield chunk
            # What follows a full chunk may be as old as that. What follows another came after it was taken.
            if not (was_full := len(chunk) >= READ_AHEAD_BYTES):
                arrival = taken


async def _arriving_within(stream: aiohttp.StreamReader, turns: int) -> bytes:
    """The data that the stream has now, or gets within so many turns of the loop; otherwise empty."""
    for _ in range(turns):
        if chunk := stream.read_nowait():
            return chunk
        await asyncio.sleep(0)
    return stream.read_nowait()
