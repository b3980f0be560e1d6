"""Checks of node affinity, pod affinity and pod anti-affinity."""

from admission.findings import Finding, Findings, inside, listed
from admission.kube import names
from admission.kube.checks.messages import advisory, bad_name, missing, not_among, out_of_range
from admission.kube.checks.metadata import SET_OPERATORS, expression_findings, selector_findings
from admission.kube.model import Affinity
from admission.kube.model.scheduling import NodeAffinity, NodeSelectorTerm, PodAffinity, PodAffinityTerm

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_NODE_OPERATORS = (*SET_OPERATORS, "Gt", "Lt")
_FIELD_OPERATORS = ("In", "NotIn")


def affinity_findings(affinity: Affinity) -> Findings:
    if affinity.node_affinity:
        for finding in _node_findings(affinity.node_affinity):
            yield inside("spec.affinity.nodeAffinity", finding)
    if affinity.pod_affinity:
        for finding in _pod_findings(affinity.pod_affinity):
            yield inside("spec.affinity.podAffinity", finding)
    if affinity.pod_anti_affinity:
        for finding in _pod_findings(affinity.pod_anti_affinity):
            yield inside("spec.affinity.podAntiAffinity", finding)


def _node_findings(affinity: NodeAffinity) -> Findings:
    if required := affinity.required_during_scheduling_ignored_during_execution:
        if not required.node_selector_terms:
            yield missing(f"{_REQUIRED}.nodeSelectorTerms", "at least one term")
        for i, term in enumerate(required.node_selector_terms):
            for finding in _node_term_findings(term, required=True):
                yield inside(f"{_REQUIRED}.nodeSelectorTerms[{i}]", finding)
    for i, preferred in enumerate(affinity.preferred_during_scheduling_ignored_during_execution):
        if not 1 <= preferred.weight <= 100:
            yield out_of_range(f"{_PREFERRED}[{i}].weight", preferred.weight, 1, 100)
        for finding in _node_term_findings(preferred.preference, required=False):
            yield inside(f"{_PREFERRED}[{i}].preference", finding)


def _node_term_findings(term: NodeSelectorTerm, *, required: bool) -> Findings:
    for i, expression in enumerate(term.match_expressions):
        yield from expression_findings(expression, i, _NODE_OPERATORS)
        if required:
            for j, value in enumerate(expression.values):
                if not names.is_label_value(value):
                    yield advisory(bad_name(f"matchExpressions[{i}].values[{j}]", value, names.LABEL_VALUE))
    for i, field in enumerate(term.match_fields):
        if field.key != "metadata.name":
            yield not_among(f"matchFields[{i}].key", field.key, ["metadata.name"])
        if field.operator not in _FIELD_OPERATORS:
            yield not_among(f"matchFields[{i}].operator", field.operator, _FIELD_OPERATORS)
        if len(field.values) != 1:
            yield Finding(
                f"matchFields[{i}].values", f"has {len(field.values)} values", "give one node's name"
            )
        elif not names.is_dns_subdomain(field.values[0]):
            yield bad_name(f"matchFields[{i}].values[0]", field.values[0], names.DNS_SUBDOMAIN)


def _pod_findings(affinity: PodAffinity) -> Findings:
    for i, term in enumerate(affinity.required_during_scheduling_ignored_during_execution):
        for finding in _pod_term_findings(term):
            yield inside(f"{_REQUIRED}[{i}]", finding)
    for i, preferred in enumerate(affinity.preferred_during_scheduling_ignored_during_execution):
        if not 1 <= preferred.weight <= 100:
            yield out_of_range(f"{_PREFERRED}[{i}].weight", preferred.weight, 1, 100)
        for finding in _pod_term_findings(preferred.pod_affinity_term):
            yield inside(f"{_PREFERRED}[{i}].podAffinityTerm", finding)


def _pod_term_findings(term: PodAffinityTerm) -> Findings:
    if not names.is_qualified_name(term.topology_key):
        yield bad_name("topologyKey", term.topology_key, names.QUALIFIED_NAME)
    if term.label_selector:
        for finding in selector_findings(term.label_selector):
            yield inside("labelSelector", finding)
    if term.namespace_selector:
        for finding in selector_findings(term.namespace_selector):
            yield inside("namespaceSelector", finding)
    for i, namespace in enumerate(term.namespaces):
        if not names.is_dns_label(namespace):
            yield bad_name(f"namespaces[{i}]", namespace, names.DNS_LABEL)
    if term.match_label_keys or term.mismatch_label_keys:
        yield from map(advisory, _label_key_findings(term))


def _label_key_findings(term: PodAffinityTerm) -> Findings:
    if term.label_selector is None:
        yield missing("labelSelector", "one for matchLabelKeys and mismatchLabelKeys to narrow")
    for field, keys in (
        ("matchLabelKeys", term.match_label_keys),
        ("mismatchLabelKeys", term.mismatch_label_keys),
    ):
        for i, key in enumerate(keys):
            if not names.is_qualified_name(key):
                yield bad_name(f"{field}[{i}]", key, names.QUALIFIED_NAME)
    if both := set(term.match_label_keys).intersection(term.mismatch_label_keys):
        yield Finding(
            "matchLabelKeys", f"shares {listed(sorted(both))} with mismatchLabelKeys", "keep each in one"
        )
