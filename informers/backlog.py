"""Measures how far the reader of a watch is behind the data that has arrived for it."""

import asyncio
import time
from collections.abc import AsyncIterator

import aiohttp

# The most data that is buffered for a watch. It is also about the most that one turn of the event loop reads.
READ_AHEAD_BYTES = 2 * 2**20


class Backlog:
    """The lag of one watch, measured by this process's clock and only while there is unprocessed data.

    So neither a quiet resource nor a skewed clock can look like lag. A delay inside the API server, or in
    the network, is not seen.
    """

    def __init__(self) -> None:
        self._oldest_arrival: float | None = None

    @property
    def seconds(self) -> float:
        """An upper bound on how long the oldest unprocessed data has been waiting."""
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
            # After a full chunk, the next may have waited in the socket just as long. After a smaller chunk,
            # the next arrived no earlier than this one was taken.
            if not (was_full := len(chunk) >= READ_AHEAD_BYTES):
                arrival = taken


async def _arriving_within(stream: aiohttp.StreamReader, turns: int) -> bytes:
    """The data that the stream has now or gets within `turns` turns of the event loop; otherwise empty."""
    for _ in range(turns):
        if chunk := stream.read_nowait():
            return chunk
        await asyncio.sleep(0)
    return stream.read_nowait()
