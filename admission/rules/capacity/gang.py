"""What a Job or a stand-alone PodGroup needs, in the one form that every capacity rule reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

from admission.cluster import Cluster
from admission.cluster.ledger import Submission
from admission.kube.model import PodSpec
from admission.kube.quantity import Amounts, add_to, amounts
from admission.kube.scopes import Scope, covers
from admission.kube.usage import (
    PodShape,
    Usage,
    demand_of,
    shape_of,
    usage_key,
    written_requests,
    written_usage,
)
from admission.pacing import paced, pause
from admission.request import Request
from admission.rules.capacity.ownership import belongs_to_job
from admission.rules.updates import as_before
from admission.volcano import versions
from admission.volcano.pods import PodBuilder

if TYPE_CHECKING:
    from admission.rules.job.model import Job
    from admission.rules.podgroup.model import PodGroup

Work: TypeAlias = "Job | PodGroup"


def total(pods: Sequence[tuple[int, Amounts]]) -> dict[str, int]:
    sums: dict[str, int] = {}
    for count, each in paced(pods):
        add_to(sums, each, count)
    return sums


def _sum(parts: Sequence[Amounts]) -> Amounts:
    return parts[0] if len(parts) == 1 else total([(1, part) for part in parts])


def cheapest(pods: Sequence[tuple[int, Amounts]], members: int) -> Amounts:
    """A lower bound on what any `members` of these pods need, worked out for each resource by itself."""
    spare = sum([count for count, _ in pods]) - members
    if spare <= 0:
        return total(pods)
    prices: dict[str, list[tuple[int, int]]] = {}
    for count, each in paced(pods):
        for key, amount in each.items():
            prices.setdefault(key, []).append((amount, count))
    least = {}
    for key, offers in paced(prices.items()):
        least[key], to_leave_out = 0, spare
        for amount, count in sorted(offers, reverse=True):
            left_out = min(count, to_leave_out)
            to_leave_out -= left_out
            least[key] += (count - left_out) * amount
    return least


class GangTask(NamedTuple):
    """One task of a Job, with the pod that each of its replicas will be."""

    replicas: int
    # The task's minAvailable, or its replicas if that is unset.
    minimum: int
    # What the controller makes of the template, with the RuntimeClass's node selector and tolerations.
    # A LimitRange's defaults and the RuntimeClass's overhead are only in `usage`.
    pod: PodSpec
    usage: Usage


class JobGang:
    """The pods of a Job, and what all of them and the smallest gang of them need."""

    path = "spec.minAvailable"

    def __init__(self, job: Job, namespace: str, cluster: Cluster, builder: PodBuilder | None = None) -> None:
        self._spec = spec = job.spec
        ours, self._volcano = cluster.settings.scheduler_names, cluster.settings.volcano
        default_class = cluster.default_priority_class
        self._runtime_classes = cluster.runtime_classes
        # The tasks whose pods get an init container from a plugin.
        self.with_added_container: set[int] = set()
        self._built = (builder or PodBuilder(job, self._volcano)).pods()
        self._controller_counts_pod_level = cluster.settings.controller_counts_pod_resources
        self._shapes: list[tuple[int, PodShape]] = []
        self.replicas = 0
        # Another scheduler knows of neither gangs nor queues.
        self.by_volcano = True
        for task, pod in zip(spec.tasks, self._built, strict=True):
            count = max(task.replicas, 0)
            if len(pod.init_containers) > len(task.template.spec.init_containers):
                self.with_added_container.add(len(self._shapes))
            self._shapes.append((count, shape_of(pod, default_class.name if default_class else "")))
            self.replicas += count
            if (pod.scheduler_name or spec.scheduler_name or ours[0]) not in ours:
                self.by_volcano = False
        self.minimum = max(0, min(spec.min_available, self.replicas))
        # Without the gang plugin, pods run one by one.
        self.members = self.minimum if self.by_volcano and cluster.scheduler.gang else min(self.minimum, 1)
        # Each task's replicas, and what one of them counts for.
        self.pods = cluster.usages(namespace, self._shapes)
        pause()
        self.demand = demand_of(self.pods)
        pause()
        # What all replicas need. It is an upper bound on every other figure here.
        self.whole = _sum([*self.demand.values()])
        self.smallest = self.whole
        if self.members < self.replicas:
            self.smallest = cheapest([(count, usage.amounts) for count, usage in self.pods], self.members)

    @cached_property
    def tasks(self) -> Sequence[GangTask]:
        """One entry for each of the Job's tasks, in their order."""
        tasks = []
        for task, pod, (replicas, usage) in zip(self._spec.tasks, self._built, self.pods, strict=True):
            minimum = replicas if task.min_available is None else max(0, min(task.min_available, replicas))
            found = self._runtime_classes.get(pod.runtime_class_name) if pod.runtime_class_name else None
            tasks.append(GangTask(replicas, minimum, pod if found is None else found.applied_to(pod), usage))
        return tasks

    @property
    def needs(self) -> str:
        return f"the smallest gang ({self.members} {'pod' if self.members == 1 else 'pods'}) needs"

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
        pod_level = self._controller_counts_pod_level
        written = [(count, measure(shape, pod_level=pod_level)) for count, shape in paced(self._shapes)]
        if wanted == self.replicas or len({task.template.spec.priority_class_name for task in tasks}) > 1:
            return cheapest(written, wanted)
        floors = [task.replicas if task.min_available is None else task.min_available for task in tasks]
        if wanted < sum(floors) or not self._volcano.has(versions.TASK_MINIMUMS_SIZE_POD_GROUP):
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
        self.smallest: Amounts = {
            usage_key(name) or name: amount for name, amount in paced(stated.items())
        } | stated
        self.whole = self.smallest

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


def builder_of(request: Request[Job], cluster: Cluster) -> PodBuilder:
    """What the controller adds to the Job's pods, worked out once for all rules."""
    builder: PodBuilder | None = request.derived.get("pod builder")
    if builder is None:
        builder = request.derived["pod builder"] = PodBuilder(request.obj, cluster.settings.volcano)
    return builder


def gang_of(request: Request[Work], cluster: Cluster) -> Gang:
    gang: Gang | None = request.derived.get("gang")
    if gang is None:
        if (work := request.obj).KIND == "Job":
            gang = JobGang(
                work, request.namespace, cluster, builder_of(cast("Request[Job]", request), cluster)
            )
        else:
            gang = GroupGang(work)
        request.derived["gang"] = gang
    return gang


def gang_before(request: Request[Work], cluster: Cluster) -> Gang | None:
    """The gang before the update, or None on create."""
    return None if request.old is None else gang_of(as_before(request), cluster)


def smallest_before(request: Request[Work], cluster: Cluster) -> Amounts:
    """What the smallest gang needed before the update. One that was too large may stay so, or shrink."""
    before = gang_before(request, cluster)
    return {} if before is None else before.smallest
