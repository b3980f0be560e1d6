"""The event loop's lag: how long work that is ready has to wait for its turn."""

from __future__ import annotations

import asyncio
import time

from cachetools import TTLCache

_SAMPLE_SECONDS = 0.1


class LoopLag:
    """Measures how late a timer fires. It keeps `window` seconds of samples, so that no scrape misses one."""

    def __init__(self, window: float = 60) -> None:
        self._samples: TTLCache[float, float] = TTLCache(window / _SAMPLE_SECONDS, window)

    def worst(self) -> float:
        """The longest delay, in seconds, of the last `window` seconds."""
        with self._samples.timer:  # so that no sample expires while they are read
            return max(self._samples.values(), default=0)

    async def run(self) -> None:
        while True:
            due = time.monotonic() + _SAMPLE_SECONDS
            await asyncio.sleep(_SAMPLE_SECONDS)
            self._samples[due] = max(time.monotonic() - due, 0)
