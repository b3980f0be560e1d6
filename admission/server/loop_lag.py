"""The event loop's lag: how long work that is ready has to wait for its turn."""

import asyncio
import time
from collections.abc import Callable

from cachetools import TTLCache

_SAMPLE_SECONDS = 0.1


class LoopLag:
    """Measures how late a timer fires. It keeps `window` seconds of samples, so that no scrape misses one."""

    def __init__(self, window: float = 60, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._samples: TTLCache[float, float] = TTLCache(window / _SAMPLE_SECONDS, window, clock)

    def worst(self) -> float:
        """The longest delay, in seconds, of the last `window` seconds."""
        with self._samples.timer:  # so that no sample expires while they are read
            return max(self._samples.values(), default=0)

    async def run(self) -> None:
        while True:
            due = self._clock() + _SAMPLE_SECONDS
            await asyncio.sleep(_SAMPLE_SECONDS)
            self._samples[due] = max(self._clock() - due, 0)
