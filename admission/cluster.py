"""The read-only view of the cluster that rules get, and the little that is kept of each object in it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from sys import intern
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import msgspec

from admission.kube import quantity
from admission.settings import Settings

if TYPE_CHECKING:
    from admission.rules.pod.resource_groups import ResourceGroup

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Json = dict[str, Any]
# Resource name -> nano-units.
Amounts = Mapping[str, int]

ROOT_QUEUE = "root"
DEFAULT_QUEUE = "default"
HIERARCHY = "volcano.sh/hierarchy"
QUEUE_NAME = "scheduling.volcano.sh/queue-name"


class Table(Protocol[T_co]):
    """Items by `namespace/name`, or by name alone for a cluster-scoped kind."""

    def get(self, key: str) -> T_co | None: ...
    def keys(self) -> Collection[str]: ...
    def values(self) -> Collection[T_co]: ...
    def by(self, index: str, value: str) -> Collection[T_co]: ...


@dataclass(frozen=True, eq=False)
class Cache(Generic[T]):
    """A collection that rules read, and what to keep of each object in it."""

    api_version: str
    kind: str
    plural: str
    project: Callable[[Json], T | None]
    indexes: Mapping[str, Callable[[T], Iterable[str]]] = field(default_factory=dict)
    metadata_only: bool = False


def amounts(quantities: Mapping[str, quantity.Quantity] | None) -> Amounts:
    """The entries that are quantities, parsed."""
    parsed = ((name, quantity.parse(value)) for name, value in (quantities or {}).items())
    return {intern(name): amount for name, amount in parsed if amount is not None}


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


def _project_queue(obj: Json) -> CachedQueue:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    return CachedQueue(
        name=metadata["name"],
        parent="" if metadata["name"] == ROOT_QUEUE else spec.get("parent") or ROOT_QUEUE,
        state=status.get("state") or "",
        capability=amounts(spec.get("capability")),
        deserved=amounts(spec.get("deserved")),
        guarantee=amounts((spec.get("guarantee") or {}).get("resource")),
        has_pods=bool(amounts(status.get("allocated")).get("pods")),
        hierarchy=(metadata.get("annotations") or {}).get(HIERARCHY, ""),
    )


class CachedPodGroup(msgspec.Struct, frozen=True, gc=False):
    queue: str


def _project_pod_group(obj: Json) -> CachedPodGroup:
    return CachedPodGroup(queue=intern((obj.get("spec") or {}).get("queue") or DEFAULT_QUEUE))


class CachedNamespace(msgspec.Struct, frozen=True, gc=False):
    queue: str


def _project_namespace(obj: Json) -> CachedNamespace:
    return CachedNamespace(queue=(obj["metadata"].get("annotations") or {}).get(QUEUE_NAME, ""))


QUEUES: Cache[CachedQueue] = Cache(
    "scheduling.volcano.sh/v1beta1", "Queue", "queues", _project_queue, {"parent": lambda q: (q.parent,)}
)
POD_GROUPS = Cache("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", _project_pod_group)
NAMESPACES = Cache("v1", "Namespace", "namespaces", _project_namespace, metadata_only=True)


@dataclass(slots=True)
class Cluster:
    settings: Settings
    queues: Table[CachedQueue]
    pod_groups: Table[CachedPodGroup]
    namespaces: Table[CachedNamespace]
    resource_groups: tuple[ResourceGroup, ...] = ()
    # False when the view holds only some of the cluster's objects, so that absence proves nothing.
    complete: bool = True

    def children(self, queue: str) -> Collection[CachedQueue]:
        return self.queues.by("parent", queue)
