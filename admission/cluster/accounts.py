"""What is kept of ServiceAccounts: only that they exist."""

from __future__ import annotations

from sys import intern

import msgspec

from admission.cluster.cache import Cache, Json


class CachedServiceAccount(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str


def _project(obj: Json) -> CachedServiceAccount:
    return CachedServiceAccount(intern(obj["metadata"].get("namespace", "")), obj["metadata"]["name"])


SERVICE_ACCOUNTS: Cache[CachedServiceAccount] = Cache(
    "v1",
    "ServiceAccount",
    "serviceaccounts",
    _project,
    {"namespace": lambda account: (account.namespace,)},
    metadata_only=True,
)
