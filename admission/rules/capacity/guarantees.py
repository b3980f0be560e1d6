"""Work that other queues' guarantees leave no room for. The scheduler holds those back even while idle."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import NODES, QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, CachedQueue, Cluster
from admission.cluster.guarantees import Guarantees
from admission.cluster.scheduler import QUEUE_PLUGINS
from admission.findings import Finding, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.usage import PODS
from admission.pacing import paced
from admission.request import Request
from admission.rule import WARN, rule
from admission.rules.capacity.capability import inherits, knows_nodes, root_limits
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_before, gang_of, is_jobs_own, queue_of
from admission.rules.updates import as_before
from admission.volcano import versions
from admission.volcano.devices import is_counted_on_nodes


def is_reserved_on_nodes(resource: str) -> bool:
    """Whether a guarantee of the resource can be compared with the Nodes."""
    return resource != PODS and is_counted_on_nodes(resource)


def room_of(
    queue: CachedQueue, resource: str, guarantees: Guarantees, cluster: Cluster
) -> tuple[int, int] | None:
    """The most that the queue can get, with and without these guarantees. None if it is unlimited."""
    nodes = cluster.ledger.registered.get(resource, 0) if knows_nodes(cluster) else None
    if not inherits(cluster):
        levels, room = [(queue, guarantees.total)], nodes
    else:
        levels = [
            (q, guarantees.of_children.get(q.parent, {})) for q in reversed(cluster.lineage(queue.name))
        ]
        volcano = cluster.settings.volcano
        if volcano.has(versions.ROOT_CAPS_SINCE):
            room = root_limits(cluster).get(resource)
        else:
            room = nodes if volcano.lacks(versions.UNLIMITED_ROOT_SINCE) else None
    whole = room
    for each, with_siblings in levels:
        if room is not None:
            room = max(room - with_siblings.get(resource, 0), 0) + each.guarantee.get(resource, 0)
        if (limit := each.limits.get(resource)) is not None:
            room = limit if room is None else min(room, limit)
            whole = limit if whole is None else min(whole, limit)
    return None if room is None or whole is None else (room, whole)


def _held_to_queue(gang: Gang | None, cluster: Cluster) -> Amounts:
    """The least that the scheduler has to find room for in the queue before the work starts."""
    scheduler = cluster.scheduler
    if isinstance(gang, JobGang):
        placed_by_volcano = gang.by_volcano and not any(task.pod.node_name for task in gang.tasks)
        return gang.smallest if placed_by_volcano and scheduler.capability else {}
    return {} if gang is None or QUEUE_PLUGINS.isdisjoint(scheduler.gates) else gang.enqueued_as


@rule("fits-beside-guarantees", WARN, added=True, reads=[SCHEDULER_CONFIGS, NODES, QUEUES], best_effort=True)
def fits_beside_guarantees(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    """A smallest gang above what other queues' guarantees leave for its queue.

    A guarantee is held back from every other queue, even while it is unused. Ask for less, use another
    queue, or have the guarantees lowered.
    """
    if not (guaranteed := cluster.ledger.guarantees.total) or is_jobs_own(request, cluster):
        return
    queue = cluster.queues.get(queue_of(request, cluster))
    if queue is None or queue.name == ROOT_QUEUE:
        return
    gang = gang_of(request, cluster)
    # A PodGroup that moves is as new to its queue as one that is created there.
    stays = request.old is not None and queue_of(as_before(request), cluster) == queue.name
    before = _held_to_queue(gang_before(request, cluster), cluster) if stays else {}
    for resource, needed in paced(_held_to_queue(gang, cluster).items()):
        if (
            resource not in guaranteed
            or needed <= before.get(resource, 0)
            or not is_reserved_on_nodes(resource)
        ):
            continue
        room, whole = room_of(queue, resource, cluster.ledger.guarantees, cluster) or (needed, needed)
        # Above `whole`, the guarantees are not the cause, and another rule says what is.
        if room < needed <= whole:
            yield Finding(
                gang.path,
                f"{gang.needs} {figure(resource, needed)}, and other queues' guarantees leave queue"
                f" {quoted(queue.name)} {show(room)} of today's {show(whole)}, so it can't start;"
                " ask for less, or have those guarantees lowered",
                fault=f"{resource} guaranteed to others",
                excess=needed - room,
            )
