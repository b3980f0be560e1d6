"""The stores behind a cluster view."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.structs import replace

from admission.cluster import classes, hyper_nodes, namespaces, nodes, queues, references, work
from admission.cluster.cache import Cache
from admission.cluster.ledger import Ledger
from admission.cluster.unseen import UNSEEN
from admission.cluster.view import Cluster
from admission.kube.decoding import Json
from admission.settings import Settings
from admission.volcano.scheduler.node_index import NodeIndex
from admission.volcano.scheduler.queues import Guarantees
from informers.resource import Resource
from informers.store import Store, object_key

T = TypeVar("T")

# Each of the view's tables -> its cache.
_TABLES: dict[str, Cache[Any]] = {
    "queues": queues.QUEUES,
    "namespaces": namespaces.NAMESPACES,
    "limit_ranges": namespaces.LIMIT_RANGES,
    "nodes": nodes.NODES,
    "scheduler_configs": queues.SCHEDULER_CONFIGS,
    "runtime_classes": classes.RUNTIME_CLASSES,
    "priority_classes": classes.PRIORITY_CLASSES,
    "service_accounts": references.SERVICE_ACCOUNTS,
    "jobs": work.JOBS,
    "pod_groups": work.POD_GROUPS,
    "quotas": namespaces.QUOTAS,
    "claims": references.CLAIMS,
    "job_templates": references.JOB_TEMPLATES,
    "job_flows": references.JOB_FLOW_STAMPS,
    "cron_jobs": references.CRON_JOB_STAMPS,
    "hyper_nodes": hyper_nodes.HYPER_NODES,
}


class Stores:
    """One store for each cache, empty until an informer or `add` fills it."""

    def __init__(
        self,
        settings: Settings,
        *,
        complete: bool = True,
        is_live: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._stores: dict[Cache[Any], Store[Any]] = {}
        tables: dict[str, Any] = {name: self[cache] for name, cache in _TABLES.items()}
        self.cluster = cluster = Cluster(
            settings,
            complete,
            is_live,
            **tables,
            node_index=NodeIndex(),
            guarantees=Guarantees(),
            generation=0,
            now=time.time,
        )
        cluster.ledger = ledger = Ledger(cluster, clock)
        self._last_snapshot: Cluster | None = None
        for name, cache in _TABLES.items():
            if getattr(cluster.slow_part, name) is not UNSEEN:
                self[cache].observe(self._count_change)
        self[nodes.NODES].observe(cluster.node_index.changed)
        self[queues.QUEUES].observe(cluster.guarantees.changed)
        self[queues.QUEUES].observe(ledger.queue_changed)
        self[work.JOBS].observe(ledger.job_changed)
        self[work.POD_GROUPS].observe(ledger.pod_group_changed)
        self[namespaces.NAMESPACES].observe(ledger.namespace_changed)
        self[namespaces.LIMIT_RANGES].observe(ledger.limit_range_changed)
        self[classes.RUNTIME_CLASSES].observe(lambda old, new: ledger.recount_waiting())

    def __getitem__(self, cache: Cache[T]) -> Store[T]:
        if cache not in self._stores:
            self._stores[cache] = Store(cache.indexes)
        return self._stores[cache]

    def _count_change(self, old: object, new: object) -> None:
        self.cluster.generation += 1

    def snapshot(self) -> Cluster:
        """The view as it is now, which no later change reaches, so that another thread can read it."""
        live, last = self.cluster, self._last_snapshot
        view = replace(live, **{name: self[cache].snapshot() for name, cache in _TABLES.items()})
        if last is not None and last.generation == live.generation:
            view.node_index, view.guarantees = last.node_index, last.guarantees
        else:
            view.node_index, view.guarantees = live.node_index.copy(), live.guarantees.copy()
            self._last_snapshot = view.slow_part
        view.ledger = live.ledger.copy_for(view)
        return view

    def add(self, obj: Json) -> None:
        """Put a whole object into the store for its kind, if there is one."""
        for cache, store in self._stores.items():
            if cache.kind.key == (obj["apiVersion"], obj["kind"]):
                key = object_key(obj["metadata"].get("namespace", ""), obj["metadata"]["name"])
                if (item := cache.project(obj)) is None:
                    store.remove(key)
                else:
                    store.put(key, item)
        while self.cluster.ledger.catch_up():
            pass


def resource_of(cache: Cache[Any], settings: Settings) -> Resource:
    """What to list and watch to fill a cache."""
    if cache is queues.SCHEDULER_CONFIGS:
        namespace, _, name = settings.scheduler_config.partition("/")
        return cache.kind.within(namespace, f"metadata.name={name}")
    return Resource(cache.kind.api_version, cache.kind.plural, metadata_only=cache.metadata_only)
