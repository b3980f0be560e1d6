"""The scheduler's second step: giving the pods nodes."""

from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from admission.explain import constraints, devices, gates, nodes, queues, room, shares, terminating
from admission.explain.fields import requests_of, reserved_part, task_of
from admission.explain.hyper_nodes import outside_hyper_nodes
from admission.explain.messages import node_reasons, origin_reason, plain
from admission.explain.references import claims_of, missing_claims
from admission.explain.result import Cause
from admission.explain.silence import not_acting
from admission.explain.verdicts import as_causes, at_field, blocking, under_rule
from admission.explain.ways_out import operator, resubmitting, setting
from admission.explain.work import ExaminedWork
from admission.findings import Stage, quoted
from admission.kube.decoding import Json
from admission.kube.objects import condition_of, created_at, epoch, name_of, section
from admission.kube.quantity import Amounts, cheapest
from admission.volcano.scheduler.model import Limit

# What the scheduler tells a pod when it has found no node for another of the same task.
_LIKE_ITS_SIBLING = "has already predicated failed"


async def not_placed(work: ExaminedWork) -> list[Cause]:
    """Why pods have no node."""
    pods, in_queue = work.unplaced, isinstance(work.group, dict)
    if causes := gates.foreign_gates(work) or _for_absent_scheduler(work):
        return causes
    causes = await queues.unusable_queue(work) if in_queue else []
    if stopped := await queues.stopped_scheduler(work.inquiry) if in_queue else []:
        return [*causes, *stopped]
    causes += await missing_claims(work, [claim for pod in pods for claim in claims_of(pod)])
    causes += await devices.missing_device_claims(work)
    if causes := causes or nodes.no_nodes_at_all(work) or await terminating.room_coming_free(work):
        return causes
    needed, rejected = _still_needed(work), _rejected(work)
    if in_queue:
        causes = await room.without_room(work, needed, Limit.CAPABILITY, Limit.GUARANTEES, at_enqueue=False)
    if causes := [*causes, *nodes.never_fitting(work, rejected)]:
        return causes
    if causes := constraints.too_few_places(work) or await outside_hyper_nodes(work):
        return causes
    if rejected:
        return await nodes.no_node(work, *rejected)
    return await _without_a_word(work, needed) if work.is_overdue else []


async def _without_a_word(work: ExaminedWork, needed: Amounts) -> list[Cause]:
    """Why the scheduler has tried no node for the pods."""
    reports = [(pod, condition_of(pod, "PodScheduled")) for pod in work.unplaced]
    for pod, report in reports:
        if report.get("reason") == "SchedulerError":
            summary = f"the scheduler failed to bind pod {name_of(pod)}: {plain(report.get('message', ''))}"
            way_out = operator("mend what the message names; the scheduler tries again")
            return [Cause("binding-failed", summary, [way_out])]
    if not any(report for _, report in reports) and not await _has_seen_the_pods(work):
        return [not_acting(work.inquiry, "scheduler", f"in {work.idle_for} it has not looked at the pods")]
    if not isinstance(work.group, dict):
        return []
    return (
        _without_action(work)
        or await shares.beyond_share(work, needed)
        or await room.without_room(work, needed, Limit.NODES, at_enqueue=False)
        or as_causes(blocking(work.findings, Stage.NODES), partial(resubmitting, work))
        or gates.unlifted_gate(work, has_room=await room.is_known(work))
    )


def _without_action(work: ExaminedWork) -> list[Cause]:
    """Pods that only an action places which the scheduler's configuration leaves out."""
    config, settings = work.inquiry.cluster.scheduler.config, work.inquiry.judge.settings
    for pod in work.unplaced if config.is_known else ():
        asks = bool(reserved_part(requests_of(pod)))
        if (action := "allocate" if asks else "backfill") not in config.actions:
            which = "" if asks else ", the only one that places a pod which asks for nothing"
            ways = [operator(f"add `{action}` to the actions in the ConfigMap {settings.scheduler_config}")]
            ways += [] if asks else [resubmitting(work, "with `requests` for cpu or memory")]
            summary = f"the scheduler's configuration lacks the action {action}{which}"
            return [
                Cause(
                    "scheduler-action-missing", summary, ways, [f"So it tries no node for pod {name_of(pod)}"]
                )
            ]
    return []


async def _has_seen_the_pods(work: ExaminedWork) -> bool:
    """Whether the scheduler has reported on the PodGroup since the pods were made."""
    if not isinstance(work.group, dict):
        return False
    events, made = await work.inquiry.events(work.group) or (), max(map(created_at, work.unplaced), default=0)
    conditions = section(work.group, "status").get("conditions") or ()
    return any(event.last_seen > made for event in events) or any(
        epoch(c.get("lastTransitionTime")) >= made for c in conditions
    )


def _rejected(work: ExaminedWork) -> tuple[Json, str] | None:
    """A pod that the work needs and that the scheduler has really found no node for, and its reasons."""
    messages = {
        name_of(pod): condition_of(pod, "PodScheduled").get("message", "")
        for pod in work.pods or work.unplaced
    }
    own = {name: why for name, message in messages.items() if (why := node_reasons(message))}
    # The PodGroup keeps this condition once its gang has started.
    is_current = not work.has_minimum
    of_group = (
        condition_of(work.group, "Unschedulable") if is_current and isinstance(work.group, dict) else {}
    )
    named, why = next(
        filter(all, map(origin_reason, [of_group.get("message", ""), *messages.values()])), ("", "")
    )
    if why:
        own.setdefault(named, why)
    by_task = {task_of(pod): own[name_of(pod)] for pod in work.pods or () if name_of(pod) in own}
    for pod in work.unplaced:
        if _LIKE_ITS_SIBLING in messages.get(name_of(pod), "") and task_of(pod) in by_task:
            own.setdefault(name_of(pod), by_task[task_of(pod)])
    failed = [pod for pod in work.unplaced if name_of(pod) in own]
    # Spare pods that fit nowhere don't keep a gang from starting.
    if not failed or (
        not work.has_minimum and work.is_gang([p for p in work.valid if name_of(p) not in own])
    ):
        return None
    pod = next((pod for pod in failed if name_of(pod) == named), failed[0])
    return pod, own[name_of(pod)]


def _for_absent_scheduler(work: ExaminedWork) -> list[Cause]:
    """Pods that name another scheduler than Volcano's, and that none has looked at."""
    ours = work.inquiry.judge.settings.scheduler_names
    for pod in work.unplaced:
        name = pod["spec"]["schedulerName"]
        if name in ours or condition_of(pod, "PodScheduled"):
            continue
        findings, meant = at_field(work.findings, "schedulerName"), get_close_matches(name, ours, 1, 0.75)
        if findings or work.is_overdue:
            unseen = f"no scheduler named {quoted(name)} has looked at pod {name_of(pod)}"
            ways = [resubmitting(work, setting("schedulerName", (meant or ours)[0]))]
            ways += [] if meant else [operator("start that scheduler")]
            cause = Cause("scheduler-absent", f"{unseen} in {work.idle_for}", ways, from_silence=not findings)
            return [under_rule(replace(cause, evidence=[unseen] if findings else []), findings)]
    return []


def _still_needed(work: ExaminedWork) -> Amounts:
    """The least that the pods without a node need, for the gang to be whole or for one more to start."""
    return cheapest([(1, requests_of(pod)) for pod in work.unplaced], work.missing_count)
