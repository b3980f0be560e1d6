"""Any other kind of work, such as a Deployment or a PyTorchJob: the sum of what it owns."""

from dataclasses import replace

from admission import kinds
from admission.explain import history, kubelet
from admission.explain.diagnosis import diagnose, diagnose_work
from admission.explain.fields import Event, is_leaving
from admission.explain.inquiry import Inquiry
from admission.explain.messages import plain
from admission.explain.occupancy import BriefGang, BriefPod, owner_of, reference_to
from admission.explain.owners import leads_to, owners_above
from admission.explain.refusals import barred_from_queue, latest_failure, refusal_in
from admission.explain.result import Cause, Explanation, State
from admission.explain.silence import unknown_cause
from admission.explain.ways_out import kubectl, patching, resubmitting, submitter, waiting
from admission.explain.work import ExaminedWork, group_name_for, read_work, stored_findings
from admission.judge.identity import Identity, identity
from admission.judge.objects import why_over
from admission.judge.reader import Absent
from admission.kube.decoding import Json
from admission.kube.objects import created_at, epoch, name_of, phase_of
from admission.rules.workloads.ending import Ending, ending_of
from admission.rules.workloads.model import Field

# Each costs calls of its own, and the parts of one workload mostly wait alike.
_MAX_PARTS = 10
# The state of the whole is the first of these that a part has.
_PRECEDENCE = (State.STUCK, State.UNKNOWN, State.STARTING, State.RUNNING, State.FINISHED)
_OUT_OF_RETRIES = "BackoffLimitExceeded"


async def diagnose_any(inquiry: Inquiry, subject: Json) -> Explanation:
    """The explanation for an object of any kind in a namespace, but for a JobFlow."""
    if any(kind.describes(subject) for kind in (kinds.JOB, kinds.POD_GROUP, kinds.POD)):
        return await diagnose(inquiry, subject)
    whole, root = identity(subject), reference_to(subject)
    if is_leaving(subject):
        return Explanation(whole, State.FINISHED, "it is being deleted")
    is_schedule = subject["kind"] == "CronJob"
    seen = [] if is_schedule else await inquiry.pods()
    pods = [pod for pod in seen or () if await leads_to(inquiry, pod.owner, root)]
    owners = [subject, *await owners_above(inquiry, owner_of(subject))]
    work = ExaminedWork(
        inquiry, subject, owners, Absent.MISSING, [pod.whole for pod in pods if not pod.is_leaving]
    )
    if ending := ending_of(Field(subject)["status"]):
        return Explanation(
            whole,
            State.FINISHED,
            "it has failed" if ending.has_failed else "it has completed",
            _failed(work, ending),
        )
    if not is_schedule and (causes := _told_to_rest(work)):
        return Explanation(whole, State.STUCK, "it has no pods to run", causes)
    parts = await (_jobs_of_schedule(work) if is_schedule else _parts(work, pods))
    if parts and not (is_schedule and parts[0].state is State.FINISHED):
        return combined(whole, parts)
    if seen is None:
        return Explanation(whole, State.UNKNOWN, "its pods may not be read")
    return await _without_parts(work, parts)


def combined(whole: Identity, parts: list[Explanation]) -> Explanation:
    """One explanation of several, with each cause and warning once."""
    parts = sorted(parts, key=lambda part: _PRECEDENCE.index(part.state))
    causes = {(c.id, c.summary): c for part in parts if part.state is parts[0].state for c in part.causes}
    told = {entry for cause in causes.values() for entry in cause.findings}
    warnings = dict.fromkeys(entry for part in parts for entry in part.warnings if entry not in told)
    return Explanation(
        whole,
        parts[0].state,
        parts[0].progress,
        list(causes.values()),
        list(warnings),
        parts[0].waiting_group,
    )


async def _parts(work: ExaminedWork, pods: list[BriefPod]) -> list[Explanation]:
    inquiry, root = work.inquiry, reference_to(work.subject)
    named = {pod.group for pod in pods if not pod.has_ended}
    groups = [
        group
        for group in await inquiry.objects(kinds.POD_GROUP) or ()
        if name_of(group) in named or await leads_to(inquiry, owner_of(group), root)
    ]
    groups.sort(key=lambda group: phase_of(group) in ("Running", "Completed"))
    parts = [await gang_and_spare_pods(inquiry, group) for group in groups[:_MAX_PARTS]]
    grouped = set(map(name_of, groups))
    alone = [pod.whole for pod in pods if pod.group not in grouped and not (pod.has_ended or pod.is_leaving)]
    first = min(alone, key=lambda pod: phase_of(pod) != "Pending", default=None)
    return parts if first is None else [*parts, await diagnose(inquiry, first)]


async def gang_and_spare_pods(inquiry: Inquiry, group: Json) -> Explanation:
    """A workload wants all its pods, while its PodGroup may ask for only one."""
    work = await read_work(inquiry, group)
    explanation = await diagnose_work(work)
    if explanation.state is not State.RUNNING:
        return explanation
    causes = next(filter(None, (kubelet.crashing(replace(work, subject=pod)) for pod in work.valid)), [])
    if work.pending:
        causes = (await diagnose(inquiry, work.pending[0])).causes
    elif len(work.valid) < max(work.replicas, work.minimum):
        failure = await latest_failure(work, max(map(created_at, [group, *work.valid])))
        causes = await refusal_in(work, failure) if isinstance(failure, Event) else causes
    return replace(explanation, state=State.STUCK, causes=causes) if causes else explanation


