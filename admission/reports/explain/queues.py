"""A queue that takes no work, or that has no room for it."""

from __future__ import annotations

from admission.cluster import DEFAULT_QUEUE, QUEUE_NAME, QUEUES, ROOT_QUEUE, Cluster, Json
from admission.cluster.queues import limits_in
from admission.findings import quoted
from admission.kube.quantity import Amounts, amounts, show
from admission.reports.explain import holders
from admission.reports.explain.fields import name_of
from admission.reports.explain.reader import Absent
from admission.reports.explain.result import Cause
from admission.reports.explain.target import POD_GROUP, QUEUE
from admission.reports.explain.work import Work
from admission.reports.kinds import section
from admission.reports.outcome import Entry
from admission.rules.capacity.capability import holds_queues, inherits
from admission.rules.capacity.figures import figure
from admission.rules.job import queue as job_queue
from admission.rules.pod import checks as pod_checks
from admission.rules.queue.stored_tree import held_up_parents, tree_faults
from admission.rules.submission import leaf_queue_findings

# An older scheduler runs the work in a queue whatever its state.
_SCHEDULER_NEEDS_OPEN_QUEUE = (1, 12)
_LEAF_RULES = (job_queue.leaf_queue.rule.id, pod_checks.leaf_queue.rule.id)
_MAX_FAULTS = 5
WAY_OUT = "Wait for that work to end, use another queue, or ask an administrator for more room in this one."


async def _read(work: Work) -> Json | Absent:
    return await work.inquiry.reader.get(QUEUE, "", work.queue_name)


async def is_readable(work: Work) -> bool:
    return await _read(work) is not Absent.FORBIDDEN


def _saying(work: Work, words: str) -> list[Entry]:
    """The findings that say the same of the queue. They may add a similar name."""
    return [e for e in work.findings if f"queue {quoted(work.queue_name)} {words}" in e.finding.message]


async def missing_queue(work: Work) -> list[Cause]:
    if await _read(work) is not Absent.MISSING:
        return []
    summary = f"queue {quoted(work.queue_name)} does not exist"
    way_out = "Have the queue created, or submit the work to one that `kubectl get queues` lists."
    return [Cause("queue-missing", summary, way_out, findings=_saying(work, "does not exist"))]


async def unusable_queue(work: Work) -> list[Cause]:
    """A queue that is missing, is not open, or is no leaf where the scheduler wants one."""
    queue, name, cluster = await _read(work), work.queue_name, work.inquiry.cluster
    if isinstance(queue, Absent):
        return await missing_queue(work)
    state = section(queue, "status").get("state")
    needs_open = not cluster.settings.volcano.lacks(_SCHEDULER_NEEDS_OPEN_QUEUE)
    if needs_open and state and state != "Open":
        way_out = f"Have it opened with `vcctl queue operate -a open -n {name}`, or use another queue."
        summary = f"queue {quoted(name)} is {state}, not Open"
        return [Cause("queue-not-open", summary, way_out, findings=_saying(work, f"is {state}"))]
    if needs_open and not state and work.is_overdue:
        summary = f"Volcano's controller is not acting: it has not opened queue {quoted(name)}"
        way_out = "Ask an administrator to look at the controller's pod and log."
        return [Cause("controller-not-acting", summary, way_out, from_silence=True)]
    for finding in leaf_queue_findings(name, "", cluster) if inherits(cluster) else ():
        same = [entry for entry in work.findings if finding.message in entry.finding.message]
        way_out = "Submit the work to a queue that has no children."
        return [Cause("queue-not-leaf", finding.message.rpartition("; ")[0], way_out, findings=same)]
    return []


def no_group_allowed(work: Work) -> list[Cause]:
    """A queue that holds other queues, so that the work's PodGroup is refused."""
    cluster = work.inquiry.cluster
    named = (
        section(work.subject["metadata"], "annotations").get(QUEUE_NAME, "")
        if work.is_pod
        else work.queue_name
    )
    queue = cluster.queue_for(work.inquiry.namespace, named)
    if not (inherits(cluster) and holds_queues(queue, cluster)):
        return []
    summary = f"its PodGroup is refused, because queue {quoted(queue)} holds other queues"
    same = [entry for entry in work.findings if entry.rule in _LEAF_RULES]
    return [
        Cause("queue-not-leaf", summary, "Submit the work to a queue that has no children.", findings=same)
    ]


async def stopped_scheduler(work: Work) -> list[Cause]:
    """A fault in the tree of Queues, anywhere in the cluster, with which the scheduler places nothing."""
    inquiry, cluster = work.inquiry, work.inquiry.cluster
    if not (inherits(cluster) and cluster.can_list(QUEUES)):
        return []

    def keep_if_misplaced(group: Json) -> None:
        if holds_queues(section(group, "spec").get("queue") or DEFAULT_QUEUE, cluster):
            inquiry.judge.stores.add(group)

    await inquiry.reader.collect(POD_GROUP.within(""), POD_GROUP.kind, keep_if_misplaced)
    faults = [fault for fault in (*held_up_parents(cluster), *tree_faults(cluster)) if fault.stops_scheduler]
    return [
        Cause(
            "scheduler-stopped",
            f"the scheduler places nothing in any queue while {fault.problem}",
            f"Ask an administrator to {fault.repair}.",
        )
        for fault in faults[:_MAX_FAULTS]
    ]


def may_hold_to_queues(cluster: Cluster) -> bool:
    """Whether the scheduler may keep work within its queue's limits. Few tenants can read its ConfigMap."""
    return cluster.scheduler.capability or not cluster.scheduler.is_known


async def full_queue(work: Work, needed: Amounts) -> list[Cause]:
    """The work's queue, or an ancestor, if its capability has no room for `needed` beside what it holds."""
    cluster, names = work.inquiry.cluster, [work.queue_name]
    if not may_hold_to_queues(cluster):
        return []
    if inherits(cluster) and cluster.can_list(QUEUES):
        names = [queue.name for queue in cluster.path_to_root(work.queue_name)]
    for name in names:
        if isinstance(queue := await work.inquiry.reader.get(QUEUE, "", name), Absent):
            continue
        allocated = amounts(section(queue, "status").get("allocated"))
        for resource, limit in limits_in(amounts(section(queue, "spec").get("capability"))).items():
            more, used = needed.get(resource, 0), allocated.get(resource, 0)
            if more and used + more > limit:
                return [await _over_capability(work, name_of(queue), resource, limit, used, more)]
    return []


async def _over_capability(work: Work, name: str, resource: str, limit: int, used: int, more: int) -> Cause:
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


def _subtree(work: Work, top: str) -> set[str]:
    """The queues whose work counts against this one."""
    cluster = work.inquiry.cluster
    if top == work.queue_name:
        return {top}
    names = cluster.queues.keys()
    return {n for n in names if top == ROOT_QUEUE or any(q.name == top for q in cluster.lineage(n))}
