"""The view itself."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from admission import versions
from admission.cluster.cache import Table
from admission.cluster.ledger import Ledger
from admission.cluster.namespaces import CachedLimitRange, CachedNamespace, CachedQuota, least_defaults
from admission.cluster.nodes import CachedNode
from admission.cluster.queues import DEFAULT_QUEUE, CachedQueue
from admission.cluster.scheduler import DEFAULT_SCHEDULER, SchedulerConfig
from admission.cluster.work import CachedJob, CachedPodGroup, job_key_of
from admission.kube.quantity import Amounts
from admission.kube.usage import NO_DEFAULTS, PodShape, Usage, pod_usage
from admission.settings import Settings

if TYPE_CHECKING:
    from admission.rules.pod.resource_groups import ResourceGroup


@dataclass(slots=True)
class Cluster:
    settings: Settings
    queues: Table[CachedQueue]
    pod_groups: Table[CachedPodGroup]
    jobs: Table[CachedJob]
    namespaces: Table[CachedNamespace]
    quotas: Table[CachedQuota]
    limit_ranges: Table[CachedLimitRange]
    nodes: Table[CachedNode]
    runtime_overheads: Table[Amounts]
    scheduler_configs: Table[SchedulerConfig]
    resource_groups: tuple[ResourceGroup, ...] = ()
    # False when the view holds only some of the cluster's objects, so that absence proves nothing.
    complete: bool = True
    ledger: Ledger = field(init=False)

    def __post_init__(self) -> None:
        self.ledger = Ledger(self)

    @property
    def scheduler(self) -> SchedulerConfig:
        return self.scheduler_configs.get(self.settings.scheduler_config) or DEFAULT_SCHEDULER

    def children(self, queue: str) -> Collection[CachedQueue]:
        return self.queues.by("parent", queue)

    def follows_namespace(self, queue: str) -> bool:
        """Whether a PodGroup for this queue goes to the one that its namespace names, if it names one."""
        if queue == DEFAULT_QUEUE:
            return self.settings.volcano_version >= versions.NAMESPACE_REPLACES_DEFAULT_QUEUE
        return not queue

    def queue_for(self, namespace: str, queue: str) -> str:
        """Where a PodGroup for this queue ends up."""
        if not self.follows_namespace(queue):
            return queue
        found = self.namespaces.get(namespace)
        return found.queue if found is not None and found.queue else DEFAULT_QUEUE

    def is_jobs_own(self, group_key: str) -> bool:
        """Whether it is the PodGroup of a Job that we know. Anyone can claim an owner, but not its uid."""
        key = job_key_of(group_key)
        job = self.jobs.get(key)
        return group_key == (job.group_key if job is not None else self.ledger.expected_group(key))

    def usages(self, namespace: str, pods: Iterable[tuple[int, PodShape]]) -> tuple[tuple[int, Usage], ...]:
        """What each of these pods will count for, once the API server has defaulted it in the namespace."""
        ranges = self.limit_ranges.by("namespace", namespace)
        defaults = least_defaults(ranges) if ranges else NO_DEFAULTS
        overhead = self.runtime_overheads.get
        return tuple([(count, pod_usage(pod, defaults, overhead(pod.runtime_class))) for count, pod in pods])
