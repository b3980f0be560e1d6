"""Rules for HyperNodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from admission.cluster import Cluster
from admission.findings import Finding, quoted
from admission.gosyntax import regexp
from admission.kube.model import Int64, Model
from admission.request import Request


class _RegexMatch(Model):
    pattern: str = ""


class _Selector(Model):
    regex_match: _RegexMatch | None = None
    exact_match: Any = None
    label_match: Any = None


class _Member(Model):
    type: str = ""
    selector: _Selector = _Selector()


class _Spec(Model):
    members: tuple[_Member, ...] = ()
    tier: Int64 = 0
    tier_name: str = ""


class HyperNode(Model):
    spec: _Spec = _Spec()


def members(request: Request[HyperNode], cluster: Cluster) -> Iterator[Finding]:
    if not request.obj.spec.members:
        yield Finding("spec.members", "there is no member; add at least one")
    budget = regexp.BUDGET
    for index, member in enumerate(request.obj.spec.members):
        if (match := member.selector.regex_match) is None:
            continue
        path = f"spec.members[{index}].selector.regexMatch.pattern"
        budget -= regexp.cost(match.pattern)
        if budget < 0:
            yield Finding(path, "this pattern and those after it are too large to check", advisory=True)
            return
        if fault := regexp.fault(match.pattern):
            yield Finding(path, f"{quoted(match.pattern)} is not an RE2 regular expression: {fault}")
