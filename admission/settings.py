"""The flags and the policy that a verdict can depend on."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Literal

from admission.kube import selectors
from admission.kube.model import LabelSelector
from admission.volcano import versions
from admission.volcano.resource_groups import ResourceGroup
from admission.volcano.versions import LATEST, Release, Version


class Mode(StrEnum):
    """What is done with a rule's findings."""

    OFF = "off"
    WARN = "warn"
    ENFORCE = "enforce"


OFF, WARN, ENFORCE = Mode.OFF, Mode.WARN, Mode.ENFORCE


class NamesShown(IntEnum):
    """Which of the cluster's names a message may hold, besides those that anyone may know."""

    # For a server that anyone can call.
    NONE = 0
    # Those in the request's namespace, for a server that only the API server can call.
    OWN_NAMESPACE = 1
    # For a command, which has read them with its user's rights.
    ALL = 2


@dataclass(frozen=True)
class RootCapacity:
    """The value of `--root-capacity`: the size that the cluster may grow to. With no field set, any size."""

    # A multiple of what the Ready nodes have.
    share: Fraction | None = None
    # Resource name -> a fixed limit.
    figures: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Override:
    """An entry of the policy's `overrides`: modes for the namespaces that match its globs and selector."""

    rules: Mapping[str, Mode]
    # With no glob, any name matches.
    namespaces: tuple[str, ...] = ()
    selector: LabelSelector | None = None
    # The globs as one expression. It is compiled when the file is read, so that no review has to.
    name_pattern: re.Pattern[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "name_pattern", re.compile("|".join(map(fnmatch.translate, self.namespaces)))
        )


@dataclass(frozen=True)
class Policy:
    """The content of the `--policy` file."""

    # Rule ID -> its top-level mode.
    rules: Mapping[str, Mode] = field(default_factory=dict)
    overrides: tuple[Override, ...] = ()

    def overridden_modes(self, namespace: str, labels: Mapping[str, str] | None) -> dict[str, Mode]:
        """The modes that overrides set in a namespace. For each rule, the last match that names it wins.

        `labels` is None if they are unknown. A rule whose mode depends on them then keeps its top-level mode.
        """
        modes: dict[str, Mode] = {}
        for override in self.overrides if namespace else ():
            if not override.name_pattern.match(namespace):
                continue
            if override.selector is None:
                modes.update(override.rules)
            elif labels is None:
                for rule_id in override.rules:
                    modes.pop(rule_id, None)
            elif selectors.matches(override.selector, labels):
                modes.update(override.rules)
        return modes

    @cached_property
    def rules_set_by_labels(self) -> frozenset[str]:
        """The IDs of the rules whose mode can depend on a Namespace's labels."""
        return frozenset(rule for each in self.overrides if each.selector is not None for rule in each.rules)


@dataclass(frozen=True)
class Settings:
    """What the operator has said about the cluster and the rules. The defaults are those of the flags."""

    scheduler_names: tuple[str, ...] = ("volcano",)
    # Where Volcano's own components run.
    webhook_namespace: str = "volcano-system"
    volcano_version: Version = LATEST
    # Where that is from: `--volcano-version`, the CRDs, or nowhere. Without a cluster, it is assumed.
    volcano_source: Literal["flag", "crds", "unknown", "assumed"] = "assumed"
    max_queue_depth: int = 5
    root_queue_protection: bool = True
    queue_allocated_pods_check: bool = False
    queue_allocation_gate: bool = False
    root_capacity: RootCapacity = field(default_factory=RootCapacity)
    # The `namespace/name` of the scheduler's ConfigMap.
    scheduler_config: str = "volcano-system/volcano-scheduler-configmap"
    # Rule ID -> the mode that `--rule` gives it.
    rule_overrides: Mapping[str, Mode] = field(default_factory=dict)
    # The patch number of `volcano_version`. With None, the laxest patch release decides.
    volcano_patch: int | None = None
    # None when it is unknown, which counts as a recent version.
    kubernetes_version: Version | None = None
    # Whether a PodGroup for the default queue goes to the queue that its Namespace's annotation names.
    namespace_queues: bool = True
    policy: Policy = field(default_factory=Policy)
    # The content of `--admission-conf`.
    resource_groups: tuple[ResourceGroup, ...] = ()
    names_shown: NamesShown = NamesShown.ALL
    # Whether new work gets an annotation with its submitter.
    stamps_submitter: bool = True
    # The user who may release held work. Without one, none is held.
    dispatcher: str = ""
    # Why no new work is held for now, although there is a dispatcher.
    cannot_hold: str = ""

    @cached_property
    def volcano(self) -> Release:
        return Release(self.volcano_version, self.volcano_patch, self.volcano_source != "unknown")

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
