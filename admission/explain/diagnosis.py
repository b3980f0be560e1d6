"""Finds the step that a Job, a PodGroup or a pod has not passed, and asks what stops it."""

from collections import Counter
from dataclasses import replace

from admission.explain import controller, kubelet, scheduler
from admission.explain.fields import node_of
from admission.explain.references import missing_configuration
from admission.explain.result import Cause, Explanation, State
from admission.explain.scale_up import with_scale_up
from admission.explain.work import ExaminedWork, Inquiry, read_work
from admission.findings import counted
from admission.judge.identity import identity
from admission.judge.objects import why_over
from admission.judge.reader import Absent
from admission.kube.decoding import Json
from admission.kube.objects import name_of, phase_of, section

_SUSPENDED = ("Aborting", "Aborted")
_ENDING = ("Completing", "Terminating")
# Most ways out can be taken by submitting the Job again, which people do by deleting it.
_CLAIMS_GO_TOO = "Deleting this Job deletes its claims, so copy their data before you replace it."


async def diagnose(inquiry: Inquiry, subject: Json) -> Explanation:
    work = await read_work(inquiry, subject)
    state, progress, causes = await _examine(work)
    if causes and _has_own_claims(work):
        causes = [replace(causes[0], way_out=f"{causes[0].way_out} {_CLAIMS_GO_TOO}"), *causes[1:]]
    explained = {entry for cause in causes for entry in cause.findings}
    warnings = [] if state is State.FINISHED else [e for e in work.findings if e not in explained]
    return Explanation(identity(subject), State.STUCK if causes else state, progress, causes, warnings)


def _has_own_claims(work: ExaminedWork) -> bool:
    """Whether the controller has made claims for the Job, which go when the Job does."""
    volumes = section(work.job or {}, "spec").get("volumes") or ()
    return any(volume.get("volumeClaim") is not None and volume.get("volumeClaimName") for volume in volumes)


async def _examine(work: ExaminedWork) -> tuple[State, str, list[Cause]]:
    """The state that the work has unless there are causes, how far it has come, and the causes."""
    subject, phase = work.subject, phase_of(work.subject)
    if "deletionTimestamp" in subject["metadata"]:
        return State.FINISHED, "it is being deleted", []
    if why_over(subject) or phase in _ENDING:
        if causes := await controller.given_up(work) if subject is work.job else []:
            return State.FINISHED, "the controller has terminated it, so it has to be submitted again", causes
        return State.FINISHED, f"its phase is {phase}", []
    if work.job is not None and phase_of(work.job) in _SUSPENDED and not work.is_pod:
        command = f"vcctl job resume -N {name_of(work.job)} -n {work.inquiry.namespace}"
        summary = "it was suspended, by a command or by a policy with AbortJob"
        cause = Cause("suspended", summary, f"Resume it with `{command}`.")
        return State.STUCK, f"the Job's phase is {phase_of(work.job)}", [cause]
    if subject is work.job and not work.replicas:
        cause = Cause("no-replicas", "no task has any replicas", "Set a task's replicas to 1 or more.")
        return State.STUCK, f"its phase is {phase or 'not set'}", [cause]
    if _runs(work):
        return State.RUNNING, await _describe_running(work), []
    if phase == "Restarting":
        return State.STARTING, "it is restarting", controller.silent_controller(work, "finished the restart")
    return await _examine_pending(work)


async def _examine_pending(work: ExaminedWork) -> tuple[State, str, list[Cause]]:
    placed = [pod for pod in work.pending if node_of(pod)]
    waits_for_node = len(placed) < len(work.pending)
    has_minimum = work.placed_count >= work.minimum
    if placed and (work.is_pod or has_minimum or not waits_for_node):
        # Pulling an image can take any time, so only a reported failure counts here.
        progress = f"pod {name_of(placed[0])} has a node, and waits for its containers"
        return State.STARTING, progress, await kubelet.not_started(work, placed)
    is_ours = not work.is_pod or work.inquiry.judge.is_reviewed(work.subject)
    if is_ours and work.group is Absent.MISSING:
        progress, causes = "it has no PodGroup yet", await controller.without_group(work)
    elif is_ours and isinstance(work.group, dict) and phase_of(work.group) in ("", "Pending"):
        progress = f"its PodGroup waits to be admitted to queue {work.queue_name}"
        causes = await scheduler.not_admitted(work)
    elif not work.pending and (work.pods is None or work.group is Absent.FORBIDDEN):
        return State.UNKNOWN, "its PodGroup or its pods may not be read", []
    elif is_ours and work.lacks_pods:
        progress = f"its PodGroup is admitted, and has {counted(len(work.pods or ()), 'pod')}"
        causes = await controller.without_pods(work)
    else:
        count = len(work.unplaced)
        progress = f"{count} {'pod waits' if count == 1 else 'pods wait'} for a node"
        causes = await scheduler.not_placed(work)
    if not causes and work.is_overdue:
        causes = [_unexplained(work, progress)]
    if is_ours and not has_minimum:
        progress, causes = await with_scale_up(work, progress, causes)
    # These would stop the pods next.
    causes += await missing_configuration(work, kubelet.without_progress(work.pending))
    return State.STARTING, progress, causes


def _runs(work: ExaminedWork) -> bool:
    """Whether the gang has started. Pods beyond its minimum may still wait."""
    if work.is_pod:
        return phase_of(work.subject) != "Pending"
    if work.pods is None:
        return phase_of(work.subject) == "Running"
    phases = Counter(map(phase_of, work.pods))
    if not phases["Pending"]:
        return len(work.pods) >= work.minimum or (
            phases["Running"] > 0 and phase_of(work.subject) == "Running"
        )
    return phases["Running"] > 0 and len(work.pods) - phases["Pending"] >= work.minimum


async def _describe_running(work: ExaminedWork) -> str:
    if work.is_pod or not work.pods:
        return f"its phase is {phase_of(work.subject)}"
    phases = sorted(Counter(map(phase_of, work.pods)).items())
    parts = [f"its pods are {', '.join(f'{count} {phase}' for phase, count in phases)}"]
    if work.pending:
        parts.append(f"for one that waits, explain pod/{name_of(work.pending[0])}")
    if len(work.pods) < work.replicas and (refusal := await controller.latest_pod_refusal(work)):
        parts.append(f"the controller may terminate it, because it could not create the others: {refusal}")
    return "; ".join(parts)


def _unexplained(work: ExaminedWork, progress: str) -> Cause:
    if work.inquiry.reader.forbidden:
        summary = f"{progress}, and nothing that you may read says why"
        way_out = "Ask someone who may read more to run this command."
    else:
        summary = f"{progress}, and nothing in the cluster says why"
        way_out = "Ask an administrator to look for it in the logs of Volcano's scheduler and controller."
    return Cause(
        "unexplained",
        summary,
        way_out,
        [f"Nothing has changed for {work.idle_for}"],
        from_silence=True,
        tells_progress=True,
    )
