"""Why a Job is held: the limit or the quota, who has the slots, and its place in line."""

from collections import defaultdict
from dataclasses import dataclass, replace

from admission import kinds
from admission.cluster.slots import Origin, Slots, slots_for
from admission.cluster.work import project_pod_group
from admission.explain.inquiry import Inquiry
from admission.explain.result import Cause
from admission.explain.ways_out import operator, submitter, waiting
from admission.findings import counted, quoted
from admission.holding.caches import ChargedPod, TrackedJob, project_job, project_pod
from admission.holding.quotas import QuotaShortage, QuotaWait
from admission.holding.turns import Hold, Holder, Turns, turns
from admission.kube.quantity import figure, show

_MAX_HOLDERS_NAMED = 5
HELD_BY_LIMIT, HELD_BY_QUOTA, HELD = "held-by-limit", "held-by-quota", "held"
DISPATCHER_SILENT = "dispatcher-not-acting"


@dataclass(frozen=True)
class HeldWork:
    """The dispatcher's line, worked out from what the user may read."""

    turns: Turns
    # By the keys of their PodGroups.
    jobs: dict[str, TrackedJob]
    # False if only this namespace's work may be read, so that other work may have slots or be ahead.
    is_whole: bool


async def held_work(inquiry: Inquiry) -> HeldWork:
    is_whole = (await inquiry.occupancy()).is_whole
    return await inquiry.once(("held work", "" if is_whole else inquiry.namespace), lambda: _read(inquiry))


async def _read(inquiry: Inquiry) -> HeldWork:
    occupancy = await inquiry.occupancy()
    everywhere = await replace(inquiry, namespace="").objects(kinds.JOB) if occupancy.is_whole else None
    scope = inquiry if everywhere is None else replace(inquiry, namespace="")
    jobs = list(map(project_job, everywhere or await scope.objects(kinds.JOB) or ()))
    groups = list(map(project_pod_group, await scope.objects(kinds.POD_GROUP) or ()))
    for namespace in {job.namespace for job in jobs if not job.has_ended}:
        await inquiry.within(namespace)
    by_namespace = defaultdict(list)
    for pod in occupancy.pods:
        by_namespace[pod.own.namespace].append(pod)

    def pods_in(namespace: str) -> list[ChargedPod]:
        return list(filter(None, (project_pod(pod.whole) for pod in by_namespace[namespace])))

    found = turns(jobs, groups, pods_in, inquiry.cluster)
    return HeldWork(found, {job.group_key: job for job in jobs}, everywhere is not None)


def place_of(held: HeldWork, group_key: str) -> int | None:
    """The Job's place in the line for its limit or quota, if that can be told."""
    hold = held.turns.holds.get(group_key)
    return hold.place if hold is not None and held.is_whole and not isinstance(hold.line, str) else None


def causes_of(inquiry: Inquiry, held: HeldWork, group_key: str, *, is_overdue: bool) -> list[Cause]:
    """What keeps the Job of a parked PodGroup waiting. Empty if it is about to be released."""
    if (hold := held.turns.holds.get(group_key)) is not None:
        return [_cause(hold, held)]
    if (job := held.jobs.get(group_key)) is None:
        return [Cause(HELD, "it is held, and its Job is gone or may not be read", [waiting("for its turn")])]
    if not held.is_whole:
        cluster = inquiry.cluster
        origin = Origin(cluster.queue_for(job.namespace, job.queue), job.namespace, job.user)
        limits = [f"One limit is that {slots}" for slots in slots_for(origin, cluster)]
        summary = "it is held until its turn comes, and the work in other namespaces may not be read"
        return [Cause(HELD, summary, [waiting("for its turn")], limits)]
    way_out = operator("see whether vc-admission dispatch runs, and what its log says")
    summary = "its turn has come, but the dispatcher has not released it"
    return [Cause(DISPATCHER_SILENT, summary, [way_out], from_silence=True)] if is_overdue else []


def _cause(hold: Hold, held: HeldWork) -> Cause:
    line = hold.line
    if isinstance(line, str):
        return Cause("held-for-queue", f"it is held, because {line}", [operator("mend that queue")])
    holders = held.turns.holders[line]
    evidence = [_holders_in_words(holders)] if holders else []
    if held.is_whole:
        evidence.append(f"It is number {hold.place:,} of {held.turns.lengths[line]:,} in that line")
    if isinstance(line, QuotaWait):
        assert hold.shortage is not None
        return _for_quota(line, hold.shortage, evidence)
    return _for_slots(line, len(holders), evidence)


def _for_slots(slots: Slots, taken: int, evidence: list[str]) -> Cause:
    whose = f" for {quoted(slots.whose)}" if slots.whose else ""
    ends = "one of those" if taken == slots.limit else f"{taken - slots.limit + 1} of those"
    ways = [waiting(f"for {ends} to end, and for its turn")] if slots.limit else []
    ways.append(operator(f"raise the annotation {slots.annotation} of queue {quoted(slots.queue)}"))
    summary = f"it is held, because {slots}, and has {taken:,}{whose}"
    return Cause(HELD_BY_LIMIT, summary, ways, evidence, passes=slots.limit > 0)


def _for_quota(quota: QuotaWait, short: QuotaShortage, evidence: list[str]) -> Cause:
    limit, named = short.limit, f"quota {quoted(quota.name)}"
    needs, raising = f"it needs {figure(limit.name, short.needed)}", operator(f"raise {named}")
    if short.is_hopeless:
        summary = f"it is held, because {needs}, and {named} allows {show(limit.hard)}"
        return Cause("fits-quota", summary, [submitter("submit it again with less"), raising])
    taken = f"{show(short.taken)} of the {show(limit.hard)} in {named} is used or promised"
    kept = f", and the rest is kept for Job {short.kept_for.name}, which is ahead" if short.kept_for else ""
    summary = f"it is held, because {needs}, while {taken}{kept}"
    return Cause(HELD_BY_QUOTA, summary, [waiting("for other work to end"), raising], evidence, passes=True)


def _holders_in_words(holders: list[Holder]) -> str:
    named = [
        f"{'Job' if isinstance(each, TrackedJob) else 'PodGroup'} {each.key}"
        + (f" of {each.user}" if each.user else "")
        for each in holders[:_MAX_HOLDERS_NAMED]
    ]
    more = [counted(len(holders) - len(named), "other")] if len(holders) > len(named) else []
    return f"That is taken by {', '.join([*named, *more])}"
