"""What is kept of RuntimeClasses."""

from __future__ import annotations

from admission.cluster.bounds import bounded_amounts
from admission.cluster.cache import Cache, Json
from admission.kube.quantity import Amounts


def _overhead(obj: Json) -> Amounts | None:
    return bounded_amounts((obj.get("overhead") or {}).get("podFixed")) or None


RUNTIME_CLASSES: Cache[Amounts] = Cache("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", _overhead)
