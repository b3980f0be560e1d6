"""Makes JobFlows go on whose next Job could not be created, as happens while no replica answers.

Volcano's controller tries for under three minutes, and then looks at a flow again only when one of its Jobs
changes. So one of those is annotated. A flow that has none yet gets its first Job from us, through the hooks.
Every replica does this, and both writes are safe to repeat.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from admission.cluster import JOB_TEMPLATES, JOBS, Cluster
from admission.cluster.flows import CachedFlow, DueStep, due_step, project_flow
from admission.kube.names import is_dns_subdomain
from admission.volcano.versions import JOBS_LABELLED_WITH_FLOW
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.informer import Informer
from informers.resource import Resource
from informers.sharing import LoopShare
from informers.store import Store

log = logging.getLogger(__name__)

WOKEN_AT = "vc-admission/woken-at"
_FLOWS = Resource(JOB_TEMPLATES.api_version, "jobflows")
_LOOK_SECONDS = 5
# The time that the controller gets to make a Job by itself. It doubles after each attempt, up to the longest.
_FIRST_WAIT_SECONDS = 15
_LONGEST_WAIT_SECONDS = 300
# A step that has been due for longer is left alone, as nobody expects it to start any more.
_MAX_AGE = timedelta(days=1)


def _as_timestamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class StrandedFlows:
    """Watches the JobFlows with `informer`, and wakes the stranded ones in `run`."""

    def __init__(self, client: ApiClient, cluster: Cluster, are_current: Callable[..., bool]) -> None:
        self._client, self._cluster, self._are_current = client, cluster, are_current
        self._flows: Store[CachedFlow] = Store()
        self.informer = Informer(client, _FLOWS, self._flows, project_flow, Changes())
        # A flow's uid and its due step -> when to act, and the wait that ends then.
        self._waits: dict[tuple[str, str], tuple[float, float]] = {}
        self.outcomes: Counter[str] = Counter(woken=0, failed=0)

    async def run(self) -> None:
        share = LoopShare()
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if self.informer.stale or not self._are_current(JOBS):
                continue
            oldest, waits = _as_timestamp(datetime.now(UTC) - _MAX_AGE), {}
            async for flow in share.paced(list(self._flows.values())):
                if (step := due_step(flow, self._cluster.jobs)) is not None and step.since >= oldest:
                    waits[flow.uid, step.name] = await self._wake_if_time(flow, step)
            self._waits = waits

    async def _wake_if_time(self, flow: CachedFlow, step: DueStep) -> tuple[float, float]:
        now = time.monotonic()
        due_at, wait = self._waits.get(
            (flow.uid, step.name), (now + _FIRST_WAIT_SECONDS, _FIRST_WAIT_SECONDS)
        )
        if now < due_at or not is_dns_subdomain(step.name):
            return due_at, wait
        try:
            await self._client.wait_for_spare_token()
            await (self._create_job(flow, step.name) if step.sibling is None else self._touch(flow, step))
        except ApiError as error:
            self.outcomes["failed"] += 1
            log.warning(
                "JobFlow %s/%s is stranded, and stays so for now: %s", flow.namespace, flow.name, error
            )
        else:
            self.outcomes["woken"] += 1
            log.info("woke JobFlow %s/%s, whose step %s had no Job", flow.namespace, flow.name, step.name)
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
        return now + wait, wait

    async def _touch(self, flow: CachedFlow, step: DueStep) -> None:
        assert step.sibling is not None
        change = {"metadata": {"annotations": {WOKEN_AT: _as_timestamp(datetime.now(UTC))}}}
        path = f"{Resource(JOBS.api_version, JOBS.plural, flow.namespace).path}/{step.sibling.name}"
        await self._client.request("PATCH", path, change, content_type="application/merge-patch+json")

    async def _create_job(self, flow: CachedFlow, step: str) -> None:
        """Create a step's Job, with the name, owner and labels by which the controller knows its own."""
        namespace = flow.namespace
        templates = Resource(JOB_TEMPLATES.api_version, JOB_TEMPLATES.plural, namespace)
        template = await self._client.request("GET", f"{templates.path}/{step}")
        marks = {"volcano.sh/createdByJobTemplate": f"{namespace}.{step}"}
        if not self._cluster.settings.volcano.lacks(JOBS_LABELLED_WITH_FLOW):
            marks["volcano.sh/createdByJobFlow"] = f"{namespace}.{flow.name}"
        owner = {"apiVersion": _FLOWS.api_version, "kind": "JobFlow", "name": flow.name, "uid": flow.uid}
        job = {
            "apiVersion": JOBS.api_version,
            "kind": JOBS.kind,
            "metadata": {
                "name": f"{flow.name}-{step}",
                "labels": marks,
                "annotations": marks,
                "ownerReferences": [{**owner, "controller": True}],
            },
            "spec": template.get("spec"),
        }
        try:
            await self._client.request("POST", Resource(JOBS.api_version, JOBS.plural, namespace).path, job)
        except ApiError as error:
            # Another replica, or the controller, was first.
            if error.status != 409:
                raise
