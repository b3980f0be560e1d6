"""What the controller keeps of PodGroups, Jobs, tenants' pods and its own placeholders."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from datetime import datetime
from enum import IntEnum
from sys import intern

import msgspec
import orjson

from admission.cluster import DEFAULT_QUEUE, Cache, Json
from admission.cluster.bounds import MAX_ENTRIES, MAX_NAME_LENGTH, bounded_amounts, bounded_name
from admission.kube.model import Int32, Model, PodSpec
from admission.kube.quantity import Amounts, Quantity
from admission.kube.usage import Usage, pod_usage, shape_of
from admission.request import decode
from admission.rules.job import API_VERSION as JOB_API_VERSION
from admission.rules.podgroup import API_VERSION as GROUP_API_VERSION
from admission.scale_up.members import Member, member_of, shared_usage
from admission.scale_up.names import GANG_LABEL
from admission.settings import Settings

# The most that is kept of a waiting Job's spec. It bounds the time that the rules take over one Job, too.
MAX_JOB_BYTES = 256 * 2**10
TASK_NAME = "volcano.sh/task-spec"
_GROUP_NAME = "scheduling.k8s.io/group-name"
# Volcano's scheduler lifts this gate itself.
_QUEUE_GATE = "scheduling.volcano.sh/queue-allocation-gate"


def _created(metadata: Json) -> float:
    written = metadata.get("creationTimestamp")
    return datetime.fromisoformat(written).timestamp() if written else 0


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
    min_resources: Amounts
    owned_by_job: bool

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


def _project_group(obj: Json) -> Group | None:
    metadata, status = obj["metadata"], obj.get("status")
    phase = (status.get("phase") if isinstance(status, dict) else None) or "Pending"
    if phase not in ("Pending", "Inqueue", "Running", "Unknown") or "deletionTimestamp" in metadata:
        return None
    try:
        spec = decode(_GroupSpec, msgspec.json.encode(obj.get("spec") or {}))
    except msgspec.ValidationError:
        return None
    owners = metadata.get("ownerReferences") or ()
    minimums = spec.min_task_member if len(spec.min_task_member) <= MAX_ENTRIES else {}
    return Group(
        namespace=intern(metadata["namespace"]),
        name=metadata["name"],
        uid=metadata["uid"],
        created=_created(metadata),
        phase=intern(phase),
        queue=bounded_name(spec.queue or DEFAULT_QUEUE),
        priority_class=bounded_name(spec.priority_class_name),
        min_member=max(spec.min_member, 0),
        task_minimums={bounded_name(task): count for task, count in minimums.items() if count > 0},
        min_resources=bounded_amounts(spec.min_resources),
        owned_by_job=any((o["apiVersion"], o["kind"]) == (JOB_API_VERSION, "Job") for o in owners),
    )


class StoredJob(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    uid: str
    # Empty for a Job that is being deleted.
    phase: str
    # While it is Pending, its spec as compressed JSON, unless that is over MAX_JOB_BYTES.
    spec: bytes

    @property
    def group_key(self) -> str:
        """The key of the PodGroup that the controller makes for it."""
        return f"{self.namespace}/{self.name}-{self.uid}"


def _project_job(obj: Json) -> StoredJob:
    metadata, status = obj["metadata"], obj.get("status")
    state = status.get("state") if isinstance(status, dict) else None
    phase = str((state.get("phase") if isinstance(state, dict) else None) or "Pending")
    spec = msgspec.json.encode(obj.get("spec") or {}) if phase == "Pending" else b""
    return StoredJob(
        intern(metadata["namespace"]),
        metadata["name"],
        metadata["uid"],
        "" if "deletionTimestamp" in metadata else bounded_name(phase),
        zlib.compress(spec, 1) if 0 < len(spec) <= MAX_JOB_BYTES else b"",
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


class Pod(msgspec.Struct, frozen=True, gc=False):
    # The key of its PodGroup, or an empty string.
    group: str
    task: str
    state: PodState
    # What it holds on its node: nothing before it is bound, or after it has ended.
    holds: Usage | None
    # Set until it is bound.
    member: Member | None


def _verdict(pod: Json) -> PodState:
    for condition in (pod.get("status") or {}).get("conditions") or ():
        if condition.get("type") == "PodScheduled":
            refused = (condition.get("status"), condition.get("reason")) == ("False", "Unschedulable")
            return PodState.UNSCHEDULABLE if refused else PodState.HELD
    return PodState.UNSEEN


def _project_pod(obj: Json, settings: Settings) -> Pod | None:
    metadata, is_bound = obj["metadata"], bool(obj["spec"].get("nodeName"))
    annotations, namespace = metadata.get("annotations") or {}, metadata["namespace"]
    name = annotations.get(_GROUP_NAME)
    has_ended = (obj.get("status") or {}).get("phase") in ("Succeeded", "Failed")
    # A pod outside any gang matters only for what it takes of --root-capacity.
    has_ceiling = settings.root_capacity.share or settings.root_capacity.figures
    if "deletionTimestamp" in metadata or not (name or (has_ceiling and is_bound and not has_ended)):
        return None
    group = f"{namespace}/{name[: MAX_NAME_LENGTH + 1]}" if name else ""
    task = bounded_name(annotations.get(TASK_NAME, ""))
    if has_ended:
        return Pod(group, task, PodState.BOUND, None, None) if is_bound else None
    spec = decode(PodSpec, orjson.dumps(obj["spec"]))
    usage = pod_usage(shape_of(spec))
    if is_bound:
        return Pod(group, task, PodState.BOUND, shared_usage(usage), None)
    is_gated = any(gate.name != _QUEUE_GATE for gate in spec.scheduling_gates)
    if is_gated or spec.scheduler_name not in settings.scheduler_names:
        return Pod(group, task, PodState.OUT_OF_REACH, None, None)
    labels = metadata.get("labels") or {}
    return Pod(group, task, _verdict(obj), None, member_of(spec, usage, namespace, labels))


def pods_cache(settings: Settings) -> Cache[Pod]:
    """The cache of all tenants' pods. A member that names another scheduler must not look absent."""
    return Cache(
        "v1", "Pod", "pods", lambda obj: _project_pod(obj, settings), {"group": lambda pod: (pod.group,)}
    )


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
    return Placeholder(metadata["name"], metadata["uid"], gang, _created(metadata), marked, terminating)


GROUPS: Cache[Group] = Cache(
    GROUP_API_VERSION,
    "PodGroup",
    "podgroups",
    _project_group,
    {"namespace": lambda group: (group.namespace,), "queue": lambda group: (group.queue,)},
)
STORED_JOBS: Cache[StoredJob] = Cache(JOB_API_VERSION, "Job", "jobs", _project_job)
PLACEHOLDERS: Cache[Placeholder] = Cache(
    "v1", "Pod", "pods", project_placeholder, {"gang": lambda pod: (pod.gang,)}
)
