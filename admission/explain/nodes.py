"""Pods for which there is no node: none suits them, those that do are out of service, or others fill them."""

import re

from admission.cluster import NODES
from admission.explain import constraints, devices, holders, room
from admission.explain.fields import requests_of, reserved_part
from admission.explain.fit import WaitingPods, free_room, waiting_pods, without_others
from admission.explain.inquiry import CORDONED
from admission.explain.messages import resources_short
from admission.explain.references import claims_of, unbound_claims
from admission.explain.result import Cause, WayOut
from admission.explain.scaling import without_waiting_pods
from admission.explain.verdicts import of_rules, under_rule
from admission.explain.ways_out import adding_nodes, operator, resubmitting, setting, waiting
from admission.explain.work import ExaminedWork
from admission.findings import closest, counted, listed
from admission.kube.decoding import Json
from admission.kube.objects import name_of
from admission.kube.quantity import figure
from admission.kube.taints import NO_EXECUTE
from admission.rules.capacity.ruled_out import nodes_in_words, similar_name, why_no_node
from admission.volcano.scheduler.node_filters import PodNeeds, filters
from admission.volcano.scheduler.node_index import NodeIndex, NodeSet

_ABOUT_VOLUMES = re.compile(r"persistent ?volume", re.IGNORECASE)
_MAX_VALUES_TRIED = 50
_MAX_NODES_NAMED = 20


def no_nodes_at_all(work: ExaminedWork) -> list[Cause]:
    if not work.inquiry.judge.can_list(NODES) or work.inquiry.cluster.nodes.keys() or not work.is_overdue:
        return []
    return [Cause("no-node", "the cluster has no node", [operator("add nodes")])]


def never_fitting(work: ExaminedWork, rejected: tuple[Json, str] | None) -> list[Cause]:
    """Pods that today's nodes could not run even if no other work were there."""
    index, config = work.inquiry.cluster.scheduler.nodes, work.inquiry.cluster.scheduler.config
    if index is None or not work.unplaced or not (rejected or config.is_known):
        return []
    pods = waiting_pods(work, index)
    if (short := pods.shortage(without_others(work, index))) is None:
        work.ruled_out.append("the nodes' labels, taints and sizes")
        return []
    said = [f"The scheduler, of pod {name_of(rejected[0])}: {rejected[1]}"] if rejected else []
    unfit = [n for n, kind in enumerate(pods.kinds) if not kind.nodes]
    if unfit and (why := why_no_node(pods.needs[unfit[0]], index)):
        pod = pods.samples[unfit[0]]
        ways = [*_suiting(work, pods.needs[unfit[0]], index), adding_nodes(work, pod)]
        cause = Cause("no-node", f"no node today can run pod {name_of(pod)}: {why.reasons}", ways, said)
        return [under_rule(cause, of_rules(work.findings, "pod-fits-node"))]
    beside = ", beside the pods that it has" if work.placed else ""
    summary = (
        f"the {nodes_in_words(short.nodes)} that it can use would have no room for"
        f" {counted(pods.members, 'more pod')}{beside}, even without other work"
    )
    ways = [adding_nodes(work, _largest(pods)), *without_waiting_pods(work)]
    if not (work.placed or short.resource) and short.room and len(pods.kinds) == 1:
        ways.append(resubmitting(work, f"with a gang of at most `{short.room}` such pods"))
    return [under_rule(Cause("no-node", summary, ways, said), of_rules(work.findings, "gang-fits-nodes"))]


def _largest(pods: WaitingPods) -> Json:
    return max(pods.samples, key=lambda pod: sorted(reserved_part(requests_of(pod)).items()))


def _suiting(work: ExaminedWork, needs: PodNeeds, index: NodeIndex) -> list[WayOut]:
    """The one change to the pod after which some node suits it, if there is one."""
    conditions = list(filters(needs, index))
    # The last conditions are those that stop the nodes which come closest.
    for position, (kind, subject, _) in reversed(list(enumerate(conditions))):
        otherwise = index.all
        for other, (_, _, passing) in enumerate(conditions):
            otherwise &= passing if other != position else -1
        if otherwise and (how := _change(kind, subject, needs, otherwise, index)):
            return [resubmitting(work, how)]
    return []


def _change(kind: str, subject: tuple[str, ...], needs: PodNeeds, nodes: NodeSet, index: NodeIndex) -> str:
    """The words for meeting one condition on these nodes, which meet all the others."""
    if kind == "affinity":
        return "without `nodeAffinity`"
    if kind == "resource":
        most = index.resources[subject[0]].highest(nodes) if subject[0] in index.resources else 0
        return f"with pods that ask for at most `{figure(subject[0], most)}`" if most else ""
    if kind == "taint":
        return setting("tolerations", [{"key": subject[0], "operator": "Exists"}]) + " added"
    (key,) = subject
    label = index.labels.get(key if key in index.labels else similar_name(key, index.labels))
    values = [value for value in label.values() if label.equal_to(value) & nodes] if label else []
    rest = {name: value for name, value in needs.selector.items() if name != key}
    if not values:
        return setting("nodeSelector", rest)
    meant = closest(needs.selector[key], values[:_MAX_VALUES_TRIED], 0) or values[0]
    return setting(
        "nodeSelector", rest | {key if key in index.labels else similar_name(key, index.labels): meant}
    )


