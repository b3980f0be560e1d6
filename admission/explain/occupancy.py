"""Who takes what: every unfinished pod and PodGroup in brief, and their sums as the scheduler makes them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from admission.cluster import DEFAULT_QUEUE, Cluster
from admission.cluster.work import project_pod_group
from admission.explain.brief_fields import WHOLE_JSON
from admission.explain.fields import group_name_of, is_leaving, node_of, requests_of
from admission.kinds import POD, QUEUE
from admission.kube.decoding import Json
from admission.kube.objects import condition_of, controller_of, phase_of, section
from admission.kube.quantity import Amounts, add_to, amounts
from admission.names import PLACEHOLDER_GROUP
from admission.volcano.scheduler.model import Load


class Reference(msgspec.Struct, frozen=True, gc=False):
    """The identity of an object in a namespace."""

    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"

    @property
    def key(self) -> tuple[str, str]:
        return self.api_version, self.kind


def reference_to(obj: Json) -> Reference:
    metadata = obj["metadata"]
    return Reference(
        obj["apiVersion"],
        obj["kind"],
        metadata.get("namespace", ""),
        metadata["name"],
        metadata.get("uid", ""),
    )


def owner_of(obj: Json) -> Reference | None:
    """An object's controller, or else its first owner."""
    owner = controller_of(obj) or (obj["metadata"].get("ownerReferences") or [{}])[0]
    if not owner:
        return None
    return Reference(
        owner["apiVersion"], owner["kind"], obj["metadata"].get("namespace", ""), owner["name"], owner["uid"]
    )


class BriefPod(msgspec.Struct, frozen=True, gc=False):
    """What is kept of each of a cluster's pods. Times are as the API server writes them."""

    own: Reference
    owner: Reference | None
    group: str
    node: str
    nominated_node: str
    requests: Amounts
    has_ended: bool
    is_leaving: bool
    is_gated: bool
    is_untroubled: bool
    scheduler: str
    created: str
    placed: str
    json: bytes

    @property
    def whole(self) -> Json:
        pod: Json = msgspec.json.decode(self.json)
        pod["metadata"].pop("managedFields", None)
        return pod | POD.type_fields


def brief_pod(pod: Json) -> BriefPod:
    return BriefPod(
        reference_to(pod),
        owner_of(pod),
        group_name_of(pod),
        node_of(pod),
        section(pod, "status").get("nominatedNodeName", ""),
        requests_of(pod),
        phase_of(pod) in ("Succeeded", "Failed"),
        is_leaving(pod),
        bool(pod["spec"].get("schedulingGates")),
        WHOLE_JSON not in pod,
        pod["spec"].get("schedulerName", ""),
        pod["metadata"].get("creationTimestamp", ""),
        condition_of(pod, "PodScheduled").get("lastTransitionTime") or "",
        pod.get(WHOLE_JSON) or msgspec.json.encode(pod),
    )


def brief_work_pod(pod: Json) -> BriefPod | None:
    """The pod in brief, or None for a placeholder of scale-up, which is nobody's work and takes no room."""
    return None if group_name_of(pod) == PLACEHOLDER_GROUP and not node_of(pod) else brief_pod(pod)


@dataclass
class BriefGang:
    """A PodGroup, with the sums of its pods that are neither finished nor leaving."""

    own: Reference
    owner: Reference | None
    queue: str
    phase: str
    members: int
    minimum: Amounts
    created: str
    priority_class: str
    has_ended: bool
    pods: list[BriefPod] = field(default_factory=list)

    @property
    def is_waiting(self) -> bool:
        """Whether it has yet to get the nodes for its minimum."""
        return not self.has_ended and self.phase != "Running" and self.placed < max(self.members, 1)

    @cached_property
    def placed(self) -> int:
        return sum(bool(pod.node) for pod in self.pods)

    @cached_property
    def allocated(self) -> Amounts:
        return _sum(pod for pod in self.pods if pod.node)

    @cached_property
    def asked(self) -> Amounts:
        """What its placed and its waiting pods ask for."""
        return _sum(self.pods)

    @cached_property
    def promised(self) -> Amounts:
        """The part of its minimum that it has been admitted with, and doesn't have yet."""
        if not (self.phase == "Inqueue" or (self.phase == "Running" and self.placed >= self.members)):
            return {}
        has = _sum(pod for pod in self.pods if pod.node or pod.is_gated)
        return {name: max(amount - has.get(name, 0), 0) for name, amount in self.minimum.items()}

    @cached_property
    def at_enqueue(self) -> Amounts:
        """What it counts for when other work is to be admitted. What it has above its minimum is left out."""
        return {
            name: min(amount, self.allocated.get(name, 0)) + self.promised.get(name, 0)
            for name, amount in self.minimum.items()
        }


