"""The nodes that a pod's selector, required affinity, requests and tolerations each leave it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, TypeAlias

import msgspec

from admission.documents import numbers
from admission.kube.model import Toleration
from admission.kube.model.scheduling import NodeSelectorRequirement, NodeSelectorTerm
from admission.kube.quantity import Amounts
from admission.kube.resource_names import is_extended
from admission.kube.taints import NO_SCHEDULE
from admission.volcano.scheduler.node_index import NodeIndex, NodeSet

_MIN_INT64 = -(2**63)


class PodNeeds(msgspec.Struct, frozen=True, gc=False):
    """What the scheduler holds one pod to when it picks a node."""

    selector: Mapping[str, str]
    # The terms of the required node affinity, of which one has to match. Empty if there is none.
    terms: Sequence[NodeSelectorTerm]
    # Only amounts above 0.
    requests: Amounts
    # None if taints don't count, or we can't tell which the pod tolerates.
    tolerations: Sequence[Toleration] | None


# One condition: its kind, its subject (a label key, a resource, or a taint's key and effect), and the nodes
# that meet it.
Filter: TypeAlias = tuple[Literal["label", "affinity", "resource", "taint"], tuple[str, ...], NodeSet]


def filters(pod: PodNeeds, index: NodeIndex) -> Iterator[Filter]:
    """Each condition that a node has to meet for the pod."""
    for key, value in pod.selector.items():
        label = index.labels.get(key)
        yield "label", (key,), (label.equal_to(value) if label else 0) | index.unknown_labels
    if pod.terms:
        yield "affinity", (), _union(_matching_term(term, index) for term in pod.terms) | index.unknown_labels
    for resource, amount in pod.requests.items():
        yield "resource", (resource,), index.having(resource, amount)[0]
    if pod.tolerations is not None and index.taints:
        yield from _taint_filters(pod.tolerations, pod.requests, index)


def nodes_for(pod: PodNeeds, index: NodeIndex) -> NodeSet:
    """The nodes that could run the pod if they were empty."""
    nodes = index.all
    for _, _, passing in filters(pod, index):
        nodes &= passing
    return nodes


def _union(sets: Iterable[NodeSet]) -> NodeSet:
    nodes = 0
    for each in sets:
        nodes |= each
    return nodes


def _matching_term(term: NodeSelectorTerm, index: NodeIndex) -> NodeSet:
    # A term without requirements matches no node.
    nodes = index.all if term.match_expressions or term.match_fields else 0
    for requirement in term.match_expressions:
        nodes &= matching_labels(requirement, index)
    for requirement in term.match_fields:
        # The name is the only field that the API server takes.
        if requirement.key == "metadata.name" and requirement.operator in ("In", "NotIn"):
            named = _union(map(index.named, requirement.values))
            nodes &= named if requirement.operator == "In" else ~named
    return nodes


def matching_labels(requirement: NodeSelectorRequirement, index: NodeIndex) -> NodeSet:
    """The nodes that meet one expression. One that we don't understand rules out none."""
    label, operator, values = index.labels.get(requirement.key), requirement.operator, requirement.values
    if operator in ("In", "NotIn"):
        nodes = _union(map(label.equal_to, values)) if label else 0
    elif operator in ("Exists", "DoesNotExist"):
        nodes = label.nodes if label else 0
    elif operator in ("Gt", "Lt") and len(values) == 1:
        if label is None or (bound := numbers.decimal(values[0])) is None:
            return 0
        if operator == "Gt":
            return label.at_least(bound + 1)[0]
        return label.at_least(_MIN_INT64)[0] & ~label.at_least(bound)[0]
    else:
        return index.all
    return nodes if operator in ("In", "Exists") else index.all & ~nodes


def _taint_filters(
    tolerations: Sequence[Toleration], requests: Amounts, index: NodeIndex
) -> Iterator[Filter]:
    by_key: dict[str, list[Toleration]] = {}
    for toleration in tolerations:
        by_key.setdefault(toleration.key, []).append(toleration)
    # A toleration without a key is for every key, and one without an effect is for every effect.
    effects_tolerated = {toleration.effect for toleration in by_key.get("", ())}
    if "" in effects_tolerated:
        return
    for (key, effect), taint in list(index.taints.items()):
        # Most hosted API servers give a pod a toleration for the name of each device that it asks for.
        if effect in effects_tolerated or (effect == NO_SCHEDULE and key in requests and is_extended(key)):
            continue
        kept_out = taint.nodes
        for toleration in by_key.get(key, ()):
            if toleration.effect in ("", effect):
                by_value = toleration.operator in ("", "Equal")
                kept_out = kept_out & ~taint.equal_to(toleration.value) if by_value else 0
        if kept_out:
            yield "taint", (key, effect), index.all ^ kept_out
