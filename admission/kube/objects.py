"""The fields that stored objects of several kinds have, read from their plain JSON."""

from datetime import UTC, datetime

from admission.kube.decoding import Json


def section(obj: Json, name: str) -> Json:
    """A member that should be an object; an empty one if it is missing or something else."""
    return member if isinstance(member := obj.get(name), dict) else {}


def epoch(timestamp: str | None) -> float:
    """A timestamp in seconds; 0 if it is unset."""
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0


def created_at(obj: Json) -> float:
    return epoch(obj["metadata"].get("creationTimestamp"))


def timestamp(seconds: float) -> str:
    """A time as the API server writes it. Such times sort as text."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def micro_timestamp(seconds: float) -> str:
    """The same to the microsecond."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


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
