"""Which other writes a Queue's write can race with."""

from admission.cluster import ROOT_QUEUE, Cluster
from admission.cluster.bounds import bounded_name
from admission.engine import DELETE, Request
from admission.engine.footprint import HAS_WORK, TAKES_WORK, TREE, Footprint
from admission.rules.queue.changes import ancestors_of, is_placed_anew, is_placed_or_resized
from admission.rules.queue.model import Queue


def footprint(operation: str, request: Request[Queue], cluster: Cluster) -> Footprint | None:
    """The footprint of a write that creates, moves, resizes or deletes a Queue."""
    if not is_placed_or_resized(request):
        return None
    queue, is_deletion = request.obj, operation == DELETE
    name, parent = bounded_name(queue.name), bounded_name(queue.parent)
    uid, generation = bounded_name(queue.metadata.uid), queue.metadata.generation
    # The rules compare a queue with its ancestors, siblings and descendants. Any two writes that could
    # clash so share the top-level queue above them. Root's children clash only over what is reserved.
    relatives = {name, parent, *(ancestor.name for ancestor in ancestors_of(request, cluster))} - {ROOT_QUEUE}
    if request.old is not None:
        relatives.update(ancestor.name for ancestor in cluster.lineage(request.old.parent))
    if name == ROOT_QUEUE or queue.spec.guarantee.resource or queue.spec.deserved:
        relatives.add(ROOT_QUEUE)
    tree = [(TREE, each) for each in relatives]
    # The queue that can no longer take work, because it goes or gets a child.
    closed = [name] if is_deletion else [parent] if is_placed_anew(request) and parent != ROOT_QUEUE else []

    def is_seen(cluster: Cluster) -> bool:
        stored = cluster.queues.get(name)
        if is_deletion:
            return stored is None or stored.deleting or stored.uid != uid
        return stored is not None and stored.uid == uid and stored.generation >= generation

    return Footprint(
        ("Queue", name),
        changes=[*tree, *((TAKES_WORK, each) for each in closed)],
        relies_on=[*tree, *((HAS_WORK, each) for each in closed)],
        is_seen=is_seen,
    )
