"""What is kept of Jobs and PodGroups. Both are many and busy, so it is only what changes seldom."""

from collections.abc import Iterable, Iterator
from itertools import islice
from sys import intern
from typing import Any

import msgspec

from admission import kinds
from admission.cluster.bounds import MAX_JOB_PARTS, MAX_NAME_LENGTH, MAX_RESOURCE_NAME_LENGTH, bounded_name
from admission.cluster.cache import Cache
from admission.kube.decoding import Json, decode
from admission.kube.model import Model, OwnerReference, PodTemplate
from admission.kube.objects import section
from admission.kube.quantity import amounts
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS, PodShape, shape_of
from admission.names import HELD, SUBMITTED_BY
from admission.volcano.names import DEFAULT_QUEUE

# An Aborted Job is only suspended, and can be resumed.
SUSPENDED = "Aborted"
JOB_ENDS = frozenset({"Completed", "Failed", "Terminated"})
# How the name of a plain pod's PodGroup starts. The controller adds the uid of the pod or of its owner.
PLAIN_POD_GROUP = "podgroup-"
_POD_COUNTS = ("pending", "running", "succeeded", "failed", "terminating", "unknown")
UID_LENGTH = 36
_MAX_RESOURCE_NAMES = 16
_MAX_USER_LENGTH = 1024


class JobIdentity(msgspec.Struct, frozen=True, gc=False):
    """The namespace, name and uid of a stored Job, and the cache keys that follow from them."""

    namespace: str
    name: str
    uid: str

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def group_key(self) -> str:
        """The key of the PodGroup that the controller makes for the Job."""
        return f"{self.namespace}/{self.name}-{self.uid}"


class CachedJob(JobIdentity, frozen=True):
    queue: str
    finished: bool
    # Each kind of pod with its replicas, for as long as no pod exists and so no quota counts them.
    waiting: tuple[tuple[int, PodShape], ...]
    # The resources that its pods ask for, beside cpu and memory.
    resources: tuple[str, ...] = ()
    # When it completed, as the API server writes times. Empty unless it is a JobFlow's and has completed.
    completed: str = ""
    # Its submitter, and whether it has yet to get its turn.
    user: str = ""
    is_held: bool = False
    is_suspended: bool = False


def job_key_of(group_key: str) -> str:
    """The only Job that could have a PodGroup with this key."""
    return group_key[: -UID_LENGTH - 1]


def _project_job(obj: Json) -> CachedJob:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    phase = (status.get("state") or {}).get("phase") or "Pending"
    finished = phase in JOB_ENDS or bool(metadata.get("deletionTimestamp"))
    waits = phase == "Pending" and not finished and not any(map(status.get, _POD_COUNTS))
    is_owned = any(owner.get("kind") == "JobFlow" for owner in _members(metadata, "ownerReferences"))
    return CachedJob(
        namespace=intern(metadata.get("namespace", "")),
        name=metadata["name"],
        uid=metadata.get("uid", ""),
        queue=bounded_name(spec.get("queue") or DEFAULT_QUEUE),
        finished=finished,
        waiting=pod_shapes(spec) if waits else (),
        resources=() if finished else _other_resources(_requested(spec)),
        completed=str(status["state"].get("lastTransitionTime"))[:40]
        if phase == "Completed" and is_owned
        else "",
        user=stamp_of(metadata),
        is_held=HELD in section(metadata, "annotations"),
        is_suspended=phase == SUSPENDED,
    )


def stamp_of(metadata: Json) -> str:
    """The user who submitted an object, or an empty string."""
    user = section(metadata, "annotations").get(SUBMITTED_BY)
    return intern(user[:_MAX_USER_LENGTH]) if isinstance(user, str) else ""


def _members(value: object, name: str) -> list[Any]:
    """The objects under one field of an object, as a list. A field of another type has none."""
    member = value.get(name) if isinstance(value, dict) else None
    return member if isinstance(member, list) else [member] if isinstance(member, dict) else []


def _requested(spec: Json) -> Iterator[str]:
    """The names of the resources that the containers of a Job's tasks ask for."""
    found = [spec]
    for name in ("tasks", "template", "spec", "containers", "resources"):
        found = [member for value in found for member in _members(value, name)]
    lists = (member for each in found for side in ("requests", "limits") for member in _members(each, side))
    return (name for amounts in lists if isinstance(amounts, dict) for name in amounts)


def _other_resources(names: Iterable[str]) -> tuple[str, ...]:
    """The first few of these resources, without those that all work needs and the quota's spellings."""
    others = (
        name for name in names if name not in ("cpu", "memory") and len(name) <= MAX_RESOURCE_NAME_LENGTH
    )
    distinct = dict.fromkeys(filter(is_scheduled, islice(others, MAX_JOB_PARTS)))
    distinct.pop(PODS, None)
    return tuple(map(intern, islice(distinct, _MAX_RESOURCE_NAMES)))


class _Task(Model):
    replicas: int = 0
    template: PodTemplate = PodTemplate()


class _Spec(Model):
    priority_class_name: str = ""
    tasks: tuple[_Task, ...] = ()


