"""The scheduler's first step: admitting the PodGroup to its queue."""

import time
from functools import partial

from admission.explain import gates, holders, queues, quotas, room
from admission.explain.fields import Event
from admission.explain.messages import duration, resources_short
from admission.explain.nodes import never_fitting, no_nodes_at_all
from admission.explain.result import Cause
from admission.explain.silence import not_acting
from admission.explain.verdicts import as_causes, blocking
from admission.explain.ways_out import operator, resubmitting, to_another_queue
from admission.explain.work import ExaminedWork
from admission.findings import Stage, quoted
from admission.kube.quantity import Amounts, amounts, figure
from admission.volcano.scheduler.model import Limit

# The scheduler reports a Pending PodGroup in every cycle, and its client lets an Event out every 5 minutes.
_MAX_EVENT_AGE = 20 * 60


async def not_admitted(work: ExaminedWork) -> list[Cause]:
    """Why a PodGroup is still Pending."""
    assert isinstance(work.group, dict)
    stated, anew = amounts(work.group_spec.get("minResources")), partial(resubmitting, work)
    causes = await queues.unusable_queue(work)
    if stopped := await queues.stopped_scheduler(work.inquiry):
        return [*causes, *stopped]
    causes += (
        no_nodes_at_all(work)
        or await room.without_room(work, stated, *Limit, at_enqueue=True)
        or await room.overcommitted(work, stated)
        or as_causes(blocking(work.findings, Stage.QUEUE), anew)
    )
    if not causes and (events := await work.inquiry.events(work.group)) is not None:
        causes = _silent(work, events) or await _refused_by_plugin(work, stated, events)
    # Room in the queue would not be enough for such a gang.
    told = {entry for cause in causes for entry in cause.findings}
    later = [entry for entry in blocking(work.findings, Stage.NODES) if entry not in told]
    return causes + (as_causes(later, anew) or _pods_hold_back(work, causes)) if causes else []


def _pods_hold_back(work: ExaminedWork, causes: list[Cause]) -> list[Cause]:
    """What the pods that exist already would be stopped by next, whatever room the queue had."""
    if not work.unplaced or work.lacks_pods or causes[0].id not in ("queue-full", "cluster-full"):
        return []
    return gates.foreign_gates(work) or never_fitting(work, None)


async def _refused_by_plugin(work: ExaminedWork, stated: Amounts, events: list[Event]) -> list[Cause]:
    """The latest reason that one of the scheduler's plugins gave for keeping the PodGroup out.

    The Event may be minutes old, so each cause asks for a second look.
    """
    for event in events:
        short = resources_short(event.message.partition(" insufficient")[2] or event.message)
        resource = short[0] if short else "cpu"
        lacks = f" for {figure(resource, stated[resource])}" if short and resource in stated else ""
        if event.message.startswith("resource quota insufficient"):
            report = "The scheduler's resourcequota plugin keeps the PodGroup out of its queue"
            unread = Cause(
                "quota-full",
                "a quota of its namespace has no room",
                quotas.WAYS_OUT,
                [report],
                from_silence=True,
            )
            return await quotas.full_quotas(work, stated, report) or [unread]
        if event.message.startswith("queue resource quota insufficient"):
            held = await holders.among_gangs(
                work, resource, lambda g: g.at_enqueue if g.queue == work.queue_name else {}
            )
            report = (
                "The scheduler says so. A queue is held to its capability, and to the nodes' total less"
                " others' guarantees"
            )
            ways = [
                *held.ways_out(1),
                operator("give the queue more room"),
                to_another_queue(work, "that has room"),
            ]
            summary = f"queue {quoted(work.queue_name)} has no room{lacks}"
            return [Cause("queue-full", summary, ways, [*held.evidence, report], from_silence=True)]
        if event.message.startswith("resource in cluster is overused"):
            held = await holders.in_cluster(work, resource)
            report = "The scheduler's overcommit plugin keeps the PodGroup out of its queue"
            ways = [*held.ways_out(1), room.more_nodes(work, stated)]
            return [
                Cause(
                    "cluster-full",
                    f"the cluster has no room{lacks}",
                    ways,
                    [*held.evidence, report],
                    from_silence=True,
                )
            ]
    return []


def _silent(work: ExaminedWork, events: list[Event]) -> list[Cause]:
    """A scheduler that has not reported on a Pending PodGroup, or not for long."""
    if not work.is_overdue:
        return []
    if not events:
        observed = f"the PodGroup has waited for {work.idle_for}, and has no Event from it"
    elif (age := time.time() - events[0].last_seen) > _MAX_EVENT_AGE:
        observed = f"it last reported on the PodGroup {duration(age)} ago"
    else:
        return []
    return [not_acting(work.inquiry, "scheduler", observed)]
