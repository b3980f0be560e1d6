"""Which pods a scoped ResourceQuota covers."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec


class Traits(msgspec.Struct, frozen=True, gc=False):
    """The properties of a pod that quota scopes select on."""

    terminating: bool = False
    # None if the pod's QoS class depends on the version of Kubernetes.
    best_effort: bool | None = False
    cross_namespace_affinity: bool = False
    priority_class: str = ""


class Scope(NamedTuple):
    """One scope of a ResourceQuota, in the form of a scope selector's expression."""

    name: str
    operator: str
    values: tuple[str, ...]


def covers(scopes: Iterable[Scope], pod: Traits) -> bool:
    """Whether a quota with these scopes is certain to cover the pod."""
    return all(_matches(scope, pod) for scope in scopes)


def _matches(scope: Scope, pod: Traits) -> bool:
    match scope.name:
        case "Terminating" | "NotTerminating":
            return pod.terminating == (scope.name == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return pod.best_effort == (scope.name == "BestEffort")
        case "CrossNamespacePodAffinity":
            return pod.cross_namespace_affinity
        # A pod that names no PriorityClass may still get the cluster's default, so no match is certain.
        case "PriorityClass" if pod.priority_class:
            listed = pod.priority_class in scope.values
            return {"Exists": True, "In": listed, "NotIn": not listed}.get(scope.operator, False)
    return False
