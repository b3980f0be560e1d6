"""Elects one leader among the copies of a controller, with a Lease.

- At most one copy has `is_leader`. A leader stops counting as one `ElectionTimings.trusted` seconds after it
  sent its last successful renewal, even if its process was frozen meanwhile. Another copy takes the Lease
  only after seeing it unchanged for the longer `duration`.
- Each copy measures those times on its own clock, so clocks need not agree.
- A copy that loses the Lease goes on as a candidate. A write that it had sent may still arrive.
- A Lease that was released is taken at a candidate's next look.
"""

import asyncio
import logging
import math
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from informers.client import ApiClient
from informers.errors import ApiError
from informers.resource import Resource

logger = logging.getLogger(__name__)

_API_VERSION = "coordination.k8s.io/v1"
_NOT_FOUND, _CONFLICT = 404, 409


@dataclass(frozen=True)
class ElectionTimings:
    """The times of an election, in seconds."""

    # How long a Lease has to stay unchanged before another copy takes it.
    duration: int = 15
    # How long a renewal lets the leader act.
    trusted: float = 10
    # The pause between the leader's renewals, and between a candidate's looks.
    renew: float = 2
    look: float = 1


class Election:
    """One copy's part in an election. It stands for election only while `is_fit`."""

    def __init__(
        self,
        client: ApiClient,
        namespace: str,
        name: str,
        is_fit: Callable[[], bool] = lambda: True,
        timings: ElectionTimings | None = None,
    ) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        # How often this copy has become the leader. State that it read in an earlier term may be outdated.
        self.term = 0
        # Why the Lease can't be read or written, or an empty string.
        self.problem = ""
        self._client, self._name, self._is_fit = client, name, is_fit
        self._collection = Resource(_API_VERSION, "leases", namespace).path
        self._timings = timings or ElectionTimings()
        # The Lease as it was last seen, and since when its spec has been so.
        self._lease: dict[str, Any] = {}
        self._unchanged_since = 0.0
        self._leads_until = -math.inf

    @property
    def is_leader(self) -> bool:
        return time.monotonic() < self._leads_until

    @property
    def holder(self) -> str:
        """The identity in the Lease when it was last seen. Empty if it had none."""
        return str(self._spec.get("holderIdentity") or "")

    @property
    def _spec(self) -> dict[str, Any]:
        return self._lease.get("spec") or {}

    async def run(self) -> None:
        """Stand for election, and keep the Lease once it is won, until cancelled."""
        while True:
            await self._try_to_lead()
            await asyncio.sleep(self._timings.renew if self.is_leader else self._timings.look)

    async def hand_over(self) -> bool:
        """Release the Lease, and say whether another copy has taken it. Call it once `run` is cancelled.

        If none does, this copy takes the Lease back, so that it can clean up before it calls `release`.
        """
        await self.release()
        deadline = time.monotonic() + 3 * self._timings.look
        while time.monotonic() < deadline and self.holder in ("", self.identity):
            await asyncio.sleep(self._timings.look / 4)
            with suppress(ApiError, TimeoutError):
                await self._read()
        await self._try_to_lead(even_if_unfit=True)
        return self.holder not in ("", self.identity)

    async def release(self) -> None:
        """Give the Lease up, if this copy holds it, so that another need not wait for it to run out."""
        self._leads_until = -math.inf
        with suppress(ApiError, TimeoutError):
            await self._read()
            if self.holder == self.identity:
                await self._write(self._spec | {"holderIdentity": ""})

    async def _try_to_lead(self, *, even_if_unfit: bool = False) -> None:
        problem = ""
        try:
            if not self.is_leader:
                await self._read()
            if self.holder == self.identity or (self._is_free() and (even_if_unfit or self._is_fit())):
                await self._claim()
        except TimeoutError:
            problem = "the API server is slow to answer for the Lease"
        except ApiError as error:
            if error.status == _CONFLICT or (error.status == _NOT_FOUND and self._lease):
                # Someone else has changed or deleted it. The next look tells what became of it.
                self._leads_until = -math.inf
            else:
                problem = f"the Lease {self._name} can't be used: {error}"
        if problem and not self.problem:
            logger.warning("%s", problem)
        self.problem = problem

    def _is_free(self) -> bool:
        duration = self._spec.get("leaseDurationSeconds") or self._timings.duration
        return not self.holder or time.monotonic() - self._unchanged_since > duration

    async def _claim(self) -> None:
        """Take or renew the Lease. The write fails if someone has changed it since it was read."""
        now, sent_at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"), time.monotonic()
        spec: dict[str, Any] = self._spec | {"leaseDurationSeconds": self._timings.duration, "renewTime": now}
        if self.holder != self.identity:
            transitions = spec.get("leaseTransitions", -1) + 1
            spec |= {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        await self._write(spec)
        if not self.is_leader:
            self.term += 1
            logger.info("this copy is now the leader, as %s", self.identity)
        self._leads_until = sent_at + self._timings.trusted

    async def _read(self) -> None:
        try:
            await self._call("GET", f"{self._collection}/{self._name}")
        except ApiError as error:
            if error.status != _NOT_FOUND:
                raise
            # The holder of a deleted Lease may not know yet, so its time still has to run out.
            self._lease = {"spec": self._spec} if self.holder else {}

    async def _write(self, spec: dict[str, Any]) -> None:
        metadata = self._lease.get("metadata")
        lease = {"apiVersion": _API_VERSION, "kind": "Lease", "spec": spec}
        if metadata:
            await self._call("PUT", f"{self._collection}/{self._name}", lease | {"metadata": metadata})
        else:
            await self._call("POST", self._collection, lease | {"metadata": {"name": self._name}})

    async def _call(self, method: str, path: str, body: object = None) -> None:
        """Make a call whose answer is the Lease. It doesn't queue behind the controller's other writes."""
        async with asyncio.timeout(self._timings.trusted / 2):
            lease = await self._client.request(method, path, body, lane="election")
        if lease.get("spec") != self._lease.get("spec"):
            self._unchanged_since = time.monotonic()
        self._lease = lease
