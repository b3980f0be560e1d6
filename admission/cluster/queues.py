"""What is kept of Queues."""

from __future__ import annotations

import msgspec

from admission.cluster.cache import Cache, Json
from admission.gosyntax import numbers
from admission.kube.quantity import Amounts, amounts

ROOT_QUEUE = "root"
DEFAULT_QUEUE = "default"
HIERARCHY = "volcano.sh/hierarchy"
OUR_ANNOTATIONS = "vc-admission/"
ALLOWED_NAMESPACES = f"{OUR_ANNOTATIONS}allowed-namespaces"
MAX_JOBS = f"{OUR_ANNOTATIONS}max-jobs"


class CachedQueue(msgspec.Struct, frozen=True, gc=False):
    name: str
    # Empty for root alone.
    parent: str
    # Empty until Volcano's controller has seen the Queue.
    state: str
    capability: Amounts
    deserved: Amounts
    guarantee: Amounts
    has_pods: bool
    hierarchy: str
    # Names and globs. Empty for a queue that is open to all.
    allowed_namespaces: tuple[str, ...]
    max_jobs: int | None


def namespace_patterns(annotation: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in annotation.split(",") if item.strip())


def job_limit(annotation: str) -> int | None:
    limit = numbers.decimal(annotation.strip())
    return limit if limit is not None and limit >= 0 else None


def _project(obj: Json) -> CachedQueue:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    annotations = metadata.get("annotations") or {}
    return CachedQueue(
        name=metadata["name"],
        parent="" if metadata["name"] == ROOT_QUEUE else spec.get("parent") or ROOT_QUEUE,
        state=status.get("state") or "",
        capability=amounts(spec.get("capability")),
        deserved=amounts(spec.get("deserved")),
        guarantee=amounts((spec.get("guarantee") or {}).get("resource")),
        has_pods=bool(amounts(status.get("allocated")).get("pods")),
        hierarchy=annotations.get(HIERARCHY, ""),
        allowed_namespaces=namespace_patterns(annotations.get(ALLOWED_NAMESPACES, "")),
        max_jobs=job_limit(annotations.get(MAX_JOBS, "")),
    )


QUEUES: Cache[CachedQueue] = Cache(
    "scheduling.volcano.sh/v1beta1", "Queue", "queues", _project, {"parent": lambda queue: (queue.parent,)}
)
