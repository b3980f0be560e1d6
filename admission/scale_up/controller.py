"""The running controller: its informers, the loop that decides after each change, its probes and metrics."""

import asyncio
import gc
import logging
import math
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from starlette.routing import Router

from admission import kinds
from admission.cluster import NODES, Cache
from admission.cluster.stores import resource_of
from admission.judge.releases import with_releases
from admission.process.events import EventRecorder
from admission.process.http.listener import Address, Listener
from admission.process.metrics import Metrics
from admission.process.probes import probe_routes
from admission.scale_up.caches import PLACEHOLDERS
from admission.scale_up.decision import Decision, DecisionBounds, GangState, Snapshot, decide
from admission.scale_up.reporter import Reporter
from admission.scale_up.view import View
from admission.scale_up.writer import Writer
from admission.settings import Settings
from admission.volcano.scheduler.node_index import CachedNode
from informers.changes import Changes
from informers.client import ApiClient
from informers.informer import Informer
from informers.resource import Resource
from informers.sharing import LoopShare

log = logging.getLogger(__name__)

# After a cache has been stale for this long, every placeholder goes, since its real pod may have come.
BLIND_SECONDS = 15
# How long gangs are worked out before the event loop gets a turn.
_STEP_SECONDS = 0.02
# How long a controller that is stopping tries to delete its placeholders. A pod has 30 s by default.
_WITHDRAW_SECONDS = 25


@dataclass(frozen=True)
class ControllerOptions:
    """The flags of `scale-up`, parsed."""

    namespace: str
    image: str
    settings: Settings = field(default_factory=Settings)
    bounds: DecisionBounds = field(default_factory=DecisionBounds)
    metrics_address: Address | None = None


