"""The pods that wait, as the scheduler's model sees them: the nodes that each may use, and their room."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from admission.explain.fields import node_of, requests_of, spec_of, task_of
from admission.explain.inquiry import Inquiry
from admission.explain.work import ExaminedWork
from admission.kube.decoding import Json
from admission.kube.objects import phase_of, section
from admission.kube.quantity import add_to
from admission.volcano.devices import is_counted_on_nodes
from admission.volcano.scheduler import packing
from admission.volcano.scheduler.node_filters import PodNeeds, nodes_for
from admission.volcano.scheduler.node_index import NodeIndex, NodeSet
from admission.volcano.scheduler.packing import EqualPods, NodeShortage


def needs_of_pod(pod: Json, inquiry: Inquiry) -> PodNeeds:
    """What a stored pod is held to. A scheduler whose configuration we can't read is taken to check all."""
    spec, config = spec_of(pod), inquiry.cluster.scheduler.config
    checks_all = not config.is_known or spec.scheduler_name not in inquiry.judge.settings.scheduler_names
    by_labels = checks_all or config.node_affinity
    affinity = spec.affinity.node_affinity if spec.affinity is not None and by_labels else None
    required = affinity.required_during_scheduling_ignored_during_execution if affinity is not None else None
    return PodNeeds(
        spec.node_selector if by_labels else {},
        required.node_selector_terms if required is not None else (),
        {
            name: amount
            for name, amount in requests_of(pod).items()
            if amount > 0 and is_counted_on_nodes(name)
        },
        spec.tolerations if checks_all or config.taints else None,
    )


@dataclass(frozen=True)
class WaitingPods:
    """The pods without a node, with equal ones taken together."""

    # For each kind: one of its pods, its needs, and its count with the nodes that would suit it when empty.
    samples: Sequence[Json]
    needs: Sequence[PodNeeds]
    kinds: Sequence[EqualPods]
    # How many of them have to be placed at once.
    members: int

    @property
    def nodes(self) -> NodeSet:
        usable = 0
        for kind in self.kinds:
            usable |= kind.nodes
        return usable

    def shortage(self, index: NodeIndex, among: NodeSet = -1) -> NodeShortage | None:
        """A proof that they don't fit the room which `index` has on these nodes."""
        return packing.shortage([k._replace(nodes=k.nodes & among) for k in self.kinds], self.members, index)

    def resources_short(self, index: NodeIndex, among: NodeSet = -1) -> list[str]:
        """The resources that are enough, each by itself, to keep them out."""
        names = dict.fromkeys(name for kind in self.kinds for name in kind.requests)

        def alone(name: str) -> "WaitingPods":
            return replace(
                self,
                kinds=[
                    k._replace(requests={name: n} if (n := k.requests.get(name)) else {}) for k in self.kinds
                ],
            )

        return [name for name in names if alone(name).shortage(index, among)] or list(names)[:1]


def waiting_pods(work: ExaminedWork, index: NodeIndex) -> WaitingPods:
    equal: dict[bytes, list[Json]] = {}
    for pod in work.unplaced:
        spec = pod["spec"]
        placement = [
            spec.get("nodeSelector"),
            section(spec, "affinity").get("nodeAffinity"),
            spec.get("tolerations"),
        ]
        equal.setdefault(msgspec.json.encode([task_of(pod), str(requests_of(pod)), placement]), []).append(
            pod
        )
    samples = [pods[0] for pods in equal.values()]
    needs = [needs_of_pod(pod, work.inquiry) for pod in samples]
    placed, variants = Counter(map(task_of, work.placed)), Counter(map(task_of, samples))
    kinds = []
    for pods, each in zip(equal.values(), needs, strict=True):
        task = task_of(pods[0])
        floor = work.task_minimums.get(task, 0) - placed[task] if variants[task] == 1 else 0
        kinds.append(
            EqualPods(len(pods), max(min(floor, len(pods)), 0), each.requests, nodes_for(each, index))
        )
    members = max(work.missing_count, sum(kind.minimum for kind in kinds))
    return WaitingPods(samples, needs, kinds, min(members, len(work.unplaced)))


def without_others(work: ExaminedWork, index: NodeIndex) -> NodeIndex:
    """The room that the nodes would have if only this work's own pods were on them."""
    used: dict[str, dict[str, int]] = {}
    for pod in work.placed:
        if phase_of(pod) != "Succeeded":
            add_to(used.setdefault(node_of(pod), {}), requests_of(pod))
    return index.less(used)


async def free_room(inquiry: Inquiry, index: NodeIndex) -> NodeIndex:
    """The room that the nodes have now, or more if some pods can't be seen."""
    occupancy = await inquiry.occupancy()
    return inquiry.worked_out(("free room", occupancy), lambda: index.less(occupancy.used_on_nodes))
