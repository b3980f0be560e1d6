"""The flags that a rule's verdict can depend on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from admission.rule import Mode
from admission.volcano import versions
from admission.volcano.versions import LATEST, Release, Version


@dataclass(frozen=True)
class RootCapacity:
    """What the cluster may grow to. With neither field set, there is no limit."""

    # A multiple of what the Ready nodes have.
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
    # The `namespace/name` of the scheduler's ConfigMap.
    scheduler_config: str = "volcano-system/volcano-scheduler-configmap"
    # Rule ID -> the mode asked for in place of its default.
    rule_overrides: Mapping[str, Mode] = field(default_factory=dict)
    # The patch number of `volcano_version`. With None, the laxest patch release decides.
    volcano_patch: int | None = None
    # None when it is unknown, which counts as a recent version.
    kubernetes_version: Version | None = None
    # Whether a PodGroup for the default queue goes to the queue that its Namespace's annotation names.
    namespace_queues: bool = True

    @cached_property
    def volcano(self) -> Release:
        return Release(self.volcano_version, self.volcano_patch)

    @cached_property
    def pods_keep_pod_resources(self) -> bool:
        """Whether a template's pod-level resources reach its pods, past Volcano's CRD and the API server."""
        cluster = self.kubernetes_version
        dropped = cluster is not None and cluster < versions.KUBERNETES_KEEPS_POD_RESOURCES
        return self.volcano.has(versions.CRD_KEEPS_POD_RESOURCES) and not dropped

    @cached_property
    def controller_counts_pod_resources(self) -> bool:
        """Whether Volcano's controller counts pod-level resources when it sizes a PodGroup."""
        return self.volcano.has(versions.CONTROLLER_COUNTS_POD_RESOURCES)

    @cached_property
    def modes(self) -> Mapping[str, Mode]:
        """The mode of every rule. The evaluator doesn't need it, and asks each rule instead."""
        # The rules read the settings, so they can only be imported now.
        from admission.config.catalog import modes_under

        return modes_under(self)
