"""Checks of resource requests, limits, overhead and resize policies."""

from collections.abc import Mapping, Sequence

from admission.findings import Finding, Findings, Wording, inside, key_path, quoted
from admission.kube import names, quantity
from admission.kube.checks.messages import not_among, repeated
from admission.kube.model import ResourceRequirements
from admission.kube.model.containers import ContainerResizePolicy
from admission.kube.quantity import Quantity
from admission.kube.resource_names import is_extended, is_hugepages, is_native

_STANDARD = ("cpu", "memory", "ephemeral-storage")
_RESIZABLE = ("cpu", "memory")
_RESIZE_POLICIES = ("NotRequired", "RestartContainer")
_RESOURCE_NAME = "cpu, memory, ephemeral-storage, hugepages-<size> or a name like example.com/gpu"


def resource_findings(resources: ResourceRequirements) -> Findings:
    limits, requests = resources.limits, resources.requests
    hugepages = False
    for name, value in limits.items():
        if problem := _entry_problem(name, value):
            yield Finding(key_path("resources.limits", name), *problem)
        hugepages = hugepages or (name not in _STANDARD and is_hugepages(name))
    for name, value in requests.items():
        limit = limits.get(name)
        # A request that is written exactly like its limit was checked with the limit, above.
        if value != limit and (
            problem := _entry_problem(name, value) or _request_problem(name, value, limit)
        ):
            yield Finding(key_path("resources.requests", name), *problem)
    if hugepages and not any(name in limits or name in requests for name in ("cpu", "memory")):
        yield Finding("resources", "has huge pages alone", "add a request or limit for cpu or memory")


def overhead_findings(overhead: Mapping[str, Quantity]) -> Findings:
    for name, value in overhead.items():
        if problem := _entry_problem(name, value):
            yield Finding(key_path("spec.overhead", name), *problem)
    if any(map(is_hugepages, overhead)) and "cpu" not in overhead and "memory" not in overhead:
        yield Finding("spec.overhead", "has huge pages alone", "add cpu or memory")


def pod_resource_findings(resources: ResourceRequirements) -> Findings:
    """The problems of pod-level resources, in `spec.resources`."""
    for finding in resource_findings(resources):
        yield inside("spec", finding)
    for side, amounts in (("limits", resources.limits), ("requests", resources.requests)):
        for name in amounts:
            if name not in _RESIZABLE and not is_hugepages(name):
                yield Finding(
                    key_path(f"spec.resources.{side}", name),
                    "can't be set for a whole pod",
                    "move it to a container",
                )
    if resources.claims:
        yield Finding("spec.resources.claims", "can't be set for a whole pod", "move them to a container")


def resize_findings(policies: Sequence[ContainerResizePolicy], pod_restart_policy: str) -> Findings:
    taken = set()
    for i, policy in enumerate(policies):
        if policy.resource_name not in _RESIZABLE:
            yield not_among(f"resizePolicy[{i}].resourceName", policy.resource_name, _RESIZABLE)
        elif policy.resource_name in taken:
            yield repeated(f"resizePolicy[{i}].resourceName", policy.resource_name, "policy")
        taken.add(policy.resource_name)
        if policy.restart_policy not in _RESIZE_POLICIES:
            offered = ("NotRequired",) if pod_restart_policy == "Never" else _RESIZE_POLICIES
            yield not_among(f"resizePolicy[{i}].restartPolicy", policy.restart_policy, offered)
        elif policy.restart_policy == "RestartContainer" and pod_restart_policy == "Never":
            yield Finding(
                f"resizePolicy[{i}].restartPolicy",
                '"RestartContainer" contradicts the pod\'s Never',
                "use NotRequired",
            )


def _entry_problem(name: str, value: Quantity) -> Wording | None:
    """The wording for an invalid resource name or quantity, or None if both are valid."""
    nanos = quantity.parse(value)
    if nanos is None:
        return f"{quoted(value)} is not a quantity", quantity.HOW_TO_WRITE
    if nanos < 0:
        return f"{quoted(value)} is negative", "use 0 or more"
    if name in _STANDARD:
        return None
    if is_extended(name):
        return None if quantity.is_whole(nanos) else (f"{quoted(value)} is a fraction", "use a whole number")
    if not (names.is_qualified_name(name) and is_native(name) and ("/" in name or is_hugepages(name))):
        return f"{quoted(name)} is not a container's resource", f"use {_RESOURCE_NAME}"
    return _hugepages_problem(name, value, nanos) if is_hugepages(name) else None


def _hugepages_problem(name: str, value: Quantity, nanos: int) -> Wording | None:
    written = name.removeprefix("hugepages-")
    size = quantity.parse(written)
    if size is None or size <= 0 or not quantity.is_whole(size):
        return f"{quoted(written)} is not a page size", "use a name like hugepages-2Mi"
    if _rounded_up(nanos, quantity.UNIT) % _rounded_up(size, quantity.UNIT):
        return f"{quoted(value)} is not a whole number of pages", f"use a multiple of {quoted(written)}"
    return None


def _request_problem(name: str, request: Quantity, limit: Quantity | None) -> Wording | None:
    """The message for a request that doesn't agree with its limit, or None if it does."""
    exact = name not in _STANDARD and (is_hugepages(name) or not is_native(name))
    if limit is None:
        return (
            (f"{quoted(request)} has no limit, which this resource needs", "set an equal one")
            if exact
            else None
        )
    asked, allowed = quantity.parse(request), quantity.parse(limit)
    if asked is None or allowed is None:
        return None
    # The API server rounds both up to thousandths before it compares them.
    excess = _rounded_up(asked, quantity.MILLI) - _rounded_up(allowed, quantity.MILLI)
    if exact and excess:
        return (
            f"{quoted(request)} differs from the limit {quoted(limit)}",
            "for this resource, make them equal",
        )
    if excess > 0:
        return f"{quoted(request)} is more than the limit {quoted(limit)}", "lower it, or raise the limit"
    return None


def _rounded_up(nanos: int, unit: int) -> int:
    return -(-nanos // unit)
