"""The typed view of a HyperNode, and its rules."""

from typing import Any

from admission.cluster import HYPER_NODES, Cluster
from admission.cluster.disclosure import shows_all_names
from admission.engine import ENFORCE, OFF, WARN, Request, rule
from admission.findings import Finding, Findings, quoted
from admission.kube.model import Int64, Model
from admission.rules.accounts import is_controller
from admission.volcano.gosyntax import regexp
from admission.volcano.versions import CRD_REFUSES_EMPTY_PATTERN

# The most patterns, and the most bytes of patterns in total, that are checked in one HyperNode.
MAX_PATTERNS = 2000
MAX_TOTAL_BYTES = 32 * 2**10


class _RegexMatch(Model):
    pattern: str = ""


class _ExactMatch(Model):
    name: str = ""


class _Selector(Model):
    regex_match: _RegexMatch | None = None
    exact_match: _ExactMatch | None = None
    label_match: Any = None


class _HyperNodeMember(Model):
    type: str = ""
    selector: _Selector = _Selector()


class _HyperNodeSpec(Model):
    members: tuple[_HyperNodeMember, ...] = ()
    tier: Int64 = 0
    tier_name: str = ""


class _HyperNodeMeta(Model):
    name: str = ""


class HyperNode(Model):
    metadata: _HyperNodeMeta = _HyperNodeMeta()
    spec: _HyperNodeSpec = _HyperNodeSpec()


@rule("hypernode-members", ENFORCE, added=False)
def members(request: Request[HyperNode], cluster: Cluster) -> Findings:
    """No member, or a pattern that is empty or not RE2.

    The scheduler could not tell which nodes the HyperNode holds. Add a member, and write patterns in Go's
    syntax, which has no look-ahead or back-reference. Patterns past the limits on size may well be valid, so
    they pass unchecked, with a warning.
    """
    if not request.obj.spec.members:
        yield Finding("spec.members", "there is no member", "add at least one")
    count = total_bytes = 0
    for index, member in enumerate(request.obj.spec.members):
        if (match := member.selector.regex_match) is None:
            continue
        if not match.pattern and cluster.settings.volcano.lacks(CRD_REFUSES_EMPTY_PATTERN):
            problem = "is empty, and would match every node"
            yield Finding(
                f"spec.members[{index}].selector.regexMatch.pattern",
                problem,
                'write a pattern, such as "^gpu-"',
            )
        path, size = f"spec.members[{index}].selector.regexMatch.pattern", len(match.pattern.encode())
        if size > regexp.MAX_PATTERN_BYTES:
            problem = f"has {size:,} bytes, which is too large to check"
            yield Finding(
                path, problem, f"split it into members of up to {regexp.MAX_PATTERN_BYTES:,}", advisory=True
            )
            continue
        count, total_bytes = count + 1, total_bytes + size
        if count > MAX_PATTERNS or total_bytes > MAX_TOTAL_BYTES:
            limits = f"keep to {MAX_PATTERNS:,} patterns and {MAX_TOTAL_BYTES:,} bytes in all"
            problem = "this pattern and those after it are too large to check"
            yield Finding(path, problem, limits, advisory=True)
            return
        if fault := regexp.fault(match.pattern):
            yield Finding(path, f"{quoted(match.pattern)} is not an RE2 regular expression: {fault}")


@rule("hypernode-ignored-member", WARN, applies=lambda settings: not settings.volcano.is_newer)
def ignored_member(request: Request[HyperNode], cluster: Cluster) -> Findings:
    """A member of type HyperNode that is chosen by regexMatch or labelMatch.

    The scheduler finds such members by `exactMatch` only, and ignores this one. Give each HyperNode below
    this one a member of its own, with `exactMatch`.
    """
    for index, member in enumerate(request.obj.spec.members):
        selector = member.selector
        for field, value in (("regexMatch", selector.regex_match), ("labelMatch", selector.label_match)):
            if member.type == "HyperNode" and value is not None:
                yield Finding(
                    f"spec.members[{index}].selector.{field}",
                    "the scheduler ignores this for a member of type HyperNode",
                    "name each with exactMatch",
                )


@rule(
    "hypernode-tree",
    ENFORCE,
    until={(1, 11): OFF},
    reads=[HYPER_NODES],
    best_effort=True,
)
def tree(request: Request[HyperNode], cluster: Cluster) -> Findings:
    """A member that is below another HyperNode already, or that is above this one.

    While HyperNodes form no tree, the scheduler places no gang that has a network topology. Take the member
    out of its other parent first. What Volcano's own discovery writes passes.
    """
    if is_controller(request.user, cluster):
        return
    name = request.obj.metadata.name
    above, pending = {name}, [name]
    while pending:
        parents = {parent.name for parent in cluster.hyper_nodes.by("child", pending.pop())} - above
        above |= parents
        pending += parents
    for index, member in enumerate(request.obj.spec.members):
        if member.type != "HyperNode" or (match := member.selector.exact_match) is None:
            continue
        path, stops = (
            f"spec.members[{index}].selector.exactMatch.name",
            "which stops all gangs with a topology",
        )
        other = next((p.name for p in cluster.hyper_nodes.by("child", match.name) if p.name != name), None)
        if match.name in above:
            yield Finding(path, f"{quoted(match.name)} would lie below itself, {stops}", "remove this member")
        elif other is not None:
            parent = quoted(other) if shows_all_names(cluster) else "the other (see `kubectl get hn -o yaml`)"
            problem = f"{quoted(match.name)} would have two parents, {stops}"
            yield Finding(path, problem, f"take it out of {parent} first")
