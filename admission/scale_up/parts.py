"""Gives a gang the placeholders for its members, or the reason why it can have none."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import quoted
from admission.kube.model.scheduling import NodeAffinity, NodeSelectorRequirement, NodeSelectorTerm
from admission.kube.quantity import UNIT
from admission.kube.usage import PODS
from admission.rules.workloads.model import DEFAULT_SCHEDULER_NAME
from admission.scale_up.caches import Group, PodState
from admission.scale_up.free_room import PodsToPlace
from admission.scale_up.gangs import EqualMembers, GangPart, WaitingGang
from admission.scale_up.members import Member, placement_of, requests_in
from admission.scale_up.permissions import lowest_priority, unproven_toleration
from admission.scale_up.templates import GangSettings, Template, narrowed, templates_of
from admission.volcano import versions
from admission.volcano.scheduler.node_filters import PodNeeds
from admission.volcano.scheduler.node_groups import NO_NODE, node_group_requirement

_TOO_COMPLEX = "its pods are of too many kinds, or have too many resources, selectors or tolerations"


def with_parts(
    gang: WaitingGang, unbound: Sequence[EqualMembers], real: Sequence[Member], cluster: Cluster, cutoff: int
) -> WaitingGang:
    """The gang with its parts and templates. `real` has all its pods that wait for a node."""
    group = gang.group
    members = [(each.state, each.number, each.member) for each in unbound if each.member is not None]
    if not members:
        return gang
    priority, priority_class = lowest_priority((member for _, _, member in members), group, cluster)
    groups = node_group_requirement(group.queue, cluster.scheduler)
    absent = [member for state, _, member in members if state is PodState.ABSENT]
    hidden = [member for state, _, member in members if state is not PodState.UNSCHEDULABLE]
    if priority < cutoff:
        obstacle = f"its priority of {priority} is below {cutoff}, under which the autoscaler buys no nodes"
    elif priority_class and cluster.priority_classes.get(priority_class) is None:
        obstacle = f"the PriorityClass {quoted(priority_class)} of its pods no longer exists"
    elif groups == NO_NODE:
        obstacle = f"the scheduler's nodegroup plugin leaves queue {quoted(group.queue)} no node"
    else:
        obstacle = (absent and unproven_toleration(absent, real, group, cluster)) or _unknown_nodes(
            hidden, group, groups
        )
    if obstacle:
        return replace(gang, obstacle=obstacle)

    # An autoscaler that goes by schedulers' names sees a placeholder if it sees the member. But up to 1.11,
    # Volcano's own webhook refuses a pod for its scheduler that has no PodGroup.
    other_scheduler = "" if cluster.settings.volcano.has(versions.PODS_NOT_HOOKED) else DEFAULT_SCHEDULER_NAME
    settings = GangSettings(priority_class, groups, other_scheduler)
    templates = templates_of(group, [member for _, _, member in members], [*real, *absent], settings)
    if templates is None:
        return replace(gang, obstacle=_TOO_COMPLEX)
    numbers: Counter[tuple[Template, bool]] = Counter()
    examples = {}
    for template, (state, number, member) in zip(templates, members, strict=True):
        numbers[template, state is PodState.UNSCHEDULABLE] += number
        examples[template] = member
    parts = []
    for (template, is_visible), number in numbers.items():
        pods = _to_place(number, examples[template], groups)
        as_seen = _to_place(number, examples[template], None) if is_visible else pods
        parts.append(GangPart(template, pods, as_seen, is_visible))
    return replace(
        gang, parts=parts, templates={p.template: p.pods.number for p in parts if not p.is_visible}
    )


def _unknown_nodes(members: Sequence[Member], group: Group, groups: NodeSelectorRequirement | None) -> str:
    """The objection to members whose nodes depend on what no placeholder can carry, and that name no pool."""
    for placement in map(placement_of, {member.placement for member in members}):
        depends_on = placement.depends_on or ("its hard networkTopology" if group.has_hard_topology else "")
        names_pool = placement.node_selector or _terms(placement.node_affinity) or (groups and groups.values)
        if depends_on and not names_pool:
            return (
                f"a placeholder can't carry {depends_on}, so the wrong nodes could be bought; give its pods a"
                " node selector that names the right pool"
            )
    return ""


def _terms(affinity: NodeAffinity | None) -> tuple[NodeSelectorTerm, ...]:
    required = affinity.required_during_scheduling_ignored_during_execution if affinity else None
    return required.node_selector_terms if required else ()


def _to_place(number: int, member: Member, groups: NodeSelectorRequirement | None) -> PodsToPlace:
    placement = placement_of(member.placement)
    affinity = narrowed(placement.node_affinity, [groups] if groups else [])
    requests = requests_in(member.usage.amounts) | {PODS: UNIT}
    return PodsToPlace(
        number,
        PodNeeds(placement.node_selector, _terms(affinity), requests, placement.tolerations),
        frozenset(port.host_port for port in placement.ports),
        bool(placement.anti_affinity),
    )
