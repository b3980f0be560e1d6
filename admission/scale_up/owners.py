"""What is kept of other operators' workloads, such as PyTorchJobs, whose PodGroups come before their pods."""

import msgspec

from admission.cluster import Cache
from admission.kinds import ApiKind
from admission.kube.decoding import Json
from admission.kube.objects import condition_of
from admission.rules.workloads import operators
from admission.rules.workloads.as_job import job_spec_of
from admission.rules.workloads.ending import ending_of
from admission.rules.workloads.model import Field
from admission.scale_up.caches import packed
from admission.settings import Settings

# The name of the task that stands for a RayJob's submitter. Room is reserved for it, but it is not in the
# gang.
SUBMITTER = "submitter"


class StoredOwner(msgspec.Struct, frozen=True, gc=False):
    uid: str
    # The `namespace/name` that its operator gives its PodGroup. Anyone can write an ownerReference to it.
    group_key: str
    # Whether it wants no pods now: it has ended, is suspended, or is being deleted.
    is_idle: bool
    # The spec of the Volcano Job that has the same pods, as `packed` gives it.
    spec: bytes = b""
    # Whether its operator reports that it can't create the pods.
    pods_are_refused: bool = False


def _project(kind: ApiKind, obj: Json, settings: Settings) -> StoredOwner:
    root, metadata = Field(obj), obj["metadata"]
    key = f"{metadata['namespace']}/{_group_name(kind, metadata)}"
    plan = operators.READERS[kind](root, settings)
    if "deletionTimestamp" in metadata or ending_of(root["status"]) or not any(p.replicas for p in plan.pods):
        return StoredOwner(metadata["uid"], key, is_idle=True)
    spec: Json = job_spec_of(plan) | {"schedulerName": plan.scheduler}
    if kind is operators.RAY_JOB and (template := operators.ray_submitter(root)) is not None:
        spec["tasks"].append(
            {"name": SUBMITTER, "replicas": 1, "minAvailable": 0, "template": template.mapping}
        )
    is_refused = condition_of(obj, "ReplicaFailure").get("status") == "True"
    return StoredOwner(metadata["uid"], key, is_idle=False, spec=packed(spec), pods_are_refused=is_refused)


def _group_name(kind: ApiKind, metadata: Json) -> str:
    if kind not in (operators.RAY_CLUSTER, operators.RAY_JOB):
        return str(metadata["name"])
    return f"ray-{metadata['name']}-pg"


def owner_caches(settings: Settings) -> dict[tuple[str, str], Cache[StoredOwner]]:
    """A cache for each kind whose templates can be read, by its `apiVersion` and `kind`."""

    def cache(kind: ApiKind) -> Cache[StoredOwner]:
        return Cache(kind, lambda obj: _project(kind, obj, settings))

    return {kind.key: cache(kind) for kind in operators.READERS}
