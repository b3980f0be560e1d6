"""What an update changes in a Queue, by meaning, and the updates that are never judged."""

from __future__ import annotations

from msgspec.structs import replace

from admission.cluster import HIERARCHY, ROOT_QUEUE, Cluster
from admission.cluster.queues import OUR_ANNOTATIONS
from admission.request import Request
from admission.rules.queue.model import HIERARCHY_WEIGHTS, NO_SPEC, RESOURCE_PATHS, Queue, QueueSpec
from admission.rules.updates import alike


def changed_resources(request: Request[Queue]) -> list[str]:
    """Which of capability, deserved and guarantee an update changes."""
    assert request.old is not None
    new, old = request.obj.spec, request.old.spec
    return [
        name
        for name in RESOURCE_PATHS
        if new.written(name) != old.written(name)
        and (new.amounts(name) != old.amounts(name) or new.written(name).keys() != old.written(name).keys())
    ]


def is_placed_anew(request: Request[Queue]) -> bool:
    """Whether the Queue is created or moved."""
    return request.old is None or request.old.parent != request.obj.parent


def is_placed_or_resized(request: Request[Queue]) -> bool:
    return is_placed_anew(request) or bool(changed_resources(request))


def harmless_update(request: Request[Queue], cluster: Cluster) -> bool:
    new, old = request.obj, request.old
    if old is None or is_placed_anew(request) or _annotations(new) != _annotations(old):
        return False
    if not alike(_rest(new.spec), _rest(old.spec)):
        return False
    changed = changed_resources(request)
    # Schedulers from 1.11 to 1.14.1 rewrite root's deserved and guarantee in every cycle.
    by_scheduler = request.obj.name == ROOT_QUEUE and _is_scheduler(request.user, cluster)
    return not changed or (by_scheduler and "capability" not in changed)


def _annotations(queue: Queue) -> dict[str, str]:
    """Those that rules judge."""
    return {
        key: value
        for key, value in queue.metadata.annotations.items()
        if key in (HIERARCHY, HIERARCHY_WEIGHTS) or key.startswith(OUR_ANNOTATIONS)
    }


def _rest(spec: QueueSpec) -> QueueSpec:
    return replace(spec, parent="", capability={}, deserved={}, guarantee=NO_SPEC.guarantee)


def _is_scheduler(user: str, cluster: Cluster) -> bool:
    """The chart names the scheduler's account `<release>-scheduler`."""
    accounts = f"system:serviceaccount:{cluster.settings.webhook_namespace}:"
    return user.startswith(accounts) and user.endswith("-scheduler")
