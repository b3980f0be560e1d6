"""What is kept of Nodes and RuntimeClasses: their figures, and nothing that a heartbeat changes."""

from __future__ import annotations

from admission.cluster.cache import Cache, Json
from admission.kube.quantity import Amounts, amounts


def _allocatable_if_ready(obj: Json) -> Amounts:
    status = obj.get("status") or {}
    conditions = status.get("conditions") or ()
    ready = any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions)
    return amounts(status.get("allocatable")) if ready else {}


def _overhead(obj: Json) -> Amounts | None:
    return amounts((obj.get("overhead") or {}).get("podFixed")) or None


NODES = Cache("v1", "Node", "nodes", _allocatable_if_ready)
RUNTIME_CLASSES: Cache[Amounts] = Cache("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", _overhead)
