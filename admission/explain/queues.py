"""A queue that takes no work: it is missing, closed or no leaf, or the tree of Queues stops the scheduler."""

from admission.cluster import DEFAULT_QUEUE, QUEUES
from admission.explain.inquiry import Inquiry
from admission.explain.result import Cause, WayOut
from admission.explain.ways_out import operator, to_another_queue
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.judge.identity import Entry
from admission.judge.reader import Absent
from admission.kinds import POD_GROUP, QUEUE
from admission.kube import names
from admission.kube.decoding import Json
from admission.kube.objects import section
from admission.rules.queue.stored_tree import held_up_parents, tree_faults
from admission.rules.submission import is_in_state, is_missing, is_no_leaf, leaf_queue_findings
from admission.volcano import versions

_MAX_FAULTS = 5


async def is_readable(work: ExaminedWork) -> bool:
    return await work.inquiry.get(QUEUE, work.queue_name) is not Absent.FORBIDDEN


def _with_fault(work: ExaminedWork, fault: str) -> list[Entry]:
    """The findings that say the same of the queue. They may add a similar name."""
    return [entry for entry in work.findings if entry.finding.fault == fault]


def opening(name: str) -> WayOut:
    return operator(f"open the queue: `vcctl queue operate -a open -n {name}`")


async def missing_queue(work: ExaminedWork) -> list[Cause]:
    if await work.inquiry.get(QUEUE, name := work.queue_name) is not Absent.MISSING:
        return []
    ways = [to_another_queue(work, "that `kubectl get queues` lists")]
    if names.is_dns_subdomain(name):
        ways.append(operator(f"create the queue: `vcctl queue create -n {name}`"))
    return [
        Cause(
            "queue-missing",
            f"queue {quoted(name)} does not exist",
            ways,
            findings=_with_fault(work, is_missing(name)),
        )
    ]


async def unusable_queue(work: ExaminedWork) -> list[Cause]:
    """A queue that is missing, is not open, or is no leaf where the scheduler wants one."""
    name, cluster = work.queue_name, work.inquiry.cluster
    if isinstance(queue := await work.inquiry.get(QUEUE, name), Absent):
        return await missing_queue(work)
    state = section(queue, "status").get("state")
    needs_open = not cluster.settings.volcano.lacks(versions.SCHEDULER_NEEDS_OPEN_QUEUE)
    if needs_open and state and state != "Open":
        return [not_open(work, state)]
    if needs_open and not state and work.is_overdue:
        summary = f"Volcano's controller is not acting: it has not opened queue {quoted(name)}"
        way_out = operator("look at the controller's pod and log")
        return [Cause("controller-not-acting", summary, [way_out], from_silence=True)]
    for finding in leaf_queue_findings(name, "", cluster) if cluster.scheduler.inherits else ():
        return [_no_leaf(work, finding.problem)]
    work.ruled_out.append(f"the state of queue {quoted(name)}")
    return []


def not_open(work: ExaminedWork, state: str) -> Cause:
    name = work.queue_name
    # The controller closes a queue again while its parent is closed.
    closed = [q.name for q in work.inquiry.cluster.lineage(name)[1:] if q.state in ("Closed", "Closing")]
    way_out = opening(closed[-1] if closed else name)
    same = _with_fault(work, is_in_state(name, state))
    ways = [way_out, to_another_queue(work, "that is Open")]
    return Cause("queue-not-open", f"queue {quoted(name)} is {state}, not Open", ways, findings=same)


async def takes_no_group(work: ExaminedWork) -> list[Cause]:
    """A queue that is missing, or that holds other queues, so that the work gets no PodGroup."""
    if missing := await missing_queue(work):
        return missing
    cluster, queue = work.inquiry.cluster, work.queue_name
    if not (cluster.scheduler.inherits and cluster.holds_queues(queue)):
        return []
    return [_no_leaf(work, f"its PodGroup is refused, because queue {quoted(queue)} holds other queues")]


def _no_leaf(work: ExaminedWork, summary: str) -> Cause:
    same = _with_fault(work, is_no_leaf(work.queue_name))
    return Cause("queue-not-leaf", summary, [to_another_queue(work, "that has no children")], findings=same)


async def stopped_scheduler(inquiry: Inquiry) -> list[Cause]:
    """A fault in the tree of Queues, anywhere in the cluster, with which the scheduler places nothing."""
    cluster = inquiry.cluster
    if not (cluster.scheduler.inherits and inquiry.judge.can_list(QUEUES)):
        return []

    def keep_if_misplaced(group: Json) -> None:
        if cluster.holds_queues(section(group, "spec").get("queue") or DEFAULT_QUEUE):
            inquiry.judge.stores.add(group)

    async def look() -> list[Cause]:
        await inquiry.reader.collect(POD_GROUP, "", keep_if_misplaced)
        faults = [
            fault for fault in (*held_up_parents(cluster), *tree_faults(cluster)) if fault.stops_scheduler
        ]
        return [
            Cause(
                "scheduler-stopped",
                f"the scheduler places nothing in any queue while {fault.problem}",
                [operator(fault.repair)],
            )
            for fault in faults[:_MAX_FAULTS]
        ]

    return await inquiry.once("stopped scheduler", look)


def subtree(inquiry: Inquiry, top: str) -> set[str]:
    """The queues whose work counts against this one."""
    if not inquiry.cluster.scheduler.inherits:
        return {top}
    return inquiry.worked_out(("subtree", top), lambda: inquiry.cluster.with_descendants(top))
