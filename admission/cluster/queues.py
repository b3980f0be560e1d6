"""The caches of Queues and of the scheduler's ConfigMap, and the parsers of our annotations on Queues."""

from fnmatch import fnmatchcase

from admission import kinds
from admission.cluster.bounds import MAX_ENTRIES, MAX_NAMESPACE_PATTERNS, bounded_amounts, bounded_name
from admission.cluster.cache import Cache
from admission.cluster.slots import RUNNING_LIMITS
from admission.documents import numbers
from admission.kube.decoding import Json
from admission.kube.model import Toleration
from admission.kube.names import is_label_value
from admission.kube.tolerations import toleration_for
from admission.names import ALLOWED_NAMESPACES, MAX_JOBS, SCALE_UP, SCALE_UP_TOLERATIONS
from admission.volcano.names import HIERARCHY, ROOT_QUEUE
from admission.volcano.scheduler.config import read_config_map
from admission.volcano.scheduler.queues import CachedQueue, limits_in


def namespace_patterns(annotation: str) -> tuple[str, ...]:
    """The names and globs in an allowed-namespaces annotation."""
    return tuple(item.strip() for item in annotation.split(",") if item.strip())


def is_barred(namespace: str, queue: CachedQueue) -> bool:
    """Whether the queue has allowed-namespaces of its own, and the namespace matches none of them."""
    if not (allowed := queue.allowed_namespaces) or namespace in allowed:
        return False
    globs = (pattern for pattern in allowed if not set(pattern).isdisjoint("*?["))
    return not any(fnmatchcase(namespace, glob) for glob in globs)


def job_limit(annotation: str) -> int | None:
    """The number in an annotation such as max-jobs, or None if it is not a whole number from 0 up."""
    limit = numbers.decimal(annotation.strip())
    return limit if limit is not None and limit >= 0 else None


def scale_up_choice(annotation: str) -> bool | None:
    """The value of a scale-up annotation, or None if it is neither true nor false."""
    return numbers.boolean(annotation.strip())


def listed_taints(annotation: str) -> dict[str, Toleration | None]:
    """Each entry of a scale-up-tolerations annotation, with its toleration, or None if it is misspelt."""
    return {taint: toleration_for(taint) for taint in annotation.replace(",", " ").split()}


def _node_groups(affinity: Json) -> tuple[str, ...] | None:
    """The groups that the scheduler allows. It counts one that a queue only prefers to avoid among them."""
    required, preferred, barred, disliked = (
        {
            bounded_name(name)
            for name in (affinity.get(side) or {}).get(f"{how}DuringSchedulingIgnoredDuringExecution") or ()
        }
        for side in ("nodeGroupAffinity", "nodeGroupAntiAffinity")
        for how in ("required", "preferred")
    )
    if not (required or preferred or barred or disliked):
        return None
    return tuple(sorted(filter(is_label_value, (required | preferred) - barred | disliked))[:MAX_ENTRIES])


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
        weight=spec.get("weight") or 1,
        reclaimable=spec.get("reclaimable") is not False,
        running_limits=tuple(
            (key, limit)
            for key in RUNNING_LIMITS
            if (limit := job_limit(annotations.get(key, ""))) is not None
        ),
        priority=spec.get("priority") or 0,
        created=metadata.get("creationTimestamp") or "",
        node_groups=_node_groups(spec.get("affinity") or {}),
        scale_up_tolerations=tuple(
            filter(None, listed_taints(annotations.get(SCALE_UP_TOLERATIONS, "")).values())
        )[:MAX_ENTRIES],
    )


# Queues are required: every RBAC role that Volcano ships for its webhook may list them, and few rules work
# without them.
QUEUES: Cache[CachedQueue] = Cache(
    kinds.QUEUE, _project, {"parent": lambda queue: (queue.parent,)}, optional=False
)


SCHEDULER_CONFIGS = Cache(kinds.CONFIG_MAP, read_config_map)
