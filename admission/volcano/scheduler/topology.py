"""The HyperNodes that a gang with a hard `networkTopology` may use. It has to fit within one of them."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from admission.kube.model.scheduling import NodeSelectorRequirement
from admission.volcano.job import NetworkTopology
from admission.volcano.scheduler import packing
from admission.volcano.scheduler.node_filters import matching_labels
from admission.volcano.scheduler.node_index import NodeIndex, NodeSet
from admission.volcano.scheduler.packing import EqualPods

# The most comparisons of a pattern with a node's name. Past it, the members count as unknown.
_MAX_COMPARISONS = 500_000


class CachedHyperNode(msgspec.Struct, frozen=True, gc=False):
    """A HyperNode's tier and members."""

    name: str
    tier: int
    tier_name: str
    # The HyperNodes directly below it.
    children: tuple[str, ...]
    # Its Nodes: by name, by a pattern for the name, and by all the requirements of a label selector.
    nodes: tuple[str, ...] = ()
    patterns: tuple[re.Pattern[str], ...] = ()
    selectors: tuple[tuple[NodeSelectorRequirement, ...], ...] = ()
    # Whether it has further members, which we can't tell.
    has_unknown_members: bool = False


class Domain(NamedTuple):
    """One HyperNode, with all the nodes below it."""

    name: str
    nodes: NodeSet


def highest_tier(asked: NetworkTopology | None, hyper_nodes: Collection[CachedHyperNode]) -> int | None:
    """The tier that the gang must stay within. None if it is free, as with a name that no tier has."""
    if asked is None or asked.mode not in ("", "hard"):
        return None
    if asked.highest_tier_allowed is not None or not asked.highest_tier_name:
        return asked.highest_tier_allowed
    return max((each.tier for each in hyper_nodes if each.tier_name == asked.highest_tier_name), default=None)


def domains(tier: int, hyper_nodes: Collection[CachedHyperNode], index: NodeIndex) -> list[Domain] | None:
    """The HyperNodes up to this tier. None if the gang may use all nodes, or if we can't tell which."""
    # The scheduler takes the whole cluster for one HyperNode above all others.
    if tier > max((each.tier for each in hyper_nodes), default=-1) or not hyper_nodes:
        return None
    allowed = sorted((each for each in hyper_nodes if each.tier <= tier), key=lambda each: each.tier)
    comparisons = sum(len(each.patterns) for each in allowed) * index.all.bit_count()
    if comparisons > _MAX_COMPARISONS:
        return None
    found: dict[str, NodeSet] = {}
    for each in allowed:
        # A child that is missing, or that has no lower tier, leaves the tree's meaning in doubt.
        if each.has_unknown_members or not all(child in found for child in each.children):
            return None
        nodes = _own_nodes(each, index)
        for child in each.children:
            nodes |= found[child]
        found[each.name] = nodes
    return [Domain(name, nodes) for name, nodes in found.items()]


def within(domain: Domain, pods: Sequence[EqualPods]) -> list[EqualPods]:
    return [each._replace(nodes=each.nodes & domain.nodes) for each in pods]


def may_hold(domain: Domain, pods: Sequence[EqualPods], members: int, index: NodeIndex) -> bool:
    """False only if that many of these pods surely don't fit the HyperNode, even when it is empty."""
    return packing.shortage(within(domain, pods), members, index) is None


def _own_nodes(hyper_node: CachedHyperNode, index: NodeIndex) -> NodeSet:
    nodes = 0
    for name in hyper_node.nodes:
        nodes |= index.named(name)
    for pattern in hyper_node.patterns:
        nodes |= index.named_like(pattern)
    for requirements in hyper_node.selectors:
        selected = index.all
        for requirement in requirements:
            selected &= matching_labels(requirement, index)
        nodes |= selected | index.unknown_labels
    return nodes
