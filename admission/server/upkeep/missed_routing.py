"""Reports the Jobs whose PodGroups are in `default`, although their namespace routes to another queue.

While no replica answers, the controller's PodGroups are stored unreviewed, and so unrouted.
"""

import logging
from collections.abc import Callable, Iterator

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, JOBS, NAMESPACES, POD_GROUPS, Cluster
from admission.cluster.slots import is_limited
from admission.cluster.work import CachedJob
from admission.findings import quoted
from admission.kube.names import is_dns_subdomain
from admission.names import EventKey
from informers.sharing import LoopShare

log = logging.getLogger(__name__)


class MissedRouting:
    """Looks at the caches in `look`, and reports each such Job once: in the log, an Event and `count`."""

    def __init__(
        self, cluster: Cluster, are_current: Callable[..., bool], add_event: Callable[[EventKey], None]
    ) -> None:
        self._cluster, self._are_current, self._add_event = cluster, are_current, add_event
        self._reported: set[str] = set()

    @property
    def count(self) -> int:
        return len(self._reported)

    async def look(self) -> None:
        if not self._are_current(JOBS, POD_GROUPS, NAMESPACES):
            return
        found = set()
        async for job, queue in LoopShare().paced(self._routed_jobs()):
            group = self._cluster.pod_groups.get(job.group_key)
            if group is not None and group.queue == DEFAULT_QUEUE and not group.finished:
                found.add(job.uid)
                if job.uid not in self._reported:
                    self._report(job, queue)
        self._reported = found

    def _routed_jobs(self) -> Iterator[tuple[CachedJob, str]]:
        cluster = self._cluster
        for namespace in list(cluster.namespaces.keys()):
            if (queue := cluster.queue_for(namespace, DEFAULT_QUEUE)) != DEFAULT_QUEUE:
                yield from ((job, queue) for job in list(cluster.jobs.by("routable", namespace)))

    def _report(self, job: CachedJob, queue: str) -> None:
        message = (
            f'its PodGroup is in queue "default", although the namespace routes work to {quoted(queue)}:'
            " it was made while no webhook answered, or before the namespace was annotated"
        )
        is_movable = self._cluster.queues.get(queue) is not None and not is_limited(queue, self._cluster)
        if is_dns_subdomain(queue) and is_movable:
            patch = f'{{"spec":{{"queue":"{queue}"}}}}'
            command = (
                f"kubectl patch podgroup -n {job.namespace} {job.name}-{job.uid} --type=merge -p '{patch}'"
            )
            message += f"; to move it, run {command}"
        log.warning("Job %s missed its routing: %s", job.key, message)
        subject = (*kinds.JOB.key, job.namespace, job.name, job.uid)
        self._add_event(EventKey(*subject, "RoutingMissed", message))
