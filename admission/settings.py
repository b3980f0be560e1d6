"""The flags that a rule's verdict can depend on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from admission.modes import Mode
from admission.rules.catalog import modes_for
from admission.versions import LATEST, Version


@dataclass(frozen=True)
class RootCapacity:
    """What the cluster may grow to. With neither field set, there is no limit."""

    # Of what the Ready nodes have.
    share: Fraction | None = None
    figures: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    scheduler_names: tuple[str, ...] = ("volcano",)
    # Where Volcano's own components run.
    webhook_namespace: str = "volcano-system"
    volcano_version: Version = LATEST
    max_queue_depth: int = 5
    root_queue_protection: bool = True
    queue_allocated_pods_check: bool = False
    queue_allocation_gate: bool = False
    root_capacity: RootCapacity = field(default_factory=RootCapacity)
    # The `namespace/name` of its ConfigMap.
    scheduler_config: str = "volcano-system/volcano-scheduler-configmap"
    # Rule ID -> the mode asked for in place of its default.
    rule_overrides: Mapping[str, Mode] = field(default_factory=dict)

    @cached_property
    def modes(self) -> Mapping[str, Mode]:
        return modes_for(self.volcano_version, self.rule_overrides)
