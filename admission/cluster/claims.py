"""What is kept of PersistentVolumeClaims."""

from __future__ import annotations

import msgspec

from admission.cluster.cache import Cache, Json


class CachedClaim(msgspec.Struct, frozen=True, gc=False):
    # The creation time in RFC 3339, which sorts as text.
    created: str


def _project(obj: Json) -> CachedClaim:
    return CachedClaim(str(obj["metadata"].get("creationTimestamp") or ""))


CLAIMS = Cache("v1", "PersistentVolumeClaim", "persistentvolumeclaims", _project, metadata_only=True)
