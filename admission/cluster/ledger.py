"""Running totals of work, kept up at each change so that no review has to add anything up."""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from admission.cluster.namespaces import CachedLimitRange, CachedNamespace
from admission.cluster.slots import Origin, SlotCounts
from admission.cluster.work import CachedJob, CachedPodGroup, job_key_of
from admission.kube.quantity import Amounts, add_all
from admission.kube.scopes import Scope, Traits, covers
from admission.kube.usage import Demand, demand_of
from admission.names import PARKING_QUEUE
from admission.volcano.scheduler.queues import CachedQueue
from informers.store import either

if TYPE_CHECKING:
    from admission.cluster.view import Cluster


# How long an admitted object is counted before the watch delivers it. It is short because another webhook
# may have refused the object, which then never arrives.
TALLY_SECONDS = 2
_TALLY_SIZE = 20_000
# The amount of recounting in one step. A Job costs 1, plus 1 for each of its waiting tasks.
_RECOUNT_STEP = 500

# A kind, and an object's `namespace/name`.
Submission = tuple[str, str]
# A namespace -> the demand of its Jobs that have no pods yet.
_ByNamespace = dict[str, dict[Traits, dict[str, int]]]


class _LedgerEntry(msgspec.Struct, frozen=True, gc=False):
    queue: str
    namespace: str = ""
    # What the pods need that no quota has been charged for yet.
    demand: Demand | None = None
    # For a Job that the watch has yet to show, the key that its PodGroup will have.
    group_key: str = ""
    # The Deployment that the PodGroup belongs to, if any. All its revisions' PodGroups count as one.
    deployment: str = ""
    # Whether it was only admitted, and the watch has yet to show it.
    is_unseen: bool = False
    # What it takes a slot as or, if it is held, waits for one as. None for a Job that is held and suspended.
    origin: Origin | None = None
    is_held: bool = False


class AdmittedWork(NamedTuple):
    """A Job or a PodGroup that has been admitted, or that a controller is about to make."""

    submission: Submission
    namespace: str
    queue: str
    uid: str = ""
    demand: Demand | None = None
    # For a Job that is held.
    origin: Origin | None = None


