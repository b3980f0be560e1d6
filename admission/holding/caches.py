"""What is kept of Jobs and pods to work out whose turn it is."""

from functools import lru_cache
from sys import intern

import msgspec
import orjson

from admission import kinds
from admission.cluster import DEFAULT_QUEUE, Cache
from admission.cluster.bounds import MAX_ENTRIES, bounded_name
from admission.cluster.cache import BY_NAMESPACE
from admission.cluster.work import JOB_ENDS, SUSPENDED, JobIdentity, pod_shapes, stamp_of
from admission.kube.decoding import Json, decode
from admission.kube.model import PodSpec
from admission.kube.objects import controller_of, phase_of, section
from admission.kube.scopes import Traits
from admission.kube.usage import PodShape, Usage, pod_usage, shape_of
from admission.names import HELD


class TrackedJob(JobIdentity, frozen=True):
    """The fields of a Job that decide its place in line, and what it takes of a limit or a quota."""

    # The queue that it names, which its namespace may overrule.
    queue: str
    user: str
    # When it was made, as the API server writes times.
    created: str
    priority_class: str
    # Whether it has the annotation which says that it has yet to get its turn, and the time in that.
    is_held: bool
    held_since: str
    has_ended: bool
    # While it is suspended, its resourceVersion. Otherwise empty.
    suspended_at: str
    # Each kind of pod with its replicas, and the number that it can't start without.
    pods: tuple[tuple[int, PodShape], ...]
    minimum: int


def project_job(obj: Json) -> TrackedJob:
    metadata, spec, phase = obj["metadata"], section(obj, "spec"), phase_of(obj)
    annotations = section(metadata, "annotations")
    # A finalizer can keep a deleted Job's pods running.
    has_ended = phase in JOB_ENDS or ("deletionTimestamp" in metadata and HELD in annotations)
    return TrackedJob(
        intern(metadata["namespace"]),
        metadata["name"],
        metadata["uid"],
        bounded_name(spec.get("queue") or DEFAULT_QUEUE),
        stamp_of(metadata),
        metadata.get("creationTimestamp") or "",
        bounded_name(spec.get("priorityClassName") or ""),
        HELD in annotations,
        annotations.get(HELD, "")[:40],
        has_ended,
        metadata.get("resourceVersion", "0") if phase == SUSPENDED else "",
        () if has_ended else pod_shapes(spec),
        spec.get("minAvailable") or 0,
    )


class ChargedPod(msgspec.Struct, frozen=True, gc=False):
    """A pod that quotas count."""

    namespace: str
    usage: Usage
    # The uid of its Volcano Job, or an empty string.
    job: str
    is_leaving: bool


@lru_cache(maxsize=256)
def _shared(amounts: tuple[tuple[str, int], ...], traits: Traits) -> Usage:
    return Usage(dict(amounts), traits)


def project_pod(obj: Json) -> ChargedPod | None:
    if phase_of(obj) in ("Succeeded", "Failed"):
        return None
    usage, owner = pod_usage(shape_of(decode(PodSpec, orjson.dumps(obj["spec"])))), controller_of(obj)
    amounts = tuple(sorted(usage.amounts.items(), key=lambda item: len(item[0]))[:MAX_ENTRIES])
    return ChargedPod(
        intern(obj["metadata"]["namespace"]),
        _shared(amounts, usage.traits),
        bounded_name(owner["uid"]) if kinds.JOB.describes(owner) else "",
        "deletionTimestamp" in obj["metadata"],
    )


TRACKED_JOBS: Cache[TrackedJob] = Cache(kinds.JOB, project_job)
CHARGED_PODS: Cache[ChargedPod] = Cache(kinds.POD, project_pod, BY_NAMESPACE)
