"""Whose turn it is: a pure function from the stored work to what is released, and to why the rest waits."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from admission.cluster import Cluster
from admission.cluster.slots import Origin, Slots, needs_a_turn, slots_for
from admission.cluster.work import CachedPodGroup
from admission.findings import quoted
from admission.holding.caches import ChargedPod, TrackedJob
from admission.holding.quotas import QuotaRoom, QuotaShortage, QuotaWait
from admission.names import PARKING_QUEUE

# What Jobs stand in line for: slots, a quota, or in words what is wrong with their queue.
Line = Slots | QuotaWait | str
Holder = TrackedJob | CachedPodGroup


class Hold(NamedTuple):
    """Why a Job is held."""

    job: TrackedJob
    queue: str
    line: Line
    # Its place in that line, from 1.
    place: int
    shortage: QuotaShortage | None = None


class DueJob(NamedTuple):
    """A Job that has its turn, and is not free yet."""

    job: TrackedJob
    queue: str
    is_parked: bool
    has_group: bool


@dataclass
class Turns:
    # In the order in which they are to start.
    releases: list[DueJob] = field(default_factory=list)
    # Suspended Jobs that have a turn. They get in line again, so that they take no slot and can't jump it.
    to_hold: list[TrackedJob] = field(default_factory=list)
    # By the key of the Job's PodGroup.
    holds: dict[str, Hold] = field(default_factory=dict)
    lengths: Counter[Line] = field(default_factory=Counter)
    holders: defaultdict[Line, list[Holder]] = field(default_factory=lambda: defaultdict(list))


def queue_fault(queue: str, cluster: Cluster) -> str:
    """Why no PodGroup can be released into the queue, or an empty string."""
    if cluster.holds_queues(queue) and cluster.scheduler.may_inherit:
        return f"queue {quoted(queue)} holds other queues, so a PodGroup in it would stop the scheduler"
    return ""


def _why_closed(queue: str, cluster: Cluster) -> str:
    if (found := cluster.queues.get(queue)) is None:
        return f"queue {quoted(queue)} does not exist"
    return f"queue {quoted(queue)} is not open" if found.state != "Open" else queue_fault(queue, cluster)


def turns(
    jobs: Iterable[TrackedJob],
    groups: Iterable[CachedPodGroup],
    pods_in: Callable[[str], Iterable[ChargedPod]],
    cluster: Cluster,
    *,
    released: Collection[str] = (),
    passed_over: Collection[str] = (),
) -> Turns:
    """The turns. `released` and `passed_over` have the uids of held Jobs that count as free, or as absent."""
    result, unowned = Turns(), {group.key: group for group in groups}
    slots_of = cache(lambda origin: slots_for(origin, cluster))
    queue_for = cache(cluster.queue_for)
    waiting, running = [], defaultdict(list)
    for job in jobs:
        group = unowned.pop(job.group_key, None)
        if job.has_ended or (job.is_held and job.suspended_at):
            continue
        queue, is_parked = (
            queue_for(job.namespace, job.queue),
            group is not None and group.queue == PARKING_QUEUE,
        )
        # A PodGroup that was made while no webhook answered is not parked, and may have its pods.
        if job.is_held and job.uid not in released and (group is None or is_parked):
            waiting.append(DueJob(job, queue, is_parked, group is not None))
            continue
        running[job.namespace].append(job)
        # A PodGroup can be moved, but a restart makes the next one in the Job's own queue.
        queues = {queue} if group is None or is_parked else {queue, group.queue}
        for slots in {each for name in queues for each in slots_of(Origin(name, job.namespace, job.user))}:
            result.holders[slots].append(job)
        if job.suspended_at:
            result.to_hold += [job] if needs_a_turn(queue, job.namespace, cluster) else []
        elif job.is_held or is_parked:
            result.releases.append(DueJob(job, queue, is_parked, group is not None))
    # Each revision of a Deployment has a PodGroup, and they count as one.
    for group in {(g.deployment or g.key, g.queue): g for g in unowned.values() if not g.finished}.values():
        for slots in slots_of(Origin(group.queue, group.key.partition("/")[0], group.user)):
            result.holders[slots].append(group)

    @cache
    def rooms_in(namespace: str) -> list[QuotaRoom]:
        quotas = sorted(cluster.quotas.by("namespace", namespace), key=lambda quota: quota.name)
        rooms = [QuotaRoom(quota, running[namespace], pods_in(namespace), cluster) for quota in quotas]
        for room in rooms:
            result.holders[room.line] += room.holders
        return rooms

    why_closed = cache(lambda queue: _why_closed(queue, cluster))
    for release in _in_order(waiting, cluster):
        job, queue = release.job, release.queue
        needed = slots_of(Origin(queue, job.namespace, job.user))
        line: Line | None = why_closed(queue) or next(
            (s for s in needed if len(result.holders[s]) >= s.limit), None
        )
        shortage = None
        for room in rooms_in(job.namespace) if line is None else ():
            if (shortage := room.shortage(job)) is not None:
                line = room.line
                break
        if line is not None:
            result.lengths[line] += 1
            result.holds[job.group_key] = Hold(job, queue, line, result.lengths[line], shortage)
        elif job.uid not in passed_over:
            result.releases.append(release)
            taken: list[Line] = [*needed]
            taken += [room.line for room in rooms_in(job.namespace) if room.take(job, {})]
            for each in taken:
                result.holders[each].append(job)
    return result


def _in_order(waiting: list[DueJob], cluster: Cluster) -> list[DueJob]:
    """By priority, and then by age. Within one second, the time in our annotation decides."""

    @cache
    def priority(name: str) -> int:
        found = cluster.priority_classes.get(name) or cluster.default_priority_class
        return found.value if found else 0

    def rank(each: DueJob) -> tuple[int, str, str, str]:
        job = each.job
        return -priority(job.priority_class), job.created, job.held_since, job.uid

    return sorted(waiting, key=rank)
