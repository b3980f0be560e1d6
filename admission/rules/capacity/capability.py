"""Queue capability. Volcano admits a Job that is larger than its queue, and it waits for ever."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, Cluster
from admission.cluster.queues import limits_in
from admission.cluster.scheduler import QUEUE_PLUGINS
from admission.findings import Finding, quoted
from admission.kube.quantity import Amounts, show
from admission.request import Request
from admission.rule import WARN, rule
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import JobGang, Work, gang_of, is_jobs_own, queue_of, smallest_before
from admission.rules.updates import as_before
from admission.volcano import versions


def knows_nodes(cluster: Cluster) -> bool:
    """Whether the view has the cluster's Nodes. No Node at all means unknown, as in a federation."""
    return cluster.complete and len(cluster.nodes.keys()) > 0


def as_root(capability: Amounts) -> Amounts:
    """The limits that a capability sets on root. One with nothing but zeros sets none."""
    limits = limits_in(capability)
    return limits if any(limits.values()) else {}


def root_limits(cluster: Cluster) -> Amounts:
    root = cluster.queues.get(ROOT_QUEUE)
    return as_root(root.capability) if root is not None and root.capability else {}


def inherits(cluster: Cluster) -> bool:
    """Whether the scheduler holds a queue to its ancestors' capabilities."""
    return cluster.scheduler.hierarchy and cluster.settings.volcano.has(versions.QUEUE_HIERARCHY)


def may_inherit(cluster: Cluster) -> bool:
    """Whether the hierarchy is on, or can't be ruled out. A refusal that prevents a halt goes by this."""
    scheduler = cluster.scheduler
    may_be_on = scheduler.hierarchy or not scheduler.is_known
    return may_be_on and cluster.settings.volcano.has(versions.QUEUE_HIERARCHY)


def holds_queues(queue: str, cluster: Cluster) -> bool:
    """Whether this is root or has children. With the hierarchy on, a PodGroup in it stops the scheduler."""
    return queue == ROOT_QUEUE or bool(cluster.children(queue))


def with_doubt(message: str, cluster: Cluster) -> str:
    """The message of a refusal that prevents a halt, with a note if the halt is only possible."""
    note = " (this assumes the worst, as the scheduler's ConfigMap is missing, unreadable or invalid)"
    return message if cluster.scheduler.is_known else message + note


def effective_limits(name: str, cluster: Cluster) -> dict[str, tuple[int, str]]:
    """For each resource, the tightest capability that applies to the queue, and whose it is."""
    if not inherits(cluster):
        queue = cluster.queues.get(name)
        return {resource: (amount, name) for resource, amount in queue.limits.items()} if queue else {}
    chain = [(queue.name, queue.limits) for queue in cluster.lineage(name)]
    volcano = cluster.settings.volcano
    if volcano.has(versions.ROOT_CAPS_SINCE):
        chain.append((ROOT_QUEUE, root_limits(cluster)))
    elif volcano.has(versions.ROOT_CAPABILITY_INHERITED):
        # In these releases, root's capability only fills in what its child leaves unset.
        top = chain[-1][1] if chain else {}
        chain.append((ROOT_QUEUE, {n: amount for n, amount in root_limits(cluster).items() if n not in top}))
    limits: dict[str, tuple[int, str]] = {}
    for owner, capability in chain:
        for resource, amount in capability.items():
            if resource not in limits or amount < limits[resource][0]:
                limits[resource] = amount, owner
    return limits


@rule("fits-queue", WARN, added=True, reads=[SCHEDULER_CONFIGS, QUEUES], best_effort=True)
def fits_queue(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    """A smallest gang above its queue's own or inherited capability.

    Volcano admits it, and it waits for ever. Ask for less, lower `minAvailable`, or use a larger queue.
    """
    queue = queue_of(request, cluster)
    if not (limits := effective_limits(queue, cluster)) or is_jobs_own(request, cluster):
        return
    gang = gang_of(request, cluster)
    if not (exceeded := [item for item in limits.items() if gang.whole.get(item[0], 0) > item[1][0]]):
        return
    # A PodGroup that moves is as new to its queue as one that is created there.
    stays = request.old is not None and queue_of(as_before(request), cluster) == queue
    before = smallest_before(request, cluster) if stays else {}
    # The scheduler checks the capability twice: against the PodGroup's minResources when it enqueues the
    # work, and against the pods when it places them. An updated Job may already be enqueued.
    scheduler = cluster.scheduler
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
