"""Finds the step that a Job, a PodGroup or a pod has not passed, and asks what stops it."""

from collections import Counter
from dataclasses import replace

from admission.explain import controller, gangs, held, history, kubelet, terminating
from admission.explain.enqueue import not_admitted
from admission.explain.evictions import eviction_of, last_eviction
from admission.explain.fields import Event, is_leaving, node_of
from admission.explain.inquiry import Inquiry
from admission.explain.messages import plain
from admission.explain.occupancy import reference_to
from admission.explain.placement import not_placed
from admission.explain.references import missing_configuration
from admission.explain.refusals import latest_failure
from admission.explain.result import Cause, Explanation, State
from admission.explain.scale_up import with_scale_up
from admission.explain.silence import silent_controller, unexplained
from admission.explain.stale_groups import with_stale_group
from admission.explain.ways_out import patching, submitter, waiting
from admission.explain.work import ExaminedWork, read_work
from admission.findings import counted
from admission.judge.identity import identity
from admission.judge.objects import why_over
from admission.judge.reader import Absent
from admission.kube.decoding import Json
from admission.kube.objects import condition_of, name_of, phase_of

_SUSPENDED = ("Aborting", "Aborted")
_ENDING = ("Completing", "Terminating")
_WENT_WELL = ("Completing", "Completed", "Succeeded")

# The state of work, how far it has come, and the causes.
Outcome = tuple[State, str, list[Cause]]


async def diagnose(inquiry: Inquiry, subject: Json) -> Explanation:
    return await diagnose_work(await read_work(inquiry, subject))


async def diagnose_work(work: ExaminedWork) -> Explanation:
    state, progress, causes = await _examine(work)
    if causes and state is not State.FINISHED:
        state = State.STUCK
    explained = {entry for cause in causes for entry in cause.findings}
    warnings = [] if state is State.FINISHED else [e for e in work.findings if e not in explained]
    waits = state in (State.STUCK, State.STARTING) and not (work.has_minimum or work.is_held)
    group = reference_to(work.group) if isinstance(work.group, dict) and waits else None
    return Explanation(identity(work.subject), state, progress, causes, warnings, group)


async def _examine(work: ExaminedWork) -> Outcome:
    subject, phase = work.subject, phase_of(work.subject)
    if is_leaving(subject) or why_over(subject) or phase in _ENDING:
        return await _examine_ended(work)
    if work.job is not None and phase_of(work.job) in _SUSPENDED and not work.is_pod:
        return State.STUCK, f"the Job's phase is {phase_of(work.job)}", await _suspended(work, work.job)
    if subject is work.job and not work.replicas:
        command = patching([subject], [{"op": "add", "path": "/spec/tasks/0/replicas", "value": 1}])
        cause = Cause("no-replicas", "no task has any replicas", [submitter(f"give one some: {command}")])
        return State.STUCK, f"its phase is {phase or 'not set'}", [cause]
    if work.is_held and isinstance(work.group, dict):
        line, key = await held.held_work(work.inquiry), f"{work.inquiry.namespace}/{name_of(work.group)}"
        causes = held.causes_of(work.inquiry, line, key, is_overdue=work.is_overdue)
        return State.STARTING, f"it has no pods until it gets its turn in queue {work.queue_name}", causes
    if _runs(work):
        return State.RUNNING, await _describe_running(work), kubelet.crashing(work)
    if not work.is_pod and (leaving := terminating.own_pods_leaving(work)):
        evicted = await eviction_of(work, leaving[0].ways_out)
        return (
            State.STARTING,
            "it waits for its old pods to end",
            evicted + leaving if evicted or work.is_overdue else [],
        )
    if phase == "Restarting":
        return State.STARTING, "it is restarting", silent_controller(work, "finished the restart")
    state, progress, causes = await _examine_pending(work)
    return state, progress, [*await eviction_of(work, causes[0].ways_out), *causes] if causes else []


async def _examine_ended(work: ExaminedWork) -> Outcome:
    subject, phase = work.subject, phase_of(work.subject)
    if is_leaving(subject):
        is_evicted = work.is_pod and condition_of(subject, "Ready").get("reason") == "Evict"
        causes = await eviction_of(work, [waiting("for the pod that replaces it")]) if is_evicted else []
        return State.FINISHED, "it is being deleted", causes
    if causes := await controller.given_up(work) if subject is work.job else []:
        return State.STUCK, "the controller has terminated it, so it has to be submitted again", causes
    # A PodGroup is Completed once its pods have ended, however they did.
    went_well = phase in _WENT_WELL and (
        subject is not work.group or work.is_gang(work.valid) or not work.pods
    )
    return State.FINISHED, f"its phase is {phase}", [] if went_well else await history.ended_for(work)


