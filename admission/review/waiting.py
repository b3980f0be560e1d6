"""The short wait before a refusal that a lagging cache could have caused."""

from __future__ import annotations

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, Protocol

from admission.cluster import Cache
from admission.cluster.ledger import TALLY_SECONDS
from admission.evaluator import Verdict

# Admitted work that is never stored expires in this time, and what was admitted in its place then shows.
_PROVISIONAL_SECONDS = TALLY_SECONDS + 0.5
_LONGEST_PAUSE_SECONDS = 0.25


class Freshness(Protocol):
    """How current a cache is."""

    @property
    def stale(self) -> str:
        """Why the cache has fallen behind; empty while it hasn't."""

    @property
    def poll_interval(self) -> float:
        """The seconds between lists if it can't be watched; otherwise 0."""


class CacheWait:
    """Waits up to `seconds` for the caches that a verdict rests on, and says whether they are stale."""

    def __init__(
        self,
        seconds: float,
        caches: Mapping[Cache[Any], Freshness],
        next_change: Callable[[float], Awaitable[object]],
    ) -> None:
        self._seconds = seconds
        self._caches = caches
        self._next_change = next_change
        self.outcomes: Counter[str] = Counter(resolved=0, expired=0)

    async def settle(self, verdict: Verdict, decide_again: Callable[[], Verdict]) -> Verdict:
        """Decide again as the caches change, until the verdict no longer rests on them or time is up."""
        if not self._seconds:
            return verdict
        # A cache that is polled lags by a whole interval more than one that is watched.
        lag = max(self._caches[cache].poll_interval for cache in verdict.rests_on)
        deadline = time.monotonic() + self._seconds + lag
        pause = 0.001
        while verdict.rests_on and (left := deadline - time.monotonic()) > 0:
            await self._next_change(left)
            # Doubling the pause keeps a busy cluster from causing more than about ten decisions.
            await asyncio.sleep(min(pause, deadline - time.monotonic()))
            pause *= 2
            verdict = decide_again()
        self.outcomes["expired" if verdict.rests_on else "resolved"] += 1
        return verdict

    async def while_provisional(self, verdict: Callable[[], Verdict]) -> AsyncIterator[None]:
        """Yield at each moment to decide again, until the verdict rests on stored work or time is up."""
        if not (self._seconds and verdict().is_provisional):
            return
        deadline, pause = time.monotonic() + _PROVISIONAL_SECONDS, 0.005
        while verdict().is_provisional and time.monotonic() < deadline:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            yield

    def stale_reason(self, verdict: Verdict) -> str:
        """Why a refusal can't be trusted, if it rests on a stale cache."""
        for cache in verdict.rests_on:
            if cause := self._caches[cache].stale:
                return f"the webhook's cache of {cache.plural} is out of date ({cause})"
        return ""

    # Its name in earlier releases.
    doubt = stale_reason
