"""The controller's steps: making the PodGroup, and making the pods."""

from __future__ import annotations

import re
from typing import NamedTuple

from admission.findings import quoted
from admission.reports.explain import queues, quotas
from admission.reports.explain.fields import controller_of, created_at, group_name_of, phase_of
from admission.reports.explain.messages import plain
from admission.reports.explain.reader import Absent, Event
from admission.reports.explain.references import missing_claims
from admission.reports.explain.result import Cause
from admission.reports.explain.verdicts import as_causes, at_field, reading
from admission.reports.explain.work import Inquiry, Work
from admission.reports.kinds import section
from admission.reports.outcome import Entry

# The reason of an Event -> what could not be created.
_FAILURES = {
    "FailedCreate": "its pods",
    "PodGroupError": "its PodGroup",
    "PVCError": "its claims",
    "PluginError": "what its plugins need",
}
# The kinds that rules read when they weigh a gang's size.
_SIZED = ("Queue", "Node", "ResourceQuota", "ConfigMap")
_RESUBMIT = "Correct the template, and submit the work again."


class _Refusal(NamedTuple):
    """A kind of refusal by the API server."""

    id: str
    pattern: str
    # The kind of object that decides it, by which the rules that foresee it are found.
    decided_by: str
    way_out: str


_REFUSALS = (
    _Refusal(
        "webhook-refusal",
        r"admission webhook .* denied|ValidatingAdmissionPolicy ",
        "",
        "Change what the message asks for and submit the work again, or ask whoever runs that policy.",
    ),
    _Refusal(
        "webhook-unreachable",
        r"failed calling webhook",
        "",
        "Ask an administrator to bring that webhook's server back, or to remove its configuration.",
    ),
    _Refusal("quota-full", r"exceeded quota: ", "ResourceQuota", quotas.WAY_OUT),
    _Refusal(
        "quota-refusal",
        r"failed quota: |status unknown for quota",
        "ResourceQuota",
        "Give every container the values that the quota counts, and submit the work again.",
    ),
    _Refusal(
        "pod-security",
        r"violates PodSecurity",
        "Namespace",
        "Set the securityContext that the message asks for, or use a namespace with a lower level.",
    ),
    _Refusal(
        "limit-range",
        r"(?:usage|ratio) per (?:Container|Pod) is",
        "LimitRange",
        "Keep requests and limits within the bounds that `kubectl describe limitrange` shows.",
    ),
    *(
        _Refusal(id, pattern, kind, f"Have the {kind} created, or submit the work with one that exists.")
        for id, pattern, kind in (
            ("priority-class-missing", r"no PriorityClass with name", "PriorityClass"),
            ("runtime-class-missing", r"RuntimeClass .* not found", "RuntimeClass"),
            ("service-account-missing", r"serviceaccount .* not found", "ServiceAccount"),
        )
    ),
    _Refusal("invalid-object", r" is invalid: ", "", _RESUBMIT),
)
_OTHER = _Refusal("creation-failed", "", "", "Mend what the message names, and submit the work again.")


async def without_group(work: Work) -> list[Cause]:
    """Why a Job or a pod has no PodGroup."""
    if work.job is None or work.is_pod:
        if name := group_name_of(work.subject):
            summary = f"it names the PodGroup {quoted(name)}, which does not exist"
            # Some operators create the pods a moment before their group.
            return [Cause("podgroup-missing", summary, "Create the PodGroup.")] if work.is_overdue else []
        return queues.no_group_allowed(work) or silent_controller(work, "given it a PodGroup")
    volumes = section(work.job, "spec").get("volumes") or ()
    claims = [v["volumeClaimName"] for v in volumes if v.get("volumeClaimName") and not v.get("volumeClaim")]
    if causes := [
        *await queues.missing_queue(work),
        *queues.no_group_allowed(work),
        *await missing_claims(work, claims),
    ]:
        return causes
    if (events := await work.inquiry.events(work.job)) is None:
        return []
    if causes := await _failures(work, events):
        return causes
    # The controller is as silent about a Job whose queue is missing.
    return silent_controller(work, "made its PodGroup") if await queues.is_readable(work) else []


