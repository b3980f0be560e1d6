"""The hierarchy annotations, which the scheduler's drf plugin reads."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import HIERARCHY, Cluster
from admission.findings import Finding, key_path, quoted
from admission.gosyntax import numbers
from admission.request import Request
from admission.rules.queue.model import HIERARCHY_WEIGHTS, Queue

_PATH = key_path("metadata.annotations", HIERARCHY)
_WEIGHTS = key_path("metadata.annotations", HIERARCHY_WEIGHTS)


def hierarchy_weights(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    annotations = request.obj.metadata.annotations
    path, weights = annotations.get(HIERARCHY, ""), annotations.get(HIERARCHY_WEIGHTS, "")
    if not (path or weights):
        return
    if path.count("/") != weights.count("/"):
        message = f"{quoted(weights)} needs one weight for each level of {quoted(path)}"
        yield Finding(_WEIGHTS, message, fault="count", excess=abs(path.count("/") - weights.count("/")))
    for weight in dict.fromkeys(weights.split("/")):
        if (value := numbers.floating(weight)) is None or value <= 0:
            yield Finding(_WEIGHTS, f"the weight {quoted(weight)} is not a number above 0")


def hierarchy_leaf(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    path = request.obj.metadata.annotations.get(HIERARCHY)
    if not path:
        return
    below = f"{path}/"
    for other in cluster.queues.values():
        if other.hierarchy.startswith(below) and other.name != request.obj.name:
            message = f"queue {quoted(other.name)} lies below {quoted(path)}, at {quoted(other.hierarchy)}"
            yield Finding(
                _PATH, f"{message}; choose a path with nothing under it", fault=f"{path} is no leaf"
            )
            return
