"""The running server: it starts the listeners and background tasks, supervises them, and shuts down."""

import asyncio
import logging
import signal
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from admission.cluster import JOBS
from admission.process import logs
from admission.process.events import EventRecorder
from admission.process.http.listener import Address, Listener
from admission.process.metrics import Metrics
from admission.process.tasks import Tasks
from admission.server.caches import Caches
from admission.server.endpoints import BodiesInFlight, router
from admission.server.handler import Reviewer
from admission.server.lanes import Lanes
from admission.server.memory import give_back_freed_memory
from admission.server.recent_writes import RecentWrites
from admission.server.stored_objects import StoredObjects
from admission.server.upkeep.left_held import LeftHeld
from admission.server.upkeep.missed_routing import MissedRouting
from admission.server.upkeep.narrowing import NarrowingCheck
from admission.server.upkeep.own_hooks import OwnHooks
from admission.server.upkeep.stranded_flows import StrandedFlows
from admission.server.upkeep.tree_watch import TreeWatch
from admission.server.upkeep.volcanos_hook import NOT_LOOKED_YET, VolcanosHook
from admission.server.upkeep.waiting_work import WaitingWork
from admission.server.waiting import CacheWait
from admission.server.watched_file import WatchedFile, groups_file, policy_file
from admission.settings import Settings
from certs.serving import ServingCertificate
from informers.client import ApiClient

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerOptions:
    """The flags of `serve`, parsed."""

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
    # The file that `settings.policy` was read from. It is reloaded when it changes.
    policy_file: Path | None = None
    # The name of the mutating and the validating configuration that get `ca_file`. None means Volcano's.
    webhook_configuration: str | None = None
    # Whether the hook for /pods/validate skips the pods that the default rules can't refuse.
    pod_hook_narrowed: bool = False


