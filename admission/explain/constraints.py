"""The scheduler's reasons for ruling out nodes that have room: other pods, ports, volumes and node groups."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from admission.explain.fields import node_of, spec_of
from admission.explain.fit import waiting_pods
from admission.explain.result import Cause
from admission.explain.scaling import without_waiting_pods
from admission.explain.ways_out import adding_nodes, operator, resubmitting, to_another_queue
from admission.explain.work import ExaminedWork
from admission.findings import counted, listed, quoted
from admission.kinds import QUEUE
from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.objects import name_of, phase_of, section
from admission.rules.workloads.model import Field
from admission.volcano.names import NODE_GROUP
from admission.volcano.scheduler.config import NODE_GROUP_PLUGIN


class _Constraint(NamedTuple):
    pattern: str
    # What keeps the pod out, in words that follow "because of".
    name: str
    # The field of the pod that asks for it. Empty if it comes from elsewhere.
    field: str = ""
    # Whether more nodes help.
    wants_nodes: bool = True


_ANTI_AFFINITY = _Constraint("anti-affinity", "its pod anti-affinity", "podAntiAffinity")
_HOST_PORT = _Constraint("free ports", "a host port that is taken", "hostPort")
_CONSTRAINTS = (
    _Constraint("existing pods anti-affinity", "another pod's anti-affinity"),
    _ANTI_AFFINITY,
    _Constraint("pod affinity", "its pod affinity", "podAffinity", wants_nodes=False),
    _HOST_PORT,
    _Constraint("topology spread", "its topology spread", "topologySpreadConstraints", wants_nodes=False),
)
_IN_NODE_GROUP = re.compile(r"\bnot satisfy\b(?! existing)|node ?group", re.IGNORECASE)


def unmet(work: ExaminedWork, pod: Json, reasons: str) -> list[Cause]:
    """The first constraint that the scheduler's reasons name."""
    for each in sorted(_CONSTRAINTS, key=lambda each: not each.field):
        if each.pattern in reasons and (not each.field or _has_field(pod["spec"], each.field)):
            return [_cause(work, pod, each, reasons)]
    if re.search(r"volume.{0,20}(?:affinity|zone)", reasons, re.IGNORECASE):
        ways = [
            operator("make room on a node that can reach its volume"),
            resubmitting(work, "with a claim that its nodes can reach"),
        ]
        return [
            Cause(
                "no-node",
                f"no node can take pod {name_of(pod)} now, because of where its volume is: {reasons}",
                ways,
            )
        ]
    return []


def _cause(work: ExaminedWork, pod: Json, constraint: _Constraint, why: str) -> Cause:
    ways = [adding_nodes(work, pod)] if constraint.wants_nodes else []
    ways += without_waiting_pods(work)
    # That ends the pods which run, so a gang that has started is spared it where there is another way.
    if constraint.field and not (work.has_minimum and ways):
        ways.append(resubmitting(work, f"without `{constraint.field}`"))
    return Cause(
        "no-node", f"no node can take pod {name_of(pod)} now, because of {constraint.name}: {why}", ways
    )


def too_few_places(work: ExaminedWork) -> list[Cause]:
    """Pods that keep each other off a node or out of a zone, and are more than there are of those.

    The scheduler says so too, but its preempt action can write over that.
    """
    scheduler = work.inquiry.cluster.scheduler
    if scheduler.nodes is None or not scheduler.config.predicates or not work.unplaced:
        return []
    pods = [pod for pod in (*work.placed, *work.unplaced) if phase_of(pod) != "Succeeded"]
    waits, taken = (
        waiting_pods(work, scheduler.nodes),
        sum(map(scheduler.nodes.named, set(map(node_of, pods)))),
    )
    for constraint, key in _kept_apart(pods):
        label = scheduler.nodes.labels.get(key)
        if not key:
            places = (waits.nodes & ~taken).bit_count()
        elif label is not None and not waits.nodes & ~label.nodes:
            places = sum(
                bool(nodes & waits.nodes and not nodes & taken)
                for nodes in map(label.equal_to, label.values())
            )
        else:
            continue
        if places < waits.members:
            noun = f"{quoted(key)} of its own" if key else "node of its own"
            why = (
                f"each pod needs a {noun}, and for {counted(waits.members, 'more pod')} there are {places}"
                " left"
            )
            return [_cause(work, work.unplaced[0], constraint, why)]
    return []


def _kept_apart(pods: list[Json]) -> Iterator[tuple[_Constraint, str]]:
    """Each way in which all these pods exclude each other, with the nodes' label that it goes by, if any."""
    specs = list(map(spec_of, pods))
    ports = [
        {(p.host_port, p.protocol, p.host_ip) for c in spec.containers for p in c.ports if p.host_port}
        for spec in specs
    ]
    if set.intersection(*ports):
        yield _HOST_PORT, ""
    rules = [spec.affinity.pod_anti_affinity if spec.affinity else None for spec in specs]
    for term in (
        rules[0].required_during_scheduling_ignored_during_execution
        if rules[0] and rules.count(rules[0]) == len(rules)
        else ()
    ):
        is_plain = not (term.namespaces or term.namespace_selector or term.mismatch_label_keys)
        labels = (section(pod["metadata"], "labels") for pod in pods)
        if (
            is_plain
            and term.label_selector
            and all(selectors.matches(term.label_selector, each) for each in labels)
        ):
            yield _ANTI_AFFINITY, term.topology_key


async def outside_node_groups(work: ExaminedWork, pod: Json, reasons: str) -> list[Cause]:
    """The cause if the nodegroup plugin keeps the pod to other nodes than those that suit it."""
    inquiry = work.inquiry
    if inquiry.cluster.scheduler.config.lacks(NODE_GROUP_PLUGIN) or not _IN_NODE_GROUP.search(reasons):
        return []
    queue = await inquiry.get(QUEUE, work.queue_name)
    groups = Field(queue)["spec.affinity.nodeGroupAffinity.requiredDuringSchedulingIgnoredDuringExecution"]
    allowed = [group.text for group in groups.items]
    ways = [adding_nodes(work, pod, {NODE_GROUP: allowed[0]})] if allowed else []
    evidence = (
        [f"Queue {quoted(work.queue_name)} requires the node groups {listed(allowed)}"] if allowed else []
    )
    summary = f"no node can take pod {name_of(pod)} now, because of its queue's node groups: {reasons}"
    return [Cause("no-node", summary, [*ways, to_another_queue(work, "that may use its nodes")], evidence)]


def _has_field(value: object, name: str) -> bool:
    if isinstance(value, dict):
        return bool(value.get(name)) or any(_has_field(part, name) for part in value.values())
    return isinstance(value, list) and any(_has_field(part, name) for part in value)
