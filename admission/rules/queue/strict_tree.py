"""The tree of Queues under the scheduler of Volcano 1.11 to 1.13, with the capacity plugin's enableHierarchy.

That scheduler schedules nothing in any queue while one queue's capability is above its parent's, or the
children of one queue together have more deserved or guaranteed than it has.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from admission.cluster import ROOT_QUEUE, CachedQueue, Cluster
from admission.findings import Finding, Findings, about_queues, key_path, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.resource_names import is_scheduled
from admission.rules.queue.model import Queue
from admission.rules.submission import with_doubt
from admission.volcano import versions
from admission.volcano.scheduler.queues import as_root

_CPU_AND_MEMORY = ("cpu", "memory")


class _QueueResources(NamedTuple):
    capability: Amounts
    deserved: Amounts
    guarantee: Amounts


# A cached Queue, or the one under review.
TreeMember = CachedQueue | _QueueResources


def resources_of(queue: Queue) -> TreeMember:
    """The resources of the Queue under review, in the same form as a cached Queue's."""
    return _QueueResources(*map(queue.spec.amounts, _QueueResources._fields))


def summed_deserved(child: TreeMember, resource: str, ceiling: int, cluster: Cluster) -> int:
    """The amount that the scheduler counts for a child when it sums deserved amounts.

    `ceiling` is the parent's capability for the resource, or 0 if it has none.
    """
    amount = child.deserved.get(resource, 0)
    if cluster.settings.volcano.has(versions.DESERVED_SUMMED_AS_WRITTEN):
        return amount
    return min([amount, *(limit for limit in (child.capability.get(resource, 0), ceiling) if limit > 0)])


def is_strict(cluster: Cluster) -> bool:
    """Whether a badly nested tree stops this cluster's scheduler, or may do so for all that we know."""
    return cluster.settings.volcano.lacks(versions.BAD_NESTING_TOLERATED) and cluster.scheduler.may_inherit


def stops_scheduler(finding: Finding, cluster: Cluster) -> Finding:
    """The finding made non-advisory, with a note that the scheduler would stop."""
    consequence = f"Volcano {cluster.settings.volcano} would then schedule nothing in any queue"
    part = "way_out" if finding.way_out else "problem"
    ending = {part: f"{getattr(finding, part)}; {consequence}"}
    return with_doubt(replace(finding, **ending, advisory=False), cluster)


class _Ceiling(NamedTuple):
    """The highest capability that a queue's children may set."""

    # A resource -> its limit, and the queue that sets it.
    limits: Mapping[str, tuple[int, str]]
    # The queue that forbids every device missing from `limits`. Empty if only the nodes limit such devices.
    barred_by: str = ""

    def limit(self, resource: str) -> tuple[int | None, str] | None:
        """The resource's limit and the queue that sets it, or None if it has no limit.

        The amount is None for a device that is forbidden altogether.
        """
        if resource in self.limits:
            return self.limits[resource]
        return (None, self.barred_by) if self.barred_by and resource not in _CPU_AND_MEMORY else None


def _effective_capability(capability: Amounts) -> Amounts:
    """The entries of a capability that the scheduler treats as set. A 0 is unset only for cpu and memory."""
    return {n: a for n, a in capability.items() if is_scheduled(n) and (a > 0 or n not in _CPU_AND_MEMORY)}


def _uses_root_capability(capability: Amounts, cluster: Cluster) -> bool:
    """Whether the scheduler uses this capability for root, in place of the nodes' total."""
    return cluster.settings.volcano.has(versions.ROOT_CAPABILITY_INHERITED) and bool(as_root(capability))


def _ceiling_under_root(capability: Amounts, cluster: Cluster) -> _Ceiling:
    """The ceiling for root's children, given root's capability."""
    if not _uses_root_capability(capability, cluster):
        return _Ceiling({})
    limits = dict.fromkeys(_CPU_AND_MEMORY, 0) | dict(_effective_capability(capability))
    return _Ceiling({name: (amount, ROOT_QUEUE) for name, amount in limits.items()}, ROOT_QUEUE)


def _ceiling_under(name: str, capability: Amounts, above: _Ceiling, cluster: Cluster) -> _Ceiling:
    """The ceiling for the children of a queue that is itself under `above`."""
    own = {resource: (amount, name) for resource, amount in _effective_capability(capability).items()}
    if cluster.settings.volcano.has(versions.EVERY_CAPABILITY_INHERITED):
        return _Ceiling({**above.limits, **own}, above.barred_by) if own else above
    return _Ceiling({n: above.limits[n] for n in _CPU_AND_MEMORY if n in above.limits} | own, name)


