"""The scheduler's steps: admitting the PodGroup to its queue, and giving the pods nodes."""

import re
import time
from difflib import get_close_matches

from admission.cluster import NODES
from admission.explain import holders, queues, quotas
from admission.explain.fields import Event, requests_of
from admission.explain.messages import duration, node_reasons, plain
from admission.explain.references import claims_of, missing_claims, unbound_claims
from admission.explain.result import Cause
from admission.explain.verdicts import as_causes, at_field, blocking
from admission.explain.work import ExaminedWork
from admission.findings import Stage, listed, quoted
from admission.judge.reader import Absent
from admission.kube.decoding import Json
from admission.kube.objects import condition_of, name_of, section
from admission.kube.quantity import Amounts, amounts, cheapest, figure
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.volcano.names import QUEUE_GATE
from admission.volcano.scheduler.model import Answer, Load, Scheduler

_ABOUT_VOLUMES = re.compile(r"persistent ?volume", re.IGNORECASE)
_WAIT_OR_GROW = "Wait for other work to end, ask for less, or have nodes added."
_SHORT_OF = re.compile(r"(?:[Ii]nsufficient|: overused) ([\w./-]*\w)")
# The scheduler reports a Pending PodGroup in every cycle, and its client lets an Event out every 5 minutes.
_MAX_EVENT_AGE = 20 * 60


async def not_admitted(work: ExaminedWork) -> list[Cause]:
    """Why a PodGroup is still Pending."""
    assert not isinstance(work.group, Absent)
    stated = amounts(section(work.group, "spec").get("minResources"))
    causes = await queues.unusable_queue(work)
    if stopped := await queues.stopped_scheduler(work):
        return [*causes, *stopped]
    causes += (
        as_causes(blocking(work.findings, Stage.QUEUE))
        or _no_nodes(work)
        or await queues.full_queue(work, stated, Scheduler.enqueue)
    )
    if not causes and (events := await work.inquiry.events(work.group)) is not None:
        causes = _silent(work, events) or await _refused_by_plugin(work, stated, events)
    # Room in the queue would not be enough for such a gang.
    return causes + as_causes(blocking(work.findings, Stage.NODES)) if causes else []


async def _refused_by_plugin(work: ExaminedWork, stated: Amounts, events: list[Event]) -> list[Cause]:
    """The latest reason that one of the scheduler's plugins gave for keeping the PodGroup out."""
    for event in events:
        short = _SHORT_OF.findall(event.message.partition(" insufficient")[2] or event.message)
        resource = short[0] if short else "cpu"
        lacks = f" for {figure(resource, stated[resource])}" if short and resource in stated else ""
        if event.message.startswith("resource quota insufficient"):
            report = "The scheduler's resourcequota plugin keeps the PodGroup out of its queue"
            unread = Cause("quota-full", "a quota of its namespace has no room", quotas.WAY_OUT, [report])
            return await quotas.full_quotas(work, stated, report) or [unread]
        if event.message.startswith("queue resource quota insufficient"):
            limits = "A queue is held to its capability, and to the nodes' total less others' guarantees"
            held = await holders.in_queues(work, [work.queue_name], resource)
            summary = f"queue {quoted(work.queue_name)} has no room{lacks}"
            return [Cause("queue-full", summary, queues.WAY_OUT, [*held, limits])]
        if event.message.startswith("resource in cluster is overused"):
            report = "The scheduler's overcommit plugin keeps the PodGroup out of its queue"
            held = await holders.on_nodes(work, resource)
            return [Cause("cluster-full", f"the cluster has no room{lacks}", _WAIT_OR_GROW, [*held, report])]
    return []


async def not_placed(work: ExaminedWork) -> list[Cause]:
    """Why pods have no node."""
    pods = work.unplaced
    if causes := _gated(pods) or _for_absent_scheduler(work):
        return causes
    reports = [(pod, condition_of(pod, "PodScheduled")) for pod in pods]
    rejected = [(pod, why) for pod, report in reports if (why := node_reasons(report.get("message", "")))]
    said = [f"The scheduler, of pod {name_of(pod)}: {why}" for pod, why in rejected[:1]]
    in_queue = not isinstance(work.group, Absent)
    causes = await queues.unusable_queue(work) if in_queue else []
    if stopped := await queues.stopped_scheduler(work) if in_queue else []:
        return [*causes, *stopped]
    causes += await missing_claims(work, [claim for pod in pods for claim in claims_of(pod)])
    # An advisory finding on size is about admission to the queue, which the work is past.
    too_large = [entry for entry in blocking(work.findings, Stage.QUEUE) if not entry.finding.advisory]
    causes += as_causes([*blocking(work.findings, Stage.NODES), *too_large], *said)
    if causes := causes or _no_nodes(work):
        return causes
    needed = _still_needed(work)
    if causes := await queues.full_queue(work, needed, Scheduler.allocate) if in_queue else []:
        return causes
    if rejected:
        return await _no_node(work, *rejected[0])
    if not work.is_overdue:
        return []
    if not any(report for _, report in reports):
        return [_not_acting(work, f"in {work.idle_for} it has not looked at the pods")]
    for pod, report in reports:
        if report.get("reason") == "SchedulerError":
            summary = f"the scheduler failed to bind pod {name_of(pod)}: {plain(report.get('message', ''))}"
            return [
                Cause("binding-failed", summary, "Mend what the message names; the scheduler tries again.")
            ]
    return await _share_used(work, needed) if in_queue else []


