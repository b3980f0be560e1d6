"""What a request changes in a Queue, and the one update that is exempt from the rules."""

from admission.cluster import ROOT_QUEUE, CachedQueue, Cluster
from admission.engine import Request, once
from admission.rules.accounts import is_scheduler
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.rules.updates import differences


def changed_resources(request: Request[Queue]) -> list[str]:
    """Which of capability, deserved and guarantee an update changes."""
    assert request.old is not None
    changed = {path.partition("[")[0] for path in differences(request.obj.spec, request.old.spec)}
    return [name for name, path in RESOURCE_PATHS.items() if path in changed]


def is_placed_anew(request: Request[Queue]) -> bool:
    """Whether the Queue is created, or moved to another parent."""
    return request.old is None or request.old.parent != request.obj.parent


@once
def ancestors_of(request: Request[Queue], cluster: Cluster) -> list[CachedQueue]:
    """The ancestors that the Queue has after the request, nearest first."""
    return cluster.lineage(request.obj.parent)


def is_placed_or_resized(request: Request[Queue]) -> bool:
    """Whether the Queue is created, is moved, or has its capability, deserved or guarantee changed."""
    return is_placed_anew(request) or bool(changed_resources(request))


def scheduler_resizes_root(request: Request[Queue], cluster: Cluster) -> bool:
    """Whether the scheduler is updating only root's deserved and guarantee, as 1.11 to 1.14.1 often do."""
    if request.old is None or request.obj.name != ROOT_QUEUE or not is_scheduler(request.user, cluster):
        return False
    if request.obj.metadata.annotations != request.old.metadata.annotations:
        return False
    changed = differences(request.obj.spec, request.old.spec)
    return all(path.startswith(("spec.deserved", "spec.guarantee")) for path in changed)
