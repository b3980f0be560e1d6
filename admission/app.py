"""Joins admission, informers and certs into the running server: start-up, supervision and drain."""

from __future__ import annotations

import asyncio
import gc
import logging
import signal
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from admission.cluster import Cache
from admission.conf_file import ConfFile
from admission.evaluator import Evaluator, is_optional
from admission.events import EventRecorder
from admission.reviewer import Reviewer
from admission.server.endpoints import application
from admission.server.listener import Address, Listener
from admission.server.metrics import Metrics
from admission.settings import Settings
from admission.stores import Stores, resource_of
from admission.waiting import CacheWait
from admission.webhooks import WEBHOOKS
from certs import bundle
from certs.serving import ServingCertificate
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.store import Store

log = logging.getLogger(__name__)

Background = Callable[[], Awaitable[None]]

_OPTIONAL_CACHE_SECONDS = 20


@dataclass(frozen=True)
class Options:
    settings: Settings
    paths: tuple[str, ...]
    address: Address
    cert_file: Path
    key_file: Path
    ca_file: Path | None = None
    client_ca_file: Path | None = None
    admission_conf: Path | None = None
    healthz_address: Address | None = None
    metrics_address: Address | None = None
    cache_wait: float = 0.5
    shutdown_delay: float = 5
    shutdown_grace: float = 30
    shadow: bool = False


