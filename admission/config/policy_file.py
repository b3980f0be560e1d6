"""The reloading of `--policy`."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from admission.config import policy
from admission.config.watched_file import WatchedFile
from admission.settings import Policy, Settings

log = logging.getLogger(__name__)


class PolicyFile(WatchedFile[Policy]):
    """Calls `use` with each new good policy. `settings` has the one that the server started with."""

    def __init__(
        self, path: Path, settings: Settings, use: Callable[[Policy], Awaitable[None]], interval: float = 0.5
    ) -> None:
        super().__init__(path, interval)
        self._flags, self._use = settings.rule_overrides, use
        self._policy = settings.policy
        self._log_loaded()

    def _parse(self, content: bytes) -> Policy:
        return policy.parse(content)

    async def _apply(self, parsed: Policy) -> None:
        if parsed != self._policy or self.failures:
            await self._use(parsed)
            self._policy = parsed
            self._log_loaded()
            policy.warn_of_masked_modes(parsed, self._flags)

    def _log_loaded(self) -> None:
        counts = len(self._policy.rules), len(self._policy.overrides)
        log.info("loaded the policy from %s (top-level modes: %d, overrides: %d)", self._path, *counts)

    def _kept(self) -> str:
        return "the last good policy"
