"""The token bucket behind `--kube-api-qps` and `--kube-api-burst`."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable


class TokenBucket:
    """A rate limiter that allows `qps` calls a second, in bursts of up to `burst`.

    As in client-go, a negative `qps` means no limit, a `qps` of 0 means 5, and a `burst` of 0 means 10.
    """

    def __init__(self, qps: float, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._qps = qps or 5
        self._burst = max(burst or 10, 1)
        self._clock = clock
        self._tokens = float(self._burst)
        self._counted_at = clock()
        self._lanes: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting_for_spare = asyncio.Lock()

    def reserve(self) -> float:
        """Take a token, on credit if there is none, and return the seconds until it may be used."""
        if self._qps < 0:
            return 0
        self._refill()
        self._tokens -= 1
        return max(-self._tokens / self._qps, 0)

    def _refill(self) -> None:
        now = self._clock()
        self._tokens = min(self._tokens + (now - self._counted_at) * self._qps, self._burst)
        self._counted_at = now

    async def take(self, lane: str) -> None:
        """Wait for a token. Callers queue by `lane`, and the lanes take turns, so none starves another."""
        async with self._lanes[lane]:
            if delay := self.reserve():
                await asyncio.sleep(delay)

    async def wait_for_spare(self) -> None:
        """Wait until a token can be taken that leaves a fifth of the burst for others. It takes none.

        A caller that does this before each `take` goes behind all those that don't.
        """
        async with self._waiting_for_spare:
            while self._qps > 0:
                self._refill()
                if (missing := 1 + self._burst // 5 - self._tokens) <= 0:
                    return
                await asyncio.sleep(missing / self._qps)
