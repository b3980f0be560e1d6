"""The running server's informers: which ones run, their metrics, and whether they make it ready."""

import asyncio
import gc
import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from admission.cluster import NAMESPACES, SCHEDULER_CONFIGS, Cache
from admission.cluster.stores import Stores, resource_of
from admission.engine.evaluator import Evaluator
from admission.judge.catalog import WEBHOOKS
from admission.judge.releases import with_kubernetes_version, with_volcano
from admission.process.metrics import Metrics
from admission.process.tasks import Tasks
from admission.server.loop_lag import LoopLag
from admission.server.release_watch import ReleaseWatch
from admission.settings import Settings
from admission.volcano.versions import Version
from certs import bundle
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.sharing import LoopShare
from informers.store import Store

log = logging.getLogger(__name__)


# How long readiness waits for the first list of a cache that the server can do without.
_OPTIONAL_CACHE_SECONDS = 20
# How long a reloaded policy is held back for the first list of the Namespaces that its selectors need.
_LABELS_SECONDS = 5


class Caches:
    """The informers that the served paths need, and the evaluator that reads their stores."""

    def __init__(
        self,
        settings: Settings,
        paths: tuple[str, ...],
        client: ApiClient,
        metrics: Metrics,
        tasks: Tasks,
        on_new_settings: Callable[[Settings], None],
    ) -> None:
        self._tasks, self._on_new_settings = tasks, on_new_settings
        self._paths, self._client, self._metrics = paths, client, metrics
        self.changes = Changes()
        self.informers: dict[Cache[Any], Informer[Any]] = {}
        # Informers that were started later. Reviews and readiness see one only once it moves to `informers`.
        self._filling: dict[Cache[Any], Informer[Any]] = {}
        self._share = LoopShare()
        self._keeper: bundle.BundleKeeper | None = None
        # The informers of the webhook configurations whose caBundle is kept up.
        self._configurations: list[Informer[bundle.Configuration]] = []
        self._has_been_ready = False
        stores = self.stores = Stores(with_volcano(settings, None), is_live=True)
        self.evaluator = Evaluator([WEBHOOKS[path] for path in paths], stores.cluster, self.informers)
        for cache in self.evaluator.caches():
            self.informers[cache] = self._new_informer(cache)
            self._tasks.add(cache.kind.plural, self.informers[cache].run)
        self._export_metrics()
        self._asked_for_version = False
        self._release_watch = None
        if settings.volcano_source != "flag":
            watch = self._release_watch = ReleaseWatch(client, self._use_release)
            tasks.add("release", watch.run)
            tasks.add("crds", watch.informer.run)
        self._tasks.add("ledger", self._keep_ledger_current)
        loop_lag = LoopLag()
        self._tasks.add("loop-lag", loop_lag.run)
        metrics.export("loop_lag_seconds", "The event loop's longest delay in a minute", "", loop_lag.worst)
        metrics.export("ready", "1 once the replica is ready", "", lambda: not self.why_unready())

    def why_unready(self) -> str:
        """Why the replica is not ready yet, or "" once it has been ready.

        It never turns unready again: a stale cache or an emptied caBundle hits all replicas at once, and
        with none ready every request would fail.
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

    async def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        """Switch to a reloaded policy or another release, and start each further cache that it needs.

        A rule is skipped while such a cache fills, so the change costs neither readiness nor a request.
        """
        cluster = self.evaluator.cluster
        self._start_informers(changed := change(cluster.settings))
        # Without their labels, the namespaces that a selector exempts would have the top-level modes.
        if changed.policy.rules_set_by_labels:
            await self.changes.wait_until(lambda: NAMESPACES not in self._filling, _LABELS_SECONDS)
        # Another change may have come meanwhile.
        self._start_informers(changed := change(cluster.settings))
        self.evaluator.use_settings(changed, self._filling)
        self._on_new_settings(changed)

    def _start_informers(self, settings: Settings) -> None:
        for cache in self.evaluator.caches(settings):
            if cache not in self.informers and cache not in self._filling:
                self._filling[cache] = self._new_informer(cache)
                self._tasks.add(
                    cache.kind.plural, partial(self._run_added_informer, cache, self._filling[cache])
                )

    async def _use_release(self, version: Version) -> None:
        await self.change_settings(lambda settings: with_volcano(settings, version))
        self.evaluator.cluster.ledger.recount_all()
        self.changes.notify()

    async def _run_added_informer(self, cache: Cache[Any], informer: Informer[Any]) -> None:
        """Run an informer that was started later, and let reviews use it once it is filled or forbidden."""
        async with asyncio.TaskGroup() as group:
            group.create_task(informer.run())
            await self.changes.wait_until(
                lambda: informer.synced or (informer.unavailable and cache.optional)
            )
            self.informers[cache] = informer
            self._filling.pop(cache, None)
            self.evaluator.use_settings(self.evaluator.cluster.settings, self._filling)
            self._log_rules_off(cache)
            self.changes.notify()

    def _new_informer(self, cache: Cache[Any]) -> Informer[Any]:
        resource = resource_of(cache, self.evaluator.cluster.settings)
        store = self.stores[cache]
        return Informer(self._client, resource, store, cache.project, self.changes, share=self._share)

    def _log_rules_off(self, cache: Cache[Any]) -> None:
        informer = self.informers[cache]
        if informer.unavailable and (rules := self.evaluator.rules_reading(cache)):
            log.warning("off until %s can be read: %s", informer.resource, ", ".join(sorted(rules)))

    def are_current(self, *caches: Cache[Any]) -> bool:
        """Whether each of these caches is watched, filled and not behind."""
        return all(cache in self.informers and not self.informers[cache].stale for cache in caches)

    async def _keep_ledger_current(self) -> None:
        """Learn the cluster's releases, which pods' sizes depend on, and then keep the totals recounted."""
        cluster = self.evaluator.cluster
        # An API server that has listed the Queues is up, so it will answer this too.
        await self.changes.wait_until(self._has_required_caches)
        learnt = await with_kubernetes_version(cluster.settings, self._client)
        await self.change_settings(partial(replace, kubernetes_version=learnt.kubernetes_version))
        cluster.ledger.recount_waiting()
        if self._release_watch is not None:
            await self._release_watch.look()
        await self.changes.wait_until(lambda: not self._filling, _OPTIONAL_CACHE_SECONDS)
        self._asked_for_version = True
        while True:
            async for _ in self._share.paced(iter(cluster.ledger.catch_up, False)):
                pass
            await self.changes.wait(60)

    def _has_required_caches(self) -> bool:
        return all(informer.synced or cache.optional for cache, informer in self.informers.items())

    def _optional(self) -> list[Informer[Any]]:
        """The informers that the server can get ready without."""
        caches = (informer for cache, informer in self.informers.items() if cache.optional)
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
        await self.changes.wait_until(self._has_required_caches)
        # The API server answers. A list that still fails, as on one undecodable object, must not keep
        # every new replica out of service.
        await self.changes.wait_until(lambda: not self._awaited(), _OPTIONAL_CACHE_SECONDS)
        for informer in self._optional():
            informer.do_without()
        # What exists by now lives as long as the process, so the garbage collector can skip it.
        gc.collect()
        gc.freeze()
        for cache in self.informers:
            self._log_rules_off(cache)
        while self.why_unready():
            # A write that turns out to be forbidden changes no store, so nothing signals it.
            await self.changes.wait(0.1)
        log.info("ready")

    def _in_use(self) -> dict[Cache[Any], Informer[Any]]:
        """The informers that the present policy needs. One that only an earlier policy needed runs on."""
        started = self.informers | self._filling
        return {cache: started[cache] for cache in self.evaluator.caches() if cache in started}

    def _export_metrics(self) -> None:
        client, export = self._client, self._metrics.export

        def each(read: Callable[[Informer[Any]], float]) -> Callable[[], dict[str, float]]:
            return lambda: {cache.kind.plural: read(informer) for cache, informer in self._in_use().items()}

        def rules_off() -> dict[str, float]:
            off: Counter[str] = Counter()
            for cache, informer in self._in_use().items():
                for rule in self.evaluator.rules_reading(cache):
                    off[rule] |= cache in self._filling or (bool(informer.unavailable) and cache.optional)
            return dict(off)

        def release() -> dict[tuple[str, str], float]:
            settings = self.evaluator.cluster.settings
            return {(str(settings.volcano), settings.volcano_source): 1}

        def config_unknown() -> bool:
            return (
                SCHEDULER_CONFIGS in self.informers and not self.evaluator.cluster.scheduler.config.is_known
            )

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
        export("volcano_release_info", "Volcano's release, and where it is from", "release source", release)
        export(
            "scheduler_config_unknown", "1 while the scheduler's configuration is unknown", "", config_unknown
        )
        export("api_calls_total", "Calls to the API server", "verb code", lambda: dict(client.calls))
        export(
            "api_limiter_wait_seconds_total", "Time in the token bucket", "", lambda: client.limiter_seconds
        )

    def keep_ca_bundles(self, ca_file: Path, name: str | None = None) -> None:
        """Keep this CA in our webhook configurations, and hold readiness back until it is there.

        They are the two called `name`, or else those that Volcano's chart has for the served paths.
        """
        volcanos = [f"volcano-admission-service{path.replace('/', '-')}" for path in self._paths]
        names = [name] if name else volcanos
        # With this selector, a role that is limited to the name is enough to list and watch.
        selector = f"metadata.name={name}" if name else ""
        keeper = self._keeper = bundle.BundleKeeper(ca_file, self._client.request, names)
        self._tasks.add("ca-bundle", keeper.run)
        for plural in bundle.PLURALS:
            store: Store[bundle.Configuration] = Store()
            store.observe(keeper.observe)
            resource = Resource(bundle.API_VERSION, plural, field_selector=selector)
            project = partial(keeper.project, plural)
            informer = Informer(self._client, resource, store, project, self.changes, share=self._share)
            self._configurations.append(informer)
            self._tasks.add(plural, informer.run)