def brief_gang(group: Json) -> BriefGang:
    spec = section(group, "spec")
    return BriefGang(
        reference_to(group),
        owner_of(group),
        spec.get("queue") or DEFAULT_QUEUE,
        phase_of(group) or "Pending",
        spec.get("minMember") or 0,
        amounts(spec.get("minResources")),
        group["metadata"].get("creationTimestamp", ""),
        spec.get("priorityClassName", ""),
        project_pod_group(group).finished,
    )


def _sum(pods: Iterable[BriefPod]) -> Amounts:
    totals: dict[str, int] = {}
    for pod in pods:
        add_to(totals, pod.requests)
    return totals


class Occupancy:
    """The pods and gangs of the whole cluster or, without `is_whole`, of what may be read."""

    def __init__(self, pods: Iterable[BriefPod], gangs: Iterable[BriefGang], *, is_whole: bool) -> None:
        self.is_whole = is_whole
        # By namespace and name.
        self.gangs = {(gang.own.namespace, gang.own.name): gang for gang in gangs}
        self.pods = [pod for pod in pods if not pod.has_ended]
        for pod in self.pods:
            if not pod.is_leaving and (gang := self.gang_of(pod)) is not None:
                gang.pods.append(pod)

    def gang_of(self, pod: BriefPod) -> BriefGang | None:
        return self.gangs.get((pod.own.namespace, pod.group))

    @cached_property
    def in_queues(self) -> Mapping[str, list[BriefGang]]:
        found = defaultdict(list)
        for gang in self.gangs.values():
            found[gang.queue].append(gang)
        return dict(found)

    def asked(self, resource: str) -> Counter[str]:
        """What the placed and the waiting pods of each queue with a PodGroup ask for."""
        return Counter(
            {name: sum(g.asked.get(resource, 0) for g in gangs) for name, gangs in self.in_queues.items()}
        )

    @cached_property
    def on_nodes(self) -> Mapping[str, list[BriefPod]]:
        placed = defaultdict(list)
        for pod in self.pods:
            if pod.node:
                placed[pod.node].append(pod)
        return dict(placed)

    @cached_property
    def used_on_nodes(self) -> Mapping[str, Amounts]:
        """What each node's pods take. The scheduler plans with the room of those that are leaving."""
        return {node: _sum(p for p in pods if not p.is_leaving) for node, pods in self.on_nodes.items()}

    def load(self, cluster: Cluster, *, at_enqueue: bool) -> Load:
        """What the gangs take, when the scheduler admits another or when it gives one's pods room."""
        own: dict[str, dict[str, int]] = defaultdict(dict)
        total = dict(_sum(pod for pod in self.pods if pod.node and (at_enqueue or not pod.is_leaving)))
        for gang in self.gangs.values():
            add_to(own[gang.queue], gang.at_enqueue if at_enqueue else gang.allocated)
            add_to(total, gang.promised if at_enqueue else {})
        if not cluster.scheduler.inherits:
            return Load(own, total)
        with_descendants: dict[str, dict[str, int]] = defaultdict(dict)
        for queue, taken in own.items():
            for each in cluster.path_to_root(queue):
                add_to(with_descendants[each.name], taken)
        return Load(with_descendants, total)


def queue_reference(name: str) -> Reference:
    return Reference(*QUEUE.key, "", name, "")
