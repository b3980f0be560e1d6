"""Keeps the cluster view's resource groups equal to the last good `--admission-conf`."""

from __future__ import annotations

import asyncio
import logging
from pathlib import Path

from admission.cluster import Cluster
from admission.config.resource_groups import ConfigurationError, parse

log = logging.getLogger(__name__)


class ConfFile:
    """A missing or broken file is logged and not fatal: a server that refuses to start is an outage."""

    def __init__(self, path: Path, cluster: Cluster, interval: float = 0.5) -> None:
        self._path, self._cluster, self._interval = path, cluster, interval
        self.failures = 0
        self._content = self._read()
        self._load()

    async def run(self) -> None:
        candidate = self._content
        while True:
            await asyncio.sleep(self._interval)
            # Comparing content works however the file is replaced. Reading it the same twice skips the
            # moment when an editor has emptied it and not yet written it.
            previous, candidate = candidate, await asyncio.to_thread(self._read)
            if candidate == previous != self._content:
                self._content = candidate
                self._load()

    def _read(self) -> bytes | str:
        """The content, or why there is none."""
        try:
            return self._path.read_bytes()
        except OSError as error:
            return error.strerror or str(error)

    def _load(self) -> None:
        try:
            if isinstance(self._content, str):
                raise ConfigurationError(self._content)
            self._cluster.resource_groups = parse(self._content)
        except ConfigurationError as error:
            self.failures += 1
            kept = len(self._cluster.resource_groups)
            log.error("cannot use %s, so keeping the %d resource groups so far: %s", self._path, kept, error)
        else:
            log.info("loaded %d resource groups from %s", len(self._cluster.resource_groups), self._path)
