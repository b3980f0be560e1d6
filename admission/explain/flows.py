"""Why a JobFlow does not advance: a step whose Job is stuck, or that gets no Job."""

import time
from dataclasses import replace

from admission import kinds
from admission.explain.diagnosis import diagnose
from admission.explain.inquiry import Inquiry
from admission.explain.messages import duration, plain
from admission.explain.result import Cause, Explanation, State, WayOut
from admission.explain.silence import not_acting, unknown_cause
from admission.explain.verdicts import about, as_causes, at_field
from admission.explain.ways_out import JOBS_GO_TOO, kubectl, submitter
from admission.findings import listed, quoted
from admission.judge.identity import Entry, identity
from admission.judge.objects import why_over
from admission.judge.reader import Absent
from admission.kinds import JOB, JOB_TEMPLATE
from admission.kube.decoding import Json
from admission.kube.objects import created_at, epoch, name_of, phase_of, section
from admission.rules.accounts import controller_account

_WOKEN = (
    "The server then wakes a flow that has waited for under a day. If it has not gone on after five"
    f" minutes, submit it again. {JOBS_GO_TOO}"
)


async def diagnose_flow(inquiry: Inquiry, flow: Json) -> Explanation:
    subject = identity(flow)
    if why_over(flow):
        deleted = "deletionTimestamp" in flow["metadata"]
        return Explanation(
            subject, State.FINISHED, "it is being deleted" if deleted else f"its phase is {phase_of(flow)}"
        )
    steps = {
        step["name"]: section(step, "dependsOn").get("targets") or []
        for step in section(flow, "spec").get("flows") or ()
    }
    jobs: dict[str, Json] = {}
    for step in steps:
        job = await inquiry.get(JOB, f"{subject.name}-{step}")
        if job is Absent.FORBIDDEN:
            return Explanation(subject, State.UNKNOWN, "its Jobs may not be read")
        if job is not Absent.MISSING:
            jobs[step] = job
    done = {step for step, job in jobs.items() if phase_of(job) == "Completed"}
    findings = inquiry.judge.stored(flow)
    due = [step for step, after in steps.items() if step not in jobs and done.issuperset(after)]
    causes = [cause for step in due for cause in await _without_job(inquiry, flow, step, findings)]
    states = set()
    for step, job in jobs.items():
        if step not in done:
            of_job = await diagnose(inquiry, job)
            states.add(of_job.state)
            findings += of_job.warnings
            causes += [_in_step(step, cause) for cause in _failed(job, of_job) or of_job.causes]
    if due and not causes:
        causes = await _stalled(inquiry, flow, due, jobs)
    elif not (causes or states) and len(done) < len(steps):
        causes = as_causes(at_field(findings, "dependsOn") or [e for e in findings if e.refuses], _anew)
    explained = {entry for cause in causes for entry in cause.findings}
    progress = f"{len(done)} of its {len(steps)} steps {'has' if len(done) == 1 else 'have'} completed"
    state = State.FINISHED if len(done) == len(steps) else State.STARTING
    state = next((each for each in (State.RUNNING, State.UNKNOWN) if each in states), state)
    warnings = [entry for entry in findings if entry not in explained]
    return Explanation(subject, State.STUCK if causes else state, progress, causes, warnings)


def _in_step(step: str, cause: Cause) -> Cause:
    return replace(cause, summary=f"in step {quoted(step)}, {cause.summary}")


def _anew(how: str) -> WayOut:
    return submitter(f"submit the JobFlow again, {how}", JOBS_GO_TOO)


def _failed(job: Json, of_job: Explanation) -> list[Cause]:
    """The cause for a step whose Job has ended badly. What made it end is the evidence."""
    if (phase := phase_of(job)) not in ("Failed", "Terminated") or of_job.state is State.STUCK:
        return []
    summary = f"Job {name_of(job)} is {phase}, so the flow can't complete"
    why = [cause.summary for cause in of_job.causes]
    return [Cause("step-failed", summary, [_anew("once what made the Job end is mended")], why)]


async def _without_job(inquiry: Inquiry, flow: Json, step: str, findings: list[Entry]) -> list[Cause]:
    """What keeps the controller from making the Job of a step that is due."""
    template = await inquiry.get(JOB_TEMPLATE, step)
    if template is Absent.FORBIDDEN:
        return []
    if template is Absent.MISSING:
        same = about(findings, JOB_TEMPLATE, step)
        summary = f"the JobTemplate {quoted(step)} does not exist in namespace {inquiry.namespace}"
        return [
            Cause(
                "jobtemplate-missing", summary, [submitter("create the JobTemplate", _WOKEN)], findings=same
            )
        ]
    # The controller reports a refusal only after minutes of retries, so ask the rules what they would say.
    metadata = {"name": f"{name_of(flow)}-{step}", "namespace": inquiry.namespace}
    job = {
        **kinds.JOB.type_fields,
        "metadata": metadata,
        "spec": section(template, "spec"),
    }
    controller = controller_account(inquiry.cluster)
    entries = (*inquiry.judge.mutate(job), *inquiry.judge.validate(job, user=controller))
    refusals = [entry for entry in entries if entry.refuses]

    def mending(how: str) -> WayOut:
        return submitter(f"edit the JobTemplate ({kubectl('edit', [template])}) so that it is {how}", _WOKEN)

    causes = as_causes(refusals, mending, f"The Job is made from JobTemplate {quoted(step)}")
    return [
        _in_step(step, replace(cause, summary=f"its Job is refused: {cause.summary}")) for cause in causes
    ]


async def _stalled(inquiry: Inquiry, flow: Json, due: list[str], jobs: dict[str, Json]) -> list[Cause]:
    """Why steps that are due, and have nothing wrong that we can see, still have no Job."""
    changes = [section(section(job, "status"), "state").get("lastTransitionTime") for job in jobs.values()]
    since = max([created_at(flow), *map(epoch, changes)])
    events = await inquiry.events(flow)
    for event in events or ():
        if event.is_warning and event.last_seen >= since:
            summary = f"the controller can't create its Jobs: {plain(event.message)}"
            return [Cause("creation-failed", summary, [submitter("mend what the message names", _WOKEN)])]
    if (idle := time.time() - since) < inquiry.grace:
        return []
    observed = f"in {duration(idle)} no Job has been made for {listed(due)}"
    if events is None or JOB_TEMPLATE in inquiry.reader.forbidden.values():
        return [unknown_cause(inquiry, observed, [], "Volcano's controller")]
    return [not_acting(inquiry, "controller", f"{observed}, and it reports no error")]
