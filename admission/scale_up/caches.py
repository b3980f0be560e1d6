"""What the controller keeps of PodGroups, Jobs, Nodes, tenants' pods and its own placeholders."""

import hashlib
import zlib
from collections.abc import Mapping
from enum import IntEnum
from itertools import islice
from sys import intern
from typing import NamedTuple

import msgspec
import orjson
from msgspec.structs import replace

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, NODES, Cache
from admission.cluster.bounds import MAX_ENTRIES, MAX_NAME_LENGTH, bounded_amounts, bounded_name
from admission.kube.decoding import Json, decode
from admission.kube.model import Int32, Model, PodSpec
from admission.kube.objects import condition_of, controller_of, created_at, phase_of, section
from admission.kube.quantity import Amounts, Quantity
from admission.kube.taints import NO_EXECUTE, NO_SCHEDULE, Taint, is_lasting
from admission.kube.usage import Usage, pod_usage, shape_of
from admission.names import GANG_LABEL, PLACEHOLDER_GROUP
from admission.scale_up.members import Member, host_ports, member_of, requests_in, shared_usage
from admission.settings import Settings
from admission.volcano.names import GROUP_NAME, QUEUE_GATE, TASK_NAME
from admission.volcano.scheduler.node_index import CachedNode

# The most that is kept of a waiting Job's spec. It bounds the time that the rules take over one Job, too.
MAX_JOB_BYTES = 256 * 2**10
# One empty set for all the pods without a host port.
_NO_PORTS = frozenset[int]()


def packed(spec: object) -> bytes:
    """A Job's spec as compressed JSON. It is empty for one that is over MAX_JOB_BYTES."""
    json = msgspec.json.encode(spec)
    return zlib.compress(json, 1) if len(json) <= MAX_JOB_BYTES else b""


class GroupOwner(NamedTuple):
    """A PodGroup's controller, or else its first owner. All is empty if it has none."""

    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.api_version, self.kind


class Group(msgspec.Struct, frozen=True, gc=False):
    """A PodGroup that has not finished."""

    namespace: str
    name: str
    uid: str
    created: float
    phase: str
    queue: str
    priority_class: str
    min_member: int
    task_minimums: Mapping[str, int]
    # The requests in its `minResources`, under their bare names.
    min_resources: Amounts
    owner: GroupOwner
    has_hard_topology: bool

    @property
    def work(self) -> str:
        """The identity of its work, which lasts when the owner deletes the PodGroup and makes it again."""
        return hashlib.sha256(f"{self.owner.uid or self.uid}/{self.key}".encode()).hexdigest()[:16]

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def admitted(self) -> bool:
        """Whether the scheduler has let it into its queue, after which it gets its pods."""
        return self.phase != "Pending"


class _GroupSpec(Model):
    queue: str = ""
    priority_class_name: str = ""
    min_member: Int32 = 0
    min_task_member: dict[str, Int32] = msgspec.field(default_factory=dict)
    min_resources: dict[str, Quantity] = msgspec.field(default_factory=dict)
    network_topology: dict[str, object] | None = None


def _project_group(obj: Json) -> Group | None:
    metadata, phase = obj["metadata"], phase_of(obj) or "Pending"
    if phase not in ("Pending", "Inqueue", "Running", "Unknown") or "deletionTimestamp" in metadata:
        return None
    try:
        spec = decode(_GroupSpec, msgspec.json.encode(obj.get("spec") or {}))
    except msgspec.ValidationError:
        return None
    owner = controller_of(obj) or (metadata.get("ownerReferences") or [{}])[0]
    stated = {name.removeprefix("requests."): n for name, n in bounded_amounts(spec.min_resources).items()}
    minimums = spec.min_task_member if len(spec.min_task_member) <= MAX_ENTRIES else {}
    return Group(
        namespace=intern(metadata["namespace"]),
        name=metadata["name"],
        uid=metadata["uid"],
        created=created_at(obj),
        phase=intern(phase),
        queue=bounded_name(spec.queue or DEFAULT_QUEUE),
        priority_class=bounded_name(spec.priority_class_name),
        min_member=max(spec.min_member, 0),
        task_minimums={bounded_name(task): count for task, count in minimums.items() if count > 0},
        min_resources=requests_in(stated),
        owner=GroupOwner(
            *(bounded_name(owner.get(key, "")) for key in ("apiVersion", "kind", "name", "uid"))
        ),
        has_hard_topology=spec.network_topology is not None and spec.network_topology.get("mode") != "soft",
    )


