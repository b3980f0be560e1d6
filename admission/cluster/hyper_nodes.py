"""What is kept of a HyperNode: its tier, and how it selects its members."""

import re
from contextlib import suppress

from admission import kinds
from admission.cluster.bounds import bounded_name
from admission.cluster.cache import Cache
from admission.kube.decoding import Json
from admission.kube.model.scheduling import NodeSelectorRequirement
from admission.kube.objects import section
from admission.volcano.scheduler.topology import CachedHyperNode

_MAX_MEMBERS = 2000
_MAX_REQUIREMENTS = 32
# The part of RE2 that means the same to Python, without a repeated group, on which Python can take for ever.
_PLAIN_PATTERN = re.compile(
    r"(?!.*(?:\)[*+?{]|\(\?|\[\[|--|\|\||\{,))(?:[-\w^$.|()\[\]*+?{},]|\\[dw.-]){1,253}", re.ASCII
)


def _pattern(text: str) -> re.Pattern[str] | None:
    """A member's pattern, or None if Python might read it differently or match it slowly."""
    is_quick = sum(map(text.count, "*+")) + text.count(",}") <= 2 and sum(map(text.count, "(?{")) <= 4
    if is_quick and _PLAIN_PATTERN.fullmatch(text):
        with suppress(re.error, OverflowError):
            return re.compile(text)
    return None


def _requirements(selector: Json) -> tuple[NodeSelectorRequirement, ...]:
    """A label selector's requirements. Leaving some out can only make the HyperNode seem larger."""
    labels, expressions = section(selector, "matchLabels"), selector.get("matchExpressions") or ()
    found = [
        *(NodeSelectorRequirement(key, "In", (value,)) for key, value in labels.items()),
        *(
            NodeSelectorRequirement(e["key"], e["operator"], tuple(e.get("values") or ()))
            for e in expressions
        ),
    ]
    return tuple(each for each in found[:_MAX_REQUIREMENTS] if len(each.values) <= _MAX_MEMBERS)


def _project(obj: Json) -> CachedHyperNode:
    spec = section(obj, "spec")
    members = spec.get("members") or ()
    children: list[str] = []
    nodes: list[str] = []
    patterns, selectors = [], []
    is_unknown = len(members) > _MAX_MEMBERS
    for member in members[:_MAX_MEMBERS]:
        selector, is_node = section(member, "selector"), member.get("type") != "HyperNode"
        if name := section(selector, "exactMatch").get("name"):
            (nodes if is_node else children).append(bounded_name(name))
        elif is_node and (pattern := _pattern(section(selector, "regexMatch").get("pattern") or "")):
            patterns.append(pattern)
        elif is_node and "labelMatch" in selector:
            selectors.append(_requirements(section(selector, "labelMatch")))
        else:
            is_unknown = True
    return CachedHyperNode(
        obj["metadata"]["name"],
        spec.get("tier") or 0,
        bounded_name(spec.get("tierName") or ""),
        tuple(children),
        tuple(nodes),
        tuple(patterns),
        tuple(selectors),
        is_unknown,
    )


HYPER_NODES: Cache[CachedHyperNode] = Cache(
    kinds.HYPER_NODE, _project, {"child": lambda found: found.children}
)
