"""Watches a kind of owner from the moment that a waiting gang has one. Most clusters serve few of them."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from admission.cluster import Cache
from admission.scale_up.view import View
from informers.informer import Informer

# How long the gangs of a kind wait for its first list, before they are told that it can't be read.
_FIRST_LIST_SECONDS = 10


class OwnerWatch:
    """Starts the informers that the view asks for, and tells it which of them can be relied on."""

    def __init__(self, view: View, make_informer: Callable[[Cache[Any]], Informer[Any]]) -> None:
        self._view, self._make_informer = view, make_informer
        self._informers: dict[Cache[Any], Informer[Any]] = {}
        self._started_at: dict[Cache[Any], float] = {}
        self._new: asyncio.Queue[Informer[Any]] = asyncio.Queue()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                group.create_task((await self._new.get()).run())

    @property
    def is_listing(self) -> bool:
        """Whether some gangs can't be worked out before a first list has come."""
        return not self._view.wanted_owners <= self._view.owner_problems.keys()

    @property
    def in_use(self) -> dict[str, Informer[Any]]:
        """The informers that the view relies on, by their plurals with the version, as in `mpijobs.v1`."""
        return {
            f"{cache.kind.plural}.{cache.kind.api_version.rpartition('/')[2]}": informer
            for cache, informer in self._informers.items()
            if informer.synced and not informer.unavailable
        }

    def update(self) -> None:
        for cache in self._view.wanted_owners - self._informers.keys():
            self._informers[cache], self._started_at[cache] = self._make_informer(cache), time.monotonic()
            self._new.put_nowait(self._informers[cache])
        for cache, informer in self._informers.items():
            if time.monotonic() > self._started_at[cache] + _FIRST_LIST_SECONDS:
                informer.do_without()
            if informer.synced or informer.unavailable:
                self._view.set_owner_problem(cache, informer.unavailable)
