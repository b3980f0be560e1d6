"""A PodGroup for the default queue goes to its namespace's queue, if the namespace names one."""

from __future__ import annotations

from admission import versions
from admission.cluster import DEFAULT_QUEUE, Cluster
from admission.patch import Add
from admission.request import Request
from admission.rules.podgroup.model import NO_SPEC, PodGroup


def _follows_namespace(group: PodGroup, cluster: Cluster) -> bool:
    if group.spec.queue == DEFAULT_QUEUE:
        return cluster.settings.volcano_version >= versions.NAMESPACE_REPLACES_DEFAULT_QUEUE
    return not group.spec.queue


def defaults(request: Request[PodGroup], cluster: Cluster) -> list[Add]:
    group = request.obj
    if not _follows_namespace(group, cluster):
        return []
    namespace = cluster.namespaces.get(request.namespace)
    queue = namespace.queue if namespace is not None and namespace.queue else DEFAULT_QUEUE
    if group.spec is NO_SPEC:
        return [Add("/spec", {"queue": queue})]
    return [] if queue == group.spec.queue else [Add("/spec/queue", queue)]


def namespace_unknown(request: Request[PodGroup], cluster: Cluster) -> bool:
    return _follows_namespace(request.obj, cluster) and cluster.namespaces.get(request.namespace) is None
