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
        arrival = time.monotonic()
        while not stream.at_eof():
            if not (chunk := stream.read_nowait()):
                self.clear()
                chunk = await stream.readany()
                arrival = time.monotonic()
            self._oldest_arrival, taken = arrival, time.monotonic()
            yield chunk
            if len(chunk) < READ_AHEAD_BYTES:
                # That was all there was, so the next chunk is no older than this.
                arrival = taken
            else:
                # What had to wait in the socket may be as old. It takes two turns of the loop to come in.
                await asyncio.sleep(0)
                await asyncio.sleep(0)
