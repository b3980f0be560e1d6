"""The typed view of a PodGroup."""

from __future__ import annotations

from typing import Any, ClassVar, Literal

from msgspec import field

from admission.cluster import DEFAULT_QUEUE
from admission.kube.model import Int32, Model, ObjectMeta
from admission.kube.quantity import Quantity
from admission.rules.topology import NetworkTopology


class SubGroup(Model):
    network_topology: NetworkTopology | None = None


class PodGroupSpec(Model):
    queue: str = ""
    # No rule reads it, but Volcano refuses one of the wrong type.
    min_member: Int32 = 0
    min_resources: dict[str, Quantity] = field(default_factory=dict)
    network_topology: NetworkTopology | None = None
    sub_group_policy: tuple[SubGroup, ...] = ()


NO_SPEC = PodGroupSpec()


class PodGroup(Model):
    KIND: ClassVar[Literal["PodGroup"]] = "PodGroup"
    metadata: ObjectMeta = ObjectMeta()
    spec: PodGroupSpec = NO_SPEC

    @property
    def queue(self) -> str:
        """Old CRDs don't default the queue, and Spark and KubeRay leave it out."""
        return self.spec.queue or DEFAULT_QUEUE


class PodGroupDraft(PodGroup):
    """A PodGroup with its status, which is no subresource, so that `kubectl replace` drops it."""

    status: dict[str, Any] | None = None
