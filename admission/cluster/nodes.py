"""What is kept of Nodes: their size, labels and lasting taints, and nothing that a heartbeat changes."""

from functools import lru_cache
from sys import intern

from admission import kinds
from admission.cluster.bounds import bounded_amounts, bounded_name
from admission.cluster.cache import Cache
from admission.kube.decoding import Json
from admission.kube.quantity import UNIT, parse
from admission.kube.taints import Taint, is_lasting
from admission.volcano.scheduler.node_index import CachedNode

# The keys and values of one Node's labels together. Hardware discovery can add some 10,000.
_MAX_LABEL_CHARACTERS = 24_000
_MAX_TAINTS = 32
# A resource -> the annotation with the extra amount that Volcano's scheduler may use, and its unit.
_OVERSUBSCRIPTION = {
    "cpu": ("volcano.sh/oversubscription-cpu", 1000),
    "memory": ("volcano.sh/oversubscription-memory", 1),
}


@lru_cache(maxsize=64)
def _shared(keys: tuple[str, ...]) -> tuple[str, ...]:
    """One copy of a tuple of keys for all the Nodes that have it."""
    return tuple(map(intern, keys))


def _labels(labels: dict[str, str]) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
    if sum(map(len, labels)) + sum(map(len, labels.values())) > _MAX_LABEL_CHARACTERS:
        return None, ()
    keys = _shared(tuple(sorted(labels)))
    return keys, tuple([intern(labels[key]) for key in keys])


def _taints(written: list[Json]) -> tuple[Taint, ...]:
    taints = (
        Taint(bounded_name(t.get("key") or ""), bounded_name(t.get("value") or ""), t.get("effect") or "")
        for t in written[:_MAX_TAINTS]
    )
    # The API server allows one taint for each key and effect.
    return tuple({(taint.key, taint.effect): taint for taint in taints if is_lasting(taint)}.values())


def _oversubscribed(annotations: dict[str, str]) -> tuple[tuple[str, int], ...]:
    return tuple(
        (resource, extra // parts)
        for resource, (key, parts) in _OVERSUBSCRIPTION.items()
        if (extra := parse(annotations.get(key, "")) or 0) >= UNIT
    )


def _project_node(obj: Json) -> CachedNode:
    metadata, status = obj.get("metadata") or {}, obj.get("status") or {}
    conditions = status.get("conditions") or ()
    return CachedNode(
        {intern(name): amount for name, amount in bounded_amounts(status.get("allocatable")).items()},
        any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions),
        bounded_name(metadata.get("name") or ""),
        *_labels(metadata.get("labels") or {}),
        _taints((obj.get("spec") or {}).get("taints") or []),
        _oversubscribed(metadata.get("annotations") or {}),
    )


NODES = Cache(kinds.NODE, _project_node)
