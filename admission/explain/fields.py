"""Fields that the stored objects of several kinds have."""

from functools import lru_cache
from typing import NamedTuple

import msgspec

from admission.kube.decoding import Json, decode
from admission.kube.model import PodSpec
from admission.kube.objects import created_at, epoch, section
from admission.kube.quantity import Amounts
from admission.kube.usage import Usage, pod_usage, shape_of
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.names import GROUP_NAME, TASK_NAME


def annotation_of(obj: Json, key: str) -> str:
    return str(section(section(obj, "metadata"), "annotations").get(key, ""))


def group_name_of(pod: Json) -> str:
    return annotation_of(pod, GROUP_NAME)


def task_of(pod: Json) -> str:
    return annotation_of(pod, TASK_NAME)


def node_of(pod: Json) -> str:
    return str(pod["spec"].get("nodeName", ""))


def is_leaving(obj: Json) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def statuses_of(pod: Json) -> list[Json]:
    """The status of each of a pod's containers, init containers first."""
    status = section(pod, "status")
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def spec_of(pod: Json) -> PodSpec:
    return decode(PodSpec, msgspec.json.encode(pod["spec"]))


def usage_of(pod: Json) -> Usage:
    return pod_usage(shape_of(spec_of(pod)))


def requests_of(pod: Json) -> Amounts:
    """What a pod counts for. Most pods of a cluster are sized alike, so each size is worked out once."""
    spec = pod["spec"]
    sizes = {
        field: [
            {"resources": c.get("resources"), "restartPolicy": c.get("restartPolicy")} for c in spec[field]
        ]
        for field in ("containers", "initContainers")
        if field in spec
    }
    return _requests(msgspec.json.encode(sizes | {key: spec.get(key) for key in ("overhead", "resources")}))


@lru_cache(maxsize=4096)
def _requests(sizes: bytes) -> Amounts:
    return pod_usage(shape_of(decode(PodSpec, sizes))).amounts


def reserved_part(amounts: Amounts) -> dict[str, int]:
    """The amounts that the scheduler weighs against a queue and the nodes' total."""
    return {name: amount for name, amount in amounts.items() if amount > 0 and is_reserved_on_nodes(name)}


class Event(NamedTuple):
    last_seen: float
    reason: str
    message: str
    is_warning: bool
    annotations: Json
    # The reference to the object that it is about.
    about: Json


def event_of(obj: Json) -> Event:
    last_seen = epoch(obj.get("lastTimestamp") or (obj.get("series") or {}).get("lastObservedTime"))
    return Event(
        last_seen or created_at(obj),
        obj.get("reason", ""),
        obj.get("message", ""),
        obj.get("type") == "Warning",
        section(obj["metadata"], "annotations"),
        section(obj, "involvedObject"),
    )
