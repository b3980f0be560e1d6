"""The running server's informers: which ones run, their metrics, and whether they make it ready."""

from __future__ import annotations

import gc
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from admission.cluster import Cache
from admission.cluster.api_version import with_kubernetes_version
from admission.cluster.stores import Stores, resource_of
from admission.evaluator import Evaluator, is_optional
from admission.server.loop_lag import LoopLag
from admission.server.metrics import Metrics
from admission.settings import Settings
from admission.webhooks import WEBHOOKS
from certs import bundle
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.sharing import LoopShare
from informers.store import Store

log = logging.getLogger(__name__)

Background = Callable[[], Awaitable[None]]

# How long readiness waits for the first list of a cache that the server can do without.
_OPTIONAL_CACHE_SECONDS = 20


class Caches:
    """The informers that the served paths need, and the evaluator that reads their stores."""

    def __init__(
        self, settings: Settings, paths: tuple[str, ...], client: ApiClient, metrics: Metrics
    ) -> None:
        self._paths, self._client, self._metrics = paths, client, metrics
        # The tasks for the server to run, by name.
        self.background: dict[str, Background] = {}
        self.changes = Changes()
        self.informers: dict[Cache[Any], Informer[Any]] = {}
        self._share = LoopShare()
        self._keeper: bundle.BundleKeeper | None = None
        # The informers of webhook configurations, which the keeper of caBundles goes by.
        self._configurations: list[Informer[bundle.Configuration]] = []
        self._has_been_ready = False
        stores = Stores(settings)
        self.evaluator = Evaluator([WEBHOOKS[path] for path in paths], stores.cluster, self.informers)
        self._watch_caches(stores)
        stores.cluster.can_list = self._can_list
        self._asked_for_version = settings.kubernetes_version is not None
        self.background["ledger"] = self._keep_ledger_current
        loop_lag = LoopLag()
        self.background["loop-lag"] = loop_lag.run
        metrics.export("loop_lag_seconds", "The event loop's longest delay in a minute", "", loop_lag.worst)
        metrics.export("ready", "1 once the replica is ready", "", lambda: not self.why_unready())

    def why_unready(self) -> str:
        """Why the replica is not ready yet; empty from when it first is.

        A stale cache or an emptied caBundle would make all replicas unready at once, and fail every request.
        """
        if self._has_been_ready:
            return ""
        reasons = [informer.stale for informer in self._awaited()]
        if not self._asked_for_version:
            reasons.append("the API server has not told its version yet")
        if self._keeper is not None:
            reasons += [f"the caBundle of {key} lacks our CA" for key in self._keeper.pending()]
        self._has_been_ready = not reasons
        return "; ".join(reasons)

    def _can_list(self, cache: Cache[Any]) -> bool:
        return cache in self.informers and not self.informers[cache].unavailable

    async def _keep_ledger_current(self) -> None:
        """Learn the version that pods are sized by, and then do the recounting that changes leave."""
        cluster = self.evaluator.cluster
        # An API server that has listed the Queues is up, so it will answer this too.
        while not all(i.synced for cache, i in self.informers.items() if not is_optional(cache)):
            await self.changes.wait(60)
        cluster.settings = await with_kubernetes_version(cluster.settings, self._client)
        cluster.ledger.recount_waiting()
        self._asked_for_version = True
        while True:
            async for _ in self._share.paced(iter(cluster.ledger.catch_up, False)):
                pass
            await self.changes.wait(60)

    def _optional(self) -> list[Informer[Any]]:
        """The informers that the server can get ready without."""
        caches = (informer for cache, informer in self.informers.items() if is_optional(cache))
        return [*caches, *self._configurations]

    def _awaited(self) -> list[Informer[Any]]:
        """The informers whose first list readiness still waits for."""
        optional = self._optional()
        return [
            informer
            for informer in (*self.informers.values(), *self._configurations)
            if not informer.synced and not (informer.unavailable and informer in optional)
        ]

    async def announce_ready(self) -> None:
        """Wait until the replica is ready, giving up on optional caches that take too long, and log it."""
        optional = self._optional()
        while not all(informer.synced or informer in optional for informer in self.informers.values()):
            await self.changes.wait(60)
        # The API server answers. A list that still fails, as on one undecodable object, must not keep
        # every new replica out of service.
        deadline = time.monotonic() + _OPTIONAL_CACHE_SECONDS
        while self._awaited() and (left := deadline - time.monotonic()) > 0:
            await self.changes.wait(left)
        for informer in optional:
            informer.do_without()
        # What exists by now lives as long as the process, so collections need not look at it again.
        gc.collect()
        gc.freeze()
        for cache, informer in self.informers.items():
            if informer.unavailable and (rules := self.evaluator.rules_reading(cache)):
                log.warning("off until %s can be read: %s", informer.resource, ", ".join(sorted(rules)))
        while self.why_unready():
            # A write that turns out to be forbidden changes no store, so nothing signals it.
            await self.changes.wait(0.1)
        log.info("ready")

    def _watch_caches(self, stores: Stores) -> None:
        client, informers, export = self._client, self.informers, self._metrics.export
        for cache in self.evaluator.caches():
            resource = resource_of(cache, stores.cluster.settings)
            informers[cache] = Informer(
                client, resource, stores[cache], cache.project, self.changes, share=self._share
            )
            self.background[cache.plural] = informers[cache].run

        def each(read: Callable[[Informer[Any]], float]) -> Callable[[], dict[str, float]]:
            return lambda: {cache.plural: read(informer) for cache, informer in informers.items()}

        def rules_off() -> dict[str, float]:
            off: Counter[str] = Counter()
            for cache, informer in informers.items():
                for rule in self.evaluator.rules_reading(cache):
                    off[rule] |= bool(informer.unavailable) and is_optional(cache)
            return dict(off)

        silence = each(lambda informer: time.monotonic() - informer.last_contact)
        export("cache_objects", "Objects in a cache", "cache", each(lambda informer: len(informer.store)))
        export("cache_contact_age_seconds", "Time since a cache heard from the API server", "cache", silence)
        export(
            "cache_lag_seconds", "How long an event has waited to be applied", "cache", each(lambda i: i.lag)
        )
        export("cache_stale", "1 while a cache may be behind", "cache", each(lambda i: bool(i.stale)))
        export(
            "cache_unavailable",
            "1 while a cache can't be listed",
            "cache",
            each(lambda i: bool(i.unavailable)),
        )
        export("rule_unavailable", "1 while a rule is off for want of a cache", "rule", rules_off)
        export("api_calls_total", "Calls to the API server", "verb code", lambda: dict(client.calls))
        export(
            "api_limiter_wait_seconds_total", "Time in the token bucket", "", lambda: client.limiter_seconds
        )

    def keep_ca_bundles(self, ca_file: Path) -> None:
        """Keep this CA in our webhook configurations, and hold readiness back until it is there."""
        names = [f"volcano-admission-service{path.replace('/', '-')}" for path in self._paths]
        keeper = self._keeper = bundle.BundleKeeper(ca_file, self._client.request, names)
        self.background["ca-bundle"] = keeper.run
        for plural in bundle.PLURALS:
            store: Store[bundle.Configuration] = Store()
            store.observe(keeper.observe)
            resource = Resource(bundle.API_VERSION, plural)
            project = partial(keeper.project, plural)
            informer = Informer(self._client, resource, store, project, self.changes, share=self._share)
            self._configurations.append(informer)
            self.background[plural] = informer.run
