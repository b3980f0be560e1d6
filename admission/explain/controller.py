"""The controller's steps: making the PodGroup, and making the pods."""

import re
from typing import NamedTuple

from admission import kinds
from admission.explain import queues, quotas
from admission.explain.fields import Event, group_name_of
from admission.explain.messages import plain
from admission.explain.references import missing_claims
from admission.explain.result import Cause
from admission.explain.verdicts import about, as_causes, at_field, blocking
from admission.explain.work import ExaminedWork, Inquiry
from admission.findings import Stage, quoted
from admission.judge.identity import Entry
from admission.judge.reader import Absent
from admission.kinds import ApiKind
from admission.kube.objects import controller_of, created_at, phase_of, section

# The reason of an Event -> what could not be created.
_FAILURES = {
    "FailedCreate": "its pods",
    "PodGroupError": "its PodGroup",
    "PVCError": "its claims",
    "PluginError": "what its plugins need",
}
_RESUBMIT = "Correct the template, and submit the work again."


class _Refusal(NamedTuple):
    """A kind of refusal by the API server."""

    id: str
    pattern: str
    # The kind of object that decides it, which the findings that foresee it are about.
    decided_by: ApiKind | None
    way_out: str


_REFUSALS = (
    _Refusal(
        "webhook-refusal",
        r"admission webhook .* denied|ValidatingAdmissionPolicy ",
        None,
        "Change what the message asks for and submit the work again, or ask whoever runs that policy.",
    ),
    _Refusal(
        "webhook-unreachable",
        r"failed calling webhook",
        None,
        "Ask an administrator to bring that webhook's server back, or to remove its configuration.",
    ),
    _Refusal("quota-full", r"exceeded quota: ", kinds.QUOTA, quotas.WAY_OUT),
    _Refusal(
        "quota-refusal",
        r"failed quota: |status unknown for quota",
        kinds.QUOTA,
        "Give every container the values that the quota counts, and submit the work again.",
    ),
    _Refusal(
        "pod-security",
        r"violates PodSecurity",
        kinds.NAMESPACE,
        "Set the securityContext that the message asks for, or use a namespace with a lower level.",
    ),
    _Refusal(
        "limit-range",
        r"(?:usage|ratio) per (?:Container|Pod) is",
        kinds.LIMIT_RANGE,
        "Keep requests and limits within the bounds that `kubectl describe limitrange` shows.",
    ),
    *(
        _Refusal(id, pattern, kind, f"Have the {kind.kind} created, or submit the work with one that exists.")
        for id, pattern, kind in (
            ("priority-class-missing", r"no PriorityClass with name", kinds.PRIORITY_CLASS),
            ("runtime-class-missing", r"RuntimeClass .* not found", kinds.RUNTIME_CLASS),
            ("service-account-missing", r"serviceaccount .* not found", kinds.SERVICE_ACCOUNT),
        )
    ),
    _Refusal("invalid-object", r" is invalid: ", None, _RESUBMIT),
)
_OTHER = _Refusal("creation-failed", "", None, "Mend what the message names, and submit the work again.")


async def without_group(work: ExaminedWork) -> list[Cause]:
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


async def without_pods(work: ExaminedWork) -> list[Cause]:
    """Why an admitted PodGroup has fewer pods than it needs."""
    assert not isinstance(work.group, Absent)
    owner = work.job["metadata"] if work.job else controller_of(work.group)
    events = await work.inquiry.events_of(owner.get("uid", ""))
    recent = [event for event in events or () if event.last_seen >= created_at(work.group)]
    if causes := await _failures(work, recent):
        return causes
    if work.pods and (held_back := _minimum_out_of_reach(work)):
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
    deciders = [refusal.decided_by for refusal in _REFUSALS if refusal.decided_by]
    foreseen = dict.fromkeys(entry for kind in deciders for entry in about(work.findings, kind))
    if foreseen or events is None:
        return as_causes(foreseen)
    return await queues.missing_queue(work) or silent_controller(work, "made its pods")


async def latest_pod_refusal(work: ExaminedWork) -> str:
    """Why the controller last failed to create one of the Job's pods; empty if it never has."""
    events = await work.inquiry.events(work.job) if work.job else None
    return next((plain(event.message) for event in events or () if event.reason == "FailedCreate"), "")


async def given_up(work: ExaminedWork) -> list[Cause]:
    """Why the controller terminated a Job, if it was for failing to create what the Job needs."""
    if work.job is None or phase_of(work.job) != "Terminated":
        return []
    events = await work.inquiry.events(work.job) or []
    if not any("retry limit reached" in event.message for event in events):
        return []
    return await _failures(work, events) or await queues.missing_queue(work)


async def _failures(work: ExaminedWork, events: list[Event]) -> list[Cause]:
    """The latest failure to create something for the work."""
    event = next((event for event in events if event.reason in _FAILURES), None)
    if event is None:
        return []
    message = plain(event.message)
    refusal = next((each for each in _REFUSALS if re.search(each.pattern, message)), _OTHER)
    if refusal.id == "quota-full" and (causes := await quotas.refusing_quota(work, message)):
        return causes
    summary = f"{_FAILURES[event.reason]} can't be created: {message}"
    findings = about(work.findings, refusal.decided_by) if refusal.decided_by else []
    if refusal.id == "invalid-object":
        findings = [entry for entry in work.findings if entry.refuses and entry.finding.subject is None]
    return [Cause(refusal.id, summary, refusal.way_out, findings=findings)]


def _minimum_out_of_reach(work: ExaminedWork) -> list[Entry]:
    """The findings which say that the Job itself never has as many pods as its minimum."""
    found = at_field(blocking(work.findings, Stage.PODS), "spec.minAvailable")
    return [entry for entry in found if entry.finding.subject is None]


def silent_controller(work: ExaminedWork, task: str) -> list[Cause]:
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
