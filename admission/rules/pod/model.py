"""The typed view of a pod, with only the fields that its rules read."""

from typing import Any

from msgspec import field

from admission.kube.model import Model, ResourceRequirements


class PodMeta(Model):
    annotations: dict[str, str] = field(default_factory=dict)


class SchedulingGate(Model):
    name: str = ""


class PodPlacement(Model):
    """The fields of a pod's spec that decide where it is scheduled."""

    scheduler_name: str = ""
    node_selector: dict[str, Any] | None = None
    affinity: dict[str, Any] | None = None
    tolerations: tuple[Any, ...] | None = None
    scheduling_gates: tuple[SchedulingGate, ...] | None = None


# Compared by identity, to tell an absent spec from an empty one.
NO_SPEC = PodPlacement()


class Pod(Model):
    metadata: PodMeta = PodMeta()
    spec: PodPlacement = NO_SPEC


class _SizedContainer(Model):
    resources: ResourceRequirements = ResourceRequirements()


class _SizedSpec(Model):
    init_containers: tuple[_SizedContainer, ...] = ()
    containers: tuple[_SizedContainer, ...] = ()


class SizedPod(Model):
    """A pod's requests. They are decoded only on the releases that need them checked."""

    spec: _SizedSpec = _SizedSpec()
