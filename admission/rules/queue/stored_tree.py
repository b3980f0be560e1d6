"""What is broken in the stored tree of Queues as a whole. Each search takes time in step with the tree."""

from collections.abc import Iterator
from typing import NamedTuple

from admission.cluster import ROOT_QUEUE, CachedQueue, Cluster
from admission.engine import ENFORCE
from admission.findings import listed, quoted
from admission.kube.quantity import show
from admission.kube.resource_names import is_scheduled
from admission.rules.queue import nesting
from admission.rules.queue.strict_tree import is_strict
from admission.volcano import versions

CYCLE, ORPHAN, SUMS, CAPABILITY, WORK_IN_PARENT = "cycle", "orphan", "sums", "capability", "work-in-parent"
# Each kind of fault -> its repair in general. A fault's own repair has the names and figures.
REPAIRS = {
    CYCLE: "give one queue of the loop another parent",
    ORPHAN: "create the missing parent, or give the queue another",
    SUMS: "lower the children's guarantee or deserved amount, or raise the parent's",
    CAPABILITY: "lower the queue's capability, or raise its ancestor's",
    WORK_IN_PARENT: "move the PodGroups to a queue without children, or move the children away",
}


class TreeFault(NamedTuple):
    """One fault of the tree, at the queue whose change would repair it."""

    kind: str
    queue: str
    problem: str
    repair: str
    stops_scheduler: bool


def _move_to_root(queue: str) -> str:
    return f"""`kubectl patch queue {queue} --type=merge -p '{{"spec":{{"parent":"{ROOT_QUEUE}"}}}}'`"""


def tree_faults(cluster: Cluster) -> Iterator[TreeFault]:
    """The loops, the missing parents, and the resources that the rules in force would have refused."""
    if cluster.settings.volcano.has(versions.QUEUE_HIERARCHY):
        yield from _broken_links(cluster)
        yield from _bad_nesting(cluster)


def _broken_links(cluster: Cluster) -> Iterator[TreeFault]:
    done = {ROOT_QUEUE}
    stops = cluster.scheduler.inherits
    for name in sorted(cluster.queues.keys()):
        way_up: dict[str, None] = {}
        while name not in done and name not in way_up and (queue := cluster.queues.get(name)) is not None:
            way_up[name] = None
            name = queue.parent
        names = [*way_up]
        if name in way_up:
            problem = f"parents form a loop ({listed([*names[names.index(name) :], name], ' -> ')})"
            halts = stops and cluster.settings.volcano.has(versions.QUEUE_CYCLE_STOPS_SCHEDULER)
            yield TreeFault(CYCLE, name, problem, f"break it with {_move_to_root(name)}", halts)
        elif name not in done:
            problem = f"the parent {quoted(name)} of queue {quoted(names[-1])} does not exist"
            yield TreeFault(
                ORPHAN, names[-1], problem, f"create it, or run {_move_to_root(names[-1])}", stops
            )
        done.update(way_up)


def _bad_nesting(cluster: Cluster) -> Iterator[TreeFault]:
    strict = is_strict(cluster) and cluster.scheduler.inherits
    checks_sums = nesting.children_sums.rule.mode_under(cluster.settings) is ENFORCE
    checks_capability = strict or nesting.nested_capability.rule.mode_under(cluster.settings) is ENFORCE
    # Each queue comes with the nearest ancestor that limits each resource.
    pending: list[tuple[CachedQueue, dict[str, CachedQueue]]] = [
        (q, {}) for q in cluster.children(ROOT_QUEUE)
    ]
    while pending:
        queue, limiting = pending.pop()
        own = [name for name, amount in queue.capability.items() if amount > 0 and is_scheduled(name)]
        for name in own if checks_capability else ():
            if (above := limiting.get(name)) and queue.capability[name] > (limit := above.capability[name]):
                problem = (
                    f"queue {quoted(queue.name)} has a capability of {show(queue.capability[name])} for"
                    f" {quoted(name)}, and its ancestor {quoted(above.name)} only {show(limit)}"
                )
                yield TreeFault(CAPABILITY, queue.name, problem, REPAIRS[CAPABILITY], strict)
                break
        if children := list(cluster.children(queue.name)):
            for finding, stops in nesting.children_findings(queue.name, queue, cluster):
                if stops or checks_sums:
                    problem = f"at {finding.path} of queue {quoted(queue.name)}, the children's sum is"
                    problem += f" {show(finding.excess)} too high"
                    yield TreeFault(SUMS, queue.name, problem, REPAIRS[SUMS], stops)
                    break
            below = limiting | dict.fromkeys(own, queue)
            pending += [(child, below) for child in children]


def held_up_parents(cluster: Cluster) -> Iterator[TreeFault]:
    """The queues that have both children and a PodGroup, if that stops the scheduler."""
    for name in cluster.queues.keys() if cluster.scheduler.inherits else ():
        if (groups := cluster.pod_groups.by("queue", name)) and cluster.children(name):
            problem = f"queue {quoted(name)} has children, and holds PodGroup {listed(g.key for g in groups)}"
            yield TreeFault(WORK_IN_PARENT, name, problem, REPAIRS[WORK_IN_PARENT], stops_scheduler=True)
