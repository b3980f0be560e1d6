"""What a Job or a stand-alone PodGroup needs, in the one form that every capacity rule reads."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import cast

from admission.cluster import Cluster
from admission.cluster.ledger import Submission
from admission.engine import COUNTS, Request, once_for
from admission.kube.quantity import Amounts, amounts, cheapest, total
from admission.kube.scopes import Scope, covers
from admission.kube.usage import Usage, demand_of, usage_key, written_requests, written_usage
from admission.rules.capacity.ownership import belongs_to_job
from admission.rules.capacity.sizes import sized_pods
from admission.rules.updates import as_before
from admission.volcano import versions
from admission.volcano.job import Job
from admission.volcano.podgroup import PodGroup
from admission.volcano.scheduler.config import SchedulerConfig

Work = Job | PodGroup


def _sum(parts: Sequence[Amounts]) -> Amounts:
    return parts[0] if len(parts) == 1 else total([(1, part) for part in parts])


class JobGang:
    """The pods of a Job, and what all of them and the smallest gang of them need."""

    path = "spec.minAvailable"

    def __init__(self, request: Request[Job], cluster: Cluster) -> None:
        self._spec = spec = request.obj.spec
        self._settings = cluster.settings
        self.sized = sized_pods(request, cluster)
        # Each task's replicas, and what one of them counts for.
        self.pods: list[tuple[int, Usage]] = []
        # Each task's minAvailable, or its replicas if that is unset.
        self.minimums: list[int] = []
        self.replicas, self.by_volcano = 0, True
        for task, each in zip(spec.tasks, self.sized, strict=True):
            count, minimum = max(task.replicas, 0), task.min_available
            self.pods.append((count, each.usage))
            self.minimums.append(count if minimum is None else max(0, min(minimum, count)))
            self.replicas += count
            self.by_volcano = self.by_volcano and each.by_volcano
        self.minimum = max(0, min(spec.min_available, self.replicas))
        # Without the gang plugin, pods run one by one.
        self.members = (
            self.minimum if self.by_volcano and cluster.scheduler.config.gang else min(self.minimum, 1)
        )
        self.demand = demand_of(self.pods)
        # What all replicas need. It is an upper bound on every other figure here.
        self.whole = _sum([*self.demand.values()])
        self.smallest = self.whole
        if self.members < self.replicas:
            self.smallest = cheapest([(count, usage.amounts) for count, usage in self.pods], self.members)

    @property
    def needs(self) -> str:
        return f"the smallest gang ({self.members} {'pod' if self.members == 1 else 'pods'}) needs"

    def held_to_queue(self, config: SchedulerConfig) -> Amounts:
        """The least that the scheduler has to find room for in the queue before the work starts."""
        return self.smallest if self.by_volcano and config.capability else {}

    def smallest_within(self, scopes: Sequence[Scope]) -> Amounts:
        """The part of the smallest gang that a quota with these scopes is charged for."""
        if not scopes:
            return self.smallest
        return cheapest(
            [(n, u.amounts if covers(scopes, u.traits) else {}) for n, u in self.pods], self.members
        )

    def all_within(self, scopes: Sequence[Scope]) -> Amounts:
        if not scopes:
            return self.whole
        return _sum([amounts for traits, amounts in self.demand.items() if covers(scopes, traits)])

    @cached_property
    def enqueued_as(self) -> Amounts:
        """The requests in the `minResources` of its PodGroup, by which the scheduler lets it in."""
        return self._min_resources(written_requests)

    @cached_property
    def seen_by_quota_plugin(self) -> Amounts:
        return self._min_resources(written_usage)

    def _min_resources(self, measure: Callable[..., Amounts]) -> Amounts:
        """The `minResources` that the controller gives the PodGroup, with each pod sized by `measure`.

        The controller takes tasks in order of priority. With several classes, this is only a lower bound.
        """
        tasks, wanted = self._spec.tasks, self.minimum
        pod_level, parts = (
            self._settings.controller_counts_pod_resources,
            zip(self.pods, self.sized, strict=True),
        )
        written = [(count, measure(each.shape, pod_level=pod_level)) for (count, _), each in parts]
        if wanted == self.replicas or len({task.template.spec.priority_class_name for task in tasks}) > 1:
            return cheapest(written, wanted)
        floors = [task.replicas if task.min_available is None else task.min_available for task in tasks]
        if wanted < sum(floors) or not self._settings.volcano.has(versions.TASK_MINIMUMS_SIZE_POD_GROUP):
            floors = [0] * len(tasks)
        missing, picked = wanted - sum(floors), []
        for floor, (count, requests) in zip(floors, written, strict=True):
            extra = max(0, min(missing, count - floor))
            missing -= extra
            picked.append((floor + extra, requests))
        return total(picked)


class GroupGang:
    """What a stand-alone PodGroup needs. It has no templates, so this is the figure that it states."""

    path = "spec.minResources"
    needs = "the group needs"

    def __init__(self, group: PodGroup) -> None:
        self.enqueued_as = stated = amounts(group.spec.min_resources)
        self.smallest: Amounts = {usage_key(name) or name: amount for name, amount in stated.items()} | stated
        self.whole = self.smallest

    def held_to_queue(self, config: SchedulerConfig) -> Amounts:
        return self.enqueued_as if config.queue_gates else {}

    def smallest_within(self, scopes: Sequence[Scope]) -> Amounts:
        """The part that a quota is charged for. Without templates, a scoped quota is taken to cover none."""
        return {} if scopes else self.smallest

    all_within = smallest_within


Gang = JobGang | GroupGang


def submission(request: Request[Work]) -> Submission:
    return request.obj.KIND, f"{request.namespace}/{request.obj.metadata.name}"


def queue_of(request: Request[Work], cluster: Cluster) -> str:
    """The queue that the work will run in. A PodGroup has been sent there already."""
    work = request.obj
    return work.queue if work.KIND == "PodGroup" else cluster.queue_for(request.namespace, work.spec.queue)


def is_jobs_own(request: Request[Work], cluster: Cluster) -> bool:
    """Whether the work is a Job's own PodGroup, which was sized and counted as the Job."""
    return request.obj.KIND == "PodGroup" and belongs_to_job(cast("Request[PodGroup]", request), cluster)


@once_for(COUNTS)
def gang_of(request: Request[Work], cluster: Cluster) -> Gang:
    work = request.obj
    return JobGang(cast("Request[Job]", request), cluster) if work.KIND == "Job" else GroupGang(work)


def gang_before(request: Request[Work], cluster: Cluster) -> Gang | None:
    """The gang before the update, or None on create."""
    return None if request.old is None else gang_of(as_before(request), cluster)


def smallest_before(request: Request[Work], cluster: Cluster) -> Amounts:
    """What the smallest gang needed before the update. One that was too large may stay so, or shrink."""
    before = gang_before(request, cluster)
    return {} if before is None else before.smallest
