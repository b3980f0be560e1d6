"""What is kept of Jobs and PodGroups. Both are many and busy, so it is only what changes seldom."""

from __future__ import annotations

import re
from collections.abc import Iterable
from sys import intern

import msgspec

from admission.cluster.bounds import MAX_JOB_PARTS, MAX_NAME_LENGTH, MAX_RESOURCE_NAME_LENGTH, bounded_name
from admission.cluster.cache import Cache, Json
from admission.kube.model import Model, OwnerReference, PodTemplate
from admission.kube.usage import PodShape, shape_of
from admission.request import decode
from admission.volcano.names import DEFAULT_QUEUE

# An Aborted Job is only suspended. It is resumed through its status, which no hook sees.
JOB_ENDS = frozenset({"Completed", "Failed", "Terminated"})
# The name of the PodGroup that the controller makes for a plain pod, after the uid of the pod or its owner.
PLAIN_POD_GROUP = re.compile(r"podgroup-[-0-9a-f]{36}")
_POD_COUNTS = ("pending", "running", "succeeded", "failed", "terminating", "unknown")
_UID_LENGTH = 36


class CachedJob(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    uid: str
    queue: str
    finished: bool
    # Each kind of pod with its replicas, for as long as no pod exists and so no quota counts them.
    waiting: tuple[tuple[int, PodShape], ...]

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def group_key(self) -> str:
        """The key of the PodGroup that the controller makes for the Job."""
        return f"{self.namespace}/{self.name}-{self.uid}"


def job_key_of(group_key: str) -> str:
    """The only Job that could have a PodGroup with this key."""
    return group_key[: -_UID_LENGTH - 1]


def _project_job(obj: Json) -> CachedJob:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    phase = (status.get("state") or {}).get("phase") or "Pending"
    finished = phase in JOB_ENDS or bool(metadata.get("deletionTimestamp"))
    waits = phase == "Pending" and not finished and not any(map(status.get, _POD_COUNTS))
    return CachedJob(
        namespace=intern(metadata.get("namespace", "")),
        name=metadata["name"],
        uid=metadata.get("uid", ""),
        queue=bounded_name(spec.get("queue") or DEFAULT_QUEUE),
        finished=finished,
        waiting=_pods(spec) if waits else (),
    )


class _Task(Model):
    replicas: int = 0
    template: PodTemplate = PodTemplate()


class _Spec(Model):
    priority_class_name: str = ""
    tasks: tuple[_Task, ...] = ()


def _pods(json: Json) -> tuple[tuple[int, PodShape], ...]:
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


def deployment_of(namespace: str, group: str, owners: Iterable[OwnerReference]) -> str:
    """The Deployment of a PodGroup whose owner is a ReplicaSet, which is named `<deployment>-<hash>`."""
    for owner in owners:
        if owner.kind == "ReplicaSet" and group == f"podgroup-{owner.uid}" and "-" in owner.name:
            return f"{namespace}/{owner.name.rpartition('-')[0][:MAX_NAME_LENGTH]}"
    return ""


def _project_pod_group(obj: Json) -> CachedPodGroup:
    metadata = obj["metadata"]
    namespace, name = metadata.get("namespace", ""), metadata["name"]
    owners = metadata.get("ownerReferences") if name.startswith("podgroup-") else None
    return CachedPodGroup(
        key=f"{namespace}/{name}",
        deployment=deployment_of(namespace, name, msgspec.convert(owners or (), list[OwnerReference])),
        queue=bounded_name((obj.get("spec") or {}).get("queue") or DEFAULT_QUEUE),
        finished=(obj.get("status") or {}).get("phase") == "Completed" or "deletionTimestamp" in metadata,
    )


JOBS: Cache[CachedJob] = Cache(
    "batch.volcano.sh/v1alpha1",
    "Job",
    "jobs",
    _project_job,
    {
        "waiting": lambda job: (job.namespace,) if job.waiting else (),
        "routable": lambda job: (job.namespace,) if job.queue == DEFAULT_QUEUE and not job.finished else (),
    },
)
POD_GROUPS = Cache("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", _project_pod_group)
