"""Kubernetes Events, such as those for the refusals that a controller gets, which no person sees.

Recording only notes the Event in memory. One background task writes, at the token bucket's pace.
"""

import asyncio
import logging
import secrets
import socket
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache

from admission.kube.names import is_dns_label, is_dns_subdomain
from admission.kube.objects import timestamp
from admission.names import MAX_EVENT_LENGTH, EventKey
from informers.client import ApiClient
from informers.errors import ApiError

log = logging.getLogger(__name__)

MAX_PENDING = 1000
_COMPONENT = "vc-admission"
# Repeats that arrive within this time of a write share the next one.
_GATHER_SECONDS = 1.0
_FORBIDDEN_SECONDS = 60.0


@dataclass(slots=True)
class _Written:
    """An Event that the API server has stored, with its count so far."""

    name: str
    count: int


class _Pending:
    """The Events that wait to be written, with their counts. Namespaces take turns."""

    def __init__(self) -> None:
        # Namespace -> its Events and their counts. The first namespace has the next write, and none is empty.
        self._namespaces: dict[str, dict[EventKey, int]] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def merge(self, key: EventKey) -> bool:
        """Raise the count of an Event that is waiting already. False if there is none."""
        counts = self._namespaces.get(key.namespace, {})
        if key in counts:
            counts[key] += 1
        return key in counts

    def add(self, key: EventKey, count: int = 1) -> None:
        self._namespaces.setdefault(key.namespace, {})[key] = count
        self._length += 1

    def drop_one(self) -> None:
        """Drop the newest Event of the namespace that has the most."""
        namespace, counts = max(reversed(self._namespaces.items()), key=lambda item: len(item[1]))
        counts.popitem()
        self._length -= 1
        if not counts:
            del self._namespaces[namespace]

    def take(self) -> tuple[EventKey, int]:
        """Remove and give the oldest Event of the namespace whose turn it is."""
        namespace = next(iter(self._namespaces))
        counts = self._namespaces.pop(namespace)
        key = next(iter(counts))
        count = counts.pop(key)
        self._length -= 1
        if counts:
            self._namespaces[namespace] = counts
        return key, count


class EventRecorder:
    """Notes Events in `add`, and writes them in `run`.

    If it is `yielding`, its writes go behind the client's other calls. With `is_stored`, an Event is
    written only if that confirms the object which it is about.
    """

    def __init__(
        self,
        client: ApiClient,
        *,
        yielding: bool = False,
        is_stored: Callable[[EventKey], Awaitable[bool]] | None = None,
    ) -> None:
        self._client, self._yielding, self._is_stored = client, yielding, is_stored
        # The Events whose object was not found at the first look.
        self._looked_for: TTLCache[EventKey, bool] = TTLCache(4 * MAX_PENDING, ttl=60)
        self._pending = _Pending()
        self._written: TTLCache[EventKey, _Written] = TTLCache(4 * MAX_PENDING, ttl=600)
        self._has_pending = asyncio.Event()
        self._forbidden = False
        self._resume_at = 0.0
        self.outcomes: Counter[str] = Counter(written=0, merged=0, dropped=0, failed=0, unconfirmed=0)

    def add(self, key: EventKey) -> None:
        """Queue an Event, or raise the count of an equal one."""
        if self._pending.merge(key):
            self.outcomes["merged"] += 1
        elif time.monotonic() < self._resume_at:
            self.outcomes["dropped"] += 1
        else:
            self._pending.add(key)
            self._has_pending.set()
            if len(self._pending) > MAX_PENDING:
                self._pending.drop_one()
                self.outcomes["dropped"] += 1

    async def run(self) -> None:
        while True:
            if not self._pending:
                await self._has_pending.wait()
            self._has_pending.clear()
            for _ in range(len(self._pending)):
                if self._yielding:
                    await self._client.wait_for_spare_token()
                if self._pending:
                    await self._try_to_write(*self._pending.take())
            await asyncio.sleep(_GATHER_SECONDS)

    async def _try_to_write(self, key: EventKey, count: int) -> None:
        if self._is_stored is not None and not await self._is_stored(key):
            # An object that was admitted with a warning is stored only after the reply, so look once more.
            if self._looked_for.pop(key, False) or len(self._pending) >= MAX_PENDING:
                self.outcomes["unconfirmed"] += 1
            elif not self._pending.merge(key):
                self._looked_for[key] = True
                self._pending.add(key, count)
            return
        try:
            await self._write(key, count)
        except ApiError as error:
            self.outcomes["failed"] += 1
            # A namespace that is being deleted forbids new Events too, but only its own.
            if error.status == 403 and "cannot create resource" in str(error):
                if not self._forbidden:
                    log.warning("no permission to create events, so what they would say is only logged")
                self._forbidden = True
                self._resume_at = time.monotonic() + _FORBIDDEN_SECONDS
                self.outcomes["dropped"] += len(self._pending)
                self._pending = _Pending()
        else:
            self._forbidden = False
            self.outcomes["written"] += 1

    async def _write(self, key: EventKey, count: int) -> None:
        # Events about cluster-scoped objects live in `default`.
        events = f"/api/v1/namespaces/{key.namespace if is_dns_label(key.namespace) else 'default'}/events"
        now = timestamp(time.time())
        if (written := self._written.pop(key, None)) is not None:
            written.count = count = written.count + count
            change = {"count": count, "lastTimestamp": now}
            try:
                await self._client.request("PATCH", f"{events}/{written.name}", change)
            except ApiError as error:
                if error.status not in (403, 404):
                    raise
            else:
                self._written[key] = written
                return
        created = await self._client.request("POST", events, _event(key, count, now))
        self._written[key] = _Written(created["metadata"]["name"], count)


def _event(key: EventKey, count: int, now: str) -> dict[str, Any]:
    stem = key.name[:200].rstrip("-.")
    # Timestamps are in whole seconds. With the time in their names, Events of one second are listed in order.
    suffix = f"{time.time_ns():x}{secrets.token_hex(2)}"
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": f"{stem if is_dns_subdomain(stem) else _COMPONENT}.{suffix}",
            "annotations": dict(key.annotations),
        },
        "involvedObject": {
            "apiVersion": key.api_version,
            "kind": key.kind,
            "namespace": key.namespace,
            "name": key.name,
            "uid": key.uid,
        },
        "type": key.type,
        "reason": key.reason,
        "message": key.message[:MAX_EVENT_LENGTH],
        "count": count,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "source": {"component": _COMPONENT},
        "reportingComponent": _COMPONENT,
        "reportingInstance": socket.gethostname(),
    }
