"""The queues in which larger reviews wait for their turn on a worker thread."""

import asyncio
import gc
from bisect import bisect_left
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from admission.server.limits import LANE_BODY_BYTES, MAX_LANE_WAIT_SECONDS


class Overloaded(Exception):
    """A review waited too long for its lane."""

    def __init__(self) -> None:
        super().__init__(f"other large reviews kept this one waiting for {MAX_LANE_WAIT_SECONDS} s")


class Lanes:
    """A queue for each class of body size. Each runs one review at a time, in order of arrival.

    One at a time bounds the memory of decoded objects, which can be a hundred times their bytes. Separate
    lanes keep a Job of 20 kB from waiting behind one of 2 MB.
    """

    def __init__(self) -> None:
        self._locks = [asyncio.Lock() for _ in LANE_BODY_BYTES]

    @asynccontextmanager
    async def turn(self, body_bytes: int) -> AsyncIterator[None]:
        """Hold the lane for a body of this size. Raises `Overloaded`."""
        lock = self._locks[bisect_left(LANE_BODY_BYTES[1:], body_bytes)]
        try:
            async with asyncio.timeout(MAX_LANE_WAIT_SECONDS):
                await lock.acquire()
        except TimeoutError:
            raise Overloaded from None
        # A collection would walk the largest objects again and again, and hold the loop up each time.
        pauses_collector = lock is self._locks[-1] and gc.isenabled()
        if pauses_collector:
            gc.disable()
        try:
            yield
        finally:
            if pauses_collector:
                gc.enable()
            lock.release()
