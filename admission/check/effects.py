"""What a change of Queues, quotas or the scheduler's configuration does to the work that is there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from admission.check.outcome import EffectKind
from admission.cluster import Cluster
from admission.engine import Request
from admission.explain.entitlements import deserved_amounts
from admission.explain.fields import reserved_part
from admission.explain.line import contender
from admission.explain.occupancy import BriefGang, Occupancy
from admission.findings import quoted
from admission.kube.decoding import Json, decode
from admission.kube.quantity import Amounts, add_to, cheapest, figure, show
from admission.rules.capacity.gang import JobGang, gang_of
from admission.rules.capacity.node_fit import fit_of
from admission.volcano.job import Job
from admission.volcano.scheduler.model import Answer, Limit, Load, Shortage
from admission.volcano.scheduler.order import in_order

_LIMITS = {
    Limit.CAPABILITY: "queue {queue} would allow {room}",
    Limit.GUARANTEES: "other queues' guarantees would leave queue {queue} {room}",
    Limit.NODES: "queue {queue} could have {room} of the nodes",
}


@dataclass
class _Setting:
    """The cluster before or after the change, with the same work in it."""

    cluster: Cluster
    occupancy: Occupancy
    # The Volcano Jobs, by uid.
    jobs: Mapping[str, Job]
    _requests: dict[str, Request[Job]] = field(default_factory=dict)

    def _job(self, gang: BriefGang) -> Request[Job] | None:
        if gang.owner is None or (job := self.jobs.get(gang.owner.uid)) is None:
            return None
        return self._requests.setdefault(gang.owner.uid, Request(job, None, gang.own.namespace))

    def _pods_of_job(self, gang: BriefGang) -> JobGang | None:
        found = None if (job := self._job(gang)) is None else gang_of(job, self.cluster)
        return found if isinstance(found, JobGang) else None

    def _needs(self, gang: BriefGang) -> Amounts:
        """What the pods of its smallest gang ask for."""
        if (of_job := self._pods_of_job(gang)) is not None:
            return reserved_part(of_job.smallest)
        members = max(gang.members, 1) if self.cluster.scheduler.config.gang else 1
        if len(gang.pods) < members:
            return {} if gang.phase == "Pending" else reserved_part(gang.minimum)
        return reserved_part(cheapest([(1, pod.requests) for pod in gang.pods], members))

    def never_starts(self, gang: BriefGang) -> str:
        """Why the gang could not start even once all that runs has ended. Empty if it could."""
        if (why := self._too_large(gang)) or gang.phase != "Pending":
            return why
        for short in self.cluster.scheduler.enqueue(gang.queue, gang.minimum, self._held_for_ever).shortages:
            held = figure(short.resource, short.used)
            return f"{_in_words(short)}, and admitted work that can't start would keep {held} of that"
        return ""

    @cached_property
    def _held_for_ever(self) -> Load:
        """What is reserved for admitted gangs that can't start. The scheduler never takes that back."""
        load = Load(defaultdict(dict), {})
        for gang in self.occupancy.gangs.values():
            if gang.phase == "Inqueue" and gang.is_waiting and self._too_large(gang):
                self._take(load, gang.queue, gang.at_enqueue)
        return load

    def _too_large(self, gang: BriefGang) -> str:
        """Why the gang could not start even with nothing else there. Empty if it could."""
        scheduler, needs = self.cluster.scheduler, self._needs(gang)
        if scheduler.config.is_known and "allocate" not in scheduler.config.actions:
            return "the scheduler would have no allocate action"
        if scheduler.inherits and self.cluster.holds_queues(gang.queue):
            return f"queue {quoted(gang.queue)} would hold other queues"
        # A gang that has been admitted stays so. One that runs is admitted anew if it restarts.
        stated = {} if gang.phase == "Inqueue" else gang.minimum
        for amounts, step in ((stated, scheduler.enqueue), (needs, scheduler.allocate)):
            outlook = step(gang.queue, amounts, Load(total={}))
            for short in outlook.shortages:
                return f"it needs {figure(short.resource, amounts[short.resource])}, and {_in_words(short)}"
            if outlook.answer is Answer.NO:
                return "the overcommit plugin would not admit it"
        return self._over_quota(gang, beside_others=False)

    def _over_quota(self, gang: BriefGang, *, beside_others: bool) -> str:
        """Why its quota would refuse pods that the gang has yet to get, or to get again."""
        of_job, has_pods = self._pods_of_job(gang), len(gang.pods) >= max(gang.members, 1)
        for quota in (
            () if has_pods and gang.is_waiting else self.cluster.quotas.by("namespace", gang.own.namespace)
        ):
            needs = (
                of_job.smallest_within(quota.scopes)
                if of_job
                else {}
                if quota.scopes
                else gang.asked or gang.minimum
            )
            for limit in quota.limits:
                others = max(limit.used - gang.asked.get(limit.key, 0), 0) if beside_others else 0
                if 0 < (needed := needs.get(limit.key, 0)) > limit.hard - others:
                    return (
                        f"it needs {figure(limit.name, needed)}, and quota {quoted(quota.name)} would allow"
                        f" {show(limit.hard)}"
                    )
        return ""

    @cached_property
    def _deserved(self) -> Mapping[str, Amounts]:
        return deserved_amounts(self.cluster, self.occupancy) or {}

    @cached_property
    def _allocated(self) -> Load:
        return self.occupancy.load(self.cluster, at_enqueue=False)

    def starting_now(self) -> Iterator[BriefGang]:
        """The waiting gangs that have room, each beside those before it in its line."""
        scheduler = self.cluster.scheduler
        admitted, placed = (self.occupancy.load(self.cluster, at_enqueue=step) for step in (True, False))
        for gangs in self.occupancy.in_queues.values():
            for gang in in_order(
                [contender(g, self.cluster) for g in gangs if g.is_waiting], scheduler.config
            ):
                needs, stated = (
                    self._needs(gang) or reserved_part(gang.minimum),
                    gang.minimum if gang.phase == "Pending" else {},
                )
                if self._has_room(gang, stated, admitted, needs, placed):
                    self._take(admitted, gang.queue, stated)
                    self._take(placed, gang.queue, needs)
                    yield gang

    def _has_room(
        self, gang: BriefGang, stated: Amounts, admitted: Load, needs: Amounts, placed: Load
    ) -> bool:
        scheduler, queue = self.cluster.scheduler, self.cluster.queues.get(gang.queue)
        if (
            queue is None
            or queue.state != "Open"
            or self.never_starts(gang)
            or self._over_quota(gang, beside_others=True)
        ):
            return False
        steps = scheduler.enqueue(gang.queue, stated, admitted), scheduler.allocate(gang.queue, needs, placed)
        if any(step.answer is Answer.NO for step in steps):
            return False
        for name, amount in needs.items():
            has, free = placed.by_queue.get(gang.queue, {}).get(name, 0), (placed.total or {}).get(name, 0)
            is_shared = "proportion" in scheduler.config.plugins and name in self._deserved.get(
                gang.queue, {}
            )
            if is_shared and has + amount > self._deserved[gang.queue][name]:
                return False
            if scheduler.nodes is not None and free + amount > scheduler.nodes.registered.get(name, 0):
                return False
        job = self._job(gang)
        return job is None or not any(fit_of(job, self.cluster)[:2])

    def _take(self, load: Load, queue: str, amounts: Amounts) -> None:
        assert isinstance(load.by_queue, defaultdict)
        assert isinstance(load.total, dict)
        add_to(load.total, amounts)
        for each in self.cluster.path_to_root(queue)[: None if self.cluster.scheduler.inherits else 1]:
            add_to(load.by_queue[each.name], amounts)

    def over_its_share(self, gang: BriefGang) -> str:
        """Why a running gang's pods could be reclaimed, given that action. Empty if they can't."""
        config, queue = self.cluster.scheduler.config, self.cluster.queues.get(gang.queue)
        deciding = next((tier for tier in config.reclaimers if {"capacity", "proportion"} & set(tier)), None)
        if queue is None or not queue.reclaimable or deciding is None:
            return ""
        # Beside the queue's plugin, the gang plugin lets only spare pods go.
        if "gang" in deciding and gang.placed <= gang.members:
            return ""
        used, owed = self._allocated.by_queue.get(gang.queue, {}), self._deserved.get(gang.queue, {})
        held = reserved_part(gang.allocated)
        pod = cheapest([(1, each.requests) for each in gang.pods if each.node], 1)
        if "capacity" in deciding and any(
            used.get(n, 0) - pod.get(n, 0) < least for n, least in queue.guarantee.items()
        ):
            return ""
        for name in [name for name in held if owed.get(name)] or held:
            if used.get(name, 0) > owed.get(name, 0):
                return (
                    f"queue {quoted(gang.queue)} uses {figure(name, used[name])}, and would deserve"
                    f" {show(owed.get(name, 0))}"
                )
        return ""

    @property
    def reclaims(self) -> bool:
        return not {"reclaim", "gangreclaim"}.isdisjoint(self.cluster.scheduler.config.actions)


