"""Fields that the stored objects of several kinds have."""

from typing import NamedTuple

import msgspec

from admission.kube.decoding import Json, decode
from admission.kube.model import PodSpec
from admission.kube.objects import created_at, epoch, section
from admission.kube.quantity import Amounts
from admission.kube.usage import Usage, pod_usage, shape_of
from admission.volcano.names import GROUP_NAME


def group_name_of(pod: Json) -> str:
    return str(section(pod["metadata"], "annotations").get(GROUP_NAME, ""))


def node_of(pod: Json) -> str:
    return str(pod["spec"].get("nodeName", ""))


def usage_of(pod: Json) -> Usage:
    return pod_usage(shape_of(decode(PodSpec, msgspec.json.encode(pod["spec"]))))


def requests_of(pod: Json) -> Amounts:
    return usage_of(pod).amounts


class Event(NamedTuple):
    last_seen: float
    reason: str
    message: str
    is_warning: bool
    annotations: Json


def event_of(obj: Json) -> Event:
    last_seen = epoch(obj.get("lastTimestamp") or (obj.get("series") or {}).get("lastObservedTime"))
    is_warning = obj.get("type") == "Warning"
    return Event(
        last_seen or created_at(obj),
        obj.get("reason", ""),
        obj.get("message", ""),
        is_warning,
        section(obj["metadata"], "annotations"),
    )
