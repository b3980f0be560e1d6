"""Keeps our CA in the `caBundle` of webhook configurations.

`BundleKeeper` doesn't list or watch, and calls the API server only when it has something to write. For each
of `PLURALS`, the caller fills a store with the results of `project`, and passes each change to `observe`.
"""

import asyncio
import base64
import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from certs.api import ApiCall, status_of
from certs.pem import CertificateError, blocks, certificates, has_expired, read_file, required_certificates
from certs.polling import poll

logger = logging.getLogger(__name__)

API_VERSION = "admissionregistration.k8s.io/v1"
PLURALS = ("mutatingwebhookconfigurations", "validatingwebhookconfigurations")

_INJECTION_PREFIX = "cert-manager.io/inject-"


def merged(existing: bytes, ca: bytes) -> bytes:
    """The bundle `existing` with the unexpired CAs of `ca` added. If any is added, expired ones are removed.

    A write never removes an unexpired CA, so replicas with different CAs don't keep overwriting each other.
    """
    present = blocks(existing)
    missing = [block for block in blocks(ca) if block not in present and not _is_expired(block)]
    if not missing:
        return existing
    return b"".join([block for block in present if not _is_expired(block)] + missing)


def _is_expired(block: bytes) -> bool:
    # A certificate that we cannot parse may still be one that the API server can.
    return any(map(has_expired, certificates(block)))


@dataclass(frozen=True)
class Configuration:
    """The fields of a webhook configuration that `BundleKeeper` reads."""

    plural: str
    name: str
    # Kept so that a bundle which is filled and emptied again between two lists still counts as a change.
    resource_version: str
    bundles: frozenset[bytes]
    # Whether cert-manager injects the caBundle, in which case we leave it alone.
    injected: bool

    @property
    def key(self) -> str:
        return f"{self.plural}/{self.name}"


class BundleKeeper:
    """A background task that adds the CA in `ca_file` to the named webhook configurations when they exist.

    The constructor raises CertificateError if the file is unusable.
    """

    def __init__(
        self, ca_file: Path, request: ApiCall, names: Collection[str], *, interval: float = 0.5
    ) -> None:
        self._ca_file, self._request, self._names = ca_file, request, frozenset(names)
        self._interval = interval
        self._known: dict[str, Configuration] = {}
        self._unchecked: set[str] = set()
        self._changed = asyncio.Event()
        # The status last logged for each plural, until its writes work again.
        self._failing: dict[str, int] = {}
        # The configurations whose last write was answered with 403.
        self._forbidden: set[str] = set()
        self._use_ca(self._read())

    def project(self, plural: str, obj: dict[str, Any]) -> Configuration | None:
        """The fields to cache of a configuration, or None if it is not one of ours.

        `plural` is needed because the items of a list have no `kind`.
        """
        metadata = obj["metadata"]
        if metadata["name"] not in self._names:
            return None
        bundles = frozenset(_bundle(hook) for hook in obj.get("webhooks") or ())
        return Configuration(plural, metadata["name"], metadata["resourceVersion"], bundles, _injected(obj))

    def observe(self, old: Configuration | None, new: Configuration | None) -> None:
        """Record a change to a configuration, and wake `run`. None means that it is absent."""
        if new is not None:
            if new.injected and not (old and old.injected):
                logger.info("leaving the caBundle of %s to cert-manager", new.key)
            self._known[new.key] = new
            self._unchecked.add(new.key)
            self._changed.set()
        elif old is not None:
            self._known.pop(old.key, None)

    def pending(self) -> list[str]:
        """The configurations that still lack our CA, except those that RBAC forbids or cert-manager owns."""
        return sorted(
            key for key, found in self._known.items() if key not in self._forbidden and self._needs_ca(found)
        )

    def _needs_ca(self, found: Configuration) -> bool:
        return not found.injected and any(merged(bundle, self._ca) != bundle for bundle in found.bundles)

    async def run(self) -> None:
        """Run until cancelled. It may be started again."""
        self._unchecked.update(self._known)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._poll_ca_file())
            retrying = AsyncRetrying(
                retry=retry_if_exception(lambda error: status_of(error) is not None),
                wait=self._retry_delay,
                sleep=self._sleep_until_changed,
            )
            while True:
                await retrying(self._check_all)
                await self._changed.wait()

    def _retry_delay(self, state: RetryCallState) -> float:
        forbidden = state.outcome is not None and status_of(state.outcome.exception()) == 403
        longest = self._interval * (60 if forbidden else 10)
        return wait_random_exponential(multiplier=self._interval / 2, max=longest)(state)

    async def _sleep_until_changed(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    def _read(self) -> bytes:
        ca = read_file(self._ca_file)
        required_certificates(ca, self._ca_file)
        return ca

    def _use_ca(self, ca: bytes) -> None:
        if all(map(has_expired, certificates(ca))):
            logger.warning("every CA in %s has expired, so none goes into a caBundle", self._ca_file)
        self._ca = ca
        self._unchecked.update(self._known)
        self._changed.set()

    async def _poll_ca_file(self) -> None:
        def read() -> bytes | str:
            try:
                return self._read()
            except CertificateError as error:
                return str(error)

        previous: bytes | str = self._ca
        async for found in poll(read, self._interval, settled=False):
            if isinstance(found, str) and found != previous:
                logger.error("keeping the last good CA: %s", found)
            elif isinstance(found, bytes) and found != self._ca:
                logger.info("reloaded %s", self._ca_file)
                self._use_ca(found)
            previous = found

    async def _check_all(self) -> None:
        """Update every configuration that needs it. A failure is raised only after all have been tried."""
        self._changed.clear()
        failures: dict[str, Exception] = {}
        for key in sorted(self._unchecked):
            self._unchecked.discard(key)
            if (found := self._known.get(key)) is None or not self._needs_ca(found):
                continue
            try:
                await self._update(found)
                self._forbidden.discard(key)
            except Exception as error:
                if (status := status_of(error)) is None:
                    raise
                if status == 403:
                    self._forbidden.add(key)
                if status != 404:
                    self._unchecked.add(key)
                    failures[found.plural] = error
                    self._log_failure(found.plural, status, error)
        self._failing = {plural: status for plural, status in self._failing.items() if plural in failures}
        if failures:
            raise failures.popitem()[1]

    async def _update(self, configuration: Configuration) -> None:
        path = f"/apis/{API_VERSION}/{configuration.key}"
        obj = await self._request("GET", path)
        changed = False
        for hook in obj.get("webhooks") or ():
            if (bundle := merged(_bundle(hook), self._ca)) != _bundle(hook):
                hook["clientConfig"]["caBundle"] = base64.b64encode(bundle).decode()
                changed = True
        if changed and not _injected(obj):
            # Volcano's role has no `patch`. The resourceVersion in the object makes a lost race a 409.
            await self._request("PUT", path, obj)
            logger.info("added our CA to the caBundle of %s", configuration.key)

    def _log_failure(self, plural: str, status: int, error: Exception) -> None:
        if status != 409 and self._failing.get(plural) != status:
            self._failing[plural] = status
            cause = f"no permission to get and update {plural}" if status == 403 else error
            logger.warning("cannot write a caBundle, will keep trying: %s", cause)


def _bundle(hook: dict[str, Any]) -> bytes:
    return base64.b64decode(hook["clientConfig"].get("caBundle") or "")


def _injected(obj: dict[str, Any]) -> bool:
    return any(key.startswith(_INJECTION_PREFIX) for key in obj["metadata"].get("annotations") or ())
