"""A Queue's guarantee against the nodes that have to honour it, and the queues that it takes from."""

from msgspec.structs import replace

from admission.cluster import (
    JOBS,
    NODES,
    POD_GROUPS,
    QUEUES,
    ROOT_QUEUE,
    SCHEDULER_CONFIGS,
    CachedQueue,
    Cluster,
)
from admission.engine import ENFORCE, WARN, Request, rule
from admission.findings import Finding, Findings, about_queues, key_path, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.usage import PODS
from admission.rules.queue import strict_tree
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.rules.submission import with_doubt
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.scheduler.model import Scheduler
from admission.volcano.scheduler.queues import Guarantees
from admission.volcano.versions import EXCESS_GUARANTEES_TOLERATED

_CRASH = "this release's scheduler crashes"
_NEEDED_BY_ALL = ("cpu", "memory")


def _raised(request: Request[Queue], cluster: Cluster) -> Amounts:
    """The guaranteed amounts that are new or higher, if this cluster's scheduler may hold them back."""
    queue, old, scheduler = request.obj, request.old, cluster.scheduler.config
    reserves = not scheduler.is_known or scheduler.capability or scheduler.queue_gates
    if not queue.spec.guarantee.resource or queue.name == ROOT_QUEUE or not reserves:
        return {}
    # In a tree, a queue that moves takes its guarantee from other siblings.
    stays = old is not None and (old.parent == queue.parent or not cluster.scheduler.inherits)
    before = old.spec.amounts("guarantee") if old is not None and stays else {}
    amounts = queue.spec.amounts("guarantee").items()
    return {name: amount for name, amount in amounts if amount > before.get(name, 0)}


def _above_nodes(
    request: Request[Queue], resource: str, amount: int, effect: str, cluster: Cluster
) -> Findings:
    """A finding if the amount, with the other queues' guarantees, is more than today's nodes have."""
    nodes, others = cluster.node_index.registered.get(resource, 0), 0
    # In a tree, a parent's guarantee includes its children's, and root need not be the nodes.
    if not cluster.scheduler.inherits:
        cached = cluster.queues.get(request.obj.name)
        others = cluster.guarantees.total.get(resource, 0)
        others -= cached.guarantee.get(resource, 0) if cached else 0
    if amount + others > nodes and cluster.scheduler.nodes is not None:
        beside = f", with the {show(others)} guaranteed to other queues," if others else ""
        yield Finding(
            key_path(RESOURCE_PATHS["guarantee"], resource),
            f"{show(amount)}{beside} is more than the {show(nodes)} that today's nodes have, so {effect}",
            f"lower it to {show(max(nodes - others, 0))} or less, or add nodes",
            fault=f"too much {resource}",
            excess=amount + others - nodes,
        )


def _crashes(cluster: Cluster) -> bool:
    return cluster.settings.volcano.lacks(EXCESS_GUARANTEES_TOLERATED)


@rule(
    "queue-guarantee-starves",
    ENFORCE,
    reads=[NODES, QUEUES],
    consults=[SCHEDULER_CONFIGS, JOBS, POD_GROUPS],
    follows=[SCHEDULER_CONFIGS],
    best_effort=True,
)
def guarantee_starves(request: Request[Queue], cluster: Cluster) -> Findings:
    """A guarantee that leaves nothing to another queue with unfinished work, or that crashes the scheduler.

    A guarantee is held back even while it is unused, so that work could never start another pod. Volcano
    1.8's scheduler crashes while the guarantees add up to more than the nodes. Lower it, or add nodes first.
    """
    # What a guarantee means in a tree depends on the release.
    is_unclear = cluster.scheduler.config.hierarchy and not cluster.settings.volcano.is_known
    if is_unclear or not (raised := _raised(request, cluster)):
        return
    queue = request.obj
    written = CachedQueue(
        queue.name, queue.parent, "", {}, {}, {}, queue.spec.amounts("guarantee"), False, "", (), None
    )
    guarantees = cluster.guarantees.after(cluster.queues.get(queue.name), written)
    for resource, amount in raised.items():
        if _crashes(cluster) and (crashes := list(_above_nodes(request, resource, amount, _CRASH, cluster))):
            yield from (with_doubt(each, cluster) for each in crashes)
        elif starved := _starved_queue(queue, resource, guarantees, cluster):
            name, whole = starved
            problem = (
                f"{show(amount)} would leave queue {quoted(name)} none of the {show(whole)} that it can get"
                " today, and it has unfinished work"
            )
            path = key_path(RESOURCE_PATHS["guarantee"], resource)
            way_out, subject = "lower it, or give that queue a guarantee first", about_queues(name)
            yield with_doubt(
                Finding(path, problem, way_out, subject=subject, fault=f"too much {resource}"), cluster
            )


