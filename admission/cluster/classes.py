"""What is kept of RuntimeClasses and PriorityClasses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import msgspec
from msgspec.structs import replace

from admission.cluster.bounds import MAX_ENTRIES, bounded_amounts
from admission.cluster.cache import Cache, Json
from admission.kube.model import Model, PodSpec, Toleration
from admission.kube.quantity import Amounts
from admission.request import decode

DEFAULT_PREEMPTION_POLICY = "PreemptLowerPriority"


@dataclass(frozen=True)
class CachedRuntimeClass(Mapping[str, int]):
    """What a RuntimeClass adds to its pods. As a mapping it is the overhead, for `runtime_overheads`."""

    overhead: Amounts
    node_selector: Mapping[str, str]
    tolerations: tuple[Toleration, ...]

    def __getitem__(self, resource: str) -> int:
        return self.overhead[resource]

    def __iter__(self) -> Iterator[str]:
        return iter(self.overhead)

    def __len__(self) -> int:
        return len(self.overhead)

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


RUNTIME_CLASSES = Cache("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", _project_runtime_class)
PRIORITY_CLASSES: Cache[CachedPriorityClass] = Cache(
    "scheduling.k8s.io/v1",
    "PriorityClass",
    "priorityclasses",
    _project_priority_class,
    {"default": lambda found: ("true",) if found.global_default else ()},
)