async def without_pods(work: Work) -> list[Cause]:
    """Why an admitted PodGroup has fewer pods than it needs."""
    assert not isinstance(work.group, Absent)
    owner = work.job["metadata"] if work.job else controller_of(work.group)
    events = await work.inquiry.reader.events(work.inquiry.namespace, owner.get("uid", ""))
    recent = [event for event in events or () if event.last_seen >= created_at(work.group)]
    if causes := await _failures(work, recent):
        return causes
    if work.pods and (held_back := reading(at_field(work.findings, "spec.minAvailable"), but_not=_SIZED)):
        return as_causes(held_back)
    if not work.is_overdue:
        return []
    if work.job is None:
        way_out = "Create the other pods, or lower the PodGroup's minimum."
        summary = f"only {len(work.pods or ())} of the {work.minimum} pods that its gang needs exist"
        if len(work.pods or ()) >= work.minimum:
            summary = "a task has fewer pods than the PodGroup's minTaskMember asks for"
        return [Cause("gang-incomplete", summary, way_out, from_silence=True)]
    # Events expire, and a user may not be allowed to read them.
    kinds = [refusal.decided_by for refusal in _REFUSALS if refusal.decided_by]
    foreseen = dict.fromkeys(entry for kind in kinds for entry in _foreseen(work, kind))
    if foreseen or events is None:
        return as_causes(foreseen)
    return await queues.missing_queue(work) or silent_controller(work, "made its pods")


async def latest_pod_refusal(work: Work) -> str:
    """Why the controller last failed to create one of the Job's pods; empty if it never has."""
    events = await work.inquiry.events(work.job) if work.job else None
    return next((plain(event.message) for event in events or () if event.reason == "FailedCreate"), "")


async def given_up(work: Work) -> list[Cause]:
    """Why the controller terminated a Job, if it was for failing to create what the Job needs."""
    if work.job is None or phase_of(work.job) != "Terminated":
        return []
    events = await work.inquiry.events(work.job) or []
    if not any("retry limit reached" in event.message for event in events):
        return []
    return await _failures(work, events) or await queues.missing_queue(work)


async def _failures(work: Work, events: list[Event]) -> list[Cause]:
    """The latest failure to create something for the work."""
    event = next((event for event in events if event.reason in _FAILURES), None)
    if event is None:
        return []
    message = plain(event.message)
    refusal = next((each for each in _REFUSALS if re.search(each.pattern, message)), _OTHER)
    if refusal.id == "quota-full" and (causes := await quotas.refusing_quota(work, message)):
        return causes
    summary = f"{_FAILURES[event.reason]} can't be created: {message}"
    findings = _foreseen(work, refusal.decided_by) if refusal.decided_by else []
    if refusal.id == "invalid-object":
        findings = [entry for entry in work.findings if entry.refuses and reading([entry], but_not=_SIZED)]
    return [Cause(refusal.id, summary, refusal.way_out, findings=findings)]


def _foreseen(work: Work, kind: str) -> list[Entry]:
    """The findings that foresee a refusal by this kind. Rules on quotas read LimitRanges as well."""
    others = () if kind == "ResourceQuota" else ("Queue", "Node", "ResourceQuota")
    return reading(work.findings, kind, but_not=others)


def silent_controller(work: Work, task: str) -> list[Cause]:
    if not work.is_overdue:
        return []
    return [not_acting(work.inquiry, f"in {work.idle_for} it has not {task}")]


def not_acting(inquiry: Inquiry, observed: str) -> Cause:
    namespace = inquiry.judge.settings.webhook_namespace
    return Cause(
        "controller-not-acting",
        f"Volcano's controller is not acting on it: {observed}, and it reports no error",
        f"Ask an administrator to look at the controller's pod and log in {namespace}.",
        from_silence=True,
    )
