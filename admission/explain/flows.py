"""Why a JobFlow does not advance: a step whose Job is stuck, or that gets no Job."""

import time
from dataclasses import replace

from admission import kinds
from admission.explain.controller import not_acting
from admission.explain.diagnosis import diagnose
from admission.explain.messages import duration, plain
from admission.explain.result import Cause, Explanation, State
from admission.explain.verdicts import about, as_causes, at_field
from admission.explain.work import Inquiry
from admission.findings import listed, quoted
from admission.judge.identity import Entry, identity
from admission.judge.objects import why_over
from admission.judge.reader import Absent
from admission.kinds import JOB, JOB_TEMPLATE
from admission.kube.decoding import Json
from admission.kube.objects import created_at, epoch, name_of, phase_of, section
from admission.rules.accounts import controller_account

_JOBS_GO_TOO = "Deleting a JobFlow deletes its Jobs and their claims, so give the new one another name."
_WOKEN = (
    "The server then wakes a flow that has waited for under a day. If it has not gone on after five"
    f" minutes, submit it again. {_JOBS_GO_TOO}"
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
        job = await inquiry.reader.get(JOB, inquiry.namespace, f"{subject.name}-{step}")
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
            causes += [_in_step(step, cause) for cause in of_job.causes or _failed(job)]
    if due and not causes:
        causes = await _stalled(inquiry, flow, due, jobs)
    elif not (causes or states) and len(done) < len(steps):
        causes = as_causes(at_field(findings, "dependsOn") or [entry for entry in findings if entry.refuses])
    explained = {entry for cause in causes for entry in cause.findings}
    progress = f"{len(done)} of its {len(steps)} steps {'has' if len(done) == 1 else 'have'} completed"
    state = State.FINISHED if len(done) == len(steps) else State.STARTING
    state = next((each for each in (State.RUNNING, State.UNKNOWN) if each in states), state)
    warnings = [entry for entry in findings if entry not in explained]
    return Explanation(subject, State.STUCK if causes else state, progress, causes, warnings)


def _in_step(step: str, cause: Cause) -> Cause:
    return replace(cause, summary=f"in step {quoted(step)}, {cause.summary}")


def _failed(job: Json) -> list[Cause]:
    if (phase := phase_of(job)) not in ("Failed", "Terminated"):
        return []
    way_out = f"Mend what made it end, and submit the JobFlow again. {_JOBS_GO_TOO}"
    return [Cause("step-failed", f"Job {name_of(job)} is {phase}, so the flow can't complete", way_out)]


async def _without_job(inquiry: Inquiry, flow: Json, step: str, findings: list[Entry]) -> list[Cause]:
    """What keeps the controller from making the Job of a step that is due."""
    template = await inquiry.reader.get(JOB_TEMPLATE, inquiry.namespace, step)
    if template is Absent.FORBIDDEN:
        return []
    if template is Absent.MISSING:
        same = about(findings, JOB_TEMPLATE, step)
        summary = f"the JobTemplate {quoted(step)} does not exist in namespace {inquiry.namespace}"
        return [Cause("jobtemplate-missing", summary, f"Create the JobTemplate. {_WOKEN}", findings=same)]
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
    causes = as_causes(refusals, f"The Job is made from JobTemplate {quoted(step)}")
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
            way_out = f"Mend what the message names. {_WOKEN}"
            return [Cause("creation-failed", summary, way_out)]
    if (idle := time.time() - since) < inquiry.grace:
        return []
    observed = f"in {duration(idle)} no Job has been made for {listed(due)}"
    if events is None or JOB_TEMPLATE in inquiry.reader.forbidden.values():
        summary = f"{observed}, and nothing that you may read says why"
        return [
            Cause(
                "unexplained",
                summary,
                "Ask someone who may read more to run this command.",
                from_silence=True,
            )
        ]
    return [not_acting(inquiry, observed)]
