"""The stores behind a cluster view."""

from __future__ import annotations

from typing import Any, TypeVar

from admission.cluster import (
    CLAIMS,
    HYPER_NODES,
    JOB_TEMPLATES,
    JOBS,
    LIMIT_RANGES,
    NAMESPACES,
    NODES,
    POD_GROUPS,
    PRIORITY_CLASSES,
    QUEUES,
    QUOTAS,
    RUNTIME_CLASSES,
    SCHEDULER_CONFIGS,
    SERVICE_ACCOUNTS,
    Cache,
    Cluster,
    Json,
)
from admission.settings import Settings
from informers.resource import Resource
from informers.store import Store, object_key

T = TypeVar("T")

# The caches whose kept fields change seldom, so that a result which rests on them is worth remembering.
SLOW_CACHES: tuple[Cache[Any], ...] = (
    *(QUEUES, NAMESPACES, LIMIT_RANGES, NODES, SCHEDULER_CONFIGS),
    *(RUNTIME_CLASSES, PRIORITY_CLASSES, SERVICE_ACCOUNTS),
)


class Stores:
    """One store for each cache, empty until an informer or `add` fills it."""

    def __init__(self, settings: Settings, *, complete: bool = True, is_live: bool = False) -> None:
        self._stores: dict[Cache[Any], Store[Any]] = {}
        self.cluster = Cluster(
            settings,
            queues=self[QUEUES],
            pod_groups=self[POD_GROUPS],
            jobs=self[JOBS],
            namespaces=self[NAMESPACES],
            quotas=self[QUOTAS],
            limit_ranges=self[LIMIT_RANGES],
            nodes=self[NODES],
            runtime_overheads=self[RUNTIME_CLASSES],
            scheduler_configs=self[SCHEDULER_CONFIGS],
            complete=complete,
            is_live=is_live,
            claims=self[CLAIMS],
            job_templates=self[JOB_TEMPLATES],
            runtime_classes=self[RUNTIME_CLASSES],
            priority_classes=self[PRIORITY_CLASSES],
            service_accounts=self[SERVICE_ACCOUNTS],
            hyper_nodes=self[HYPER_NODES],
            generation=0,
        )
        for cache in SLOW_CACHES:
            self[cache].observe(self._count_change)
        ledger = self.cluster.ledger
        self[QUEUES].observe(ledger.queue_changed)
        self[JOBS].observe(ledger.job_changed)
        self[POD_GROUPS].observe(ledger.pod_group_changed)
        self[NAMESPACES].observe(ledger.namespace_changed)
        self[LIMIT_RANGES].observe(ledger.limit_range_changed)
        self[RUNTIME_CLASSES].observe(ledger.runtime_class_changed)
        self[NODES].observe(ledger.node_changed)

    def __getitem__(self, cache: Cache[T]) -> Store[T]:
        if cache not in self._stores:
            self._stores[cache] = Store(cache.indexes)
        return self._stores[cache]

    def _count_change(self, old: object, new: object) -> None:
        self.cluster.generation = (self.cluster.generation or 0) + 1

    def add(self, obj: Json) -> None:
        """Put a whole object into the store for its kind, if there is one."""
        for cache, store in self._stores.items():
            if (cache.api_version, cache.kind) == (obj["apiVersion"], obj["kind"]):
                key = object_key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
                if (item := cache.project(obj)) is None:
                    store.remove(key)
                else:
                    store.put(key, item)
        while self.cluster.ledger.catch_up():
            pass


def resource_of(cache: Cache[Any], settings: Settings) -> Resource:
    """What to list and watch to fill a cache."""
    if cache is SCHEDULER_CONFIGS:
        namespace, _, name = settings.scheduler_config.partition("/")
        return Resource(cache.api_version, cache.plural, namespace, f"metadata.name={name}")
    return Resource(cache.api_version, cache.plural, metadata_only=cache.metadata_only)
