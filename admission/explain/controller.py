"""The controller's steps: making the PodGroup, and making the pods."""

from dataclasses import replace
from functools import partial

from admission.explain import gangs, queues
from admission.explain.fields import Event, group_name_of
from admission.explain.references import missing_claims
from admission.explain.refusals import DECIDERS, barred_from_queue, latest_failure, refusal_in
from admission.explain.result import Cause, WayOut
from admission.explain.silence import silent_controller
from admission.explain.verdicts import about, as_causes, at_field, blocking
from admission.explain.ways_out import patching, resubmitting, submitter
from admission.explain.work import ExaminedWork
from admission.findings import Stage, quoted
from admission.judge.reader import Absent
from admission.kube.objects import created_at, phase_of, section
from admission.volcano.names import GROUP_NAME


async def without_group(work: ExaminedWork) -> list[Cause]:
    """Why a Job or a pod has no PodGroup."""
    if work.job is None or work.is_pod:
        return await _pod_without_group(work)
    volumes = section(work.job, "spec").get("volumes") or ()
    claims = [v["volumeClaimName"] for v in volumes if v.get("volumeClaimName") and not v.get("volumeClaim")]
    if causes := [*await queues.takes_no_group(work), *await missing_claims(work, claims)]:
        return causes
    if isinstance(failure := await latest_failure(work), Event):
        return await refusal_in(work, failure)
    # The controller is as silent about a Job whose queue is missing.
    is_seen = failure is not Absent.FORBIDDEN and await queues.is_readable(work)
    return silent_controller(work, "made its PodGroup") if is_seen else []


async def _pod_without_group(work: ExaminedWork) -> list[Cause]:
    if isinstance(failure := await latest_failure(work), Event):
        return await refusal_in(work, failure)
    if not (name := group_name_of(work.subject)):
        # The controller tries for ever to create a PodGroup that is refused, and reports nothing.
        causes = await (barred_from_queue if work.is_overdue else queues.takes_no_group)(work)
        is_seen = failure is not Absent.FORBIDDEN and await queues.is_readable(work)
        return causes or (silent_controller(work, "given it a PodGroup") if is_seen else [])
    summary = f"it names the PodGroup {quoted(name)}, which does not exist"
    ways = [submitter("create the PodGroup"), resubmitting(work, f"without the annotation `{GROUP_NAME}`")]
    # Some operators create the pods a moment before their group.
    return [Cause("podgroup-missing", summary, ways)] if work.is_overdue else []


async def without_pods(work: ExaminedWork) -> list[Cause]:
    """Why an admitted PodGroup has fewer pods than it needs."""
    assert isinstance(work.group, dict)
    anew = partial(resubmitting, work)
    if work.job is not None and (causes := gangs.failed_members(work)):
        return causes
    if isinstance(failure := await latest_failure(work, created_at(work.group)), Event):
        return await refusal_in(work, failure)
    if failure is None:
        work.ruled_out.append("a refusal that an Event reports")
    if work.job is None:
        return gangs.failed_members(work) or gangs.incomplete(work)
    too_high = [
        e for e in at_field(blocking(work.findings, Stage.PODS), "spec.minAvailable") if not e.finding.subject
    ]
    if work.pods and too_high:
        change = patching([work.job], {"spec": {"minAvailable": len(work.valid)}})
        return as_causes(too_high, lambda _: submitter(f"lower its minimum: {change}"))
    if not work.is_overdue:
        return []
    # Events expire, and a user may not be allowed to read them.
    foreseen = dict.fromkeys(entry for kind in DECIDERS for entry in about(work.findings, kind))
    if foreseen or failure is Absent.FORBIDDEN:
        return as_causes(foreseen, anew)
    return await queues.missing_queue(work) or silent_controller(work, "made its pods")


async def given_up(work: ExaminedWork) -> list[Cause]:
    """Why the controller terminated a Job, if it was for failing to create what the Job needs."""
    if work.job is None or phase_of(work.job) != "Terminated":
        return []
    if not any("retry limit reached" in event.message for event in await work.inquiry.events(work.job) or ()):
        return []
    failure = await latest_failure(work)
    causes = (
        await refusal_in(work, failure) if isinstance(failure, Event) else await queues.missing_queue(work)
    )
    if causes and causes[0].id == "retry-pending":
        return [replace(causes[0], id="creation-failed", ways_out=[resubmitting(work, "")])]
    return [replace(cause, ways_out=[_then_anew(work, way) for way in cause.ways_out]) for cause in causes]


def _then_anew(work: ExaminedWork, way: WayOut) -> WayOut:
    """The way out for a Job that has ended, and so goes on by no other change."""
    if way.resubmits:
        return way
    return way._replace(note=f"After that: {resubmitting(work, '')}")
