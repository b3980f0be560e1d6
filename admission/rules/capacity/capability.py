"""Queue capability. Volcano admits a Job that is larger than its queue, and it waits for ever."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from admission import versions
from admission.cluster import ROOT_QUEUE, Cluster
from admission.cluster.queues import limits_in
from admission.cluster.scheduler import QUEUE_PLUGINS, SchedulerConfig
from admission.findings import Finding, key_path, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.resource_names import is_scheduled
from admission.request import Request
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import JobGang, Work, gang_of, is_jobs_own, queue_of, smallest_before
from admission.rules.queue import strict_tree
from admission.rules.queue.model import Queue
from admission.rules.queue.tree import lineage
from admission.rules.updates import as_before


def scheduler_of(cluster: Cluster) -> SchedulerConfig:
    """The scheduler's configuration, as the cluster's release reads it."""
    return cluster.scheduler.on(cluster.settings.volcano)


def knows_nodes(cluster: Cluster) -> bool:
    """Whether we see the Nodes. With none at all they are elsewhere, as behind a federation's API server."""
    return cluster.complete and len(cluster.nodes.keys()) > 0


def _as_root(capability: Amounts) -> Amounts:
    """A root with nothing but zeros counts as one without a capability."""
    limits = limits_in(capability)
    return limits if any(limits.values()) else {}


def root_limits(cluster: Cluster) -> Amounts:
    root = cluster.queues.get(ROOT_QUEUE)
    return _as_root(root.capability) if root is not None and root.capability else {}


def inherits(cluster: Cluster) -> bool:
    """Whether the scheduler holds a queue to its ancestors' capabilities."""
    return cluster.scheduler.hierarchy and cluster.settings.volcano.has(versions.QUEUE_HIERARCHY)


def effective_limits(name: str, cluster: Cluster) -> dict[str, tuple[int, str]]:
    """For each resource, the tightest capability that applies to the queue, and whose it is."""
    if not inherits(cluster):
        queue = cluster.queues.get(name)
        return {resource: (amount, name) for resource, amount in queue.limits.items()} if queue else {}
    chain = [(queue.name, queue.limits) for queue in lineage(name, cluster)]
    volcano = cluster.settings.volcano
    if volcano.has(versions.ROOT_CAPS_SINCE):
        chain.append((ROOT_QUEUE, root_limits(cluster)))
    elif volcano.has(versions.ROOT_CAPABILITY_INHERITED):
        # There, root's capability only fills in what its child leaves unset.
        top = chain[-1][1] if chain else {}
        chain.append((ROOT_QUEUE, {n: amount for n, amount in root_limits(cluster).items() if n not in top}))
    limits: dict[str, tuple[int, str]] = {}
    for owner, capability in chain:
        for resource, amount in capability.items():
            if resource not in limits or amount < limits[resource][0]:
                limits[resource] = amount, owner
    return limits


def fits_queue(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    queue = queue_of(request, cluster)
    if not (limits := effective_limits(queue, cluster)) or is_jobs_own(request, cluster):
        return
    gang = gang_of(request, cluster)
    if not (exceeded := [item for item in limits.items() if gang.whole.get(item[0], 0) > item[1][0]]):
        return
    # A PodGroup that moves is as new to its queue as one that is created there.
    stays = request.old is not None and queue_of(as_before(request), cluster) == queue
    before = smallest_before(request, cluster) if stays else {}
    # Pods are held to the capability when they are placed. What a PodGroup states counts only at the
    # gate, which an updated Job may be past.
    scheduler = scheduler_of(cluster)
    has_gate = not QUEUE_PLUGINS.isdisjoint(scheduler.gates)
    gated = has_gate and request.old is None
    if isinstance(gang, JobGang):
        least = gang.smallest if gang.by_volcano and scheduler.capability else {}
    else:
        least = gang.enqueued_as if has_gate else {}
    fate = "it will never start" if request.old is None else "it will never start at that size"
    for resource, (limit, owner) in exceeded:
        if (needed := least.get(resource, 0)) > max(limit, before.get(resource, 0)):
            problem, advisory = f"{gang.needs} {figure(resource, needed)}", False
        elif gated and (needed := gang.enqueued_as.get(resource, 0)) > limit:
            problem, advisory = f"Volcano sizes this gang at {figure(resource, needed)}", True
        else:
            continue
        source = "" if owner == queue else f" (the capability of its ancestor {quoted(owner)})"
        message = f"{problem}, and queue {quoted(queue)} allows {show(limit)}{source}, so {fate}"
        fault = f"{resource} above {owner}{' as Volcano sizes it' if advisory else ''}"
        yield Finding(gang.path, message, advisory, fault, excess=needed - limit)


def root_capability(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    if not inherits(cluster):
        return
    volcano, own = cluster.settings.volcano, request.obj.spec.amounts("capability")
    if request.obj.name == ROOT_QUEUE:
        if not (limits := _as_root(own)):
            return
        if volcano.has(versions.ROOT_CAPS_SINCE):
            yield from _root_findings(limits, cluster)
        elif volcano.has(versions.ROOT_CAPABILITY_INHERITED):
            yield from _left_out(limits, ("cpu", "memory"), "a queue that sets none inherits 0")
    elif volcano.has(versions.ROOT_CAPS_SINCE):
        yield from _above_root(own, cluster)
    elif strict_tree.is_strict(cluster) and knows_nodes(cluster):
        yield from strict_tree.node_findings(request.obj, cluster)


def _above_root(capability: Amounts, cluster: Cluster) -> Iterator[Finding]:
    if not (ceiling := root_limits(cluster)):
        return
    for resource, amount in limits_in(capability).items():
        if amount > (limit := ceiling.get(resource, 0)):
            message = f"{show(amount)} is more than root's {show(limit)}, which is all that the queue can get"
            path = key_path("spec.capability", resource)
            yield Finding(path, message, fault="above root", excess=amount - limit)


def _root_findings(own: Amounts, cluster: Cluster) -> Iterator[Finding]:
    wanted = dict.fromkeys(("cpu", "memory"))
    wanted |= {name: None for name in cluster.ledger.registered if "/" in name}
    for child in list(cluster.children(ROOT_QUEUE)):
        for resource, amount in child.limits.items():
            if amount > 0:
                wanted[resource] = None
            if amount > (limit := own.get(resource, amount)):
                message = f"{show(limit)} is less than the {show(amount)} of queue {quoted(child.name)}"
                yield Finding(
                    key_path("spec.capability", resource),
                    f"{message}, which can then get no more",
                    fault=f"below {child.name}",
                    excess=amount - limit,
                )
    yield from _left_out(own, wanted, "under root that counts as 0")


def _left_out(own: Amounts, wanted: Iterable[str], effect: str) -> Iterator[Finding]:
    # One finding a resource, so that an update which adds some of them brings in nothing new.
    for name in wanted:
        if name not in own and is_scheduled(name):
            message = f"leaves out {quoted(name)}; {effect}, so no work that asks for it starts"
            yield Finding("spec.capability", message)
