"""What is kept of Jobs and PodGroups. Both are many and busy, so it is only what changes seldom."""

from __future__ import annotations

from sys import intern

import msgspec

from admission.cluster.cache import Cache, Json
from admission.cluster.queues import DEFAULT_QUEUE
from admission.kube.model import Model, PodTemplate
from admission.kube.usage import PodShape, shape_of
from admission.request import decode

JOB_ENDS = frozenset({"Completed", "Failed", "Terminated", "Aborted"})
_POD_COUNTS = ("pending", "running", "succeeded", "failed", "terminating", "unknown")
_UID_LENGTH = 36


class CachedJob(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    uid: str
    queue: str
    finished: bool
    # Each task's replicas and pod, for as long as no pod exists and so no quota counts them.
    waiting: tuple[tuple[int, PodShape], ...]

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def group_key(self) -> str:
        """Of the PodGroup that the controller makes for it."""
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
        queue=intern(spec.get("queue") or DEFAULT_QUEUE),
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
    try:
        spec = decode(_Spec, msgspec.json.encode(json))
    except msgspec.ValidationError:
        return ()
    return tuple(
        (task.replicas, shape_of(task.template.spec, spec.priority_class_name)) for task in spec.tasks
    )


class CachedPodGroup(msgspec.Struct, frozen=True, gc=False):
    key: str
    queue: str
    finished: bool


def _project_pod_group(obj: Json) -> CachedPodGroup:
    metadata = obj["metadata"]
    return CachedPodGroup(
        key=f"{metadata.get('namespace', '')}/{metadata['name']}",
        queue=intern((obj.get("spec") or {}).get("queue") or DEFAULT_QUEUE),
        finished=(obj.get("status") or {}).get("phase") == "Completed" or "deletionTimestamp" in metadata,
    )


JOBS: Cache[CachedJob] = Cache(
    "batch.volcano.sh/v1alpha1",
    "Job",
    "jobs",
    _project_job,
    {"waiting": lambda job: (job.namespace,) if job.waiting else ()},
)
POD_GROUPS = Cache("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", _project_pod_group)