class Controller:
    """The controller. Building it opens its port, and can raise `ListenError`."""

    def __init__(
        self, options: ControllerOptions, client: ApiClient, clock: Callable[[], float] = time.time
    ) -> None:
        self._options, self._client, self._clock = options, client, clock
        self._view = view = View(options.settings)
        self._changes, self._share = Changes(), LoopShare()
        self._informers = {
            cache.kind.plural: self._informer(cache, resource_of(cache, options.settings))
            for cache in view.caches
        }
        self._informers["placeholders"] = self._informer(PLACEHOLDERS, kinds.POD.within(options.namespace))
        self._placeholders = view.stores[PLACEHOLDERS]
        self._events = EventRecorder(client, yielding=True)
        self._reporter = Reporter(self._events, options.bounds, view.has_started)
        self._writer = Writer(
            client,
            self._placeholders,
            self._reporter,
            lambda: not self.why_unready(),
            namespace=options.namespace,
            image=options.image,
            max_placeholders=options.bounds.max_placeholders,
        )
        self._decision: Decision | None = None
        self._failing: frozenset[str] = frozenset()
        # A node's name -> when it became usable.
        self._arrivals: dict[str, float] = {}
        view.stores[NODES].observe(self._node_changed)
        self._current_at = time.monotonic()
        self._is_blind = False
        self._listener = None
        if options.metrics_address:
            routes = Router(probe_routes(self.why_unready), default=self._metrics().application())
            self._listener = Listener(routes, options.metrics_address, None)

    def _informer(self, cache: Cache[Any], resource: Resource) -> Informer[Any]:
        store = self._view.stores[cache]
        return Informer(self._client, resource, store, cache.project, self._changes, share=self._share)

    def why_unready(self) -> str:
        """Why nothing is created for now, or an empty string."""
        stale = "; ".join(reason for informer in self._informers.values() if (reason := informer.stale))
        return stale or ("the gangs have not been worked out yet" if self._decision is None else "")

    async def run(self) -> None:
        """Run until SIGTERM or SIGINT, and then delete the placeholders, which nothing would keep exact."""
        stopping = asyncio.Event()
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
        # A task that fails takes the group, and so the process, down with it.
        async with asyncio.TaskGroup() as group:
            jobs = (
                *(informer.run for informer in self._informers.values()),
                self._writer.run,
                self._events.run,
            )
            tasks = [group.create_task(job()) for job in jobs]
            deciding = group.create_task(self._keep_deciding())
            if self._listener is not None:
                group.create_task(self._listener.listen())
            await stopping.wait()
            log.info("stopping: withdrawing %d placeholders", len(self._placeholders))
            deciding.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._writer.withdraw_all(), _WITHDRAW_SECONDS)
            if self._listener is not None:
                self._listener.stop()
            for task in tasks:
                task.cancel()
        log.info("stopped")

    async def _keep_deciding(self) -> None:
        await self._start_up()
        view = self._view
        while True:
            started = time.monotonic()
            self._watch_for_blindness()
            self._refresh(started + _STEP_SECONDS)
            assert self._decision is not None
            if (
                view.changed
                or self._clock() >= self._decision.due_at
                or self._failing != self._writer.failing.keys()
            ):
                self._decide()
                # However many gangs wait, the watches and the writer get half of the time.
                await asyncio.sleep(time.monotonic() - started)
            elif view.is_behind:
                await asyncio.sleep(0)
            else:
                await self._changes.wait(min(self._decision.due_at - self._clock(), 1))

    async def _start_up(self) -> None:
        """Make the first decision, once every cache is filled and every gang is worked out."""
        view = self._view
        while not all(informer.synced for informer in self._informers.values()):
            self._watch_for_blindness()
            await self._changes.wait(1)
        view.cluster.settings = await with_releases(view.cluster.settings, self._client)
        while view.is_behind:
            self._refresh(time.monotonic() + _STEP_SECONDS)
            await asyncio.sleep(0)
        self._watch_for_blindness()
        self._decide()
        # What exists by now lives long, so the garbage collector can skip it.
        gc.collect()
        gc.freeze()
        log.info("ready")

    def _refresh(self, deadline: float) -> None:
        """Work out the gangs that have placeholders and have changed, and others until the deadline."""
        view, decision = self._view, self._decision
        if decision is not None and view.is_behind:
            view.refresh(decision.records[uid].gang.group.key for uid in decision.asks)
        while view.is_behind and time.monotonic() < deadline:
            view.refresh()

    def _decide(self) -> None:
        view, bounds, now = self._view, self._options.bounds, self._clock()
        view.changed, self._failing = False, frozenset(self._writer.failing)
        self._arrivals = {name: at for name, at in self._arrivals.items() if now < at + bounds.settle_time}
        earlier: dict[str, float] = {}
        for pod in self._placeholders.values() if self._decision is None else ():
            earlier[pod.gang] = min(pod.created, earlier.get(pod.gang, math.inf))
        snapshot = Snapshot(
            view.cluster, view.gangs.values(), view.used, self._arrivals, earlier, self._failing
        )
        self._decision = decide(snapshot, self._decision.records if self._decision else {}, bounds, now)
        self._writer.want({} if self._is_blind else self._decision.asks)
        self._reporter.decided(self._decision.records, now)

    def _watch_for_blindness(self) -> None:
        stale = next((reason for informer in self._informers.values() if (reason := informer.stale)), "")
        if not stale:
            self._current_at = time.monotonic()
        is_blind = time.monotonic() - self._current_at > BLIND_SECONDS
        if is_blind != self._is_blind:
            self._is_blind, self._view.changed = is_blind, True
            if is_blind:
                log.warning("withdrawing every placeholder until the caches are current: %s", stale)
                self._writer.want({})

    def _node_changed(self, old: CachedNode | None, new: CachedNode | None) -> None:
        if new is None or not new.ready or self._decision is None:
            return
        # A node's devices appear, and its start-up taints go, after it has become Ready.
        if old is None or not old.ready or (old.allocatable, old.taints) != (new.allocatable, new.taints):
            self._arrivals[new.name] = self._clock()

    def _metrics(self) -> Metrics:
        metrics, client, writer = Metrics(()), self._client, self._writer

        def states() -> dict[str, float]:
            counts = (
                Counter(record.state for record in self._decision.records.values()) if self._decision else {}
            )
            return {state.value: counts.get(state, 0) for state in GangState}

        def export(name: str, meaning: str, labels: str, read: Callable[[], Any]) -> None:
            metrics.export(f"scale_up_{name}", meaning, labels, read)

        stale = self._informers.items()
        export("waiting_gangs", "Waiting gangs in the queues that have opted in", "state", states)
        export("gangs_total", "What became of gangs", "outcome", lambda: self._reporter.outcomes)
        export("placeholders", "Placeholders that exist", "", lambda: len(self._placeholders))
        export(
            "failing_gangs", "Gangs with a write that keeps failing", "", lambda: len(writer.stuck_gangs())
        )
        export(
            "failed_writes_total", "Writes of placeholders that failed", "verb", lambda: writer.failed_writes
        )
        export(
            "cache_stale",
            "1 while a cache may be behind",
            "cache",
            lambda: {n: bool(i.stale) for n, i in stale},
        )
        export("events_total", "Events about gangs", "outcome", lambda: self._events.outcomes)
        export("api_calls_total", "Calls to the API server", "verb code", lambda: dict(client.calls))
        return metrics
