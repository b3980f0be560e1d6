"""The short wait before a refusal that a lagging cache could have caused."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol

from admission.cluster import Cache
from admission.cluster.ledger import TALLY_SECONDS
from admission.engine.verdict import Verdict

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

    async def settle(
        self, verdict: Verdict, decide_again: Callable[[], Awaitable[Verdict]], *, only_at_end: bool = False
    ) -> None:
        """Decide again until the verdict rests neither on a cache nor on unseen work, or time is up."""
        if not self._seconds:
            return
        now = asyncio.get_running_loop().time
        if verdict.rests_on:
            # A cache that is polled lags by a whole interval more than one that is watched.
            seconds = self._seconds + max(self._caches[cache].poll_interval for cache in verdict.rests_on)
            deadline, pause = now() + seconds, seconds if only_at_end else 0.001
            while verdict.rests_on and (left := deadline - now()) > 0:
                await self._next_change(left)
                # Doubling the pause keeps a busy cluster from causing more than about ten decisions.
                await asyncio.sleep(min(pause, deadline - now()))
                pause *= 2
                verdict = await decide_again()
            self.outcomes["expired" if verdict.rests_on else "resolved"] += 1
        deadline, pause = now() + _PROVISIONAL_SECONDS, 0.005
        while verdict.is_provisional and now() < deadline:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            verdict = await decide_again()

    def stale_reason(self, verdict: Verdict) -> str:
        """Why a refusal can't be trusted, if it rests on a stale cache."""
        for cache in verdict.rests_on:
            if cause := self._caches[cache].stale:
                return f"the webhook's cache of {cache.kind.plural} is out of date ({cause})"
        return ""
