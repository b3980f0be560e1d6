"""Scheduling gates, which keep every scheduler away from a pod."""

from admission.explain.fields import annotation_of
from admission.explain.result import Cause, WayOut
from admission.explain.ways_out import operator, patching, submitter
from admission.explain.work import ExaminedWork
from admission.findings import listed, quoted
from admission.kube.decoding import Json
from admission.kube.objects import name_of
from admission.volcano import versions
from admission.volcano.names import QUEUE_GATE


def _gates(pod: Json) -> list[str]:
    return [gate["name"] for gate in pod["spec"].get("schedulingGates", ())]


def _will_be_lifted(work: ExaminedWork, pod: Json) -> bool:
    """Whether the pod's only gate is the one that Volcano's scheduler lifts once the queue has room."""
    is_too_old = work.inquiry.cluster.settings.volcano.lacks(versions.QUEUE_ALLOCATION_GATE)
    return _gates(pod) == [QUEUE_GATE] and annotation_of(pod, QUEUE_GATE) == "true" and not is_too_old


def _lifting(pods: list[Json]) -> WayOut:
    command = patching(pods, [{"op": "remove", "path": "/spec/schedulingGates"}])
    return submitter(
        f"lift the gate: {command}",
        "Pods that are made later have it again, unless it is taken out of the template.",
    )


def foreign_gates(work: ExaminedWork) -> list[Cause]:
    """Gates that the scheduler won't lift, on pods that the work needs."""
    gated = [pod for pod in work.unplaced if _gates(pod) and not _will_be_lifted(work, pod)]
    names = set(map(name_of, gated))
    if not gated or (
        not work.has_minimum and work.is_gang([p for p in work.valid if name_of(p) not in names])
    ):
        work.ruled_out += [] if any(map(_gates, work.unplaced)) else ["scheduling gates"]
        return []
    summary = (
        f"pod {name_of(gated[0])} has the scheduling gate {listed(_gates(gated[0]))}, so no scheduler places"
        " it"
    )
    if _gates(gated[0]) != [QUEUE_GATE]:
        return [
            Cause(
                "scheduling-gate",
                summary,
                [_lifting(gated)],
                ["Whatever set the gate may mean to lift it later"],
            )
        ]
    why = (
        "This gate is Volcano's own, but nothing will lift it: the scheduler does so from 1.15 on, and only"
        " for a"
        f' pod with the annotation {QUEUE_GATE}: "true"'
    )
    return [Cause("scheduling-gate", summary, [_lifting(gated)], [why])]


def unlifted_gate(work: ExaminedWork, *, has_room: bool) -> list[Cause]:
    """Volcano's own gate, still there although the queue is known to have room."""
    gated = [pod for pod in work.unplaced if _will_be_lifted(work, pod)]
    if not gated or not has_room:
        return []
    summary = (
        f"the scheduler has not lifted its gate {quoted(QUEUE_GATE)} from pod {name_of(gated[0])}, although"
        " the queue has room"
    )
    ways = [
        _lifting(gated),
        operator("run the scheduler with the feature gate SchedulingGatesQueueAdmission"),
    ]
    return [Cause("scheduling-gate", summary, ways, from_silence=True)]