async def no_node(work: ExaminedWork, pod: Json, reasons: str) -> list[Cause]:
    """Why the scheduler finds no node now for a pod that some would suit."""
    if _ABOUT_VOLUMES.search(reasons):
        # A new claim is unbound until its volume has been provisioned.
        if not work.is_overdue:
            return []
        if causes := await unbound_claims(work, claims_of(pod)):
            return causes
    summary = f"no node can take pod {name_of(pod)} now: {reasons}"
    if (index := work.inquiry.cluster.scheduler.nodes) is not None:
        pods = waiting_pods(work, index)
        if causes := await _out_of_service(work, pods, index, summary) or await _filled(
            work, pods, index, summary
        ):
            return causes
    if causes := (
        await devices.unallocated(work, pod, reasons)
        or constraints.unmet(work, pod, reasons)
        or await constraints.outside_node_groups(work, pod, reasons)
    ):
        return causes
    # Volcano weighs resources first, so it reports a shortage even on nodes that the pod could never use.
    may_be_full = resources_short(reasons) and not await room.is_known(work)
    ways = [waiting("for other work on its nodes to end")] if may_be_full else []
    return [Cause("no-node", summary, [*ways, adding_nodes(work, pod)], passes=True)]


def _unavailable(work: ExaminedWork, pods: WaitingPods, index: NodeIndex) -> NodeSet:
    """The nodes that are cordoned, not ready or the like, and whose taint for that no pod tolerates."""
    tolerated = {
        each.key for needs in pods.needs for each in needs.tolerations or () if each.effect != NO_EXECUTE
    }
    marked = work.inquiry.passing_taints.items()
    out = (
        name for name, taints in marked if "" not in tolerated and any(t.key not in tolerated for t in taints)
    )
    return sum(map(index.named, out)) & pods.nodes


async def _out_of_service(work: ExaminedWork, pods: WaitingPods, index: NodeIndex, said: str) -> list[Cause]:
    """The cause if the pods lack room only for want of nodes that are out of service."""
    if not (out := _unavailable(work, pods, index)):
        return []
    free = await free_room(work.inquiry, index)
    is_enough = not pods.shortage(free) and pods.shortage(free, ~out)
    if not (is_enough or pods.shortage(without_others(work, index), ~out)):
        return []
    names = index.names(out)[:_MAX_NODES_NAMED]
    taints = dict.fromkeys(taint for name in names for taint in work.inquiry.passing_taints[name])
    if list(taints) == [CORDONED]:
        state, way_out = (
            "cordoned",
            operator(f"uncordon {'them' if len(names) > 1 else 'it'}: `kubectl uncordon {' '.join(names)}`"),
        )
    else:
        state, way_out = (
            f"out of service, with the taint {listed(taints)}",
            operator("bring those nodes back"),
        )
    summary = (
        f"it needs the node {listed(names)}, which is {state}"
        if len(names) == 1
        else f"it needs the nodes {listed(names)}, which are {state}"
    )
    return [Cause("no-node", summary, [way_out, adding_nodes(work, _largest(pods))], [said])]


async def _filled(work: ExaminedWork, pods: WaitingPods, index: NodeIndex, summary: str) -> list[Cause]:
    """The cause if other work leaves too little room on the nodes that suit the pods."""
    free, in_service = await free_room(work.inquiry, index), ~_unavailable(work, pods, index)
    if (short := pods.shortage(free, in_service)) is None:
        work.ruled_out += ["the room on the nodes"] if (await work.inquiry.occupancy()).is_whole else []
        return []
    evidence = await holders_in_the_way(work, pods, free, in_service, short.nodes)
    ways = [waiting("for the work that holds the room to end"), adding_nodes(work, _largest(pods))]
    return [Cause("no-node", summary, [*ways, *without_waiting_pods(work)], evidence, passes=True)]


async def holders_in_the_way(
    work: ExaminedWork, pods: WaitingPods, free: NodeIndex, among: NodeSet, nodes: NodeSet
) -> list[str]:
    """The lines of evidence on who fills `nodes`, for pods that lack room `among` some."""
    short = [] if work.inquiry.is_brief else pods.resources_short(free, among)
    return [
        line for name in short for line in (await holders.on_nodes(work, name, free.names(nodes))).evidence
    ]