class App:
    """Building it opens every file and port, so that whatever is wrong with one shows at once."""

    def __init__(self, options: Options, client: ApiClient) -> None:
        self._options, self._client = options, client
        self._stopping = False
        self._background: dict[str, Background] = {}
        self._metrics = Metrics(options.paths)
        self._changes = Changes()
        self._informers: dict[Cache[Any], Informer[Any]] = {}
        stores = Stores(options.settings)
        self._evaluator = Evaluator(
            [WEBHOOKS[path] for path in options.paths], stores.cluster, self._informers
        )
        self._watch_caches(stores)
        certificate = self._serving_certificate()
        if options.ca_file is not None:
            self._keep_ca_bundles(options.ca_file)
        if options.admission_conf is not None and "/pods/mutate" in options.paths:
            self._follow_conf_file(options.admission_conf)
        handlers = {reviewer.webhook.path: reviewer.answer for reviewer in self._reviewers()}
        self._webhook = Listener(
            application(handlers, self._why_unready),
            options.address,
            certificate.context,
            options.shutdown_delay,
            options.shutdown_grace,
        )
        self._side_listeners = self._probe_and_metrics_listeners(certificate)

    async def run(self) -> None:
        """Serve until SIGTERM or SIGINT, then drain."""
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop_signal, self._stop)
        restarts = Counter(dict.fromkeys(self._background, 0))
        self._metrics.export("task_restarts_total", "Background tasks that died", "task", lambda: restarts)
        log.info("serving %s on %s", ",".join(self._options.paths), self._options.address)
        # A listener that fails takes the group, and so the process, down with it.
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(supervise(name, job, restarts)) for name, job in self._background.items()
            ]
            tasks.append(group.create_task(self._announce_ready()))
            for listener in self._side_listeners:
                group.create_task(listener.listen())
            await self._webhook.listen()
            for listener in self._side_listeners:
                listener.stop()
            for task in tasks:
                task.cancel()
        log.info("stopped")

    def _stop(self) -> None:
        if self._stopping:
            self._webhook.force_exit = True
            return
        log.info("stopping: unready, but serving for %g s more", self._options.shutdown_delay)
        self._stopping = True
        self._webhook.stop()

    def _why_unready(self) -> str:
        """A stale cache leaves us ready: every replica would go unready at once, and fail all requests."""
        if self._stopping:
            return "shutting down"
        return "; ".join(
            informer.stale
            for cache, informer in self._informers.items()
            if not informer.synced and not (informer.unavailable and is_optional(cache))
        )

    async def _announce_ready(self) -> None:
        optional = [informer for cache, informer in self._informers.items() if is_optional(cache)]
        while not all(informer.synced or informer in optional for informer in self._informers.values()):
            await self._changes.wait(60)
        # The API server answers. A list that still fails, as on one undecodable object, must not keep
        # every new replica out of service.
        deadline = time.monotonic() + _OPTIONAL_CACHE_SECONDS
        while self._why_unready() and (left := deadline - time.monotonic()) > 0:
            await self._changes.wait(left)
        if self._stopping:
            return
        for informer in optional:
            informer.do_without()
        # What exists by now lives as long as the process, so collections need not look at it again.
        gc.collect()
        gc.freeze()
        for cache, informer in self._informers.items():
            if informer.unavailable and (rules := self._evaluator.rules_reading(cache)):
                log.warning("off until %s can be read: %s", informer.resource, ", ".join(sorted(rules)))
        log.info("ready")

    def _watch_caches(self, stores: Stores) -> None:
        client, informers, export = self._client, self._informers, self._metrics.export
        for cache in self._evaluator.caches():
            resource = resource_of(cache, self._options.settings)
            informers[cache] = Informer(client, resource, stores[cache], cache.project, self._changes)
            self._background[cache.plural] = informers[cache].run

        def each(read: Callable[[Informer[Any]], float]) -> Callable[[], dict[str, float]]:
            return lambda: {cache.plural: read(informer) for cache, informer in informers.items()}

        def rules_off() -> dict[str, float]:
            off: Counter[str] = Counter()
            for cache, informer in informers.items():
                for rule in self._evaluator.rules_reading(cache):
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

    def _serving_certificate(self) -> ServingCertificate:
        options, export = self._options, self._metrics.export
        served = ServingCertificate(options.cert_file, options.key_file, options.client_ca_file)
        self._background["certificate"] = served.run
        export(
            "certificate_expiry_timestamp_seconds", "When the certificate ends", "", lambda: served.not_after
        )
        export(
            "certificate_reload_failures_total", "Unusable replacements", "", lambda: served.reload_failures
        )
        return served

    def _keep_ca_bundles(self, ca_file: Path) -> None:
        names = [f"volcano-admission-service{path.replace('/', '-')}" for path in self._options.paths]
        keeper = bundle.BundleKeeper(ca_file, self._client.request, names)
        self._background["ca-bundle"] = keeper.run
        for plural in bundle.PLURALS:
            store: Store[bundle.Configuration] = Store()
            store.observe(keeper.observe)
            resource = Resource(bundle.API_VERSION, plural)
            informer = Informer(self._client, resource, store, partial(keeper.project, plural), Changes())
            self._background[plural] = informer.run

    def _follow_conf_file(self, path: Path) -> None:
        conf = ConfFile(path, self._evaluator.cluster)
        self._background["admission-conf"] = conf.run
        self._metrics.export(
            "conf_reload_failures_total", "Unusable --admission-conf", "", lambda: conf.failures
        )

    def _reviewers(self) -> list[Reviewer]:
        options, export = self._options, self._metrics.export
        wait = CacheWait(options.cache_wait, self._informers, self._changes.wait)
        events = EventRecorder(self._client)
        self._background["events"] = events.run
        findings: Counter[tuple[str, str]] = Counter()
        export("findings_total", "What rules found", "rule effect", lambda: dict(findings))
        export("cache_waits_total", "Reviews that waited for a cache", "outcome", lambda: wait.outcomes)
        export("events_total", "Events about refusals and warnings", "outcome", lambda: events.outcomes)
        export("shadow", "1 if verdicts are only logged and counted", "", lambda: options.shadow)
        paths = self._metrics.paths
        return [
            Reviewer(hook, self._evaluator, wait, paths[hook.path], findings, events.record, options.shadow)
            for hook in self._evaluator.webhooks
        ]

    def _probe_and_metrics_listeners(self, certificate: ServingCertificate) -> list[Listener]:
        options, listeners = self._options, []
        if options.healthz_address is not None:
            # Over TLS, as Volcano's is, but the kubelet has no client certificate to show.
            if options.client_ca_file is not None:
                certificate = ServingCertificate(options.cert_file, options.key_file)
                self._background["probe-certificate"] = certificate.run
            probes = application({}, self._why_unready)
            listeners.append(Listener(probes, options.healthz_address, certificate.context))
        if options.metrics_address is not None:
            listeners.append(Listener(self._metrics.application(), options.metrics_address, None))
        return listeners


async def supervise(name: str, job: Background, restarts: Counter[str], pause: float = 1) -> None:
    """Run a task that should never end. If it does, say so and start it again."""
    while True:
        try:
            await job()
            log.error("the task %s ended; starting it again", name)
        except (Exception, asyncio.CancelledError):
            # Only our own cancellation ends it. One that leaks out of the task is a failure like any other.
            if (task := asyncio.current_task()) is not None and task.cancelling():
                raise
            log.exception("the task %s failed; starting it again", name)
        restarts[name] += 1
        await asyncio.sleep(pause)
