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
from admission.evaluator import Evaluator, is_optional
from admission.server.metrics import Metrics
from admission.settings import Settings
from admission.stores import Stores, resource_of
from admission.webhooks import WEBHOOKS
from certs import bundle
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store

log = logging.getLogger(__name__)

Background = Callable[[], Awaitable[None]]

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
        stores = Stores(settings)
        self.evaluator = Evaluator([WEBHOOKS[path] for path in paths], stores.cluster, self.informers)
        self._watch_caches(stores)

    def why_unready(self) -> str:
        """A stale cache leaves us ready: every replica would go unready at once, and fail all requests."""
        return "; ".join(
            informer.stale
            for cache, informer in self.informers.items()
            if not informer.synced and not (informer.unavailable and is_optional(cache))
        )

    async def announce_ready(self) -> None:
        optional = [informer for cache, informer in self.informers.items() if is_optional(cache)]
        while not all(informer.synced or informer in optional for informer in self.informers.values()):
            await self.changes.wait(60)
        # The API server answers. A list that still fails, as on one undecodable object, must not keep
        # every new replica out of service.
        deadline = time.monotonic() + _OPTIONAL_CACHE_SECONDS
        while self.why_unready() and (left := deadline - time.monotonic()) > 0:
            await self.changes.wait(left)
        for informer in optional:
            informer.do_without()
        # What exists by now lives as long as the process, so collections need not look at it again.
        gc.collect()
        gc.freeze()
        for cache, informer in self.informers.items():
            if informer.unavailable and (rules := self.evaluator.rules_reading(cache)):
                log.warning("off until %s can be read: %s", informer.resource, ", ".join(sorted(rules)))
        log.info("ready")

    def _watch_caches(self, stores: Stores) -> None:
        client, informers, export = self._client, self.informers, self._metrics.export
        for cache in self.evaluator.caches():
            resource = resource_of(cache, stores.cluster.settings)
            informers[cache] = Informer(client, resource, stores[cache], cache.project, self.changes)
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
        names = [f"volcano-admission-service{path.replace('/', '-')}" for path in self._paths]
        keeper = bundle.BundleKeeper(ca_file, self._client.request, names)
        self.background["ca-bundle"] = keeper.run
        for plural in bundle.PLURALS:
            store: Store[bundle.Configuration] = Store()
            store.observe(keeper.observe)
            resource = Resource(bundle.API_VERSION, plural)
            informer = Informer(self._client, resource, store, partial(keeper.project, plural), Changes())
            self.background[plural] = informer.run
