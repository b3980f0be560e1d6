"""The reloading of `--admission-conf`."""

from __future__ import annotations

import logging
from pathlib import Path

from admission.cluster import Cluster
from admission.config.resource_groups import ResourceGroup, parse
from admission.config.watched_file import WatchedFile

log = logging.getLogger(__name__)


class ConfFile(WatchedFile[tuple[ResourceGroup, ...]]):
    """Keeps the cluster view's resource groups equal to those of the last good file.

    A missing or broken file is only logged, even at start-up: a server that won't start is an outage.
    """

    def __init__(self, path: Path, cluster: Cluster, interval: float = 0.5) -> None:
        super().__init__(path, interval)
        self._cluster = cluster
        if (groups := self._load(self._read())) is not None:
            self._use(groups)

    def _parse(self, content: bytes) -> tuple[ResourceGroup, ...]:
        return parse(content)

    async def _apply(self, parsed: tuple[ResourceGroup, ...]) -> None:
        self._use(parsed)

    def _use(self, groups: tuple[ResourceGroup, ...]) -> None:
        self._cluster.resource_groups = groups
        log.info("loaded %d resource groups from %s", len(groups), self._path)

    def _kept(self) -> str:
        return f"the {len(self._cluster.resource_groups)} resource groups so far"
