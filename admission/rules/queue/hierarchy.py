"""Rules for the annotations that give a Queue its place in the drf plugin's tree."""

from admission.cluster import HIERARCHY, QUEUES, Cluster
from admission.documents import numbers
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, about_queues, key_path, quoted
from admission.rules.queue.model import Queue
from admission.volcano.names import HIERARCHY_WEIGHTS

_HIERARCHY_PATH = key_path("metadata.annotations", HIERARCHY)


_WEIGHTS_PATH = key_path("metadata.annotations", HIERARCHY_WEIGHTS)


@rule("queue-hierarchy", ENFORCE, added=False)
def hierarchy_weights(request: Request[Queue], cluster: Cluster) -> Findings:
    """Hierarchy annotations that don't match, or a path above another queue's.

    The scheduler's drf plugin builds its tree from them, with queues as leaves. Give one weight above 0 for
    each level of the path, and choose a path with nothing under it.
    """
    annotations = request.obj.metadata.annotations
    path, weights = annotations.get(HIERARCHY, ""), annotations.get(HIERARCHY_WEIGHTS, "")
    if not (path or weights):
        return
    if path.count("/") != weights.count("/"):
        problem = f"{quoted(weights)} needs one weight for each level of {quoted(path)}"
        yield Finding(_WEIGHTS_PATH, problem, fault="count", excess=abs(path.count("/") - weights.count("/")))
    for weight in dict.fromkeys(weights.split("/")):
        if (value := numbers.floating(weight)) is None or value <= 0:
            yield Finding(_WEIGHTS_PATH, f"the weight {quoted(weight)} is not a number above 0")


@hierarchy_weights.also(reads=[QUEUES])
def hierarchy_leaf(request: Request[Queue], cluster: Cluster) -> Findings:
    """A hierarchy path with another queue's path below it."""
    path = request.obj.metadata.annotations.get(HIERARCHY)
    if not path:
        return
    below = f"{path}/"
    for other in cluster.queues.values():
        if other.hierarchy.startswith(below) and other.name != request.obj.name:
            problem = f"queue {quoted(other.name)} lies below {quoted(path)}, at {quoted(other.hierarchy)}"
            yield Finding(
                _HIERARCHY_PATH,
                problem,
                "choose a path with nothing under it",
                subject=about_queues(other.name),
                fault=f"{path} is no leaf",
            )
            return