async def _suspended(work: ExaminedWork, job: Json) -> list[Cause]:
    ways = [submitter(f"resume it: `vcctl job resume -N {name_of(job)} -n {work.inquiry.namespace}`")]
    cause = Cause("suspended", "it was suspended, by a command or by a policy with AbortJob", ways)
    failed = [
        f"Before that, {history.how_it_failed(pod)}" for pod in work.pods or () if phase_of(pod) == "Failed"
    ]
    return [*await eviction_of(work, ways), replace(cause, evidence=failed[:1])]


async def _examine_pending(work: ExaminedWork) -> Outcome:
    placed = [pod for pod in work.pending if node_of(pod)]
    waits_for_node = len(placed) < len(work.pending)
    if placed and (work.is_pod or work.has_minimum or not waits_for_node):
        # Pulling an image can take any time, so only a reported failure counts here.
        progress = f"pod {name_of(placed[0])} has a node, and waits for its containers"
        return State.STARTING, progress, await kubelet.not_started(work, placed)
    is_ours = not work.is_pod or work.inquiry.judge.is_reviewed(work.subject)
    if is_ours and work.group is Absent.MISSING:
        progress, causes = "it has no PodGroup yet", await controller.without_group(work)
    elif is_ours and isinstance(work.group, dict) and phase_of(work.group) in ("", "Pending"):
        progress = f"its PodGroup waits to be admitted to queue {work.queue_name}"
        causes = (
            [*gangs.failed_members(work), *await not_admitted(work)]
            if work.lacks_pods
            else await not_admitted(work)
        )
    elif not work.pending and (work.pods is None or work.group is Absent.FORBIDDEN):
        return State.UNKNOWN, "its PodGroup or its pods may not be read", []
    elif is_ours and work.lacks_pods:
        progress = f"its PodGroup is admitted, and has {counted(len(work.pods or ()), 'pod')}"
        causes = await controller.without_pods(work)
    else:
        count = len(work.unplaced)
        progress = f"{count} {'pod waits' if count == 1 else 'pods wait'} for a node"
        work.ruled_out += ["too few pods for its gang"] if is_ours and work.pods else []
        causes = gangs.too_few_sub_groups(work) or await not_placed(work)
    if not causes and work.is_overdue:
        causes = [await unexplained(work, progress)]
    causes = with_stale_group(work, causes)
    if is_ours and not work.has_minimum:
        progress, causes = await with_scale_up(work, progress, causes)
    # These would stop the pods next.
    if not work.inquiry.is_brief:
        causes += await missing_configuration(work, kubelet.without_progress(work.pending))
    return State.STARTING, progress, causes


def _runs(work: ExaminedWork) -> bool:
    """Whether the gang has started. Pods beyond its minimum may still wait."""
    if work.is_pod:
        return phase_of(work.subject) != "Pending"
    if work.pods is None:
        return phase_of(work.subject) == "Running"
    if work.pending:
        return work.running_count > 0 and work.is_gang(
            [pod for pod in work.valid if phase_of(pod) != "Pending"]
        )
    if len(work.pods) >= work.minimum:
        return True
    # Nothing waits. A Job or an operator may yet make the missing pods, and other owners want no more.
    wants_more = work.leaving or (work.job is not None and phase_of(work.subject) != "Running")
    return work.running_count > 0 and not wants_more


async def _describe_running(work: ExaminedWork) -> str:
    if work.is_pod or not work.pods:
        return f"its phase is {phase_of(work.subject)}"
    phases = sorted(Counter(map(phase_of, work.pods)).items())
    parts = [f"its pods are {', '.join(f'{count} {phase}' for phase, count in phases)}"]
    if work.pending:
        parts.append(f"for one that waits, explain pod/{name_of(work.pending[0])}")
    parts += [
        cause.summary for cause in history.failure_of(work, [p for p in work.pods if phase_of(p) == "Failed"])
    ]
    if (eviction := await last_eviction(work)) is not None:
        parts.append(f"some were {eviction[1]}")
    if (
        work.job
        and len(work.pods) < work.replicas
        and isinstance(failure := await latest_failure(work), Event)
    ):
        parts.append(
            "the controller may terminate it, because it could not create the others:"
            f" {plain(failure.message)}"
        )
    return "; ".join(parts)
