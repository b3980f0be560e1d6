"""Rules for HyperNodes."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding, quoted
from admission.pacing import paced
from admission.request import Request
from admission.rule import ENFORCE, rule
from admission.rules.hypernode.model import HyperNode
from admission.volcano.gosyntax import regexp

# The most patterns, and the most bytes of patterns in total, that are checked in one HyperNode.
MAX_PATTERNS = 2000
MAX_TOTAL_BYTES = 32 * 2**10


@rule("hypernode-members", ENFORCE)
def members(request: Request[HyperNode], cluster: Cluster) -> Iterator[Finding]:
    """No member, or a pattern that is not RE2.

    The scheduler could not tell which nodes the HyperNode holds. Add a member, and write patterns in Go's
    syntax, which has no look-ahead or back-reference. Patterns past the limits on size may well be valid, so
    they pass unchecked, with a warning.
    """
    if not request.obj.spec.members:
        yield Finding("spec.members", "there is no member; add at least one")
    count = total_bytes = 0
    for index, member in enumerate(paced(request.obj.spec.members)):
        if (match := member.selector.regex_match) is None:
            continue
        path, size = f"spec.members[{index}].selector.regexMatch.pattern", len(match.pattern.encode())
        if size > regexp.MAX_PATTERN_BYTES:
            message = f"has {size:,} bytes, which is too large to check; split it into members"
            yield Finding(path, f"{message} of up to {regexp.MAX_PATTERN_BYTES:,}", advisory=True)
            continue
        count, total_bytes = count + 1, total_bytes + size
        if count > MAX_PATTERNS or total_bytes > MAX_TOTAL_BYTES:
            limits = f"keep to {MAX_PATTERNS:,} patterns and {MAX_TOTAL_BYTES:,} bytes in all"
            message = f"this pattern and those after it are too large to check; {limits}"
            yield Finding(path, message, advisory=True)
            return
        if fault := regexp.fault(match.pattern):
            yield Finding(path, f"{quoted(match.pattern)} is not an RE2 regular expression: {fault}")
