"""The queues in which larger reviews wait for their turn, and then run in steps."""

from __future__ import annotations

import asyncio
from bisect import bisect_left
from collections.abc import Callable
from contextlib import closing, nullcontext
from time import perf_counter
from typing import TypeVar

from admission.pacing import STEP_SECONDS, steps
from admission.server.limits import LANE_BODY_BYTES, MAX_LANE_WAIT_SECONDS

A = TypeVar("A")
T = TypeVar("T")

# The pause between two steps. It lets the loop turn many times, since a small review takes several turns.
_REST_SECONDS = 0.001


def _extra_rest(step_started: float) -> float:
    """A longer pause after a step that overran, so that the reviews which piled up meanwhile are answered."""
    return max(0.0, perf_counter() - step_started - 2 * STEP_SECONDS) / 2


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

    async def run(self, body_bytes: int, work: Callable[[A], T], argument: A) -> T:
        """The result of `work(argument)`, run in the lane for this size. Raises `Overloaded`."""
        lock = self._locks[bisect_left(LANE_BODY_BYTES[1:], body_bytes)]
        try:
            async with asyncio.timeout(MAX_LANE_WAIT_SECONDS) if lock.locked() else nullcontext():
                await lock.acquire()
        except TimeoutError:
            raise Overloaded from None
        results: list[T] = []
        try:
            # Yield once with the lock held, or a burst of reviews that never pause would run in one turn.
            await asyncio.sleep(0)
            with closing(steps(lambda: results.append(work(argument)))) as running:
                started = perf_counter()
                for _ in running:
                    await asyncio.sleep(_REST_SECONDS + _extra_rest(started))
                    started = perf_counter()
            # Freeing a large object can make the last step a long one, and the next review is waiting.
            if rest := _extra_rest(started):
                await asyncio.sleep(rest)
        finally:
            lock.release()
        return results[0]