def _gated(pods: list[Json]) -> list[Cause]:
    for pod in pods:
        if gates := [g["name"] for g in pod["spec"].get("schedulingGates", ()) if g["name"] != QUEUE_GATE]:
            summary = f"pod {name_of(pod)} has the scheduling gate {listed(gates)}, so no scheduler places it"
            way_out = "Ask whoever set the gate to lift it, or remove it from the pod's spec.schedulingGates."
            return [Cause("scheduling-gate", summary, way_out)]
    return []


def _for_absent_scheduler(work: ExaminedWork) -> list[Cause]:
    """Pods that name another scheduler than Volcano's, and that none has looked at."""
    ours = work.inquiry.judge.settings.scheduler_names
    for pod in work.unplaced:
        name = pod["spec"]["schedulerName"]
        if name in ours or condition_of(pod, "PodScheduled"):
            continue
        if findings := at_field(work.findings, "schedulerName"):
            return as_causes(findings, f"No scheduler has looked at pod {name_of(pod)}")
        if work.is_overdue:
            meant = "".join(f"; did you mean {quoted(n)}?" for n in get_close_matches(name, ours, 1, 0.75))
            summary = f"no scheduler named {quoted(name)} has looked at pod {name_of(pod)} in {work.idle_for}"
            way_out = f"Start that scheduler, or submit the work with another schedulerName{meant or '.'}"
            return [Cause("scheduler-absent", summary, way_out, from_silence=True)]
    return []


def _no_nodes(work: ExaminedWork) -> list[Cause]:
    cluster = work.inquiry.cluster
    was_listed = NODES in work.inquiry.judge.caches() and work.inquiry.judge.can_list(NODES)
    if not was_listed or cluster.nodes.keys() or not work.is_overdue:
        return []
    return [Cause("no-node", "the cluster has no node", "Have nodes added.")]


def _still_needed(work: ExaminedWork) -> Amounts:
    """The least that the pods without a node need, for the gang to be whole or for one more to start."""
    pods = [(1, requests_of(pod)) for pod in work.unplaced]
    return cheapest(pods, max(work.minimum - work.placed_count, 1))


async def _no_node(work: ExaminedWork, pod: Json, reasons: str) -> list[Cause]:
    if _ABOUT_VOLUMES.search(reasons):
        # A new claim is unbound until its volume has been provisioned.
        if not work.is_overdue:
            return []
        if causes := await unbound_claims(work, claims_of(pod)):
            return causes
    # Volcano weighs resources first, so it reports a shortage even on nodes that the pod could never use.
    short = dict.fromkeys(_SHORT_OF.findall(reasons))
    evidence = [line for resource in short for line in await holders.in_the_way_of(work, pod, resource)]
    way_out = "Change the pod's selector, affinity or tolerations, or have such a node added."
    if evidence or (short and "node(s)" not in reasons):
        way_out = _WAIT_OR_GROW
    elif short and not work.inquiry.judge.can_list(NODES):
        way_out = f"{_WAIT_OR_GROW} Or let the pod use more of the nodes."
    return [Cause("no-node", f"no node can take pod {name_of(pod)} now: {reasons}", way_out, evidence)]


async def _share_used(work: ExaminedWork, needed: Amounts) -> list[Cause]:
    """The scheduler tries no node for pods that their queue's share has no room for, and doesn't say so."""
    wanted = {
        name: amount for name, amount in needed.items() if amount and is_scheduled(name) and name != PODS
    }
    has_room = work.inquiry.cluster.scheduler.allocate(work.queue_name, wanted, Load()).answer is Answer.YES
    if not wanted or has_room or not await queues.is_readable(work):
        return []
    evidence = []
    for resource in wanted:
        in_queue = await holders.in_queues(work, [work.queue_name], resource)
        evidence += in_queue or await holders.on_nodes(work, resource)
    evidence.append("The scheduler has seen the pods, but has tried no node for them")
    figures = ", ".join(figure(*item) for item in wanted.items())
    summary = f"the fair share of queue {quoted(work.queue_name)} seems to have no room for {figures}"
    way_out = "Wait for other work to end, ask for less, or have the queue's weight or deserved raised."
    return [Cause("queue-share-used", summary, way_out, evidence, from_silence=True)]


def _silent(work: ExaminedWork, events: list[Event]) -> list[Cause]:
    """A scheduler that has not reported on a Pending PodGroup, or not for long."""
    if not work.is_overdue:
        return []
    if not events:
        return [_not_acting(work, f"the PodGroup has waited for {work.idle_for}, and has no Event from it")]
    if (age := time.time() - events[0].last_seen) > _MAX_EVENT_AGE:
        return [_not_acting(work, f"it last reported on the PodGroup {duration(age)} ago")]
    return []


def _not_acting(work: ExaminedWork, observed: str) -> Cause:
    namespace = work.inquiry.judge.settings.webhook_namespace
    return Cause(
        "scheduler-not-acting",
        f"Volcano's scheduler is not acting on it: {observed}",
        f"Ask an administrator to look at the scheduler's pod and log in {namespace}.",
        from_silence=True,
    )