def _starved_queue(
    queue: Queue, resource: str, guarantees: Guarantees, cluster: Cluster
) -> tuple[str, int] | None:
    """Another queue whose work would get none of the resource, and what it could get without guarantees."""
    # No queue is held to its number of pods. And with no node that has the resource, work waits anyway.
    if resource == PODS or not cluster.node_index.registered.get(resource):
        return None
    scheduler = replace(cluster.scheduler, guarantees=guarantees)
    if _leaves_some_to_all(queue, resource, scheduler, cluster):
        return None
    for other in cluster.queues_in_use():
        # A queue always keeps its own guarantee.
        if other.name in (queue.name, ROOT_QUEUE) or other.guarantee.get(resource, 0) > 0:
            continue
        rooms = scheduler.rooms(other.name, resource)
        if rooms and rooms[0].left == 0 < (whole := rooms[0].whole) and _shares_with(queue, other, cluster):
            needs_it = (
                resource in _NEEDED_BY_ALL or resource in w.resources for w in cluster.work_in(other.name)
            )
            if any(needs_it):
                return other.name, whole
    return None


def _leaves_some_to_all(queue: Queue, resource: str, scheduler: Scheduler, cluster: Cluster) -> bool:
    """Whether the guarantees surely leave some room to each queue that shares with this one."""
    total = scheduler.guarantees.total.get(resource, 0)
    if not scheduler.inherits:
        return total < cluster.node_index.registered[resource]
    # A sibling without a guarantee is the worst off. Below it, at most the other levels' guarantees are lost.
    sibling = CachedQueue("", queue.parent, "", {}, {}, {}, {}, False, "", (), None)
    with_sibling = replace(scheduler, queue_named=lambda name: cluster.queues.get(name) if name else sibling)
    elsewhere = total - scheduler.guarantees.of_children.get(queue.parent, {}).get(resource, 0)
    return all(room.left > elsewhere for room in with_sibling.rooms("", resource)[:1])


def _shares_with(queue: Queue, other: CachedQueue, cluster: Cluster) -> bool:
    """Whether the queue's guarantee is taken from what the other one could get."""
    if not cluster.scheduler.inherits:
        return True
    above = cluster.lineage(other.name)
    return all(each.name != queue.name for each in above) and any(
        each.parent == queue.parent for each in above
    )


@rule("queue-guarantee-fits", WARN, reads=[SCHEDULER_CONFIGS, NODES, QUEUES], best_effort=True)
def guarantee_fits(request: Request[Queue], cluster: Cluster) -> Findings:
    """A guarantee that, alone or with the other queues', is more than today's nodes have.

    The scheduler can't honour it, and leaves nothing for the queues that have no guarantee. Lower it, or add
    nodes.
    """
    # On a release whose scheduler stops at such a tree, queue-root-capability says so.
    if not cluster.scheduler.config.is_known or strict_tree.is_strict(cluster):
        return
    effect = (
        "it can't be honoured"
        if cluster.scheduler.inherits
        else "a queue without a guarantee gets none of it"
    )
    effect = _CRASH if _crashes(cluster) else effect
    for resource, amount in _raised(request, cluster).items():
        for found in (
            _above_nodes(request, resource, amount, effect, cluster) if is_reserved_on_nodes(resource) else ()
        ):
            yield replace(found, repeats=(found.fault,))
