"""A gang with a hard `networkTopology` for which no HyperNode has room. The scheduler seldom says so."""

from collections.abc import Iterator

import msgspec

from admission.cluster import HYPER_NODES
from admission.explain.fields import node_of
from admission.explain.fit import WaitingPods, free_room, waiting_pods, without_others
from admission.explain.gangs import sub_groups
from admission.explain.nodes import holders_in_the_way
from admission.explain.result import Cause, WayOut
from admission.explain.verdicts import of_rules, under_rule
from admission.explain.ways_out import changing_group, operator, resubmitting, setting, waiting
from admission.explain.work import ExaminedWork
from admission.findings import counted, listed
from admission.kube.decoding import Json
from admission.volcano.job import NetworkTopology
from admission.volcano.scheduler.model import Answer
from admission.volcano.scheduler.node_index import NodeIndex
from admission.volcano.scheduler.topology import Domain, domains, highest_tier

_MAX_SUB_GROUPS = 20


async def outside_hyper_nodes(work: ExaminedWork) -> list[Cause]:
    """The cause if the pods have room in the cluster, but within no HyperNode that they may use."""
    inquiry, scheduler = work.inquiry, work.inquiry.cluster.scheduler
    if (
        scheduler.nodes is None
        or scheduler.keeps_topology is not Answer.YES
        or not inquiry.judge.can_list(HYPER_NODES)
    ):
        return []
    for part, written, policy in _constrained(work):
        tier = highest_tier(msgspec.convert(written, NetworkTopology), inquiry.cluster.hyper_nodes.values())
        if tier is not None and (causes := await _without_room(work, part, tier, policy, scheduler.nodes)):
            return causes
    return []


def _constrained(work: ExaminedWork) -> Iterator[tuple[ExaminedWork, Json, int | None]]:
    """Each set of pods that has to share a HyperNode, its networkTopology, and its policy's position."""
    if written := work.group_spec.get("networkTopology"):
        yield work, written, None
    for position, policy in enumerate(work.group_spec.get("subGroupPolicy") or ()):
        for pods in sub_groups(work, policy)[:_MAX_SUB_GROUPS] if policy.get("networkTopology") else ():
            group = {"spec": {"minMember": policy.get("subGroupSize") or 1}}
            part = ExaminedWork(work.inquiry, {}, [], group, pods)
            if not part.has_minimum:
                yield part, policy["networkTopology"], position


def _allowed(part: ExaminedWork, tier: int, index: NodeIndex) -> list[Domain] | None:
    """The HyperNodes up to the tier, or those of them that hold the pods which have nodes already."""
    found = domains(tier, part.inquiry.cluster.hyper_nodes.values(), index)
    taken = sum(map(index.named, set(map(node_of, part.placed))))
    return None if found is None else [domain for domain in found if not taken & ~domain.nodes]


async def _without_room(
    work: ExaminedWork, part: ExaminedWork, tier: int, policy: int | None, index: NodeIndex
) -> list[Cause]:
    pods, allowed = waiting_pods(part, index), _allowed(part, tier, index)
    free = await free_room(work.inquiry, index)
    if allowed is None or any(not pods.shortage(free, domain.nodes) for domain in allowed):
        return []
    empty = without_others(part, index)
    large_enough = [domain for domain in allowed if not pods.shortage(empty, domain.nodes)]
    what = f"{counted(pods.members, 'pod')} of {'the gang' if policy is None else 'one sub-group'}"
    summary = f"no HyperNode up to tier {tier} has room for the {what}, which may not span them"
    ways = _higher_tier(work, part, pods, tier, policy, free)
    if not large_enough:
        ways.append(operator("add nodes to one of those HyperNodes, until the pods fit it"))
        cause = Cause("no-hypernode", summary, ways, ["None would have room even if it were empty"])
        return [under_rule(cause, of_rules(work.findings, "gang-fits-hypernode"))]
    nearest = large_enough[0].nodes & pods.nodes
    evidence = [
        f"Without other work, there would be room in {listed(domain.name for domain in large_enough)}",
        *await holders_in_the_way(work, pods, free, nearest, nearest),
    ]
    return [
        Cause(
            "no-hypernode",
            summary,
            [waiting("for the work that holds the room to end"), *ways],
            evidence,
            passes=True,
        )
    ]


def _higher_tier(
    work: ExaminedWork, part: ExaminedWork, pods: WaitingPods, tier: int, policy: int | None, free: NodeIndex
) -> list[WayOut]:
    """The way to the lowest tier that has room now, if any has."""
    tiers = sorted({each.tier for each in work.inquiry.cluster.hyper_nodes.values() if each.tier > tier})
    for higher in (*tiers, max([tier, *tiers]) + 1):
        allowed = _allowed(part, higher, work.inquiry.cluster.node_index)
        if not all(
            pods.shortage(free, nodes) for nodes in ([-1] if allowed is None else [d.nodes for d in allowed])
        ):
            how = setting("highestTierAllowed", higher)
            if policy is not None:
                return [resubmitting(work, f"{how} for its partitions or sub-groups")]
            change = {"networkTopology": {"highestTierAllowed": higher, "highestTierName": None}}
            return [changing_group(work, f"allow tier {higher}", change, how)]
    return []
