"""The patches for a PodGroup: its submitter, and its queue, which its namespace or a limit can overrule."""

from typing import Any

from admission.cluster import JOBS, NAMESPACES, POD_GROUPS, QUEUES, Cache, Cluster
from admission.engine import Add, Operation, Request
from admission.names import HELD, PARKING_QUEUE
from admission.rules.accounts import is_controller
from admission.rules.podgroup.parking import job_may_be_unseen, must_park
from admission.rules.stamps import annotating, stamp
from admission.settings import Settings
from admission.volcano.podgroup import NO_SPEC, PodGroupDraft


def defaults(request: Request[PodGroupDraft], cluster: Cluster) -> list[Operation]:
    group = request.obj
    queue = (
        PARKING_QUEUE
        if must_park(request, cluster)
        else cluster.queue_for(request.namespace, group.spec.queue)
    )
    # The controller copies a Job's stamp, and doesn't know who submitted a plain pod.
    stamped = {} if is_controller(request.user, cluster) else stamp(request, cluster)
    # The Job's other annotation would be out of date here, once the Job is released.
    stamped |= {HELD: None} if cluster.settings.dispatcher else {}
    return [*_set_queue(group, queue), *annotating(group, stamped)]


def restore(request: Request[PodGroupDraft], cluster: Cluster) -> list[Operation]:
    """The patch for an update, which keeps a routed group in its queue and puts back its status and stamp."""
    group, old = request.obj, request.old
    assert old is not None
    routed = cluster.queue_for(request.namespace, group.spec.queue)
    patch = (
        _set_queue(group, routed if old.queue == PARKING_QUEUE else old.queue)
        if routed != group.queue
        else []
    )
    if old.status and group.status is None:
        patch.append(Add("/status", old.status))
    return [*patch, *annotating(group, stamp(request, cluster))]


def _set_queue(group: PodGroupDraft, queue: str) -> list[Add]:
    if group.spec is NO_SPEC:
        return [Add("/spec", {"queue": queue})]
    return [] if queue == group.spec.queue else [Add("/spec/queue", queue)]


def caches_read(settings: Settings) -> tuple[Cache[Any], ...]:
    return (NAMESPACES, QUEUES, JOBS, POD_GROUPS) if settings.dispatcher else (NAMESPACES,)


def awaited(request: Request[PodGroupDraft], cluster: Cluster) -> tuple[Cache[Any], ...]:
    """The cache that lacks the Namespace or the Job on which the group's queue depends, if one does."""
    if (
        cluster.follows_namespace(request.obj.spec.queue)
        and cluster.namespaces.get(request.namespace) is None
    ):
        return (NAMESPACES,)
    return (JOBS,) if request.old is None and job_may_be_unseen(request, cluster) else ()