def _in_words(short: Shortage) -> str:
    return _LIMITS[short.limit].format(queue=quoted(short.queue), room=show(short.room))


def effects_of_change(
    before: Cluster, after: Cluster, occupancy: Occupancy, stored_jobs: list[Json]
) -> Iterator[tuple[BriefGang, EffectKind, str]]:
    """Each gang for which the change makes a difference, with that difference and the reason."""
    jobs = {job["metadata"]["uid"]: decode(Job, msgspec.json.encode(job)) for job in stored_jobs}
    old, new = _Setting(before, occupancy, jobs), _Setting(after, occupancy, jobs)
    for gang in occupancy.gangs.values():
        if gang.has_ended:
            continue
        if (why := new.never_starts(gang)) and not old.never_starts(gang):
            yield gang, EffectKind.STRANDED if gang.is_waiting else EffectKind.NO_RESTART, why
        was_safe = not (old.reclaims and old.over_its_share(gang)) if gang.placed else False
        if was_safe and new.reclaims and (why := new.over_its_share(gang)):
            yield gang, EffectKind.RECLAIMABLE, why
    anyway = {gang.own for gang in old.starting_now()}
    for gang in new.starting_now():
        if gang.own not in anyway:
            yield (
                gang,
                EffectKind.COULD_START,
                f"queue {quoted(gang.queue)} and its namespace would have room for it",
            )
