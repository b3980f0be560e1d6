"""The informers' share of the event loop, so that neither they nor the loop's other work starve."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

# How long an informer works before it lets other tasks run. One step is never cut short.
MIN_SLICE_SECONDS = 0.005
MAX_SLICE_SECONDS = 0.25


class LoopShare:
    """Lets the informers that hold it work, together, for as long as everything else just did.

    A turn of the loop runs every task that is ready, so under load it can take a second. With a slice of
    a fixed length, an informer would then get next to nothing.
    """

    def __init__(self) -> None:
        self._seconds_worked = 0.0
        self._waiting = 0

    async def paced(self, steps: Iterable[T]) -> AsyncIterator[T]:
        """The items of `steps`, with a turn of the loop whenever the work on them has used up a slice."""
        started, allowed = time.monotonic(), MIN_SLICE_SECONDS
        for step in steps:
            if (worked := time.monotonic() - started) > allowed:
                self._seconds_worked += worked
                allowed = await self._next_slice()
                started = time.monotonic()
            yield step
        self._seconds_worked += time.monotonic() - started

    async def _next_slice(self) -> float:
        """Let the loop take a turn, and give the length of the slice that follows it."""
        paused_at, worked_before = time.monotonic(), self._seconds_worked
        self._waiting += 1
        try:
            await asyncio.sleep(0)
            other_work = time.monotonic() - paused_at - (self._seconds_worked - worked_before)
            return max(MIN_SLICE_SECONDS, min(other_work, MAX_SLICE_SECONDS) / self._waiting)
        finally:
            self._waiting -= 1
