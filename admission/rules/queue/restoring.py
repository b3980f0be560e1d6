"""What an update of a Queue has to keep: root's resources, and what defaulting or the controller set."""

from admission.cluster import HIERARCHY, ROOT_QUEUE, Cluster
from admission.engine import ENFORCE, OFF, WARN, Add, Request, rule
from admission.engine.patch import pointer_token
from admission.findings import Finding, Findings, key_path, quoted
from admission.rules.queue.changes import changed_resources
from admission.rules.queue.defaults import defaults
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.rules.updates import as_before
from admission.volcano.names import HIERARCHY_WEIGHTS

# This annotation tells the controller to reopen a queue when its parent reopens.
_CLOSED_BY_PARENT = "volcano.sh/closed-by-parent"
_ANNOTATIONS = "/metadata/annotations"


def restore(request: Request[Queue], cluster: Cluster) -> list[Add]:
    """The patch for an update: the defaults that the old Queue had, and what the controller set."""
    new, old = request.obj, request.old
    assert old is not None
    never_had = {default.path for default in defaults(as_before(request), cluster)} - {"/spec"}
    patch = [default for default in defaults(request, cluster) if default.path not in never_had]
    if old.spec.parent == ROOT_QUEUE and not new.spec.parent:
        patch.append(Add("/spec/parent", ROOT_QUEUE))
    closed = old.metadata.annotations.get(_CLOSED_BY_PARENT)
    if closed is not None and not new.metadata.annotations:
        patch.append(Add(_ANNOTATIONS, {_CLOSED_BY_PARENT: closed}))
    elif closed is not None and _CLOSED_BY_PARENT not in new.metadata.annotations:
        patch.append(Add(_pointer(_CLOSED_BY_PARENT), closed))
    return patch


@rule("queue-root-protection", ENFORCE, added=False, until={(1, 10): OFF, (1, 14, 1): WARN})
def root_protection(request: Request[Queue], cluster: Cluster) -> Findings:
    """A change to root's resources.

    They cap every queue, so a slip stops the whole cluster. To allow it, run the webhook with
    `--enable-root-queue-protection=false`.
    """
    if request.obj.name == ROOT_QUEUE and request.old is not None and cluster.settings.root_queue_protection:
        for resources in changed_resources(request):
            problem = "is fixed for root, unless the webhook runs with --enable-root-queue-protection=false"
            yield Finding(RESOURCE_PATHS[resources], problem)


@rule("queue-update-loss", ENFORCE)
def lost_annotations(request: Request[Queue], cluster: Cluster) -> Findings:
    """An update that undoes an annotation which Volcano relies on.

    The queue would get another share, or would not reopen with its parent. Write the value that the message
    gives, or have /queues/mutate called on updates, which puts it back.
    """
    assert request.old is not None
    restored = {operation.path: operation.value for operation in restore(request, cluster)}
    old = request.old.metadata.annotations
    for key in (HIERARCHY, HIERARCHY_WEIGHTS):
        if old.get(HIERARCHY) and (value := restored.get(_pointer(key))):
            problem = "this update would take the queue out from under root"
            yield Finding(key_path("metadata.annotations", key), problem, f"write {quoted(value)}")
    if old.get(_CLOSED_BY_PARENT) == "true" and _CLOSED_BY_PARENT not in request.obj.metadata.annotations:
        yield Finding(
            key_path("metadata.annotations", _CLOSED_BY_PARENT),
            "this update would drop it, and the queue would not reopen with its parent",
            'write "true"',
        )


def _pointer(annotation: str) -> str:
    return f"{_ANNOTATIONS}/{pointer_token(annotation)}"
