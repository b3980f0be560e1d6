"""The writes that this replica has admitted and the watch has yet to show.

Two writes can each be valid, and together break the tree of Queues. So the second is held back until the
caches show the first. That is all that this memory does: an admitted write may never be stored, so no verdict
rests on it.
"""

import time
from collections.abc import Awaitable, Callable

from admission.cluster import Cluster
from admission.engine.footprint import Fact, Footprint

# How long a write is remembered, and how long a later one is held back in all, in units of `--cache-wait`.
_REMEMBERED_WAITS = 3
_HELD_WAITS = 6
# Half of the hooks' time-out.
_MAX_HELD_SECONDS = 5
_MAX_FACTS = 10_000


class RecentWrites:
    """For each fact, the last admitted write that changes it. With a `cache_wait` of 0 it holds none back."""

    def __init__(
        self,
        cache_wait: float,
        next_change: Callable[[float], Awaitable[object]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._cache_wait, self._next_change, self._clock = cache_wait, next_change, clock
        # A fact -> the write, and when it is forgotten. The oldest comes first.
        self._last: dict[Fact, tuple[Footprint, float]] = {}
        # The number of reviews that were held back.
        self.held = 0

    def remember(self, write: Footprint) -> None:
        entry, last = (write, self._clock() + _REMEMBERED_WAITS * self._cache_wait), self._last
        for fact in write.changes:
            last.pop(fact, None)
            last[fact] = entry
        while len(last) > _MAX_FACTS:
            del last[next(iter(last))]

    def holds_back_for(self, write: Footprint, cluster: Cluster) -> float:
        """The seconds for which a write that this view lacks may still hold this one back; 0 if none does."""
        for fact in write.relies_on:
            if (entry := self._last.get(fact)) is not None and entry[0].subject != write.subject:
                if (left := entry[1] - self._clock()) <= 0:
                    del self._last[fact]
                elif not entry[0].is_seen(cluster):
                    return left
        return 0

    async def take_turn(
        self, write: Footprint, cluster: Cluster, decide_again: Callable[[], Awaitable[Footprint | None]]
    ) -> None:
        """Wait for the earlier writes and decide again, until none is in the way or time is up.

        `decide_again` gives the write's footprint if it is held back once more.
        """
        self.held += 1
        deadline = self._clock() + min(_HELD_WAITS * self._cache_wait, _MAX_HELD_SECONDS)
        held: Footprint | None = write
        while held is not None and self._clock() < deadline:
            while (left := min(self.holds_back_for(held, cluster), deadline - self._clock())) > 0:
                await self._next_change(left)
            held = await decide_again()
