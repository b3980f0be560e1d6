"""Follows the cluster's release of Volcano, by reading the CRDs' schemas again whenever a CRD changes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from admission.judge.releases import volcano_version, warn_of_unknown_volcano
from admission.volcano.versions import LATEST, Version, show
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store

log = logging.getLogger(__name__)

_CRDS = Resource("apiextensions.k8s.io/v1", "customresourcedefinitions", metadata_only=True)
# The API server publishes a schema a moment after its CRD changes. These are the pauses before each look.
_LOOKS_AFTER_CHANGE = (2, 8, 50)
# The pause between looks while the release is unknown, and while CRDs can't be watched.
_UNKNOWN_SECONDS = 5
_POLL_SECONDS = 60


def _generation(crd: dict[str, Any]) -> int | None:
    metadata = crd["metadata"]
    return metadata.get("generation", 0) if metadata["name"].endswith(".volcano.sh") else None


class ReleaseWatch:
    """Calls `use` with the release, once it is known and at each change."""

    def __init__(self, client: ApiClient, use: Callable[[Version], Awaitable[None]]) -> None:
        self._client, self._use = client, use
        self._version: Version | None = None
        self._has_looked = False
        self._pauses: list[int] = []
        self._changed = asyncio.Event()
        store: Store[int] = Store()
        store.observe(self._note_change)
        self.informer = Informer(client, _CRDS, store, _generation, Changes())

    def _note_change(self, old: int | None, new: int | None) -> None:
        if self.informer.synced:
            self._changed.set()

    async def look(self) -> None:
        """Read the release. If that fails, the last one that was read stays."""
        is_first, self._has_looked = not self._has_looked, True
        try:
            version = await volcano_version(self._client)
        except ApiError as error:
            if is_first:
                warn_of_unknown_volcano(error)
            return
        if is_first and version < LATEST:
            # An API server that has just started may not have published every CRD yet.
            self._changed.set()
        if version != self._version:
            log.info("the CRDs are those of Volcano %s", show(version))
            await self._use(version)
            self._version = version

    async def run(self) -> None:
        while True:
            usual = _UNKNOWN_SECONDS if self._version is None else _POLL_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), self._pauses[0] if self._pauses else usual)
            if self._changed.is_set():
                self._changed.clear()
                self._pauses = list(_LOOKS_AFTER_CHANGE)
            elif self._has_looked and (self._pauses or self._version is None or self.informer.unavailable):
                del self._pauses[:1]
                await self.look()
