"""What one pod counts for, in a quota and on a node.

Amounts have one key for each thing that is counted: a request goes by the resource's name, a limit by
`limits.<name>`, and the pod itself by `pods`.
"""

from collections.abc import Iterable, Mapping

import msgspec

from admission.kube.memo import memoized
from admission.kube.model import Affinity, PodSpec, ResourceRequirements
from admission.kube.quantity import UNIT, Amounts, add_to, amounts
from admission.kube.resource_names import is_extended, is_hugepages
from admission.kube.scopes import Traits

PODS = "pods"
_COMPUTE = ("cpu", "memory")
# The resources whose limits a quota can count -> the key for that.
_LIMIT_KEYS = {name: f"limits.{name}" for name in (*_COMPUTE, "ephemeral-storage")}
_NONE: Amounts = {}

_APP, _SIDECAR, _INIT = range(3)


class ContainerDefaults(msgspec.Struct, frozen=True, gc=False):
    """The default requests and limits from a LimitRange."""

    requests: Amounts
    limits: Amounts


NO_DEFAULTS = ContainerDefaults(_NONE, _NONE)


class ContainerSize(msgspec.Struct, frozen=True, gc=False):
    """The requests and limits of an app container, a sidecar or an init container."""

    role: int
    requests: Amounts
    limits: Amounts

    @property
    def is_app(self) -> bool:
        return self.role == _APP


class PodShape(msgspec.Struct, frozen=True, gc=False):
    """The figures of a pod as it was written."""

    # Init containers in their order, and then the others.
    containers: tuple[ContainerSize, ...]
    pod_level: ContainerSize | None
    overhead: Amounts
    runtime_class: str
    terminating: bool
    cross_namespace_affinity: bool
    priority_class: str


class Usage(msgspec.Struct, frozen=True, gc=False):
    """What one pod is charged, and what quotas select it by."""

    amounts: Amounts
    traits: Traits = Traits()
    # The keys for cpu and memory that some container lacks. A quota that counts one refuses the pod.
    unset: tuple[str, ...] = ()


# What some pods count for together, by the traits that quota scopes select on.
Demand = Mapping[Traits, Amounts]


def demand_of(pods: Iterable[tuple[int, Usage]]) -> Demand:
    demand: dict[Traits, dict[str, int]] = {}
    for count, usage in pods:
        add_to(demand.setdefault(usage.traits, {}), usage.amounts, count)
    return demand


@memoized
def usage_key(name: str) -> str:
    """The key for a name in a ResourceQuota; empty for what no pod is charged."""
    if name in (PODS, "count/pods"):
        return PODS
    resource = name.removeprefix("requests.")
    counted = (
        resource in _LIMIT_KEYS or is_hugepages(resource) or (resource != name and is_extended(resource))
    )
    return resource if counted else name if name in _LIMIT_KEYS.values() else ""


def shape_of(pod: PodSpec, default_priority_class: str = "") -> PodShape:
    containers = []
    for container in pod.init_containers:
        containers.append(
            _parsed(_SIDECAR if container.restart_policy == "Always" else _INIT, container.resources)
        )
    for container in pod.containers:
        containers.append(_parsed(_APP, container.resources))
    return PodShape(
        tuple(containers),
        None if pod.resources is None else _parsed(_APP, pod.resources),
        amounts(pod.overhead) if pod.overhead else _NONE,
        pod.runtime_class_name or "",
        pod.active_deadline_seconds is not None,
        pod.affinity is not None and _crosses_namespaces(pod.affinity),
        pod.priority_class_name or default_priority_class,
    )


def _parsed(role: int, written: ResourceRequirements) -> ContainerSize:
    return ContainerSize(role, amounts(written.requests), amounts(written.limits))


def _crosses_namespaces(affinity: Affinity) -> bool:
    return any(
        term.namespaces or term.namespace_selector is not None
        for rules in (affinity.pod_affinity, affinity.pod_anti_affinity)
        if rules is not None
        for term in (
            *rules.required_during_scheduling_ignored_during_execution,
            *(w.pod_affinity_term for w in rules.preferred_during_scheduling_ignored_during_execution),
        )
    )


