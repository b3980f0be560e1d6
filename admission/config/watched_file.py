"""The watcher of a configuration file that the running server reloads."""

from __future__ import annotations

import asyncio
import logging
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Generic, TypeVar

from admission.config.errors import ConfigurationError, read_file

log = logging.getLogger(__name__)

T = TypeVar("T")


class WatchedFile(ABC, Generic[T]):
    """Polls a file, and applies each new content that parses. A missing or broken file changes nothing.

    It compares contents, so it sees a change however the file was replaced: in place, by a rename, or by the
    swap of symbolic links with which the kubelet updates a ConfigMap.
    """

    def __init__(self, path: Path, interval: float) -> None:
        self._path, self._interval = path, interval
        # The number of contents that could not be used, and whether the latest is one of them.
        self.failures = 0
        self.broken = False
        # The content that was tried last, or why the file could not be read. None before the first try.
        self._content: bytes | str | None = None

    @abstractmethod
    def _parse(self, content: bytes) -> T:
        """The meaning of the content. Raises `ConfigurationError`. It may run in a thread."""

    @abstractmethod
    async def _apply(self, parsed: T) -> None:
        """Put a new content into effect."""

    @abstractmethod
    def _kept(self) -> str:
        """What stays in effect while the file is broken, for the log."""

    async def run(self) -> None:
        """Follow the file until cancelled."""
        latest = self._content
        while True:
            await asyncio.sleep(self._interval)
            previous, latest = latest, await asyncio.to_thread(self._read)
            # Two reads have to agree, because an editor empties the file before it writes it.
            if latest == previous != self._content:
                parsed = await asyncio.to_thread(self._load, latest)
                if parsed is not None:
                    await self._apply(parsed)

    def _read(self) -> bytes | str:
        """The content, or why there is none."""
        try:
            return read_file(self._path)
        except ConfigurationError as error:
            return str(error)

    def _load(self, content: bytes | str) -> T | None:
        """The meaning of what `_read` gave. None if it can't be used, which is logged and counted."""
        self._content = content
        try:
            if isinstance(content, str):
                raise ConfigurationError(content)
            parsed = self._parse(content)
        except ConfigurationError as error:
            self.failures += 1
            self.broken = True
            log.error("cannot use %s, so keeping %s: %s", self._path, self._kept(), error)
            return None
        self.broken = False
        return parsed