class App:
    """The server. Building it opens every file and port, so that a fault in one shows at once."""

    def __init__(self, options: ServerOptions, client: ApiClient) -> None:
        self._options, self._client = options, client
        self._stopping = False
        self._tasks = Tasks()
        self._metrics = Metrics(options.paths)
        settings, files = options.settings, self._watched_files()
        for file in files.values():
            settings = file.loaded_into(settings)
        narrowing = self._narrowing_check(settings)
        self._caches = Caches(settings, options.paths, client, self._metrics, self._tasks, narrowing.check)
        for name, file in files.items():
            self._tasks.add(name, partial(file.follow, self._caches.change_settings))
        self._evaluator = self._caches.evaluator
        certificate = self._serving_certificate()
        if options.ca_file is not None:
            self._caches.keep_ca_bundles(options.ca_file, options.webhook_configuration)
        hooks = (
            self._watch_own_hooks(options.webhook_configuration) if options.webhook_configuration else None
        )
        self._metrics.export(
            "hooks_open",
            "1 while none of our hooks fails closed",
            "",
            lambda: hooks is not None and hooks.are_open(),
        )
        self._look_after_held_work()
        self._count_waiting_work()
        reviewers = self._reviewers()
        handlers = {reviewer.webhook.path: reviewer.handle for reviewer in reviewers}
        at_once = {reviewer.webhook.path: reviewer.answer_at_once for reviewer in reviewers}
        self._webhook = Listener(
            router(handlers, self._why_unready, self._bodies_in_flight(), at_once),
            options.address,
            certificate.context,
            options.shutdown_delay,
            options.shutdown_grace,
        )
        meaning = "Connections that were closed to stay within the limits"
        self._metrics.export("connections_dropped_total", meaning, "", lambda: self._webhook.acceptor.dropped)
        self._side_listeners = self._probe_and_metrics_listeners(certificate)

    async def run(self) -> None:
        """Serve until SIGTERM or SIGINT, then drain."""
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop_signal, self._stop)
        self._metrics.export(
            "task_restarts_total", "Background tasks that died", "task", lambda: self._tasks.restarts
        )
        log.info("serving %s on %s", ",".join(self._options.paths), self._options.address)
        # A listener that fails takes the group, and so the process, down with it.
        async with asyncio.TaskGroup() as group:
            self._tasks.start()
            announcing = group.create_task(self._caches.announce_ready())
            for listener in self._side_listeners:
                group.create_task(listener.listen())
            await self._webhook.listen()
            for listener in self._side_listeners:
                listener.stop()
            announcing.cancel()
            await self._tasks.stop()
        log.info("stopped")

    def _stop(self) -> None:
        if self._stopping:
            self._webhook.force_exit = True
            return
        log.info("stopping: unready, but serving for %g s more", self._options.shutdown_delay)
        self._stopping = True
        self._webhook.stop()

    def _why_unready(self) -> str:
        if self._stopping:
            return "shutting down"
        has_not_looked = self._evaluator.cluster.settings.cannot_hold == NOT_LOOKED_YET
        return self._caches.why_unready() or (NOT_LOOKED_YET if has_not_looked else "")

    def _look_after_held_work(self) -> None:
        cluster, caches = self._evaluator.cluster, self._caches
        if self._options.settings.dispatcher:
            hook = VolcanosHook(self._client, caches.change_settings)
            self._tasks.add("volcanos-hook", hook.run)
            self._tasks.add("volcanos-hook-configuration", hook.informer.run)
        elif not self._options.shadow:
            self._tasks.repeat("left-held", 2, LeftHeld(self._client, cluster, caches.are_current).look)
        meaning = "1 while there is a dispatcher, but no new work can be held"
        self._metrics.export("cannot_hold", meaning, "", lambda: bool(cluster.settings.cannot_hold))

    def _serving_certificate(self) -> ServingCertificate:
        options, export = self._options, self._metrics.export
        served = ServingCertificate(options.cert_file, options.key_file, options.client_ca_file)
        self._tasks.add("certificate", served.run)
        export(
            "certificate_expiry_timestamp_seconds", "When the certificate ends", "", lambda: served.not_after
        )
        export(
            "certificate_reload_failures_total", "Unusable replacements", "", lambda: served.reload_failures
        )
        return served

    def _watch_own_hooks(self, name: str) -> OwnHooks:
        def is_answering() -> bool:
            counts = (
                path.verdicts["allowed"] + path.verdicts["refused"] for path in self._metrics.paths.values()
            )
            return any(counts) and not self._why_unready()

        hooks = OwnHooks(self._client, name, is_answering)
        self._tasks.add("own-hooks", hooks.run)
        for plural, informer in hooks.informers.items():
            self._tasks.add(f"own-{plural}", informer.run)
        return hooks

    def _watched_files(self) -> dict[str, WatchedFile]:
        """The files that are reloaded when they change, by the name of the task that follows each."""
        options, export, files = self._options, self._metrics.export, {}
        if options.admission_conf is not None and "/pods/mutate" in options.paths:
            groups = files["admission-conf"] = groups_file(options.admission_conf)
            export("conf_reload_failures_total", "Unusable --admission-conf", "", lambda: groups.failures)
        if options.policy_file is not None:
            file = files["policy"] = policy_file(options.policy_file, options.settings.rule_overrides)
            export("policy_reload_failures_total", "Unusable edits of --policy", "", lambda: file.failures)
            export("policy_file_broken", "1 while the --policy file can't be used", "", lambda: file.broken)
        return files

    def _narrowing_check(self, settings: Settings) -> NarrowingCheck:
        narrowing = NarrowingCheck(narrowed=self._options.pod_hook_narrowed)
        narrowing.check(settings)
        meaning = "1 while a rule needs pods that the narrowed hook skips"
        self._metrics.export("rule_misses_pods", meaning, "rule", lambda: narrowing.misses_pods)
        return narrowing

    def _bodies_in_flight(self) -> BodiesInFlight:
        in_flight, export = BodiesInFlight(), self._metrics.export
        self._tasks.repeat("memory", 5, partial(give_back_freed_memory, in_flight))
        export("body_bytes_in_flight", "Bytes of the bodies in flight", "", lambda: in_flight.bytes)
        export("bodies_shed_total", "Bodies that got a 429 for lack of room", "", lambda: in_flight.shed)
        return in_flight

    def _reviewers(self) -> list[Reviewer]:
        options, export = self._options, self._metrics.export
        wait = CacheWait(options.cache_wait, self._caches.informers, self._caches.changes.wait)
        stored = StoredObjects(self._client, self._evaluator.cluster)
        events = EventRecorder(self._client, is_stored=stored.has_subject_of)
        self._tasks.add("events", events.run)
        findings: Counter[tuple[str, str]] = Counter()
        export("findings_total", "What rules found", "rule effect", lambda: dict(findings))
        export("cache_waits_total", "Reviews that waited for a cache", "outcome", lambda: wait.outcomes)
        export("events_total", "Events about refusals and warnings", "outcome", lambda: events.outcomes)
        export("shadow", "1 if verdicts are only logged and counted", "", lambda: options.shadow)
        export("log_lines_dropped_total", "Lines that standard error did not take", "", logs.dropped_lines)
        recent = RecentWrites(0 if options.shadow else options.cache_wait, self._caches.changes.wait)
        export("writes_held_total", "Reviews that waited for an earlier write", "", lambda: recent.held)
        self._watch_queue_tree(events)
        if not options.shadow:
            self._recover_from_outages(events)
        evaluator, paths = self._evaluator, self._metrics.paths
        shared = (findings, events.add, options.shadow, Lanes(), recent)
        return [
            Reviewer(hook, evaluator, self._caches.stores.snapshot, wait, paths[hook.path], *shared)
            for hook in evaluator.webhooks
        ]

    def _count_waiting_work(self) -> None:
        work, export = WaitingWork(self._evaluator.cluster, self._caches.are_current), self._metrics.export
        if self._options.metrics_address is not None:
            self._tasks.repeat("waiting-work", 5, work.look)
        export("waiting_gangs", "PodGroups that have yet to start", "queue cause", lambda: work.gangs)
        export("oldest_wait_seconds", "The age of the oldest of those", "queue", work.oldest_waits)

    def _watch_queue_tree(self, events: EventRecorder) -> None:
        add_event = None if self._options.shadow else events.add
        watch = TreeWatch(self._evaluator.cluster, self._caches.are_current, add_event)
        self._tasks.repeat("queue-tree", 1, lambda: watch.look(time.monotonic()))
        meaning = "Stored Queues that break the tree, by fault"
        self._metrics.export("queue_tree_faults", meaning, "fault repair", watch.counts)

    def _recover_from_outages(self, events: EventRecorder) -> None:
        """Look for what Volcano's controller could not do, or did unreviewed, while no replica answered."""
        cluster, caches, export = self._evaluator.cluster, self._caches, self._metrics.export
        routing = MissedRouting(cluster, caches.are_current, events.add)
        self._tasks.repeat("missed-routing", 5, routing.look)
        export(
            "unrouted_jobs", "Jobs in default whose namespace names another queue", "", lambda: routing.count
        )
        flows = StrandedFlows(self._client, cluster, caches.are_current)
        if JOBS in caches.informers and "/jobs/validate" in self._options.paths:
            self._tasks.repeat("stranded-flows", 5, flows.look)
            self._tasks.add("stranded-jobflows", flows.informer.run)
        export(
            "flow_wakes_total", "Attempts to make a stranded JobFlow go on", "outcome", lambda: flows.outcomes
        )

    def _probe_and_metrics_listeners(self, certificate: ServingCertificate) -> list[Listener]:
        options, listeners = self._options, []
        if options.healthz_address is not None:
            # The probes use TLS, as Volcano's do, but must not ask the kubelet for a client certificate.
            if options.client_ca_file is not None:
                certificate = ServingCertificate(options.cert_file, options.key_file)
                self._tasks.add("probe-certificate", certificate.run)
            probes = router({}, self._why_unready)
            listeners.append(Listener(probes, options.healthz_address, certificate.context))
        if options.metrics_address is not None:
            listeners.append(Listener(self._metrics.application(), options.metrics_address, None))
        return listeners
