"""Checks of topology spread constraints."""

from collections.abc import Sequence

from admission.findings import Finding, Findings, inside
from admission.kube import names
from admission.kube.checks.messages import bad_name, missing, not_among, out_of_range, repeated
from admission.kube.checks.metadata import selector_findings
from admission.kube.model.scheduling import TopologySpreadConstraint

_ACTIONS = ("DoNotSchedule", "ScheduleAnyway")
_POLICIES = ("Honor", "Ignore")


def spread_findings(constraints: Sequence[TopologySpreadConstraint]) -> Findings:
    taken = set()
    for i, constraint in enumerate(constraints):
        for finding in _constraint_findings(constraint):
            yield inside(f"spec.topologySpreadConstraints[{i}]", finding)
        identity = (constraint.topology_key, constraint.when_unsatisfiable)
        if identity in taken:
            yield repeated(
                f"spec.topologySpreadConstraints[{i}].topologyKey",
                constraint.topology_key,
                "constraint with the same whenUnsatisfiable",
            )
        taken.add(identity)


def _constraint_findings(constraint: TopologySpreadConstraint) -> Findings:
    if constraint.max_skew < 1:
        yield out_of_range("maxSkew", constraint.max_skew, 1)
    if not constraint.topology_key:
        yield missing("topologyKey", "the key of a node label")
    if constraint.when_unsatisfiable not in _ACTIONS:
        offered = _ACTIONS if constraint.min_domains is None else ("DoNotSchedule",)
        yield not_among("whenUnsatisfiable", constraint.when_unsatisfiable, offered)
    if (domains := constraint.min_domains) is not None:
        if constraint.when_unsatisfiable == "ScheduleAnyway":
            yield Finding(
                "minDomains",
                f"{domains} means nothing with ScheduleAnyway",
                "remove it, or use DoNotSchedule",
            )
        elif domains < 1:
            yield out_of_range("minDomains", domains, 1)
    for field, policy in (
        ("nodeAffinityPolicy", constraint.node_affinity_policy),
        ("nodeTaintsPolicy", constraint.node_taints_policy),
    ):
        if policy is not None and policy not in _POLICIES:
            yield not_among(field, policy, _POLICIES)
    if constraint.label_selector:
        for finding in selector_findings(constraint.label_selector):
            yield inside("labelSelector", finding)
    elif constraint.match_label_keys:
        yield missing("labelSelector", "one for matchLabelKeys to narrow")
    for i, key in enumerate(constraint.match_label_keys):
        if not names.is_qualified_name(key):
            yield bad_name(f"matchLabelKeys[{i}]", key, names.QUALIFIED_NAME)
