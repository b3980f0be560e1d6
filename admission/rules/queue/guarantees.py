"""A Queue's guarantee against the nodes that have to honour it."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import NODES, QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, Cluster
from admission.cluster.scheduler import QUEUE_PLUGINS
from admission.findings import Finding, key_path
from admission.kube.quantity import show
from admission.request import Request
from admission.rule import WARN, rule
from admission.rules.capacity.capability import inherits, knows_nodes, scheduler_of
from admission.rules.capacity.guarantees import is_reserved_on_nodes
from admission.rules.queue import strict_tree
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.volcano.versions import EXCESS_GUARANTEES_TOLERATED


@rule("queue-guarantee-fits", WARN, added=True, reads=[SCHEDULER_CONFIGS, NODES, QUEUES], best_effort=True)
def guarantee_fits(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A guarantee that, alone or with the other queues', is more than today's nodes have.

    The scheduler can't honour it, and leaves nothing for the queues that have no guarantee. Lower it, or add
    nodes.
    """
    queue, scheduler = request.obj, scheduler_of(cluster)
    if not queue.spec.guarantee.resource or queue.name == ROOT_QUEUE or not knows_nodes(cluster):
        return
    reserves = scheduler.capability or not QUEUE_PLUGINS.isdisjoint(scheduler.gates)
    # On a release whose scheduler stops at such a tree, queue-root-capability says so.
    if not reserves or (inherits(cluster) and strict_tree.is_strict(cluster)):
        return
    cached = cluster.queues.get(queue.name)
    before = request.old.spec.amounts("guarantee") if request.old is not None else {}
    for resource, amount in queue.spec.amounts("guarantee").items():
        if amount <= before.get(resource, 0) or not is_reserved_on_nodes(resource):
            continue
        nodes, others = cluster.ledger.registered.get(resource, 0), 0
        # In a tree, a parent's guarantee includes its children's, and root need not be the nodes.
        if not inherits(cluster):
            others = cluster.ledger.guarantees.total.get(resource, 0)
            others -= cached.guarantee.get(resource, 0) if cached else 0
        if amount + others > nodes:
            beside = f", with the {show(others)} guaranteed to other queues," if others else ""
            yield Finding(
                key_path(RESOURCE_PATHS["guarantee"], resource),
                f"{show(amount)}{beside} is more than the {show(nodes)} that today's nodes have, so"
                f" {_consequence(cluster)}; lower it to {show(max(nodes - others, 0))} or less, or add nodes",
                fault="above the nodes",
                excess=amount + others - nodes,
            )


def _consequence(cluster: Cluster) -> str:
    if inherits(cluster):
        return "it can't be honoured"
    if cluster.settings.volcano.lacks(EXCESS_GUARANTEES_TOLERATED):
        return "this release's scheduler crashes"
    return "a queue without a guarantee gets none of it"
