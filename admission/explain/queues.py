"""A queue that takes no work, or that has no room for it."""

from collections.abc import Callable

from admission.cluster import DEFAULT_QUEUE, QUEUE_NAME, QUEUES, ROOT_QUEUE
from admission.explain import holders
from admission.explain.result import Cause
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.judge.identity import Entry
from admission.judge.reader import Absent
from admission.kinds import POD_GROUP, QUEUE
from admission.kube.decoding import Json
from admission.kube.objects import section
from admission.kube.quantity import Amounts, amounts, figure, show
from admission.rules.queue.stored_tree import held_up_parents, tree_faults
from admission.rules.submission import is_in_state, is_missing, is_no_leaf, leaf_queue_findings
from admission.volcano import versions
from admission.volcano.scheduler.model import Limit, Load, Outlook, Scheduler, Shortage

_MAX_FAULTS = 5
WAY_OUT = "Wait for that work to end, use another queue, or ask an administrator for more room in this one."


async def _read(work: ExaminedWork) -> Json | Absent:
    return await work.inquiry.reader.get(QUEUE, "", work.queue_name)


async def is_readable(work: ExaminedWork) -> bool:
    return await _read(work) is not Absent.FORBIDDEN


def _with_fault(work: ExaminedWork, fault: str) -> list[Entry]:
    """The findings that say the same of the queue. They may add a similar name."""
    return [entry for entry in work.findings if entry.finding.fault == fault]


async def missing_queue(work: ExaminedWork) -> list[Cause]:
    if await _read(work) is not Absent.MISSING:
        return []
    summary = f"queue {quoted(work.queue_name)} does not exist"
    way_out = "Have the queue created, or submit the work to one that `kubectl get queues` lists."
    return [Cause("queue-missing", summary, way_out, findings=_with_fault(work, is_missing(work.queue_name)))]


async def unusable_queue(work: ExaminedWork) -> list[Cause]:
    """A queue that is missing, is not open, or is no leaf where the scheduler wants one."""
    queue, name, cluster = await _read(work), work.queue_name, work.inquiry.cluster
    if isinstance(queue, Absent):
        return await missing_queue(work)
    state = section(queue, "status").get("state")
    needs_open = not cluster.settings.volcano.lacks(versions.SCHEDULER_NEEDS_OPEN_QUEUE)
    if needs_open and state and state != "Open":
        way_out = f"Have it opened with `vcctl queue operate -a open -n {name}`, or use another queue."
        summary = f"queue {quoted(name)} is {state}, not Open"
        return [
            Cause("queue-not-open", summary, way_out, findings=_with_fault(work, is_in_state(name, state)))
        ]
    if needs_open and not state and work.is_overdue:
        summary = f"Volcano's controller is not acting: it has not opened queue {quoted(name)}"
        way_out = "Ask an administrator to look at the controller's pod and log."
        return [Cause("controller-not-acting", summary, way_out, from_silence=True)]
    for finding in leaf_queue_findings(name, "", cluster) if cluster.scheduler.inherits else ():
        same = _with_fault(work, is_no_leaf(name))
        way_out = "Submit the work to a queue that has no children."
        return [Cause("queue-not-leaf", finding.problem, way_out, findings=same)]
    return []


def no_group_allowed(work: ExaminedWork) -> list[Cause]:
    """A queue that holds other queues, so that the work's PodGroup is refused."""
    cluster = work.inquiry.cluster
    named = (
        section(work.subject["metadata"], "annotations").get(QUEUE_NAME, "")
        if work.is_pod
        else work.queue_name
    )
    queue = cluster.queue_for(work.inquiry.namespace, named)
    if not (cluster.scheduler.inherits and cluster.holds_queues(queue)):
        return []
    summary = f"its PodGroup is refused, because queue {quoted(queue)} holds other queues"
    same = _with_fault(work, is_no_leaf(queue))
    return [
        Cause("queue-not-leaf", summary, "Submit the work to a queue that has no children.", findings=same)
    ]


async def stopped_scheduler(work: ExaminedWork) -> list[Cause]:
    """A fault in the tree of Queues, anywhere in the cluster, with which the scheduler places nothing."""
    inquiry, cluster = work.inquiry, work.inquiry.cluster
    if not (cluster.scheduler.inherits and inquiry.judge.can_list(QUEUES)):
        return []

    def keep_if_misplaced(group: Json) -> None:
        if cluster.holds_queues(section(group, "spec").get("queue") or DEFAULT_QUEUE):
            inquiry.judge.stores.add(group)

    await inquiry.reader.collect(POD_GROUP, "", keep_if_misplaced)
    faults = [fault for fault in (*held_up_parents(cluster), *tree_faults(cluster)) if fault.stops_scheduler]
    return [
        Cause(
            "scheduler-stopped",
            f"the scheduler places nothing in any queue while {fault.problem}",
            f"Ask an administrator to {fault.repair}.",
        )
        for fault in faults[:_MAX_FAULTS]
    ]


async def full_queue(
    work: ExaminedWork, needed: Amounts, step: Callable[[Scheduler, str, Amounts, Load], Outlook]
) -> list[Cause]:
    """The work's queue, or an ancestor, if at this step its capability has no room for what is needed."""
    inquiry, cluster, allocated = work.inquiry, work.inquiry.cluster, {}
    above = cluster.path_to_root(work.queue_name)[1:] if cluster.scheduler.inherits else []
    for name in (work.queue_name, *(queue.name for queue in above)):
        if not isinstance(queue := await inquiry.reader.get(QUEUE, "", name), Absent):
            # A tenant may be allowed to get its queue, and not to list them.
            inquiry.judge.stores.add(queue)
            allocated[name] = amounts(section(queue, "status").get("allocated"))
    for short in step(inquiry.cluster.scheduler, work.queue_name, needed, Load(allocated)).shortages:
        if short.limit is Limit.CAPABILITY:
            return [await _over_capability(work, short, needed[short.resource])]
    return []


async def _over_capability(work: ExaminedWork, short: Shortage, more: int) -> Cause:
    name, resource, _, limit, used, _ = short
    queue = f"queue {quoted(name)}"
    if name != work.queue_name:
        queue += f", an ancestor of {quoted(work.queue_name)},"
    if more > limit:
        summary = f"it needs {figure(resource, more)}, and {queue} allows only {show(limit)}"
        return Cause("queue-too-small", summary, "Ask for less, or use a larger queue.")
    summary = f"{queue} is full: {show(used)} of its {figure(resource, limit)} is in use,"
    summary += f" and this needs {show(more)}"
    return Cause(
        "queue-full", summary, WAY_OUT, await holders.in_queues(work, _subtree(work, name), resource)
    )


def _subtree(work: ExaminedWork, top: str) -> set[str]:
    """The queues whose work counts against this one."""
    cluster = work.inquiry.cluster
    if top == work.queue_name:
        return {top}
    names = cluster.queues.keys()
    return {n for n in names if top == ROOT_QUEUE or any(q.name == top for q in cluster.lineage(n))}
