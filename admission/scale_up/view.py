"""The stores, and the gangs in them. A gang is worked out again only when what it rests on changes."""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterable
from typing import Any

from msgspec.structs import replace

from admission import kinds
from admission.cluster import (
    CLAIMS,
    LIMIT_RANGES,
    NAMESPACES,
    NODES,
    PRIORITY_CLASSES,
    QUEUES,
    QUOTAS,
    RUNTIME_CLASSES,
    SCHEDULER_CONFIGS,
    SERVICE_ACCOUNTS,
    Cache,
    CachedQueue,
)
from admission.cluster.namespaces import CachedQuota
from admission.cluster.stores import Stores
from admission.cluster.work import job_key_of
from admission.scale_up.caches import (
    GROUPS,
    NODES_NOW,
    STORED_JOBS,
    Group,
    MemberPod,
    PodState,
    StoredJob,
    pods_cache,
)
from admission.scale_up.gangs import WaitingGang, bare_gang, has_started, holdings, still_asked, with_members
from admission.scale_up.jobs import JobPlan, job_plan, owner_plan
from admission.scale_up.obstacles import Obstacles
from admission.scale_up.owners import StoredOwner, owner_caches
from admission.scale_up.parts import with_parts
from admission.scale_up.usage import ClusterUsage
from admission.settings import Settings
from admission.volcano.scheduler.node_index import CachedNode
from informers.store import either, object_key

log = logging.getLogger(__name__)

# The caches that the decision reads, beside those of the rules.
_DECISION_READS: tuple[Cache[Any], ...] = (
    *(QUEUES, QUOTAS, NODES_NOW, NAMESPACES),
    *(PRIORITY_CLASSES, SCHEDULER_CONFIGS, LIMIT_RANGES, RUNTIME_CLASSES),
)
# Those on which a Job's plan rests, beside Namespaces and quotas.
_NAMESPACED_READS: tuple[Cache[Any], ...] = (LIMIT_RANGES, CLAIMS, SERVICE_ACCOUNTS)
_CLUSTER_WIDE_READS: tuple[Cache[Any], ...] = (PRIORITY_CLASSES, RUNTIME_CLASSES, SCHEDULER_CONFIGS)
# Volcano's controller makes the PodGroups of these kinds from their pods. One that has no pods is a leftover.
_BUILT_IN_VERSIONS = ("v1", "apps/v1", "batch/v1")
# A gang of at least this many pods is worked out at most once in this many seconds for each of its pods. So
# while they change one by one, it is worked out equally often whatever its size.
_LARGE_GANG, _PAUSE_FOR_EACH_POD = 50, 0.0005
_NOTHING_BEHIND_IT = "it has no pods, and no owner whose templates give their shape"


