"""Compares outcomes by meaning, since Volcano's patches send whole lists re-encoded from Go types."""

from admission.kube import quantity
from admission.names import SUBMITTED_BY
from admission.volcano.gosyntax import duration

ADMITTED, REFUSED, PATCH = "admitted here", "refused here", "patch"

# Where Kubernetes or Volcano tells zero from absent.
_POINTERS = {
    *("allowPrivilegeEscalation", "automountServiceAccountToken", "runAsUser", "privileged", "emptyDir"),
    *("exitCode", "reclaimable", "highestTierAllowed", "tolerationSeconds", "ttlSecondsAfterFinished"),
    *("volumeClaim", "affinity"),
}
_MAPS = {"labels", "annotations", "nodeSelector"}


def meaning(value, key=""):
    # Volcano has no such stamp.
    if key == "annotations" and isinstance(value, dict):
        return {name: text for name, text in value.items() if name != SUBMITTED_BY}
    if key in _MAPS:
        return value
    if key == "plugins" and value:
        return {name: arguments or [] for name, arguments in value.items()}
    if key in ("requests", "limits", "capability", "deserved", "resource") and value:
        return {name: quantity.parse(amount) for name, amount in value.items()}
    if key in ("timeout", "runningEstimate") and duration.parse(value) is not None:
        return duration.parse(value)
    if isinstance(value, list):
        return [meaning(item, f"{key}[]") for item in value]
    if isinstance(value, dict):
        kept = _POINTERS | {"minAvailable"} if key == "tasks[]" else _POINTERS
        members = ((name, meaning(member, name)) for name, member in value.items() if member is not None)
        return {name: member for name, member in members if member or name in kept}
    return value


def disagreement(ours, theirs):
    """How two outcomes differ; empty if they don't."""
    if ours.allowed != theirs.allowed:
        return ADMITTED if ours.allowed else REFUSED
    return PATCH if ours.allowed and meaning(ours.obj) != meaning(theirs.obj) else ""
