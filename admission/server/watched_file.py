"""The configuration files that the running server reloads: the policy and the resource groups."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from admission.documents.errors import ConfigurationError, read_file
from admission.judge import policy
from admission.settings import Mode, Policy, Settings
from admission.volcano import resource_groups
from admission.volcano.resource_groups import ResourceGroup
from certs.polling import poll

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
# Puts a change of the settings into effect.
ChangeSettings = Callable[[Callable[[Settings], Settings]], Awaitable[None]]


class WatchedFile:
    """A file that holds the field of `Settings` with this name. A missing or broken file changes nothing.

    `parse` raises `ConfigurationError`. For the log, `describe` says what a good content has, and `kept` what
    stays in effect after a bad one.
    """

    def __init__(
        self, path: Path, field: str, parse: Callable[[bytes], Any], describe: Callable[[Any], str], kept: str
    ) -> None:
        self._path, self._field, self._parse = path, field, parse
        self._describe, self._kept = describe, kept
        # The number of contents that could not be used, and whether the latest is one of them.
        self.failures = 0
        self.broken = False
        # The content that was tried last, or why the file could not be read. None before the first try.
        self._content: bytes | str | None = None

    def loaded_into(self, settings: Settings) -> Settings:
        """The settings with the file as it is now. A fault is only logged: not to start is an outage."""
        parsed = self._load(self._read())
        if parsed is None:
            return settings
        log.info("%s", self._describe(parsed))
        return self._with(parsed, settings)

    async def follow(self, change_settings: ChangeSettings) -> None:
        async for content in poll(self._read, _POLL_SECONDS):
            if (
                content != self._content
                and (parsed := await asyncio.to_thread(self._load, content)) is not None
            ):
                await change_settings(partial(self._with, parsed))
                log.info("%s", self._describe(parsed))

    def _with(self, parsed: Any, settings: Settings) -> Settings:
        return replace(settings, **{self._field: parsed})

    def _read(self) -> bytes | str:
        """The content, or why there is none."""
        try:
            return read_file(self._path)
        except ConfigurationError as error:
            return str(error)

    def _load(self, content: bytes | str) -> Any:
        """The meaning of what `_read` gave. None if it can't be used, which is logged and counted."""
        self._content = content
        try:
            if isinstance(content, str):
                raise ConfigurationError(content)
            parsed = self._parse(content)
        except ConfigurationError as error:
            self.failures += 1
            self.broken = True
            log.error("cannot use %s, so keeping %s: %s", self._path, self._kept, error)
            return None
        self.broken = False
        return parsed


def groups_file(path: Path) -> WatchedFile:
    """The file of `--admission-conf`."""

    def describe(groups: tuple[ResourceGroup, ...]) -> str:
        return f"loaded {len(groups)} resource groups from {path}"

    return WatchedFile(path, "resource_groups", resource_groups.parse, describe, "the resource groups so far")


def policy_file(path: Path, flags: Mapping[str, Mode]) -> WatchedFile:
    """The file of `--policy`. `flags` are the modes that `--rule` gives."""

    def parse(content: bytes) -> Policy:
        policy.warn_of_masked_modes(parsed := policy.parse(content), flags)
        return parsed

    def describe(new: Policy) -> str:
        counts = f"top-level modes: {len(new.rules)}, overrides: {len(new.overrides)}"
        return f"loaded the policy from {path} ({counts})"

    return WatchedFile(path, "policy", parse, describe, "the last good policy")
