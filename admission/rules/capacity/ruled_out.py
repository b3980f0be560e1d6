"""The message for a pod that fits no node: what ruled the nodes out, with counts, and the way out."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from admission.findings import closest, listed, quoted
from admission.kube.quantity import figure, show
from admission.kube.taints import Taint
from admission.volcano.scheduler.node_filters import PodNeeds, filters, matching_labels
from admission.volcano.scheduler.node_index import NodeIndex, NodeSet

_MAX_REASONS = 4
# A label with more values than this names single nodes or racks, and a similar value is no likely slip.
_MAX_VALUES = 8
_MAX_NAMES_COMPARED = 500
_MAX_NAME_LENGTH = 320
_WAYS_OUT = {
    "label": "submit it with another nodeSelector, or add such a node",
    "affinity": "submit it with another node affinity, or add such a node",
    "resource": "ask for less, or add such a node",
    "taint": "submit it with a toleration, or add a node without the taint",
}


class NoNode(NamedTuple):
    """Why a pod fits no node."""

    reasons: str
    way_out: str
    # Whether a name seems mistyped, which no new node would mend.
    is_slip: bool


def nodes_in_words(nodes: NodeSet) -> str:
    return "1 node" if (count := nodes.bit_count()) == 1 else f"{count} nodes"


def similar_name(name: str, known: Collection[str], cutoff: float = 0.8) -> str:
    """The known name that was probably meant, or an empty string."""
    if len(name) > _MAX_NAME_LENGTH or name in known:
        return ""
    by_lower_case = {each.lower(): each for each in islice(known, _MAX_NAMES_COMPARED)}
    return by_lower_case.get(closest(name.lower(), by_lower_case, cutoff), "")


def why_no_node(pod: PodNeeds, index: NodeIndex, written: Collection[str] | None = None) -> NoNode | None:
    """Each node is counted once, under the first condition that it fails.

    With `written`, the keys of the pod's own nodeSelector, it quotes nothing that only the nodes have.
    """
    left, steps = index.all, []
    for kind, subject, passing in filters(pod, index):
        if failing := left & ~passing:
            steps.append((kind, subject, failing))
            left &= passing
    if not steps:
        return None
    # The last conditions are those that stop the nodes which come closest.
    reasons = []
    if others := sum(failing.bit_count() for _, _, failing in steps[:-_MAX_REASONS]):
        reasons.append(f"{others} failing other conditions")
    meant = ""
    for kind, subject, failing in steps[-_MAX_REASONS:]:
        reason, meant = _DESCRIBE[kind](pod, index, failing, *subject)
        if written is not None:
            reason, meant = (
                _without_nodes_names(pod, kind, subject[0] if subject else "", written) or reason,
                "",
            )
        reasons.append(f"{failing.bit_count()} {reason}")
    way_out = f"did you mean {quoted(meant)}?" if meant else _WAYS_OUT[steps[-1][0]]
    if written is not None:
        way_out += "; `vc-admission check --cluster` shows more"
    return NoNode(f"of {nodes_in_words(index.all)}, {', '.join(reasons)}", way_out, is_slip=bool(meant))


def _without_nodes_names(pod: PodNeeds, kind: str, key: str, written: Collection[str]) -> str:
    """The words for a condition whose usual ones would quote the nodes' labels or taints; else empty."""
    if kind == "label" and key in written:
        return f"without the label {quoted(f'{key}={pod.selector[key]}')}"
    return {
        "label": "without a label that the RuntimeClass selects",
        "taint": "with a taint that the pod doesn't tolerate",
    }.get(kind, "")


# Each function below gives the words that follow a count of nodes, and the name that was probably meant.


def _label(pod: PodNeeds, index: NodeIndex, failing: NodeSet, *subject: str) -> tuple[str, str]:
    (key,) = subject
    known, meant = _labels_instead(key, pod.selector[key], index)
    return f"without the label {quoted(f'{key}={pod.selector[key]}')}{known}", meant


def _labels_instead(key: str, value: str, index: NodeIndex) -> tuple[str, str]:
    """For a label that no node has: the values that its key does have, or else the name that was meant."""
    if (label := index.labels.get(key)) is None:
        return "", similar_name(key, index.labels)
    if label.equal_to(value) or len(label.values()) > _MAX_VALUES:
        return "", ""
    if meant := similar_name(value, label.values()):
        return "", meant
    return f" (nodes have {listed(sorted(label.values()))})", ""


def _affinity(pod: PodNeeds, index: NodeIndex, failing: NodeSet, *subject: str) -> tuple[str, str]:
    reason = "outside the required node affinity"
    for expression in pod.terms[0].match_expressions if len(pod.terms) == 1 else ():
        if not matching_labels(expression, index) & failing:
            key, operator, values = expression.key, expression.operator, expression.values
            meant = _labels_instead(key, values[0], index)[1] if operator == "In" and values else ""
            return f"{reason} ({f'{quoted(key)} {operator} {listed(values)}'.rstrip()})", meant
    return reason, ""


def _resource(pod: PodNeeds, index: NodeIndex, failing: NodeSet, *subject: str) -> tuple[str, str]:
    (resource,) = subject
    amounts = index.resources.get(resource)
    if amounts is not None and (most := amounts.highest(failing)):
        return f"with less than {figure(resource, pod.requests[resource])} (at most {show(most)})", ""
    return f"with no {quoted(resource)}", similar_resource(resource, index)


def similar_resource(resource: str, index: NodeIndex) -> str:
    """The nodes' resource that a name is a slip for. Names with digits are models, such as a100 and h100."""
    return "" if any(map(str.isdigit, resource)) else similar_name(resource, index.resources, 0.9)


def _taint(pod: PodNeeds, index: NodeIndex, failing: NodeSet, *subject: str) -> tuple[str, str]:
    key, effect = subject
    taint = index.taints[key, effect]
    few = islice(taint.values(), _MAX_VALUES)
    value = next((value for value in few if not failing & ~taint.equal_to(value)), "")
    return f"with the taint {quoted(Taint(key, value, effect))}", ""


_DESCRIBE = {"label": _label, "affinity": _affinity, "resource": _resource, "taint": _taint}
