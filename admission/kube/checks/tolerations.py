"""Checks of tolerations."""

from collections.abc import Sequence

from admission.findings import Finding, Findings, quoted
from admission.kube import names
from admission.kube.checks.messages import bad_name, missing, not_among
from admission.kube.model import Toleration

_EFFECTS = ("", "NoSchedule", "PreferNoSchedule", "NoExecute")
# These operators exist from Kubernetes 1.35, behind a feature gate.
_COMPARISONS = ("Lt", "Gt")


def toleration_findings(tolerations: Sequence[Toleration]) -> Findings:
    for i, toleration in enumerate(tolerations):
        key, operator, value = toleration.key, toleration.operator, toleration.value
        if key and not names.is_qualified_name(key):
            yield bad_name(f"spec.tolerations[{i}].key", key, names.QUALIFIED_NAME)
        if operator == "Exists":
            if value:
                # Suggest Equal only where it would be valid: with a key, and with a valid label value.
                or_equal = ", or use Equal" if key and names.is_label_value(value) else ""
                yield Finding(
                    f"spec.tolerations[{i}].value",
                    f"{quoted(value)} means nothing with Exists",
                    f"remove it{or_equal}",
                )
        elif not key:
            yield missing(
                f"spec.tolerations[{i}].key", "a taint's key, or use the operator Exists to match all"
            )
        elif operator in ("", "Equal"):
            if not names.is_label_value(value):
                yield bad_name(f"spec.tolerations[{i}].value", value, names.LABEL_VALUE)
        elif operator not in _COMPARISONS:
            yield not_among(f"spec.tolerations[{i}].operator", operator, ("Equal", "" if value else "Exists"))
        elif not value.lstrip("+-").isdecimal():
            yield bad_name(f"spec.tolerations[{i}].value", value, f"an integer with {operator}")
        if toleration.effect not in _EFFECTS:
            offered = _EFFECTS if toleration.toleration_seconds is None else ("NoExecute",)
            yield not_among(f"spec.tolerations[{i}].effect", toleration.effect, offered)
        elif toleration.toleration_seconds is not None and toleration.effect != "NoExecute":
            yield Finding(
                f"spec.tolerations[{i}].effect",
                f"{quoted(toleration.effect)} takes no tolerationSeconds",
                "remove them, or use NoExecute",
            )
