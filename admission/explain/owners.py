"""Follows owner references, so that any operator's kind leads to its pods and back."""

from admission import kinds
from admission.explain.inquiry import Inquiry
from admission.explain.occupancy import Reference, owner_of
from admission.judge.reader import Absent
from admission.kinds import ApiKind
from admission.kube.decoding import Json

# Owner references can form a loop.
_MAX_DEPTH = 8
# A kind -> the kinds through which it owns its pods, where we know. No other kind has to be listed for it.
_OWNS_THROUGH = {
    kinds.DEPLOYMENT.key: (kinds.REPLICA_SET.key,),
    **dict.fromkeys((kinds.REPLICA_SET.key, kinds.STATEFUL_SET.key, kinds.BATCH_JOB.key), ()),
}


async def _kind_of(inquiry: Inquiry, owner: Reference) -> ApiKind | None:
    """The owner's kind, if it is one that makes work. A Secret can own a pod too, and is not read."""
    if owner.api_version == "v1" and owner.kind not in (kinds.POD.kind, "ReplicationController"):
        return None
    kind = await inquiry.discovery.kind(owner.api_version, owner.kind)
    return kind if kind is not None and kind.namespaced else None


async def owners_above(inquiry: Inquiry, owner: Reference | None) -> list[Json]:
    """This owner and its owners, nearest first. One that may not be read comes last, as a stub."""
    found: list[Json] = []
    while owner is not None and len(found) < _MAX_DEPTH and (kind := await _kind_of(inquiry, owner)):
        obj = await inquiry.get(kind, owner.name, owner.namespace)
        if obj is Absent.FORBIDDEN:
            metadata = {"namespace": owner.namespace, "name": owner.name, "uid": owner.uid}
            return [*found, {**kind.type_fields, "metadata": metadata}]
        if obj is Absent.MISSING or obj["metadata"]["uid"] != owner.uid:
            break
        found.append(obj)
        owner = owner_of(obj)
    return found


async def leads_to(inquiry: Inquiry, start: Reference | None, ancestor: Reference) -> bool:
    """Whether `start` is the ancestor, or is owned by it at any remove."""
    for _ in range(_MAX_DEPTH):
        if start is None or start.uid == ancestor.uid:
            return start is not None
        # No workload is owned by another of its own kind.
        may_lead = start.key != ancestor.key and start.key in _OWNS_THROUGH.get(ancestor.key, (start.key,))
        if not may_lead or (kind := await _kind_of(inquiry, start)) is None:
            return False
        start = (await inquiry.owners(kind, start.namespace)).get(start.uid)
    return False
