"""The informers' share of the event loop, so that neither they nor the loop's other work starve."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

# How long an informer works before it lets other tasks run. One step is never cut short.
MIN_SLICE_SECONDS = 0.005
MAX_SLICE_SECONDS = 0.25


class LoopShare:
    """A time budget that lets informers run, in total, for as long as the loop's other tasks just did.

    A turn of the event loop runs every task that is ready, so under load it can take a second. With a time
    slice of a fixed length, an informer would then get almost no time.
    """

    def __init__(self) -> None:
        self._seconds_worked = 0.0
        self._waiting = 0

    async def paced(self, steps: Iterable[T]) -> AsyncIterator[T]:
        """Iterate over `steps`, and let other tasks run whenever the work has used up a time slice."""
        started, allowed = time.monotonic(), MIN_SLICE_SECONDS
        for step in steps:
            if (worked := time.monotonic() - started) > allowed:
                self._seconds_worked += worked
                allowed = await self._next_slice()
                started = time.monotonic()
            yield step
        self._seconds_worked += time.monotonic() - started

    async def _next_slice(self) -> float:
        """Let other tasks run, and return the length in seconds of the next time slice."""
        paused_at, worked_before = time.monotonic(), self._seconds_worked
        self._waiting += 1
        try:
            await asyncio.sleep(0)
            other_work = time.monotonic() - paused_at - (self._seconds_worked - worked_before)
            return max(MIN_SLICE_SECONDS, min(other_work, MAX_SLICE_SECONDS) / self._waiting)
        finally:
            self._waiting -= 1
