"""Lists of the tolerations that pods may have."""

from collections.abc import Iterable

from admission.kube.model import Toleration
from admission.kube.names import is_label_value, is_qualified_name
from admission.kube.taints import NO_EXECUTE, NO_SCHEDULE

ANY_TAINT = Toleration(operator="Exists")


def toleration_for(taint: str) -> Toleration | None:
    """The toleration of a taint as `kubectl taint` spells it, or None if it is misspelt.

    A value or an effect that is left out stands for any, and `*` for every taint.
    """
    if taint == "*":
        return ANY_TAINT
    rest, colon, effect = taint.partition(":")
    key, equals, value = rest.partition("=")
    if not (is_qualified_name(key) and is_label_value(value)):
        return None
    if colon and effect not in (NO_SCHEDULE, NO_EXECUTE):
        return None
    return Toleration(key, "Equal" if equals else "Exists", value, effect)


def is_covered(toleration: Toleration, allowed: Iterable[Toleration]) -> bool:
    """Whether one of the allowed tolerations tolerates every taint that this one does."""
    operator = toleration.operator or "Equal"
    return any(
        each.key in ("", toleration.key)
        and each.effect in ("", toleration.effect)
        and (
            each.operator == "Exists"
            or (each.operator or "Equal", each.value) == (operator, toleration.value)
        )
        for each in allowed
    )
