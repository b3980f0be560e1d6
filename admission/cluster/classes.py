"""What is kept of RuntimeClasses and PriorityClasses."""

from collections.abc import Mapping
from itertools import islice

import msgspec
from msgspec.structs import replace

from admission import kinds
from admission.cluster.bounds import MAX_ENTRIES, bounded_amounts
from admission.cluster.cache import Cache
from admission.kube.decoding import Json, decode
from admission.kube.model import Model, PodSpec, Toleration
from admission.kube.quantity import Amounts

DEFAULT_PREEMPTION_POLICY = "PreemptLowerPriority"


class CachedRuntimeClass(msgspec.Struct, frozen=True, gc=False):
    """What a RuntimeClass adds to its pods."""

    overhead: Amounts
    node_selector: Mapping[str, str]
    tolerations: tuple[Toleration, ...]

    def applied_to(self, pod: PodSpec) -> PodSpec:
        """The pod with this class's node selector and tolerations."""
        if not (self.node_selector or self.tolerations):
            return pod
        return replace(
            pod,
            node_selector={**self.node_selector, **pod.node_selector},
            tolerations=(*pod.tolerations, *self.tolerations),
        )


class _Scheduling(Model):
    node_selector: dict[str, str] = msgspec.field(default_factory=dict)
    tolerations: tuple[Toleration, ...] = ()


def _project_runtime_class(obj: Json) -> CachedRuntimeClass:
    scheduling = decode(_Scheduling, msgspec.json.encode(obj.get("scheduling") or {}))
    tolerations = scheduling.tolerations
    # Past the bounds, pods are taken to fit more nodes than they do, which can only spare them a warning.
    return CachedRuntimeClass(
        bounded_amounts((obj.get("overhead") or {}).get("podFixed")),
        dict(islice(scheduling.node_selector.items(), MAX_ENTRIES)),
        tolerations if len(tolerations) <= MAX_ENTRIES else (Toleration(operator="Exists"),),
    )


class CachedPriorityClass(msgspec.Struct, frozen=True, gc=False):
    name: str
    value: int
    preemption_policy: str
    global_default: bool


def _project_priority_class(obj: Json) -> CachedPriorityClass:
    return CachedPriorityClass(
        obj["metadata"]["name"],
        int(obj.get("value") or 0),
        str(obj.get("preemptionPolicy") or DEFAULT_PREEMPTION_POLICY),
        obj.get("globalDefault") is True,
    )


RUNTIME_CLASSES = Cache(kinds.RUNTIME_CLASS, _project_runtime_class)
PRIORITY_CLASSES: Cache[CachedPriorityClass] = Cache(
    kinds.PRIORITY_CLASS,
    _project_priority_class,
    {"default": lambda found: ("true",) if found.global_default else ()},
)
