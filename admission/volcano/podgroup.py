"""The typed view of a PodGroup."""

from typing import Any, ClassVar, Literal

from msgspec import field

from admission.kube.model import Int32, Model, ObjectMeta
from admission.kube.quantity import Quantity
from admission.volcano.job import NetworkTopology
from admission.volcano.names import DEFAULT_QUEUE


class SubGroup(Model):
    network_topology: NetworkTopology | None = None


class PodGroupSpec(Model):
    queue: str = ""
    # No rule reads minMember. It is decoded because Volcano refuses a value of the wrong type.
    min_member: Int32 = 0
    min_resources: dict[str, Quantity] = field(default_factory=dict)
    network_topology: NetworkTopology | None = None
    sub_group_policy: tuple[SubGroup, ...] = ()


# Compared by identity, to tell an absent spec from an empty one.
NO_SPEC = PodGroupSpec()


class _WithoutStatus(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: PodGroupSpec = NO_SPEC

    @property
    def annotations(self) -> dict[str, str]:
        return self.metadata.annotations

    @property
    def queue(self) -> str:
        """The group's queue, or `default` if it names none.

        Old CRDs don't default the field, and Spark and KubeRay leave it out.
        """
        return self.spec.queue or DEFAULT_QUEUE


class PodGroupStatus(Model):
    phase: str = ""


class PodGroup(_WithoutStatus):
    KIND: ClassVar[Literal["PodGroup"]] = "PodGroup"
    status: PodGroupStatus = PodGroupStatus()


class PodGroupDraft(_WithoutStatus):
    """A PodGroup with its whole status. The status is no subresource, so `kubectl replace` drops it."""

    status: dict[str, Any] | None = None