class View:
    """The waiting gangs and what runs, as of the last `refresh` of each. PodGroups go by `namespace/name`."""

    def __init__(self, settings: Settings, cutoff: int, clock: Callable[[], float] = time.time) -> None:
        self.stores = stores = Stores(settings, is_live=True)
        self.cluster, self._cutoff, self._clock = stores.cluster, cutoff, clock
        self._obstacles = Obstacles(self.cluster)
        pods = pods_cache(settings)
        # The caches to fill from the start, and those of owners that a gang has needed since.
        needed = dict.fromkeys([*_DECISION_READS, *self._obstacles.caches(), GROUPS, STORED_JOBS, pods])
        self.caches: list[Cache[Any]] = [cache for cache in needed if cache is not NODES]
        self.owner_caches = owner_caches(settings)
        self.wanted_owners: set[Cache[StoredOwner]] = set()
        # A cache of owners whose first list has ended -> why it can't be read, or an empty string.
        self.owner_problems: dict[Cache[StoredOwner], str] = {}
        self._groups, self._jobs, self._pods = stores[GROUPS], stores[STORED_JOBS], stores[pods]
        self.gangs: dict[str, WaitingGang] = {}
        self.usage = ClusterUsage(self.cluster, cutoff)
        # Whether anything that the decision reads has changed, and the `work` of the gangs that were found to
        # have started. Whoever decides resets both.
        self.changed, self.started = True, set[str]()
        # The PodGroups to work out again: those whose own objects have changed, and then the others.
        self._moved: dict[str, None] = {}
        self._outdated: dict[str, None] = {}
        # A large gang -> the end of its pause. Those whose pods have changed meanwhile are in `changing` too.
        self._pauses: dict[str, float] = {}
        self.changing: dict[str, float] = {}
        self._plans: dict[str, JobPlan] = {}
        self._groups.observe(self._group_changed)
        self._jobs.observe(self._job_changed)
        self._pods.observe(self.usage.pod_changed)
        self._pods.observe(self._pod_changed)
        for cache in self.owner_caches.values():
            stores[cache].observe(self._job_changed)
        stores[QUEUES].observe(self._queue_changed)
        stores[QUOTAS].observe(self._quota_changed)
        stores[NODES_NOW].observe(self._node_changed)
        stores[NAMESPACES].observe(lambda old, new: self._outdate_namespace(either(old, new).name))
        for namespaced in _NAMESPACED_READS:
            stores[namespaced].observe(lambda old, new: self._outdate_namespace(either(old, new).namespace))
        for cluster_wide in _CLUSTER_WIDE_READS:
            stores[cluster_wide].observe(lambda old, new: self._outdate(self.gangs))

    def has_started(self, group: Group) -> bool:
        """Whether the PodGroup still exists, and its gang has its nodes."""
        current = self._groups.get(group.key)
        return (
            current is not None
            and current.uid == group.uid
            and has_started(current, self._pods.by("group", group.key))
        )

    def all_started(self) -> set[str]:
        """The `work` of every gang that has its nodes."""
        return {group.work for group in self._groups.values() if self.has_started(group)}

    def set_owner_problem(self, cache: Cache[StoredOwner], problem: str) -> None:
        if self.owner_problems.get(cache) != problem:
            self.owner_problems[cache] = problem
            self._outdate(key for key, gang in self.gangs.items() if gang.group.owner.key == cache.kind.key)

    @property
    def due_at(self) -> float:
        """When the first pause of a gang that has changed ends."""
        return min(self.changing.values(), default=math.inf)

    @property
    def is_behind(self) -> bool:
        return bool(self._moved or self._outdated) or self._clock() >= self.due_at

    def refresh(self, first: Iterable[str] = ()) -> None:
        """Work out those of `first` whose own objects have changed, or else any one gang that needs it."""
        now = self._clock()
        self._moved |= {key: None for key, due_at in self.changing.items() if now >= due_at}
        urgent = [key for key in first if key in self._moved]
        for key in urgent or ([next(iter(self._moved or self._outdated))] if self.is_behind else []):
            self._moved.pop(key, None)
            self._outdated.pop(key, None)
            self.changed |= self.changing.pop(key, None) is not None
            try:
                gang = self._read(key)
            except Exception:  # one odd object must not cost every other gang its nodes
                log.exception("skipping the PodGroup %s", key)
                gang = None
            if gang is None:
                self._plans.pop(key, None)
                self.changed |= self.gangs.pop(key, None) is not None
            elif gang != self.gangs.get(key):
                self.gangs[key] = gang
                self.changed = True

    def _read(self, key: str) -> WaitingGang | None:
        group, pods = self._groups.get(key), self._pods.by("group", key)
        self._pauses.pop(key, None)
        if len(pods) >= _LARGE_GANG:
            self._pauses[key] = self._clock() + len(pods) * _PAUSE_FOR_EACH_POD
        self.changed |= self.usage.count_group(
            key, group.queue if group else "", holdings(pods), still_asked(pods)
        )
        if group is None:
            return None
        if has_started(group, pods):
            self.started.add(group.work)
            return None
        queue = self.cluster.queues.get(group.queue)
        has_opted_in = queue is not None and queue.scale_up
        if not (group.admitted or has_opted_in):
            return None
        job = self._jobs.get(job_key_of(key))
        gang = bare_gang(group, pods, job if job is not None and job.group_key == key else None)
        namespace = self.cluster.namespaces.get(group.namespace)
        if (namespace is not None and namespace.deleting) or not (has_opted_in or gang.job):
            return replace(gang, is_idle=True)
        plan = self._job_plan(gang.job) if gang.job is not None else self._owner_plan(group, pods)
        if plan is None or plan.obstacle:
            return replace(gang, is_idle=plan is None, obstacle=plan.obstacle if plan else "")
        gang, unbound = with_members(gang, pods, plan)
        if obstacle := gang.obstacle or self._obstacles.of_group(group):
            return replace(gang, obstacle=obstacle)
        real = [pod.member for pod in pods if pod.member is not None]
        return with_parts(gang, unbound, real, self.cluster, self._cutoff) if has_opted_in else gang

    def _job_plan(self, job: StoredJob) -> JobPlan | None:
        """The plan of a Job, which is empty once it runs, or None if it wants no pods."""
        if job.phase != "Pending":
            return JobPlan() if job.phase == "Running" else None
        if job.group_key not in self._plans:
            self._plans[job.group_key] = job_plan(job, self.cluster, self._obstacles)
        return self._plans[job.group_key]

    def _owner_plan(self, group: Group, pods: Collection[MemberPod]) -> JobPlan | None:
        """The plan of any other work, or None if it wants no pods. It has no tasks if the pods say all."""
        has_pods = any(pod.state is not PodState.FAILED for pod in pods)
        if group.owner.key == kinds.JOB.key:
            # The Job is gone, or is on its way to the cache.
            return None
        if (cache := self.owner_caches.get(group.owner.key)) is None:
            if group.owner.api_version in _BUILT_IN_VERSIONS and not any(pod.member for pod in pods):
                return None
            return JobPlan(obstacle="" if has_pods else _NOTHING_BEHIND_IT)
        self.wanted_owners.add(cache)
        if (problem := self.owner_problems.get(cache)) is None:
            return None
        if problem:
            return JobPlan(
                obstacle="" if has_pods else f"it has no pods, and its owner can't be read: {problem}"
            )
        owner = self.stores[cache].get(object_key(group.namespace, group.owner.name))
        if owner is None or owner.uid != group.owner.uid:
            return JobPlan(obstacle=f"the {group.owner.kind} that owns it does not exist")
        if owner.is_idle:
            return None
        if owner.group_key != group.key:
            return JobPlan(obstacle="" if has_pods else _NOTHING_BEHIND_IT)
        if group.key not in self._plans:
            self._plans[group.key] = owner_plan(group, owner, self.cluster, self._obstacles)
        plan = self._plans[group.key]
        # An operator that has made some pods waits for nothing, so the rest are due or refused.
        return JobPlan(follower=plan.follower) if has_pods else plan

    def _node_changed(self, old: CachedNode | None, new: CachedNode | None) -> None:
        """One watch fills the rules' cache of Nodes too."""
        if new is None:
            self.stores[NODES].remove(either(old, new).name)
        else:
            self.stores[NODES].put(new.name, new)
        self.usage.node_changed(old, new)
        self.changed = True

    def _group_changed(self, old: Group | None, new: Group | None) -> None:
        self._moved[either(old, new).key] = None

    def _job_changed(self, old: StoredJob | StoredOwner | None, new: StoredJob | StoredOwner | None) -> None:
        for job in filter(None, (old, new)):
            self._plans.pop(job.group_key, None)
            self._moved[job.group_key] = None

    def _pod_changed(self, old: MemberPod | None, new: MemberPod | None) -> None:
        for pod in filter(None, (old, new)):
            self.changed |= pod.holds is not None
            if pod.group and self._clock() < self._pauses.get(pod.group, 0):
                self.changed |= pod.group not in self.changing
                self.changing[pod.group] = self._pauses[pod.group]
            elif pod.group:
                self._moved[pod.group] = None

    def _queue_changed(self, old: CachedQueue | None, new: CachedQueue | None) -> None:
        self.changed = True
        before, after = (
            q and (q.scale_up, q.scale_up_tolerations, q.parent, q.allowed_namespaces, q.node_groups)
            for q in (old, new)
        )
        if before != after:
            # The queue may be another's child or ancestor. No Job's plan rests on a queue.
            self._outdated |= dict.fromkeys(self.gangs)
            self._outdated |= {group.key: None for group in self._groups.by("queue", either(old, new).name)}

    def _quota_changed(self, old: CachedQuota | None, new: CachedQuota | None) -> None:
        self.changed = True
        # What is used changes with every pod, and only the decision reads it.
        before, after = (
            quota and (quota.scopes, [(limit.key, limit.hard) for limit in quota.limits])
            for quota in (old, new)
        )
        if before != after:
            self._outdate_namespace(either(old, new).namespace)

    def _outdate_namespace(self, namespace: str) -> None:
        self._outdate(
            group.key for group in self._groups.by("namespace", namespace) if group.key in self.gangs
        )

    def _outdate(self, keys: Iterable[str]) -> None:
        self.changed = True
        for key in keys:
            self._plans.pop(key, None)
            self._outdated[key] = None
