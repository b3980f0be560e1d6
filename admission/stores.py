"""The stores behind a cluster view."""

from __future__ import annotations

from typing import Any, TypeVar

from admission.cluster import NAMESPACES, POD_GROUPS, QUEUES, Cache, Cluster, Json
from admission.settings import Settings
from informers.resource import Resource
from informers.store import Store, object_key

T = TypeVar("T")


class Stores:
    """One store for each cache, empty until an informer or `add` fills it."""

    def __init__(self, settings: Settings, *, complete: bool = True) -> None:
        self._stores: dict[Cache[Any], Store[Any]] = {}
        self.cluster = Cluster(
            settings,
            queues=self[QUEUES],
            pod_groups=self[POD_GROUPS],
            namespaces=self[NAMESPACES],
            complete=complete,
        )

    def __getitem__(self, cache: Cache[T]) -> Store[T]:
        if cache not in self._stores:
            self._stores[cache] = Store(cache.indexes)
        return self._stores[cache]

    def add(self, obj: Json) -> None:
        """Put a whole object into the store for its kind, if there is one."""
        for cache, store in self._stores.items():
            if (cache.api_version, cache.kind) == (obj["apiVersion"], obj["kind"]):
                key = object_key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
                if (item := cache.project(obj)) is None:
                    store.remove(key)
                else:
                    store.put(key, item)


def resource_of(cache: Cache[Any], settings: Settings) -> Resource:
    """What to list and watch to fill a cache."""
    return Resource(cache.api_version, cache.plural, metadata_only=cache.metadata_only)
