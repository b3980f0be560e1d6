"""Makes JobFlows go on whose next Job could not be created, as happens while no replica answers.

Volcano's controller tries for under three minutes, and then looks at a flow again only when one of its Jobs
changes. So one of those is annotated. A flow that has none yet gets its first Job from us, through the hooks.
Every replica does this, and both writes are safe to repeat.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable

from admission import kinds
from admission.cluster import JOBS, Cluster
from admission.cluster.flows import CachedFlow, DueStep, due_step, project_flow
from admission.kube.names import is_dns_subdomain
from admission.kube.objects import timestamp
from admission.names import WOKEN_AT
from admission.volcano.versions import JOBS_LABELLED_WITH_FLOW
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.informer import Informer
from informers.sharing import LoopShare
from informers.store import Store

log = logging.getLogger(__name__)

# The time that the controller gets to make a Job by itself. It doubles after each attempt, up to the longest.
_FIRST_WAIT_SECONDS = 15
_LONGEST_WAIT_SECONDS = 300
# A step that has been due for longer is left alone, as nobody expects it to start any more.
_MAX_AGE_SECONDS = 24 * 3600


class StrandedFlows:
    """Watches the JobFlows with `informer`, and wakes the stranded ones in `look`."""

    def __init__(self, client: ApiClient, cluster: Cluster, are_current: Callable[..., bool]) -> None:
        self._client, self._cluster, self._are_current = client, cluster, are_current
        self._flows: Store[CachedFlow] = Store()
        self.informer = Informer(client, kinds.JOB_FLOW.within(), self._flows, project_flow, Changes())
        # A flow's uid and its due step -> when to act, and the wait that ends then.
        self._waits: dict[tuple[str, str], tuple[float, float]] = {}
        self.outcomes: Counter[str] = Counter(woken=0, failed=0)

    async def look(self) -> None:
        if self.informer.stale or not self._are_current(JOBS):
            return
        oldest, waits = timestamp(time.time() - _MAX_AGE_SECONDS), {}
        async for flow in LoopShare().paced(list(self._flows.values())):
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
        change = {"metadata": {"annotations": {WOKEN_AT: timestamp(time.time())}}}
        path = f"{kinds.JOB.within(flow.namespace).path}/{step.sibling.name}"
        await self._client.request("PATCH", path, change)

    async def _create_job(self, flow: CachedFlow, step: str) -> None:
        """Create a step's Job, with the name, owner and labels by which the controller knows its own."""
        namespace = flow.namespace
        templates = kinds.JOB_TEMPLATE.within(namespace)
        template = await self._client.request("GET", f"{templates.path}/{step}")
        marks = {"volcano.sh/createdByJobTemplate": f"{namespace}.{step}"}
        if not self._cluster.settings.volcano.lacks(JOBS_LABELLED_WITH_FLOW):
            marks["volcano.sh/createdByJobFlow"] = f"{namespace}.{flow.name}"
        owner = {**kinds.JOB_FLOW.type_fields, "name": flow.name, "uid": flow.uid}
        job = {
            **kinds.JOB.type_fields,
            "metadata": {
                "name": f"{flow.name}-{step}",
                "labels": marks,
                "annotations": marks,
                "ownerReferences": [{**owner, "controller": True}],
            },
            "spec": template.get("spec"),
        }
        try:
            await self._client.request("POST", kinds.JOB.within(namespace).path, job)
        except ApiError as error:
            # Another replica, or the controller, was first.
            if error.status != 409:
                raise
