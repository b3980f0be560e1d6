"""The cache of Queues, and the parsers of our annotations on them."""

from __future__ import annotations

from fnmatch import fnmatchcase

import msgspec

from admission.cluster.bounds import MAX_NAMESPACE_PATTERNS, bounded_amounts, bounded_name
from admission.cluster.cache import Cache, Json
from admission.kube.quantity import Amounts
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.pacing import paced_split
from admission.volcano.gosyntax import numbers
from admission.volcano.names import ROOT_QUEUE

HIERARCHY = "volcano.sh/hierarchy"
OUR_ANNOTATIONS = "vc-admission/"
ALLOWED_NAMESPACES = f"{OUR_ANNOTATIONS}allowed-namespaces"
MAX_JOBS = f"{OUR_ANNOTATIONS}max-jobs"
SCALE_UP = f"{OUR_ANNOTATIONS}scale-up"


class CachedQueue(msgspec.Struct, frozen=True, gc=False):
    """The fields of a Queue that rules read."""

    name: str
    # Empty only for the root queue.
    parent: str
    # Empty until Volcano's controller has seen the Queue.
    state: str
    capability: Amounts
    # The entries of `capability` that the scheduler enforces.
    limits: Amounts
    deserved: Amounts
    guarantee: Amounts
    has_pods: bool
    hierarchy: str
    # Namespace names and globs. Empty if every namespace is allowed.
    allowed_namespaces: tuple[str, ...]
    max_jobs: int | None
    # Whether `vc-admission scale-up` asks for nodes for the gangs in this queue.
    scale_up: bool = False
    uid: str = ""
    generation: int = 0
    # Whether it has been deleted, and only waits for a finalizer.
    deleting: bool = False


def limits_in(capability: Amounts) -> Amounts:
    """The entries of a capability that the scheduler enforces.

    To the scheduler, 0 of cpu or memory means unset, but 0 of anything else is a limit.
    """
    limits = {
        name: amount
        for name, amount in capability.items()
        if (amount > 0 or name not in ("cpu", "memory")) and name != PODS and is_scheduled(name)
    }
    return capability if limits == capability else limits


def namespace_patterns(annotation: str) -> tuple[str, ...]:
    """The names and globs in an allowed-namespaces annotation."""
    return tuple(item.strip() for item in paced_split(annotation, ",") if item.strip())


def is_listed(namespace: str, allowed: tuple[str, ...]) -> bool:
    """Whether the namespace matches one of a Queue's allowed-namespaces."""
    globs = (pattern for pattern in allowed if not set(pattern).isdisjoint("*?["))
    return namespace in allowed or any(fnmatchcase(namespace, glob) for glob in globs)


def job_limit(annotation: str) -> int | None:
    """The number in a max-jobs annotation, or None if it is not a whole number from 0 up."""
    limit = numbers.decimal(annotation.strip())
    return limit if limit is not None and limit >= 0 else None


def scale_up_choice(annotation: str) -> bool | None:
    """The value of a scale-up annotation, or None if it is neither true nor false."""
    return numbers.boolean(annotation.strip())


def _project(obj: Json) -> CachedQueue:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    annotations = metadata.get("annotations") or {}
    capability = bounded_amounts(spec.get("capability"))
    return CachedQueue(
        name=metadata["name"],
        parent="" if metadata["name"] == ROOT_QUEUE else bounded_name(spec.get("parent") or ROOT_QUEUE),
        state=status.get("state") or "",
        capability=capability,
        limits=limits_in(capability),
        deserved=bounded_amounts(spec.get("deserved")),
        guarantee=bounded_amounts((spec.get("guarantee") or {}).get("resource")),
        has_pods=bool(bounded_amounts(status.get("allocated")).get("pods")),
        hierarchy=annotations.get(HIERARCHY, ""),
        allowed_namespaces=namespace_patterns(annotations.get(ALLOWED_NAMESPACES, ""))[
            :MAX_NAMESPACE_PATTERNS
        ],
        max_jobs=job_limit(annotations.get(MAX_JOBS, "")),
        scale_up=bool(scale_up_choice(annotations.get(SCALE_UP, ""))),
        uid=metadata.get("uid", ""),
        generation=metadata.get("generation", 0),
        deleting=bool(metadata.get("deletionTimestamp")),
    )


# Queues are required: every RBAC role that Volcano ships for its webhook may list them, and few rules work
# without them.
QUEUES: Cache[CachedQueue] = Cache(
    "scheduling.volcano.sh/v1beta1",
    "Queue",
    "queues",
    _project,
    {"parent": lambda queue: (queue.parent,)},
    optional=False,
)
