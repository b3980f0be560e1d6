"""A Queue's guarantee against the nodes that have to honour it, and the queues that it takes from."""

from __future__ import annotations

from collections.abc import Iterator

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
from admission.cluster.guarantees import Guarantees
from admission.cluster.scheduler import QUEUE_PLUGINS
from admission.findings import Finding, key_path, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.usage import PODS
from admission.pacing import paced
from admission.request import Request
from admission.rule import ENFORCE, WARN, rule
from admission.rules.capacity.capability import inherits, knows_nodes, with_doubt
from admission.rules.capacity.guarantees import is_reserved_on_nodes, room_of
from admission.rules.queue import strict_tree
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.volcano.versions import EXCESS_GUARANTEES_TOLERATED

_CRASH = "this release's scheduler crashes"
_NEEDED_BY_ALL = ("cpu", "memory")


def _raised(request: Request[Queue], cluster: Cluster) -> Amounts:
    """The guaranteed amounts that are new or higher, if this cluster's scheduler may hold them back."""
    queue, old, scheduler = request.obj, request.old, cluster.scheduler
    reserves = not scheduler.is_known or scheduler.capability or not QUEUE_PLUGINS.isdisjoint(scheduler.gates)
    if not queue.spec.guarantee.resource or queue.name == ROOT_QUEUE or not reserves:
        return {}
    # In a tree, a queue that moves takes its guarantee from other siblings.
    stays = old is not None and (old.parent == queue.parent or not inherits(cluster))
    before = old.spec.amounts("guarantee") if old is not None and stays else {}
    amounts = paced(queue.spec.amounts("guarantee").items())
    return {name: amount for name, amount in amounts if amount > before.get(name, 0)}


def _above_nodes(
    request: Request[Queue], resource: str, amount: int, effect: str, cluster: Cluster
) -> Iterator[Finding]:
    """A finding if the amount, with the other queues' guarantees, is more than today's nodes have."""
    nodes, others = cluster.ledger.registered.get(resource, 0), 0
    # In a tree, a parent's guarantee includes its children's, and root need not be the nodes.
    if not inherits(cluster):
        cached = cluster.queues.get(request.obj.name)
        others = cluster.ledger.guarantees.total.get(resource, 0)
        others -= cached.guarantee.get(resource, 0) if cached else 0
    if amount + others > nodes and knows_nodes(cluster):
        beside = f", with the {show(others)} guaranteed to other queues," if others else ""
        yield Finding(
            key_path(RESOURCE_PATHS["guarantee"], resource),
            f"{show(amount)}{beside} is more than the {show(nodes)} that today's nodes have, so"
            f" {effect}; lower it to {show(max(nodes - others, 0))} or less, or add nodes",
            fault=f"too much {resource}",
            excess=amount + others - nodes,
        )


def _crashes(cluster: Cluster) -> bool:
    return cluster.settings.volcano.lacks(EXCESS_GUARANTEES_TOLERATED)


@rule("queue-guarantee-fits", WARN, added=True, reads=[SCHEDULER_CONFIGS, NODES, QUEUES], best_effort=True)
def guarantee_fits(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A guarantee that, alone or with the other queues', is more than today's nodes have.

    The scheduler can't honour it, and leaves nothing for the queues that have no guarantee. Lower it, or add
    nodes.
    """
    # On a release whose scheduler stops at such a tree, queue-root-capability says so.
    if not cluster.scheduler.is_known or strict_tree.is_strict(cluster):
        return
    effect = "it can't be honoured" if inherits(cluster) else "a queue without a guarantee gets none of it"
    effect = _CRASH if _crashes(cluster) else effect
    for resource, amount in _raised(request, cluster).items():
        for found in (
            _above_nodes(request, resource, amount, effect, cluster) if is_reserved_on_nodes(resource) else ()
        ):
            yield replace(found, repeats=(found.fault,))


@rule(
    "queue-guarantee-starves",
    ENFORCE,
    added=True,
    reads=[NODES, QUEUES],
    consults=[SCHEDULER_CONFIGS, JOBS, POD_GROUPS],
    follows=[SCHEDULER_CONFIGS],
    best_effort=True,
)
def guarantee_starves(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A guarantee that leaves nothing to another queue with unfinished work, or that crashes the scheduler.

    A guarantee is held back even while it is unused, so that work could never start another pod. Volcano
    1.8's scheduler crashes while the guarantees add up to more than the nodes. Lower it, or add nodes first.
    """
    # What a guarantee means in a tree depends on the release.
    is_unclear = cluster.scheduler.hierarchy and not cluster.settings.volcano.is_known
    if is_unclear or not (raised := _raised(request, cluster)):
        return
    queue = request.obj
    written = CachedQueue(
        queue.name, queue.parent, "", {}, {}, {}, queue.spec.amounts("guarantee"), False, "", (), None
    )
    guarantees = cluster.ledger.guarantees.after(cluster.queues.get(queue.name), written)
    for resource, amount in raised.items():
        if _crashes(cluster) and (crashes := list(_above_nodes(request, resource, amount, _CRASH, cluster))):
            yield from (replace(each, message=with_doubt(each.message, cluster)) for each in crashes)
        elif starved := _starved_queue(queue, resource, guarantees, cluster):
            name, whole = starved
            message = (
                f"{show(amount)} would leave queue {quoted(name)} none of the {show(whole)} that it can get"
                " today, and it has unfinished work; lower it, or give that queue a guarantee first"
            )
            path = key_path(RESOURCE_PATHS["guarantee"], resource)
            yield Finding(path, with_doubt(message, cluster), fault=f"too much {resource}")


def _starved_queue(
    queue: Queue, resource: str, guarantees: Guarantees, cluster: Cluster
) -> tuple[str, int] | None:
    """Another queue whose work would get none of the resource, and what it could get without guarantees."""
    # No queue is held to its number of pods. And with no node that has the resource, work waits anyway.
    if resource == PODS or not cluster.ledger.registered.get(resource):
        return None
    for other in paced(list(cluster.queues.values())):
        if other.name in (queue.name, ROOT_QUEUE):
            continue
        room, whole = room_of(other, resource, guarantees, cluster) or (1, 1)
        if room == 0 < whole and _shares_with(queue, other, cluster):
            needs_it = (
                resource in _NEEDED_BY_ALL or resource in w.resources for w in cluster.work_in(other.name)
            )
            if any(needs_it):
                return other.name, whole
    return None


def _shares_with(queue: Queue, other: CachedQueue, cluster: Cluster) -> bool:
    """Whether the queue's guarantee is taken from what the other one could get."""
    if not inherits(cluster):
        return True
    above = cluster.lineage(other.name)
    return all(each.name != queue.name for each in above) and any(
        each.parent == queue.parent for each in above
    )