async def _jobs_of_schedule(work: ExaminedWork) -> list[Explanation]:
    """The explanations for a CronJob's unfinished Jobs, or else for its last one."""
    kind = kinds.JOB if kinds.CRON_JOB.describes(work.subject) else kinds.BATCH_JOB
    own = [
        job for job in await work.inquiry.objects(kind) or () if owner_of(job) == reference_to(work.subject)
    ]
    own.sort(key=created_at)
    active = [job for job in own if not (why_over(job) or ending_of(Field(job)["status"]))]
    parts = []
    for job in active[:_MAX_PARTS] or own[-1:]:
        part = await diagnose_any(work.inquiry, job)
        causes = [
            replace(cause, summary=f"for its Job {name_of(job)}, {cause.summary}") for cause in part.causes
        ]
        parts.append(replace(part, progress=f"for its Job {name_of(job)}, {part.progress}", causes=causes))
    return parts


def _told_to_rest(work: ExaminedWork) -> list[Cause]:
    """The cause for a workload that is suspended, or scaled to zero."""
    subject, spec = work.subject, Field(work.subject)["spec"]
    if spec["replicas"].value == 0:
        return [
            Cause(
                "no-replicas",
                "it has no replicas",
                [submitter(f"give it some: {kubectl('scale', [subject], '--replicas=1')}")],
            )
        ]
    if spec["suspend"].value is True:
        change: Json = {"suspend": False}
    elif spec["runPolicy.suspend"].value is True:
        change = {"runPolicy": {"suspend": False}}
    else:
        return []
    if Field(subject)["metadata.labels"].entry("kueue.x-k8s.io/queue-name").text:
        return [
            Cause("suspended", "it is suspended, and has Kueue's label", [waiting("for Kueue to admit it")])
        ]
    return [
        Cause(
            "suspended", "it is suspended", [submitter(f"resume it: {patching([subject], {'spec': change})}")]
        )
    ]


def _failed(work: ExaminedWork, ending: Ending) -> list[Cause]:
    if not ending.has_failed:
        return []
    of_pods = history.failure_of(work, [pod for pod in work.pods or () if phase_of(pod) == "Failed"])
    said = plain(ending.message) or ending.reason or "its status gives no reason"
    way_out = resubmitting(work, "once that is mended")
    if ending.reason == _OUT_OF_RETRIES:
        return [*of_pods, Cause("out-of-retries", f"it is out of retries: {said}", [way_out])]
    return [*of_pods, Cause("workload-failed", f"it has failed: {said}", [way_out])]


async def _without_parts(work: ExaminedWork, last_run: list[Explanation]) -> Explanation:
    """The explanation for a workload that has neither a PodGroup nor pods, or for a CronJob between runs."""
    inquiry, subject, whole = work.inquiry, work.subject, identity(work.subject)
    work.findings = stored_findings(inquiry, subject)
    is_schedule = subject["kind"] == "CronJob"
    progress = "it has no Job now" if is_schedule else "it has no PodGroup and no pods"
    causes = _told_to_rest(work)
    # A CronJob's status has the time of the last Job that was created.
    since = epoch(Field(subject)["status.lastScheduleTime"].text) + 1 if last_run else 0
    if not causes and isinstance(failure := await latest_failure(work, since), Event):
        causes = await refusal_in(work, failure)
    if not causes and is_schedule:
        before = "".join(f"; {next((c.summary for c in run.causes), run.progress)}" for run in last_run)
        return Explanation(whole, State.STARTING, f"it waits for its next run{before}", [], work.findings)
    if not causes and whole.reviewed_as is None and not kinds.REPLICA_SET.describes(subject):
        return Explanation(whole, State.UNKNOWN, "no pod or PodGroup belongs to it, and no Event says why")
    if not causes and work.is_overdue:
        causes = await barred_from_queue(work) if work.asked_queue else []
        events = [f"Its latest Event: {plain(e.message)}" for e in (await inquiry.events(subject) or ())[:1]]
        causes = causes or [
            unknown_cause(inquiry, progress, events, "the operator or controller of this kind")
        ]
    told = {entry for cause in causes for entry in cause.findings}
    warnings = [entry for entry in work.findings if entry not in told]
    return Explanation(whole, State.STUCK if causes else State.STARTING, progress, causes, warnings)


async def diagnose_gang(inquiry: Inquiry, gang: BriefGang) -> Explanation:
    """The explanation, in brief, that the owner of any gang in the cluster would get."""

    async def look() -> Explanation:
        within = replace(await inquiry.within(gang.own.namespace), is_brief=True)
        is_jobs = gang.owner is not None and gang.owner.key == kinds.JOB.key
        job = await within.get(kinds.JOB, gang.owner.name) if gang.owner is not None and is_jobs else None
        if isinstance(job, dict) and group_name_for(job) == gang.own.name:
            return await diagnose(within, job)
        if not isinstance(group := await within.get(kinds.POD_GROUP, gang.own.name), dict):
            return Explanation(
                Identity(*gang.own.key, gang.own.namespace, gang.own.name), State.FINISHED, "it is gone"
            )
        return await (gang_and_spare_pods if gang.owner else diagnose)(within, group)

    return await inquiry.once(("gang", gang.own), look)
