"""What is kept of Nodes: their figures, and nothing that a heartbeat changes."""

from __future__ import annotations

import msgspec

from admission.cluster.bounds import bounded_amounts
from admission.cluster.cache import Cache, Json
from admission.kube.quantity import Amounts


class CachedNode(msgspec.Struct, frozen=True, gc=False):
    allocatable: Amounts
    ready: bool


def _project_node(obj: Json) -> CachedNode:
    status = obj.get("status") or {}
    conditions = status.get("conditions") or ()
    ready = any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions)
    return CachedNode(bounded_amounts(status.get("allocatable")), ready)


NODES = Cache("v1", "Node", "nodes", _project_node)
