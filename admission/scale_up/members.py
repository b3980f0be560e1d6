"""One member of a gang: what it counts for, and what decides which nodes it can use."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from sys import intern

import msgspec
from msgspec.structs import replace

from admission.kube import selectors
from admission.kube.model import LabelSelector, Model, PodSpec, Toleration
from admission.kube.model.meta import LabelSelectorRequirement
from admission.kube.model.scheduling import NodeAffinity, PodAffinityTerm
from admission.kube.quantity import Amounts
from admission.kube.resource_names import is_scheduled
from admission.kube.scopes import Traits
from admission.kube.usage import PODS, Usage

# The bounds on what is kept of one member. Real pods stay far below them.
MAX_PLACEMENT_BYTES = 32 * 2**10
MAX_RESOURCES = 64
MAX_TERMS = 16
_MAX_SELECTOR_PARTS = 64
_MAX_LABEL_CHARACTERS = 4096


class HostPort(Model):
    host_port: int
    protocol: str
    host_ip: str = msgspec.field(name="hostIP")


class AntiAffinity(Model):
    """A required anti-affinity term that applies in the member's own namespace."""

    selector: LabelSelector
    topology_key: str


class Placement(Model):
    """What decides a member's nodes, apart from its size."""

    node_selector: dict[str, str] = msgspec.field(default_factory=dict)
    node_affinity: NodeAffinity | None = None
    tolerations: tuple[Toleration, ...] = ()
    ports: tuple[HostPort, ...] = ()
    anti_affinity: tuple[AntiAffinity, ...] = ()
    scheduler_name: str = ""
    # In words, something else that decides its nodes, and that a placeholder can't carry.
    depends_on: str = ""


class Member(msgspec.Struct, frozen=True, gc=False):
    usage: Usage
    # Its `Placement` as JSON, which a gang's pods share. Empty if the member is past one of the bounds.
    placement: bytes
    # The labels by which anti-affinity terms select it.
    labels: Mapping[str, str]
    priority: int
    priority_class: str


@lru_cache(maxsize=256)
def placement_of(encoded: bytes) -> Placement:
    """A member's placement. That of a member past the bounds says nothing."""
    return msgspec.json.decode(encoded or b"{}", type=Placement)


def member_of(pod: PodSpec, usage: Usage, namespace: str, labels: Mapping[str, str]) -> Member:
    """The member that a pod, or a pod that is yet to be made, stands for."""
    affinity = pod.affinity
    avoiding = affinity.pod_anti_affinity if affinity else None
    terms = avoiding.required_during_scheduling_ignored_during_execution[:MAX_TERMS] if avoiding else ()
    placement = Placement(
        pod.node_selector,
        affinity.node_affinity if affinity else None,
        tuple(each for each in pod.tolerations if each.effect != "PreferNoSchedule"),
        tuple(dict.fromkeys(host_ports(pod))),
        tuple(found for term in terms if (found := _in_own_namespace(term, namespace, labels))),
        pod.scheduler_name,
        _depends_on(pod),
    )
    encoded = msgspec.json.encode(placement, order="deterministic")
    too_large = len(encoded) > MAX_PLACEMENT_BYTES or len(usage.amounts) > MAX_RESOURCES
    if sum(map(len, labels)) + sum(map(len, labels.values())) > _MAX_LABEL_CHARACTERS:
        labels = {}
    shared = b"" if too_large else _shared_placement(encoded)
    return Member(shared_usage(usage), shared, labels, pod.priority or 0, intern(pod.priority_class_name))


def _depends_on(pod: PodSpec) -> str:
    near = pod.affinity.pod_affinity if pod.affinity else None
    if pod.resource_claims:
        return "its resource claims"
    if near is not None and near.required_during_scheduling_ignored_during_execution:
        return "its affinity to other pods"
    if any(each.when_unsatisfiable != "ScheduleAnyway" for each in pod.topology_spread_constraints):
        return "its topology spread"
    return ""


def shared_usage(usage: Usage) -> Usage:
    """One copy of a usage for all the pods that have it. Of too many resources, the shortest names stay."""
    names = sorted(usage.amounts, key=len)[:MAX_RESOURCES]
    return _shared_usage(tuple([(name, usage.amounts[name]) for name in names]), usage.traits)


@lru_cache(maxsize=256)
def _shared_usage(amounts: tuple[tuple[str, int], ...], traits: Traits) -> Usage:
    return Usage(dict(amounts), traits)


@lru_cache(maxsize=256)
def _shared_placement(placement: bytes) -> bytes:
    return placement


def host_ports(pod: PodSpec) -> Iterator[HostPort]:
    sidecars = [container for container in pod.init_containers if container.restart_policy == "Always"]
    for container in (*sidecars, *pod.containers):
        for port in container.ports:
            # On the host's network, the API server makes every port a host port.
            if number := port.host_port or (port.container_port if pod.host_network else 0):
                yield HostPort(number, port.protocol or "TCP", port.host_ip)


def _in_own_namespace(
    term: PodAffinityTerm, namespace: str, labels: Mapping[str, str]
) -> AntiAffinity | None:
    """The term with its label keys resolved, or None if it can't select pods beside the member."""
    if term.namespace_selector is None:
        applies = not term.namespaces or namespace in term.namespaces
    else:
        known = {"kubernetes.io/metadata.name": namespace}
        applies = namespace in term.namespaces or selectors.matches(term.namespace_selector, known)
    if not applies or (selector := term.label_selector) is None:
        return None
    expressions = list(selector.match_expressions)
    for operator, keys in (("In", term.match_label_keys), ("NotIn", term.mismatch_label_keys)):
        expressions += [
            LabelSelectorRequirement(key, operator, (labels[key],)) for key in keys if key in labels
        ]
    if len(selector.match_labels) + sum(1 + len(each.values) for each in expressions) > _MAX_SELECTOR_PARTS:
        return None
    # A stored pod's selector has the resolved keys already.
    return AntiAffinity(
        replace(selector, match_expressions=tuple(dict.fromkeys(expressions))), term.topology_key
    )


def requests_in(amounts: Amounts) -> dict[str, int]:
    """The part of a pod's usage that a container can request."""
    return {
        name: amount
        for name, amount in amounts.items()
        if amount > 0 and name != PODS and not name.startswith("limits.") and is_scheduled(name)
    }
