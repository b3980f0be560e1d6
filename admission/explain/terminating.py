"""Work that waits for Terminating pods to be gone: another's, whose room it is promised, or its own."""

import time

from admission.explain.fields import is_leaving
from admission.explain.holders import as_submitted, work_of
from admission.explain.messages import awaited_node, duration
from admission.explain.result import Cause, WayOut
from admission.explain.ways_out import kubectl, operator, patching, waiting
from admission.explain.work import ExaminedWork
from admission.findings import counted, listed
from admission.kinds import POD, REPLICA_SET
from admission.kube.decoding import Json
from admission.kube.objects import condition_of, epoch, name_of

_MAX_PODS_NAMED = 5


async def room_coming_free(work: ExaminedWork) -> list[Cause]:
    """The cause for a gang to which the scheduler has promised the room of pods that are leaving."""
    reports = [(pod, condition_of(pod, "PodScheduled")) for pod in work.unplaced]
    promised = {
        name_of(pod): node for pod, report in reports if (node := awaited_node(report.get("message", "")))
    }
    fitting = [
        pod for pod, report in reports if name_of(pod) in promised or report.get("reason") == "Schedulable"
    ]
    if not promised or not work.is_gang([*work.placed, *fitting]):
        return []
    occupancy, nodes = await work.inquiry.occupancy(), dict.fromkeys(promised.values())
    leaving = [pod for node in nodes for pod in occupancy.on_nodes.get(node, ()) if pod.is_leaving]
    said = f"The scheduler has promised pod {next(iter(promised))} that room"
    if not leaving:
        summary = f"it waits for pods that are Terminating to leave the node {listed(nodes)}"
        # Where all pods can be seen, they have just gone.
        return (
            []
            if occupancy.is_whole
            else [Cause("waits-for-termination", summary, [waiting("for them to end")], [said])]
        )
    first, more = leaving[0], f", and for {len(leaving) - 1} more" if len(leaving) > 1 else ""
    summary = (
        f"it waits for the Terminating pod {first.own.namespace}/{first.own.name} to leave the node"
        f" {first.node}{more}"
    )
    owner = await as_submitted(work.inquiry, work_of(first, occupancy.gang_of(first)))
    read = [await work.inquiry.get(POD, pod.own.name, pod.own.namespace) for pod in leaving[:_MAX_PODS_NAMED]]
    return [
        _cause(
            work, summary, [pod for pod in read if isinstance(pod, dict)], [f"That pod is of {owner}", said]
        )
    ]


def own_pods_leaving(work: ExaminedWork) -> list[Cause]:
    """The cause for a gang whose next pods are made only once the last ones, of the same names, have gone."""
    if not work.leaving or work.is_gang(work.valid) or work.owner(REPLICA_SET) is not None:
        return []
    more = f" and {counted(len(work.leaving) - 1, 'other')} are" if len(work.leaving) > 1 else " is"
    summary = (
        f"its pod {name_of(work.leaving[0])}{more} still Terminating, and the next is made only when that has"
        " gone"
    )
    return [_cause(work, summary, work.leaving[:_MAX_PODS_NAMED], [])]


def _cause(work: ExaminedWork, summary: str, pods: list[Json], evidence: list[str]) -> Cause:
    """Pods get their grace period. Only one that has outstayed it is worth a command."""
    late = [pod for pod in pods if is_leaving(pod) and _overstay(pod) >= work.inquiry.grace]
    if not late:
        return Cause("waits-for-termination", summary, [waiting("for that to end")], evidence)
    overstayed = f"The grace period of pod {name_of(late[0])} ended {duration(_overstay(late[0]))} ago"
    return Cause("waits-for-termination", summary, [_forcing(late)], [*evidence, overstayed])


def _overstay(pod: Json) -> float:
    return time.time() - epoch(pod["metadata"]["deletionTimestamp"])


def _forcing(pods: list[Json]) -> WayOut:
    commands = []
    for pod in pods:
        if pod["metadata"].get("deletionGracePeriodSeconds"):
            commands.append(kubectl("delete", [pod], "--force", "--grace-period=0", "--wait=false"))
        if pod["metadata"].get("finalizers"):
            commands.append(patching([pod], {"metadata": {"finalizers": None}}))
    note = (
        "First make sure that its containers have stopped, and that whatever set a finalizer on it is not"
        " still at work."
    )
    return operator(f"remove it by force: {', then '.join(commands)}", note)