def pod_usage(
    pod: PodShape,
    defaults: ContainerDefaults = NO_DEFAULTS,
    class_overhead: Amounts | None = None,
    *,
    pod_level: bool = True,
) -> Usage:
    """The usage of the pod as the API server will default it.

    Limits stand in for missing requests first, and a LimitRange fills only what is still missing.
    Pass `pod_level=False` for a cluster that drops pod-level resources.
    """
    containers, own = pod.containers, pod.pod_level if pod_level else None
    each_requests, each_limits, unset = [], [], set()
    for container in containers:
        each_requests.append(requests := {**defaults.requests, **container.limits, **container.requests})
        each_limits.append(limits := {**defaults.limits, **container.limits})
        for name in _COMPUTE:
            if name not in requests:
                unset.add(name)
            if name not in limits:
                unset.add(_LIMIT_KEYS[name])
    requests, limits = _peak(containers, each_requests), _peak(containers, each_limits)
    best_effort: bool | None = _is_best_effort(requests, limits)
    if own is not None and (own.requests or own.limits):
        own_requests, own_limits = _pod_level(own, containers)
        requests, limits = requests | own_requests, limits | own_limits
        best_effort = _is_best_effort(own_requests, own_limits)
        unset.clear()
    elif own is not None and not best_effort:
        # An empty `resources` makes the pod BestEffort on 1.34, and means nothing where the field is dropped.
        best_effort = None
    counted = {**requests, PODS: UNIT}
    for name, key in _LIMIT_KEYS.items():
        if name in limits:
            counted[key] = limits[name]
    for name, amount in (class_overhead or pod.overhead).items():
        counted[name] = counted.get(name, 0) + amount
        if name in _LIMIT_KEYS and limits.get(name):
            counted[_LIMIT_KEYS[name]] += amount
    traits = Traits(pod.terminating, best_effort, pod.cross_namespace_affinity, pod.priority_class)
    return Usage(counted, traits, tuple(sorted(unset)) if unset else ())


def pod_totals(pod: PodShape, defaults: ContainerDefaults, *, pod_level: bool) -> tuple[Amounts, Amounts]:
    """The defaulted pod's requests and limits without its overhead, which a LimitRange for pods judges."""
    containers, own = pod.containers, pod.pod_level if pod_level else None
    requests = _peak(containers, [{**defaults.requests, **c.limits, **c.requests} for c in containers])
    limits = _peak(containers, [{**defaults.limits, **c.limits} for c in containers])
    if own is not None:
        for totals, replacing in zip((requests, limits), _pod_level(own, containers), strict=True):
            totals.update({name: replacing[name] for name in _COMPUTE if name in replacing})
    return requests, limits


def _is_best_effort(requests: Amounts, limits: Amounts) -> bool:
    return not (requests.get("cpu") or requests.get("memory") or limits.get("cpu") or limits.get("memory"))


def written_requests(pod: PodShape, *, pod_level: bool = True) -> Amounts:
    """The requests with no defaulting at all, which is how Volcano's controller sizes a PodGroup."""
    requests = _peak(pod.containers, [dict(container.requests) for container in pod.containers])
    if pod_level and pod.pod_level is not None:
        requests |= pod.pod_level.requests
    add_to(requests, pod.overhead)
    return requests


def written_usage(pod: PodShape, *, pod_level: bool = True) -> Amounts:
    """The written requests, with the limits and the pod count that the controller adds to minResources."""
    limits = _peak(pod.containers, [dict(container.limits) for container in pod.containers])
    counted = {key: limits[name] for name, key in _LIMIT_KEYS.items() if name in limits}
    return {**written_requests(pod, pod_level=pod_level), **counted, PODS: UNIT}


def _pod_level(
    own: ContainerSize, containers: tuple[ContainerSize, ...]
) -> tuple[dict[str, int], dict[str, int]]:
    """The pod's own requests and limits, which replace its containers'. No LimitRange has a part in them."""
    written_limits = _peak(containers, [dict(container.limits) for container in containers])
    limits = {n: amount for n, amount in written_limits.items() if is_hugepages(n) and n not in own.requests}
    limits |= own.limits
    if not limits:
        return dict(own.requests), limits
    written = _peak(containers, [{**container.limits, **container.requests} for container in containers])
    return {**limits, **{name: written[name] for name in _COMPUTE if name in written}, **own.requests}, limits


def _peak(containers: Iterable[ContainerSize], each: list[dict[str, int]]) -> dict[str, int]:
    """The most that the containers need at any moment of the pod's life."""
    if len(each) == 1:
        return each[0]
    running: dict[str, int] = {}
    peak: dict[str, int] = {}
    for container, needs in zip(containers, each, strict=True):
        if container.role != _INIT:
            add_to(running, needs)
            continue
        # An init container runs beside the sidecars that were started before it.
        for name, amount in needs.items():
            peak[name] = max(peak.get(name, 0), amount + running.get(name, 0))
    for name, amount in peak.items():
        running[name] = max(amount, running.get(name, 0))
    return running
