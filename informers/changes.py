"""A way to wait for any of several informers to have news."""

from __future__ import annotations

import asyncio


class Changes:
    """A signal that a store has changed.

    It remembers nothing, so look at the stores and then wait with no `await` in between.
    """

    def __init__(self) -> None:
        self._next: asyncio.Event | None = None

    def notify(self) -> None:
        if self._next is not None:
            self._next.set()
            self._next = None

    async def wait(self, timeout: float) -> bool:
        """Whether something changed within `timeout` seconds."""
        event = self._next = self._next or asyncio.Event()
        try:
            async with asyncio.timeout(timeout):
                return await event.wait()
        except TimeoutError:
            # On a busy loop the change and the deadline can fall in the same turn.
            return event.is_set()
