"""Defaults for a Queue."""

from admission.cluster import HIERARCHY, ROOT_QUEUE, Cluster
from admission.engine import Add, Request
from admission.engine.patch import pointer_token
from admission.rules.queue.model import NO_SPEC, Queue
from admission.volcano.names import HIERARCHY_WEIGHTS


def defaults(request: Request[Queue], cluster: Cluster) -> list[Add]:
    spec, annotations = request.obj.spec, request.obj.metadata.annotations
    patch = [Add("/spec", {})] if spec is NO_SPEC else []
    if spec.reclaimable is None:
        patch.append(Add("/spec/reclaimable", True))
    if not spec.weight:
        patch.append(Add("/spec/weight", 1))
    path, weights = annotations.get(HIERARCHY), annotations.get(HIERARCHY_WEIGHTS)
    if path and weights and path.partition("/")[0] != ROOT_QUEUE:
        patch.append(Add(f"/metadata/annotations/{pointer_token(HIERARCHY)}", f"{ROOT_QUEUE}/{path}"))
        patch.append(Add(f"/metadata/annotations/{pointer_token(HIERARCHY_WEIGHTS)}", f"1/{weights}"))
    return patch