def pod_shapes(json: Json) -> tuple[tuple[int, PodShape], ...]:
    """A Job's pods, as far as MAX_JOB_PARTS goes. Leaving some out can only spare others a warning."""
    try:
        spec = decode(_Spec, msgspec.json.encode(json))
    except msgspec.ValidationError:
        return ()
    shapes: list[PodShape] = []
    replicas: list[int] = []
    room = MAX_JOB_PARTS
    for task in spec.tasks:
        shape = shape_of(task.template.spec, spec.priority_class_name)
        if shape in shapes:
            replicas[shapes.index(shape)] += task.replicas
        elif (parts := _parts(shape)) <= room:
            room -= parts
            shapes.append(shape)
            replicas.append(task.replicas)
    return tuple(zip(replicas, shapes, strict=True))


def _parts(shape: PodShape) -> int:
    """What a pod counts for against MAX_JOB_PARTS. A name that no pod can have puts it over."""
    holders = [*shape.containers, *([shape.pod_level] if shape.pod_level else [])]
    resources = [*shape.overhead, *(name for each in holders for name in (*each.requests, *each.limits))]
    if max(map(len, (shape.runtime_class, shape.priority_class, *resources))) > MAX_RESOURCE_NAME_LENGTH:
        return MAX_JOB_PARTS + 1
    return 1 + len(holders) + len(resources)


class CachedPodGroup(msgspec.Struct, frozen=True, gc=False):
    key: str
    queue: str
    finished: bool
    # The `namespace/name` of the Deployment that it stands for one revision of, if any.
    deployment: str = ""
    # The resources that it asks for, beside cpu and memory.
    resources: tuple[str, ...] = ()
    # Whether the scheduler has admitted it to its queue, and has yet to place it.
    enqueued: bool = False
    # While it waits: when it was made, as the API server writes times, and the first of its `minResources`.
    waiting_since: str = ""
    minimum: tuple[tuple[str, int], ...] = ()
    user: str = ""


def deployment_of(namespace: str, group: str, owners: Iterable[OwnerReference]) -> str:
    """The Deployment of a PodGroup whose owner is a ReplicaSet, which is named `<deployment>-<hash>`."""
    for owner in owners:
        if owner.kind == "ReplicaSet" and group == PLAIN_POD_GROUP + owner.uid and "-" in owner.name:
            return f"{namespace}/{owner.name.rpartition('-')[0][:MAX_NAME_LENGTH]}"
    return ""


def _has_ended(status: Json, owners: Iterable[OwnerReference]) -> bool:
    """Whether a PodGroup's work is over.

    That of a finished batch/v1 Job goes back to Pending once its pods are collected. What tells it from a new
    one is the condition which says that it was scheduled before.
    """
    if (phase := status.get("phase")) not in ("Pending", "Inqueue"):
        return bool(phase == "Completed")
    return (
        any((owner.api_version, owner.kind) == ("batch/v1", "Job") for owner in owners)
        and not status.get("running")
        and any(isinstance(c, dict) and c.get("type") == "Scheduled" for c in _members(status, "conditions"))
    )


def _scheduled_amounts(written: Json) -> tuple[tuple[str, int], ...]:
    names = (name for name in ("cpu", "memory", *_other_resources(written)) if name in written)
    return tuple(amounts({name: written[name] for name in names}).items())


def project_pod_group(obj: Json) -> CachedPodGroup:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    namespace, name = metadata.get("namespace", ""), metadata["name"]
    written = metadata.get("ownerReferences") if name.startswith(PLAIN_POD_GROUP) else None
    owners = msgspec.convert(written or (), list[OwnerReference])
    finished = _has_ended(status, owners) or "deletionTimestamp" in metadata
    waits = not finished and status.get("phase") in (None, "", "Pending", "Inqueue")
    minimum = section(spec, "minResources")
    return CachedPodGroup(
        key=f"{namespace}/{name}",
        deployment=deployment_of(namespace, name, owners),
        queue=bounded_name(spec.get("queue") or DEFAULT_QUEUE),
        finished=finished,
        resources=_other_resources(minimum),
        enqueued=status.get("phase") == "Inqueue",
        waiting_since=str(metadata.get("creationTimestamp") or "")[:40] if waits else "",
        minimum=_scheduled_amounts(minimum) if waits else (),
        user=stamp_of(metadata),
    )


JOBS: Cache[CachedJob] = Cache(
    kinds.JOB,
    _project_job,
    {
        "waiting": lambda job: (job.namespace,) if job.waiting else (),
        "routable": lambda job: (job.namespace,) if job.queue == DEFAULT_QUEUE and not job.finished else (),
        "held": lambda job: ("true",) if job.is_held and not job.finished else (),
        "queue": lambda job: () if job.finished else (job.queue,),
    },
)
POD_GROUPS: Cache[CachedPodGroup] = Cache(
    kinds.POD_GROUP,
    project_pod_group,
    {"queue": lambda group: (group.queue,), "waits": lambda group: ("true",) if group.waiting_since else ()},
)
