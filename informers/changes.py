"""A signal for waiting until any of several informers has a change."""

import asyncio
import math
from collections.abc import Callable


class Changes:
    """A signal that a store has changed.

    A notification with no waiter is lost, so don't `await` anything between reading the stores and calling
    `wait`.
    """

    def __init__(self) -> None:
        self._next: asyncio.Event | None = None

    def notify(self) -> None:
        if self._next is not None:
            self._next.set()
            self._next = None

    async def wait_until(self, is_done: Callable[[], object], timeout: float = math.inf) -> None:
        """Wait up to `timeout` seconds until `is_done`, which is asked again after each change."""
        now = asyncio.get_running_loop().time
        deadline = now() + timeout
        while not is_done() and (left := deadline - now()) > 0:
            await self.wait(min(left, 60))

    async def wait(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds for a change, and return whether there was one."""
        event = self._next = self._next or asyncio.Event()
        try:
            async with asyncio.timeout(timeout):
                return await event.wait()
        except TimeoutError:
            # On a busy loop the change and the deadline can fall in the same turn.
            return event.is_set()
