"""The typed view of a Queue."""

from typing import Any

from msgspec import field

from admission.cluster import ROOT_QUEUE
from admission.kube.model import Int32, Model, ObjectMeta
from admission.kube.quantity import Amounts, Quantity, amounts

# The name of each of a Queue's three resource lists -> its field path.
RESOURCE_PATHS = {
    "capability": "spec.capability",
    "deserved": "spec.deserved",
    "guarantee": "spec.guarantee.resource",
}


class Guarantee(Model):
    resource: dict[str, Quantity] = field(default_factory=dict)


class NodeGroups(Model):
    required_during_scheduling_ignored_during_execution: tuple[str, ...] = ()
    preferred_during_scheduling_ignored_during_execution: tuple[str, ...] = ()


class QueueAffinity(Model):
    node_group_affinity: NodeGroups = NodeGroups()
    node_group_anti_affinity: NodeGroups = NodeGroups()


class QueueSpec(Model):
    weight: Int32 = 0
    reclaimable: bool | None = None
    parent: str = ""
    capability: dict[str, Quantity] = field(default_factory=dict)
    deserved: dict[str, Quantity] = field(default_factory=dict)
    guarantee: Guarantee = Guarantee()
    affinity: QueueAffinity = QueueAffinity()
    # No rule reads these fields. They are decoded because Volcano refuses a value of the wrong type.
    priority: Int32 = 0
    type: str = ""
    dequeue_strategy: str = ""
    extend_clusters: tuple[Any, ...] = ()

    def written(self, resources: str) -> dict[str, Quantity]:
        """The resource list with this name (a key of `RESOURCE_PATHS`), as the user wrote it."""
        if resources == "guarantee":
            return self.guarantee.resource
        return self.capability if resources == "capability" else self.deserved

    def amounts(self, resources: str) -> Amounts:
        """The resource list with this name, parsed into nano-units."""
        return amounts(self.written(resources))


# Compared by identity, to tell an absent spec from an empty one.
NO_SPEC = QueueSpec()


class QueueStatus(Model):
    allocated: dict[str, Quantity] = field(default_factory=dict)


class QueueMeta(ObjectMeta):
    generation: int = 0


class Queue(Model):
    metadata: QueueMeta = QueueMeta()
    spec: QueueSpec = NO_SPEC
    status: QueueStatus = QueueStatus()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def parent(self) -> str:
        return self.spec.parent or ROOT_QUEUE