class Ledger:
    """The running totals of unfinished work.

    It has one entry for each unfinished Job or stand-alone PodGroup: stored, or admitted a moment ago.
    """

    def __init__(self, cluster: Cluster, clock: Callable[[], float] = time.monotonic) -> None:
        self._cluster, self._clock = cluster, clock
        self._entries: dict[Submission, _LedgerEntry] = {}
        # What was admitted a moment ago -> when it expires, oldest first. A TTLCache is too slow for reviews.
        self._tally: OrderedDict[Submission, float] = OrderedDict()
        self._unfinished: dict[str, int] = {}
        # Queue -> its unfinished submissions and its descendants'. Emptied when the tree changes.
        self._within: dict[str, int] = {}
        # (queue, Deployment) -> its PodGroups there.
        self._revisions: dict[tuple[str, str], int] = {}
        # The keys of the Jobs that `catch_up` has yet to recount.
        self._outdated: set[str] = set()
        # The part of `_unfinished` that the watch has yet to show.
        self._unseen: dict[str, int] = {}
        # The demand of stored Jobs, and of those that the watch has yet to show.
        self._waiting: _ByNamespace = {}
        self._unseen_waiting: _ByNamespace = {}
        self.slots = SlotCounts(cluster)
        # The keys of the held Jobs' PodGroups that have been stored without being parked.
        self._slipped_in: set[str] = set()

    def copy_for(self, snapshot: Cluster) -> Ledger:
        """The totals as they are now, for a snapshot of the stores. Nothing in the copy expires."""
        self._expire()
        twin = Ledger(snapshot)
        twin._entries, twin._revisions = dict(self._entries), dict(self._revisions)
        twin._unfinished, twin._within = dict(self._unfinished), dict(self._within)
        twin._unseen = dict(self._unseen)
        twin._waiting, twin._unseen_waiting = _copied(self._waiting), _copied(self._unseen_waiting)
        twin.slots, twin._slipped_in = self.slots.copy_for(snapshot), set(self._slipped_in)
        return twin

    def held_like(self, origin: Origin, besides: Submission) -> int:
        """The number of held Jobs that are under the very same limits, not counting `besides`."""
        self._expire()
        own = self._entries.get(besides)
        return self.slots.held.get(origin, 0) - (own is not None and own.is_held and own.origin == origin)

    def has_slipped_in(self, group_key: str) -> bool:
        """Whether a held Job has had a PodGroup that was not parked, as in an outage. It may have pods."""
        return group_key in self._slipped_in

    def unfinished_within(self, queue: str, besides: Submission) -> int:
        """The number of unfinished submissions in the queue and its descendants, not counting `besides`."""
        self._expire()
        if not self._within:
            for name, count in self._unfinished.items():
                self._add_within(name, count)
        own = self._entries.get(besides)
        counted = own is not None and any(q.name == queue for q in self._cluster.path_to_root(own.queue))
        return self._within.get(queue, 0) - counted

    def unseen_within(self, queue: str, besides: Submission) -> int:
        """How many of those that `unfinished_within` counts the watch has yet to show."""
        counts, own = dict(self._unseen), self._entries.get(besides)
        if own is not None and own.is_unseen:
            counts[own.queue] -= 1
        path_to_root = self._cluster.path_to_root
        return sum(
            count for name, count in counts.items() if any(q.name == queue for q in path_to_root(name))
        )

    def revisions(self, queue: str, deployment: str) -> int:
        """The number of a Deployment's PodGroups in the queue."""
        return self._revisions.get((queue, deployment), 0)

    def catch_up(self) -> bool:
        """Recount some of the outdated Jobs, and say whether more remain."""
        work = 0
        while self._outdated and work < _RECOUNT_STEP:
            work += 1
            if (job := self._cluster.jobs.get(self._outdated.pop())) is not None:
                work += len(job.waiting)
                self._count_job(job.key)
                if self._cluster.pod_groups.get(job.group_key) is not None:
                    self._count_group(job.group_key)
        return bool(self._outdated)

    def waiting(
        self,
        namespace: str,
        scopes: Sequence[Scope],
        besides: Submission | None,
        keys: Sequence[str] | None = None,
    ) -> Amounts:
        """What a quota with these scopes will be charged for the Jobs that have no pods yet.

        With `keys`, only those resources are added up.
        """
        self._expire()
        own = self._entries.get(besides) if besides is not None else None
        stored, unseen = self._waiting.get(namespace), self._unseen_waiting.get(namespace)
        return _charged([(stored, 1), (unseen, 1), (own.demand if own else None, -1)], scopes, keys)

    def unseen_waiting(self, namespace: str, scopes: Sequence[Scope], besides: Submission | None) -> Amounts:
        """The part of `waiting` that is for Jobs which the watch has yet to show."""
        own = self._entries.get(besides) if besides is not None else None
        less = own.demand if own and own.is_unseen else None
        return _charged([(self._unseen_waiting.get(namespace), 1), (less, -1)], scopes)

    def expected_group(self, job_key: str) -> tuple[str, str] | None:
        """The key and queue of the PodGroup for a Job that is admitted, but not yet in the cache."""
        entry = self._entries.get(("Job", job_key))
        return None if entry is None else (entry.group_key, entry.queue)

    def admitted(self, work: AdmittedWork) -> None:
        """Count a submission from now until the watch shows it."""
        submission, namespace, queue, uid, demand, origin = work
        kind, key = submission
        if (self._cluster.jobs if kind == "Job" else self._cluster.pod_groups).get(key) is not None:
            return
        if submission in self._entries or len(self._tally) > _TALLY_SIZE:
            self._expire()
        # Of two creates with one name, it is the first that gets stored.
        if submission not in self._entries:
            self._tally[submission] = self._clock() + TALLY_SECONDS
            group_key = f"{key}-{uid}" if kind == "Job" else ""
            entry = _LedgerEntry(
                queue, namespace, demand, group_key, is_unseen=True, origin=origin, is_held=True
            )
            self._enter(submission, entry)

    def job_changed(self, old: CachedJob | None, new: CachedJob | None) -> None:
        if old is not None and not (new is not None and new.uid == old.uid and new.is_held):
            self._slipped_in.discard(old.group_key)
        self._seen(("Job", either(old, new).key))
        for group_key in {job.group_key for job in (old, new) if job is not None}:
            group = ("PodGroup", group_key)
            if group not in self._tally or self._cluster.is_jobs_own(group_key, self._entries[group].queue):
                self._seen(group)

    def pod_group_changed(self, old: CachedPodGroup | None, new: CachedPodGroup | None) -> None:
        key = either(old, new).key
        self._seen(("PodGroup", key))
        job = self._cluster.jobs.get(job_key_of(key))
        if job is not None and job.group_key == key:
            self._count_job(job.key)

    def namespace_changed(self, old: CachedNamespace | None, new: CachedNamespace | None) -> None:
        if (old and old.queue) or (new and new.queue):
            self._recount_jobs("routable", [either(old, new).name])

    def queue_changed(self, old: CachedQueue | None, new: CachedQueue | None) -> None:
        if old is None or new is None or old.parent != new.parent:
            self._within.clear()
        if (old and (old.parent, old.running_limits)) != (new and (new.parent, new.running_limits)):
            self.slots.limits_changed()

    def limit_range_changed(self, old: CachedLimitRange | None, new: CachedLimitRange | None) -> None:
        self._recount_jobs("waiting", [either(old, new).namespace])

    def recount_waiting(self) -> None:
        """Size every waiting Job again, after a change that can affect them in any namespace."""
        self._recount_jobs("waiting", self._waiting)

    def recount_all(self) -> None:
        """Count every Job again in `catch_up`, after a change of Volcano's release."""
        self._within.clear()
        self.slots.limits_changed()
        self._outdated.update(self._cluster.jobs.keys())

    def _expire(self) -> None:
        tally, now = self._tally, self._clock()
        while tally and (len(tally) > _TALLY_SIZE or next(iter(tally.values())) <= now):
            self._recount(tally.popitem(last=False)[0])

    def _seen(self, submission: Submission) -> None:
        self._tally.pop(submission, None)
        self._recount(submission)

    def _recount(self, submission: Submission) -> None:
        """Recount this entry from the stores, ignoring recent admissions."""
        kind, key = submission
        if kind != "Job":
            self._count_group(key)
            return
        expected = self.expected_group(key)
        self._count_job(key)
        if expected and self._cluster.pod_groups.get(expected[0]) is not None:
            self._count_group(expected[0])

    def _recount_jobs(self, index: str, namespaces: Iterable[str]) -> None:
        """Recount the Jobs that an index has in these namespaces: a few at once, the rest in `catch_up`."""
        was_idle = not self._outdated
        self._outdated.update(job.key for name in namespaces for job in self._cluster.jobs.by(index, name))
        if was_idle:
            self.catch_up()

    def _count_job(self, key: str) -> None:
        cluster, entry = self._cluster, None
        if (job := cluster.jobs.get(key)) is not None and not job.finished:
            # The Job keeps its place in its own queue even if its PodGroup is moved, because the controller
            # makes the next one there.
            group = cluster.pod_groups.get(job.group_key)
            queue = cluster.queue_for(job.namespace, job.queue)
            if group is not None and group.queue != PARKING_QUEUE:
                queue = group.queue if cluster.is_jobs_own(group.key, group.queue) else queue
                self._slipped_in |= {group.key} if job.is_held else set()
            entry = _LedgerEntry(
                queue,
                job.namespace,
                demand_of(cluster.usages(job.namespace, job.waiting)),
                origin=None if job.is_held and job.is_suspended else Origin(queue, job.namespace, job.user),
                is_held=job.is_held,
            )
        self._enter(("Job", key), entry)

    def _count_group(self, key: str) -> None:
        group, entry = self._cluster.pod_groups.get(key), None
        if group is not None and not group.finished and not self._cluster.is_jobs_own(key, group.queue):
            origin = Origin(group.queue, key.partition("/")[0], group.user)
            entry = _LedgerEntry(group.queue, deployment=group.deployment, origin=origin)
        self._enter(("PodGroup", key), entry)

    def _add_within(self, queue: str, count: int) -> None:
        add_all(self._within, {each.name: 1 for each in self._cluster.path_to_root(queue)}, count)

    def _enter(self, submission: Submission, entry: _LedgerEntry | None) -> None:
        if (old := self._entries.pop(submission, None)) is not None:
            self._add(old, -1)
        if entry is not None:
            self._entries[submission] = entry
            self._add(entry, 1)

    def _add(self, entry: _LedgerEntry, sign: int) -> None:
        # Only a Deployment's first PodGroup to come, and its last to go, change the count.
        others = self.revisions(entry.queue, entry.deployment) - (sign < 0) if entry.deployment else 0
        if entry.deployment:
            add_all(self._revisions, {(entry.queue, entry.deployment): 1}, sign)
        if not others:
            add_all(self._unfinished, {entry.queue: 1}, sign)
            if entry.origin is not None:
                # A Deployment's revisions must count as the same work, whoever wrote them.
                origin = entry.origin._replace(user="") if entry.deployment else entry.origin
                self.slots.add(origin, sign, is_held=entry.is_held)
            if self._within:
                self._add_within(entry.queue, sign)
        _add_demand(self._unseen_waiting if entry.is_unseen else self._waiting, entry, sign)
        if entry.is_unseen:
            add_all(self._unseen, {entry.queue: 1}, sign)


def _copied(totals: _ByNamespace) -> _ByNamespace:
    return {name: {traits: dict(each) for traits, each in demand.items()} for name, demand in totals.items()}


def _add_demand(by_namespace: _ByNamespace, entry: _LedgerEntry, sign: int) -> None:
    if entry.demand:
        totals = by_namespace.setdefault(entry.namespace, {})
        for traits, amounts in entry.demand.items():
            if not add_all(totals.setdefault(traits, {}), amounts, sign):
                del totals[traits]
        if not totals:
            del by_namespace[entry.namespace]


def _charged(
    demands: Iterable[tuple[Demand | None, int]], scopes: Sequence[Scope], keys: Sequence[str] | None = None
) -> Amounts:
    """What a quota with these scopes is charged for the demands, each added (1) or taken off (-1)."""
    charged: dict[str, int] = {}
    for demand, sign in demands:
        for traits, amounts in demand.items() if demand else ():
            if not scopes or covers(scopes, traits):
                for key in amounts if keys is None else keys:
                    charged[key] = charged.get(key, 0) + sign * amounts.get(key, 0)
    return charged
