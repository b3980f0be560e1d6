"""Defaults for a PodGroup: one for the default queue is routed to the queue that its namespace names."""

from admission.cluster import Cluster
from admission.engine import Add, Request
from admission.volcano.podgroup import NO_SPEC, PodGroupDraft


def defaults(request: Request[PodGroupDraft], cluster: Cluster) -> list[Add]:
    return _set_queue(request.obj, cluster.queue_for(request.namespace, request.obj.spec.queue))


def restore(request: Request[PodGroupDraft], cluster: Cluster) -> list[Add]:
    """The patch for an update, which keeps a routed group in its queue and puts back a dropped status."""
    group, old = request.obj, request.old
    assert old is not None
    is_routed = cluster.queue_for(request.namespace, group.spec.queue) != group.queue
    patch = _set_queue(group, old.queue) if is_routed else []
    if old.status and group.status is None:
        patch.append(Add("/status", old.status))
    return patch


def _set_queue(group: PodGroupDraft, queue: str) -> list[Add]:
    if group.spec is NO_SPEC:
        return [Add("/spec", {"queue": queue})]
    return [] if queue == group.spec.queue else [Add("/spec/queue", queue)]


def namespace_unknown(request: Request[PodGroupDraft], cluster: Cluster) -> bool:
    """Whether the group's queue depends on its Namespace, and that is not in the cache yet."""
    follows = cluster.follows_namespace(request.obj.spec.queue)
    return follows and cluster.namespaces.get(request.namespace) is None
