"""Fields that the stored objects of several kinds have."""

from __future__ import annotations

from datetime import datetime

import msgspec

from admission.cluster import Json
from admission.kube.model import PodSpec
from admission.kube.quantity import Amounts
from admission.kube.usage import Usage, pod_usage, shape_of
from admission.reports.kinds import section
from admission.request import decode

_GROUP_NAME = "scheduling.k8s.io/group-name"


def name_of(obj: Json) -> str:
    return str(obj["metadata"]["name"])


def phase_of(obj: Json) -> str:
    status = section(obj, "status")
    return str(section(status, "state").get("phase") or status.get("phase") or "")


def condition_of(obj: Json, condition_type: str) -> Json:
    """The status condition of this type; an empty one if there is none."""
    conditions = section(obj, "status").get("conditions") or ()
    return next((each for each in conditions if each.get("type") == condition_type), {})


def controller_of(obj: Json) -> Json:
    """The owner reference of the object's controller; an empty one if there is none."""
    return next((ref for ref in obj["metadata"].get("ownerReferences") or () if ref.get("controller")), {})


def group_name_of(pod: Json) -> str:
    return str(section(pod["metadata"], "annotations").get(_GROUP_NAME, ""))


def node_of(pod: Json) -> str:
    return str(pod["spec"].get("nodeName", ""))


def usage_of(pod: Json) -> Usage:
    return pod_usage(shape_of(decode(PodSpec, msgspec.json.encode(pod["spec"]))))


def requests_of(pod: Json) -> Amounts:
    return usage_of(pod).amounts


def epoch(timestamp: str | None) -> float:
    """A timestamp in seconds; 0 if it is unset."""
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0


def created_at(obj: Json) -> float:
    return epoch(obj["metadata"].get("creationTimestamp"))
