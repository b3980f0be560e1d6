"""What is kept of a HyperNode: the HyperNodes directly below it."""

from itertools import islice

import msgspec

from admission import kinds
from admission.cluster.bounds import bounded_name
from admission.cluster.cache import Cache
from admission.kube.decoding import Json

_MAX_CHILDREN = 2000


class CachedHyperNode(msgspec.Struct, frozen=True, gc=False):
    name: str
    children: tuple[str, ...]


def _project(obj: Json) -> CachedHyperNode | None:
    """None for a HyperNode that holds only Nodes, as most do."""
    members = (obj.get("spec") or {}).get("members") or ()
    selectors = (member.get("selector") or {} for member in members if member.get("type") == "HyperNode")
    names = filter(None, ((selector.get("exactMatch") or {}).get("name") for selector in selectors))
    children = tuple(map(bounded_name, islice(names, _MAX_CHILDREN)))
    return CachedHyperNode(obj["metadata"]["name"], children) if children else None


HYPER_NODES: Cache[CachedHyperNode] = Cache(
    kinds.HYPER_NODE, _project, {"child": lambda found: found.children}
)
