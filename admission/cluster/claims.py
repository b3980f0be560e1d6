"""What is kept of PersistentVolumeClaims."""

from __future__ import annotations

from sys import intern

import msgspec

from admission.cluster.cache import Cache, Json


class CachedClaim(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    # The creation time in RFC 3339, which sorts as text.
    created: str


def _project(obj: Json) -> CachedClaim:
    metadata = obj["metadata"]
    created = str(metadata.get("creationTimestamp") or "")
    return CachedClaim(intern(metadata.get("namespace", "")), metadata["name"], created)


CLAIMS: Cache[CachedClaim] = Cache(
    "v1",
    "PersistentVolumeClaim",
    "persistentvolumeclaims",
    _project,
    {"namespace": lambda claim: (claim.namespace,)},
    metadata_only=True,
)
