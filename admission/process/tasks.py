"""The background tasks of a long-running command."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable

log = logging.getLogger(__name__)

Background = Callable[[], Awaitable[None]]


class Tasks:
    """Tasks that should never end. One that is added before `start` waits for it."""

    def __init__(self) -> None:
        self.restarts: Counter[str] = Counter()
        self._waiting: list[tuple[str, Background]] | None = []
        self._running: list[asyncio.Task[None]] = []

    def add(self, name: str, job: Background) -> None:
        self.restarts[name] = 0
        if self._waiting is not None:
            self._waiting.append((name, job))
        else:
            self._running.append(asyncio.create_task(supervise(name, job, self.restarts)))

    def repeat(self, name: str, seconds: float, look: Callable[[], Awaitable[None] | None]) -> None:
        """Add a task that calls `look` again and again, with a pause before each call."""

        async def job() -> None:
            while True:
                await asyncio.sleep(seconds)
                if (looking := look()) is not None:
                    await looking

        self.add(name, job)

    def start(self) -> None:
        waiting, self._waiting = self._waiting or [], None
        for name, job in waiting:
            self.add(name, job)

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


async def supervise(name: str, job: Background, restarts: Counter[str], pause: float = 1) -> None:
    """Run a task that should never end. If it does, say so and start it again."""
    while True:
        try:
            await job()
            log.error("the task %s ended; starting it again", name)
        except (Exception, asyncio.CancelledError):
            # Stop only if this supervisor was cancelled. A CancelledError from inside the job is a failure.
            if (task := asyncio.current_task()) is not None and task.cancelling():
                raise
            log.exception("the task %s failed; starting it again", name)
        restarts[name] += 1
        await asyncio.sleep(pause)
