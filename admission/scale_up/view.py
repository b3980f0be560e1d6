"""The stores, and the gangs in them. A gang is worked out again only when what it rests on changes."""

import logging
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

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
from admission.kube.quantity import Amounts, add_all
from admission.scale_up.caches import GROUPS, STORED_JOBS, Group, MemberPod, StoredJob, pods_cache
from admission.scale_up.gangs import WaitingGang, has_started, holdings, waiting_gang
from admission.scale_up.jobs import JobPlan, job_plan
from admission.scale_up.obstacles import Obstacles
from admission.settings import Settings
from informers.store import either

log = logging.getLogger(__name__)

# The caches that the decision reads, beside those of the rules.
_DECISION_READS = (QUEUES, QUOTAS, NODES, PRIORITY_CLASSES, SCHEDULER_CONFIGS, LIMIT_RANGES, RUNTIME_CLASSES)
# Those on which a Job's plan rests, beside Namespaces and quotas.
_NAMESPACED_READS: tuple[Cache[Any], ...] = (LIMIT_RANGES, CLAIMS, SERVICE_ACCOUNTS)
_CLUSTER_WIDE_READS: tuple[Cache[Any], ...] = (PRIORITY_CLASSES, RUNTIME_CLASSES, SCHEDULER_CONFIGS)


class View:
    """The waiting gangs and what runs, as of the last `refresh` of each. PodGroups go by `namespace/name`."""

    def __init__(self, settings: Settings) -> None:
        self.stores = stores = Stores(settings, is_live=True)
        self.cluster = stores.cluster
        self._obstacles = Obstacles(self.cluster)
        pods = pods_cache(settings)
        # The caches to fill.
        self.caches: list[Cache[Any]] = list(
            dict.fromkeys([*_DECISION_READS, *self._obstacles.caches(), GROUPS, STORED_JOBS, pods])
        )
        self._groups, self._jobs, self._pods = stores[GROUPS], stores[STORED_JOBS], stores[pods]
        self.gangs: dict[str, WaitingGang] = {}
        # A queue -> what its bound pods hold. Pods without a PodGroup are under the empty name.
        self.used: dict[str, dict[str, int]] = {}
        # Whether anything that the decision reads has changed. Whoever decides resets it.
        self.changed = True
        # The PodGroups to work out again: those whose own objects have changed, and then the others.
        self._moved: dict[str, None] = {}
        self._outdated: dict[str, None] = {}
        self._plans: dict[str, JobPlan] = {}
        # A PodGroup -> its queue and its part of `used`.
        self._counted: dict[str, tuple[str, Amounts]] = {}
        self._groups.observe(self._group_changed)
        self._jobs.observe(self._job_changed)
        self._pods.observe(self._pod_changed)
        stores[QUEUES].observe(self._queue_changed)
        stores[QUOTAS].observe(self._quota_changed)
        stores[NODES].observe(self._note_change)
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

    @property
    def is_behind(self) -> bool:
        return bool(self._moved or self._outdated)

    def refresh(self, first: Iterable[str] = ()) -> None:
        """Work out those of `first` whose own objects have changed, or else any one gang that needs it."""
        urgent = [key for key in first if key in self._moved]
        for key in urgent or ([next(iter(self._moved or self._outdated))] if self.is_behind else []):
            self._moved.pop(key, None)
            self._outdated.pop(key, None)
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
        self._count(key, group.queue if group else "", holdings(pods))
        if group is None or has_started(group, pods):
            return None
        queue = self.cluster.queues.get(group.queue)
        if not (group.admitted or (queue is not None and queue.scale_up)):
            return None
        job, plan = self._jobs.get(job_key_of(key)), None
        if job is None or job.group_key != key:
            # The Job is gone, or is on its way to the cache.
            if group.owned_by_job:
                return None
            job = None
        elif job.phase == "Pending":
            if key not in self._plans:
                self._plans[key] = job_plan(job, self.cluster, self._obstacles)
            plan = self._plans[key]
        elif job.phase != "Running":
            return None
        gang = waiting_gang(group, pods, job, plan)
        return gang if gang.obstacle else replace(gang, obstacle=self._obstacles.of_group(group))

    def _count(self, key: str, queue: str, held: Amounts) -> None:
        before = self._counted.pop(key, ("", {}))
        if held:
            self._counted[key] = queue, held
        if before != self._counted.get(key, ("", {})):
            self._add(*before, -1)
            self._add(queue, held, 1)

    def _add(self, queue: str, held: Amounts, sign: int) -> None:
        self.changed = True
        if not add_all(self.used.setdefault(queue, {}), held, sign):
            del self.used[queue]

    def _note_change(self, old: object, new: object) -> None:
        self.changed = True

    def _group_changed(self, old: Group | None, new: Group | None) -> None:
        self._moved[either(old, new).key] = None

    def _job_changed(self, old: StoredJob | None, new: StoredJob | None) -> None:
        for job in filter(None, (old, new)):
            self._plans.pop(job.group_key, None)
            self._moved[job.group_key] = None

    def _pod_changed(self, old: MemberPod | None, new: MemberPod | None) -> None:
        for pod, sign in ((old, -1), (new, 1)):
            if pod is not None and pod.group:
                self._moved[pod.group] = None
            elif pod is not None and pod.holds is not None:
                self._add("", pod.holds.amounts, sign)

    def _queue_changed(self, old: CachedQueue | None, new: CachedQueue | None) -> None:
        self.changed = True
        if (
            old
            and new
            and (old.scale_up, old.parent, old.allowed_namespaces)
            == (new.scale_up, new.parent, new.allowed_namespaces)
        ):
            return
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
