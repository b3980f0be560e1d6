"""Restores the fields that an update drops from a Queue, if defaulting or Volcano's controller set them."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import HIERARCHY, ROOT_QUEUE, Cluster
from admission.findings import Finding, key_path, quoted
from admission.patch import Add, pointer_token
from admission.request import Request
from admission.rule import ENFORCE, rule
from admission.rules.queue.defaults import defaults
from admission.rules.queue.model import HIERARCHY_WEIGHTS, Queue
from admission.rules.updates import as_before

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


@rule("queue-update-loss", ENFORCE, added=True)
def lost_annotations(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """An update that undoes an annotation which Volcano relies on.

    The queue would get another share, or would not reopen with its parent. Write the value that the message
    gives, or have /queues/mutate called on updates, which puts it back.
    """
    assert request.old is not None
    restored = {operation.path: operation.value for operation in restore(request, cluster)}
    old = request.old.metadata.annotations
    for key in (HIERARCHY, HIERARCHY_WEIGHTS):
        if old.get(HIERARCHY) and (value := restored.get(_pointer(key))):
            message = f"this update would take the queue out from under root; write {quoted(value)}"
            yield Finding(key_path("metadata.annotations", key), message)
    if old.get(_CLOSED_BY_PARENT) == "true" and _CLOSED_BY_PARENT not in request.obj.metadata.annotations:
        yield Finding(
            key_path("metadata.annotations", _CLOSED_BY_PARENT),
            'this update would drop it, and the queue would not reopen with its parent; write "true"',
        )


def _pointer(annotation: str) -> str:
    return f"{_ANNOTATIONS}/{pointer_token(annotation)}"
