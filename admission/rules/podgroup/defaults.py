"""A PodGroup for the default queue goes to its namespace's queue, if the namespace names one."""

from __future__ import annotations

from admission.cluster import Cluster
from admission.patch import Add
from admission.request import Request
from admission.rules.podgroup.model import NO_SPEC, PodGroup


def defaults(request: Request[PodGroup], cluster: Cluster) -> list[Add]:
    group = request.obj
    queue = cluster.queue_for(request.namespace, group.spec.queue)
    if group.spec is NO_SPEC:
        return [Add("/spec", {"queue": queue})]
    return [] if queue == group.spec.queue else [Add("/spec/queue", queue)]


def namespace_unknown(request: Request[PodGroup], cluster: Cluster) -> bool:
    follows = cluster.follows_namespace(request.obj.spec.queue)
    return follows and cluster.namespaces.get(request.namespace) is None