class StoredJob(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    uid: str
    # Empty for a Job that is being deleted.
    phase: str
    # While it is Pending, its spec as `packed` gives it.
    spec: bytes

    @property
    def group_key(self) -> str:
        """The key of the PodGroup that the controller makes for it."""
        return f"{self.namespace}/{self.name}-{self.uid}"


def _project_job(obj: Json) -> StoredJob:
    metadata, phase = obj["metadata"], phase_of(obj) or "Pending"
    return StoredJob(
        intern(metadata["namespace"]),
        metadata["name"],
        metadata["uid"],
        "" if "deletionTimestamp" in metadata else bounded_name(phase),
        packed(obj.get("spec") or {}) if phase == "Pending" else b"",
    )


class PodState(IntEnum):
    """Where a member stands. The smallest gang is made of those that come first here."""

    # It has run, or runs, on a node.
    BOUND = 0
    # The autoscaler sees the pod itself.
    UNSCHEDULABLE = 1
    # The scheduler has given it another verdict, usually that it has room once the rest of its gang has.
    HELD = 2
    # The scheduler has not looked at it yet, and may be about to call it Unschedulable.
    UNSEEN = 3
    # It has no pod yet.
    ABSENT = 4
    # It has a scheduling gate, or goes to another scheduler, so Volcano can't place it.
    OUT_OF_REACH = 5
    # The scheduler no longer counts it for the gang, as it does one that has succeeded.
    FAILED = 6


class MemberPod(msgspec.Struct, frozen=True, gc=False):
    # The key of its PodGroup, or an empty string.
    group: str
    task: str
    state: PodState
    # What it holds on its node: nothing before it is bound, or after it has ended.
    holds: Usage | None
    # Set until it is bound.
    member: Member | None
    # While it holds room: its node, its host ports and its priority.
    node: str = ""
    ports: frozenset[int] = _NO_PORTS
    priority: int = 0


def _verdict(pod: Json) -> PodState:
    if not (condition := condition_of(pod, "PodScheduled")):
        return PodState.UNSEEN
    refused = (condition.get("status"), condition.get("reason")) == ("False", "Unschedulable")
    return PodState.UNSCHEDULABLE if refused else PodState.HELD


def is_within_reach(pod: PodSpec, settings: Settings) -> bool:
    """Whether one of our schedulers can place the pod."""
    is_gated = any(gate.name != QUEUE_GATE for gate in pod.scheduling_gates)
    return not is_gated and pod.scheduler_name in settings.scheduler_names


def _project_pod(obj: Json, settings: Settings) -> MemberPod | None:
    metadata, node, phase = obj["metadata"], obj["spec"].get("nodeName"), phase_of(obj)
    annotations, namespace = metadata.get("annotations") or {}, metadata["namespace"]
    name = annotations.get(GROUP_NAME, "")
    name = "" if name == PLACEHOLDER_GROUP else name
    has_ended = phase in ("Succeeded", "Failed")
    # The room of a pod that is being deleted is about to be free. One outside any gang matters only for its
    # room.
    if "deletionTimestamp" in metadata or not (name or (node and not has_ended)):
        return None
    group = intern(f"{namespace}/{name[: MAX_NAME_LENGTH + 1]}") if name else ""
    task = bounded_name(annotations.get(TASK_NAME, ""))
    if has_ended:
        return MemberPod(group, task, PodState.FAILED if phase == "Failed" else PodState.BOUND, None, None)
    spec = decode(PodSpec, orjson.dumps(obj["spec"]))
    usage = pod_usage(shape_of(spec))
    if node:
        ports = frozenset(port.host_port for port in islice(host_ports(spec), MAX_ENTRIES)) or _NO_PORTS
        return MemberPod(
            group, task, PodState.BOUND, shared_usage(usage), None, intern(node), ports, spec.priority or 0
        )
    if not is_within_reach(spec, settings):
        return MemberPod(group, task, PodState.OUT_OF_REACH, None, None)
    labels = metadata.get("labels") or {}
    return MemberPod(group, task, _verdict(obj), None, member_of(spec, usage, namespace, labels))


def pods_cache(settings: Settings) -> Cache[MemberPod]:
    """The cache of all tenants' pods. A member that names another scheduler must not look absent."""
    return Cache(kinds.POD, lambda obj: _project_pod(obj, settings), {"group": lambda pod: (pod.group,)})


class Placeholder(msgspec.Struct, frozen=True, gc=False):
    """A pod in the placeholder namespace that has our label."""

    name: str
    uid: str
    # The UID of its gang's PodGroup.
    gang: str
    created: float
    # Whether it has the condition that the autoscaler looks for.
    marked: bool
    terminating: bool


def project_placeholder(obj: Json) -> Placeholder | None:
    metadata = obj["metadata"]
    if (gang := (metadata.get("labels") or {}).get(GANG_LABEL)) is None:
        return None
    marked, terminating = _verdict(obj) is PodState.UNSCHEDULABLE, "deletionTimestamp" in metadata
    return Placeholder(metadata["name"], metadata["uid"], gang, created_at(obj), marked, terminating)


def _project_node(obj: Json) -> CachedNode:
    """A Node as the rules see it, and whether it keeps pods away for now."""
    spec = section(obj, "spec")
    taints = (Taint(each.get("key", ""), "", each.get("effect", "")) for each in spec.get("taints") or ())
    is_tainted = any(each.effect in (NO_SCHEDULE, NO_EXECUTE) and not is_lasting(each) for each in taints)
    node = NODES.project(obj)
    assert node is not None
    return replace(node, is_closed=is_tainted or bool(spec.get("unschedulable")))


NODES_NOW = Cache(kinds.NODE, _project_node)
GROUPS: Cache[Group] = Cache(
    kinds.POD_GROUP,
    _project_group,
    {"namespace": lambda group: (group.namespace,), "queue": lambda group: (group.queue,)},
)
STORED_JOBS: Cache[StoredJob] = Cache(kinds.JOB, _project_job)
PLACEHOLDERS: Cache[Placeholder] = Cache(kinds.POD, project_placeholder, {"gang": lambda pod: (pod.gang,)})
