"""A workload of any kind as it is decoded, and the form that each kind's reader turns it into."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from admission.findings import key_path
from admission.kube.model import Model
from admission.kube.quantity import Amounts, amounts
from admission.settings import Settings
from admission.volcano.names import QUEUE_NAME

# The scheduler of a pod that names none.
DEFAULT_SCHEDULER_NAME = "default-scheduler"


class _WorkloadMeta(Model):
    name: Any = None
    labels: Any = None
    annotations: Any = None
    owner_references: Any = None


class Workload(Model):
    """It is untyped, because a field of the wrong type would be a refusal, and a workload gets none."""

    metadata: _WorkloadMeta = _WorkloadMeta()
    spec: Any = None
    status: Any = None


@dataclass(frozen=True, slots=True)
class Field:
    """A value in a workload, with its path. What is missing or of the wrong type reads as empty."""

    value: Any = None
    path: str = ""

    @staticmethod
    def root(workload: Workload) -> Field:
        metadata = workload.metadata
        kept = {"labels": metadata.labels, "annotations": metadata.annotations}
        kept["ownerReferences"] = metadata.owner_references
        return Field({"metadata": kept, "spec": workload.spec, "status": workload.status})

    def __getitem__(self, dotted: str) -> Field:
        value = self.value
        for name in dotted.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return Field(value, f"{self.path}.{dotted}" if self.path else dotted)

    def entry(self, key: str) -> Field:
        """One entry of a map, such as an annotation."""
        return Field(self.mapping.get(key), key_path(self.path, key))

    @property
    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> Iterator[Field]:
        values = self.value if isinstance(self.value, list) else []
        return (Field(value, f"{self.path}[{index}]") for index, value in enumerate(values))

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def amounts(self) -> dict[str, int]:
        """A resource list, without the entries that are no quantities."""
        return amounts(
            {name: value for name, value in self.mapping.items() if type(value) in (str, int, float)}
        )

    def count(self, default: int) -> int:
        return max(self.value, 0) if type(self.value) is int else default


@dataclass(frozen=True, slots=True)
class Replicas:
    """A number of pods from one template."""

    replicas: int
    template: Field
    # False if the template was put together from other fields, so that no path leads into it.
    as_written: bool = True
    # How many of them the gang can't do without, whatever other pods run.
    minimum: int = 0


@dataclass(frozen=True, slots=True)
class Reservation:
    """The `minResources` that an operator gives the PodGroup, where those are not just the gang's pods."""

    amounts: Amounts
    path: str
    # The words that come before an amount, such as "this asks for".
    needs: str


@dataclass(frozen=True, slots=True)
class Shortfall:
    """Why a workload makes fewer pods than its gang needs, although it has enough replicas."""

    path: str
    problem: str
    way_out: str


@dataclass(frozen=True, slots=True)
class WorkloadPlan:
    """What a workload asks of Volcano. Two plans are equal if no finding could differ between them."""

    # The scheduler that the object names. It is empty if that is left to a flag of the operator.
    scheduler: str
    pods: tuple[Replicas, ...]
    # The number of pods that have to start together, and the field to name for it.
    gang: int
    gang_path: str
    # The field that names the queue, or would. None if someone else makes the PodGroup.
    queue: Field | None
    priority_class: str = ""
    # The annotations of the pods' owner. They matter only where Volcano's controller makes the PodGroup.
    owner_annotations: Field | None = None
    shortfall: Shortfall | None = None
    reservation: Reservation | None = None
    # The PodGroup's networkTopology.
    topology: Field = Field()
    # Whether the operator leaves a PodGroup in the queue that it was made in.
    keeps_queue: bool = False
    # Whether it is made for an owner that has been counted against its queue's max-jobs already.
    counted_with_owner: bool = False

    @property
    def ignored_queue(self) -> str:
        """The queue in an annotation of the workload or its pods, if those go to the default scheduler."""
        if self.owner_annotations is None or self.scheduler != DEFAULT_SCHEDULER_NAME:
            return ""
        places = (self.pods[0].template["metadata.annotations"], self.owner_annotations)
        return next(filter(None, (each.entry(QUEUE_NAME).text for each in places)), "")


# Turns the workload of one kind into its plan.
PlanReader = Callable[[Field, Settings], WorkloadPlan]