def _excesses(capability: Amounts, ceiling: _Ceiling) -> Iterator[tuple[str, int, int | None, str]]:
    """Each resource that is above the ceiling, with its amount, the limit and the queue that sets it."""
    for resource, amount in _effective_capability(capability).items():
        if (found := ceiling.limit(resource)) is not None and (found[0] is None or amount > found[0]):
            yield resource, amount, *found


def capability_findings(queue: Queue, ancestors: list[CachedQueue], cluster: Cluster) -> Findings:
    """A finding for each capability above its ceiling, in this Queue or in a descendant that it limits."""
    capability = queue.spec.amounts("capability")
    if queue.name == ROOT_QUEUE:
        below = _ceiling_under_root(capability, cluster)
    else:
        root = cluster.queues.get(ROOT_QUEUE)
        ceiling = _ceiling_under_root(root.capability if root else {}, cluster)
        for ancestor in reversed(ancestors):
            ceiling = _ceiling_under(ancestor.name, ancestor.capability, ceiling, cluster)
        for resource, amount, limit, owner in _excesses(capability, ceiling):
            ancestor_name = f"its ancestor {quoted(owner)}"
            if limit is None:
                problem = f"{ancestor_name} has no capability for this resource, so give it one first"
            else:
                problem = f"{show(amount)} is more than the {show(limit)} of {ancestor_name}"
            yield _finding(resource, problem, f"above {owner}", amount - (limit or 0), cluster, owner)
        below = _ceiling_under(queue.name, capability, ceiling, cluster)
    yield from _descendant_findings(queue.name, below, cluster)


def _descendant_findings(top: str, ceiling: _Ceiling, cluster: Cluster) -> Findings:
    # The descendants seen so far. A limit that one of them sets is not caused by `top`, so it is skipped.
    visited: set[str] = set()
    pending = [(child, ceiling) for child in cluster.children(top)]
    while pending:
        descendant, ceiling = pending.pop()
        if descendant.name == top:
            continue
        visited.add(descendant.name)
        for resource, amount, limit, owner in _excesses(descendant.capability, ceiling):
            if owner in visited:
                continue
            theirs = f"the {show(amount)} of its descendant {quoted(descendant.name)}"
            if limit is None:
                problem = f"is not set in {quoted(owner)}, which must list at least {theirs}"
            else:
                source = "" if owner == top else f", inherited from {quoted(owner)},"
                problem = f"{show(limit)}{source} is less than {theirs}"
            fault, excess = f"below {descendant.name}", amount - (limit or 0)
            yield _finding(resource, problem, fault, excess, cluster, descendant.name, owner)
        if children := cluster.children(descendant.name):
            below = _ceiling_under(descendant.name, descendant.capability, ceiling, cluster)
            pending += [(child, below) for child in children]


def node_findings(queue: Queue, cluster: Cluster) -> Findings:
    """A finding for each amount above the nodes' total, where the scheduler uses that total for root's."""
    root, nodes, own = cluster.queues.get(ROOT_QUEUE), cluster.node_index.registered, resources_of(queue)
    if root is None or not _uses_root_capability(root.capability, cluster):
        for resource, amount in _effective_capability(own.capability).items():
            if amount > (today := nodes.get(resource, 0)):
                problem = f"{show(amount)} is more than the {show(today)} that today's nodes have"
                yield _finding(resource, problem, "above the nodes", amount - today, cluster)
    if queue.parent != ROOT_QUEUE or not own.deserved:
        return
    children = [own, *(child for child in cluster.children(ROOT_QUEUE) if child.name != queue.name)]
    # The scheduler sets root's deserved amounts to the nodes' total. From 1.13 it keeps higher ones.
    kept = root.deserved if root and cluster.settings.volcano.has(versions.ROOT_CAPABILITY_INHERITED) else {}
    for resource in filter(is_scheduled, own.deserved):
        room = max(nodes.get(resource, 0), kept.get(resource, 0))
        total = sum(summed_deserved(child, resource, room, cluster) for child in children)
        if total > room and own.deserved[resource] > 0:
            problem = f"root's children would have {show(total)} together, and the cluster has {show(room)}"
            path = key_path("spec.deserved", resource)
            yield stops_scheduler(
                Finding(path, problem, fault="above the nodes", excess=total - room), cluster
            )


def _finding(resource: str, problem: str, fault: str, excess: int, cluster: Cluster, *queues: str) -> Finding:
    path = key_path("spec.capability", resource)
    return stops_scheduler(
        Finding(path, problem, subject=about_queues(*queues), fault=fault, excess=excess), cluster
    )
