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
from admission.cluster import Cache
from admission.cluster.stores import resource_of
from admission.judge.releases import with_releases
from admission.process.events import EventRecorder
from admission.process.http.listener import Address, Listener
from admission.process.metrics import Metrics
from admission.process.probes import probe_routes
from admission.scale_up import saved_clocks
from admission.scale_up.caches import PLACEHOLDERS
from admission.scale_up.clocks import GiveUpClock
from admission.scale_up.decision import Decision, DecisionBounds, GangState, Snapshot, decide
from admission.scale_up.owner_watch import OwnerWatch
from admission.scale_up.reporter import Reporter
from admission.scale_up.saved_clocks import SavedClocks
from admission.scale_up.view import View
from admission.scale_up.writer import Writer
from admission.settings import Settings
from informers.changes import Changes
from informers.client import ApiClient
from informers.election import Election
from informers.errors import ApiError
from informers.informer import Informer
from informers.resource import Resource
from informers.sharing import LoopShare

log = logging.getLogger(__name__)

# After a cache has been stale for this long, every placeholder goes, since its real pod may have come.
BLIND_SECONDS = 15
# How long gangs are worked out before the event loop gets a turn.
_STEP_SECONDS = 0.02
# How long a leader that is stopping has to hand over, or to delete its placeholders. A pod has 30 s by
# default.
_LEAVE_SECONDS = 25
# The least time between two writes of the clocks, and between two decisions.
_SAVE_SECONDS, _DECISION_SECONDS = 1, 0.05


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
        self._view = view = View(options.settings, options.bounds.priority_cutoff, clock)
        self._changes, self._share = Changes(), LoopShare()
        self._informers = {
            cache.kind.plural: self._informer(cache, resource_of(cache, options.settings))
            for cache in view.caches
        }
        self._informers["placeholders"] = self._informer(PLACEHOLDERS, kinds.POD.within(options.namespace))
        self._owners = OwnerWatch(view, lambda cache: self._informer(cache, cache.kind.within()))
        self._election = Election(client, options.namespace, saved_clocks.NAME, lambda: not self._why_blind())
        self._saved_clocks = SavedClocks(client, options.namespace)
        # The election's term for which the clocks have been loaded.
        self._term = 0
        self._placeholders = view.stores[PLACEHOLDERS]
        self._events = EventRecorder(client, yielding=True)
        self._reporter = Reporter(self._events, options.bounds, view.has_started)
        self._writer = Writer(
            client,
            self._placeholders,
            self._reporter,
            lambda: self._is_leading and not self._why_blind(),
            namespace=options.namespace,
            image=options.image,
            max_placeholders=options.bounds.max_placeholders,
        )
        self._decision: Decision | None = None
        self._failing: frozenset[str] = frozenset()
        self._was_leading = False
        # What a new leader starts from, until its first decision.
        self._loaded_clocks: dict[str, GiveUpClock] | None = None
        self._clocks_problem = ""
        self._current_at = time.monotonic()
        self._is_stale = self._is_blind = False
        self._listener = None
        if options.metrics_address:
            routes = Router(probe_routes(self.why_unready), default=self._metrics().application())
            self._listener = Listener(routes, options.metrics_address, None)

    def _informer(self, cache: Cache[Any], resource: Resource) -> Informer[Any]:
        store = self._view.stores[cache]
        return Informer(self._client, resource, store, cache.project, self._changes, share=self._share)

    @property
    def _is_leading(self) -> bool:
        return self._election.is_leader and self._term == self._election.term

    def _relied_on(self) -> dict[str, Informer[Any]]:
        return self._informers | self._owners.in_use

    def _why_blind(self) -> str:
        stale = "; ".join(reason for informer in self._relied_on().values() if (reason := informer.stale))
        return stale or ("the gangs have not been worked out yet" if self._decision is None else "")

    def why_unready(self) -> str:
        """Why this copy could create nothing for now, even as the leader, or an empty string."""
        return self._why_blind() or self._election.problem or self._clocks_problem

    async def run(self) -> None:
        """Run until SIGTERM or SIGINT."""
        stopping = asyncio.Event()
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
        # A task that fails takes the group, and so the process, down with it.
        async with asyncio.TaskGroup() as group:
            jobs = (
                *(informer.run for informer in self._informers.values()),
                *(self._owners.run, self._writer.run, self._events.run, self._keep_clocks),
            )
            tasks = [group.create_task(job()) for job in jobs]
            deciding, electing = (
                group.create_task(self._keep_deciding()),
                group.create_task(self._election.run()),
            )
            if self._listener is not None:
                group.create_task(self._listener.listen())
            await stopping.wait()
            electing.cancel()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leave(deciding), _LEAVE_SECONDS)
            if self._listener is not None:
                self._listener.stop()
            for task in (deciding, *tasks):
                task.cancel()
        log.info("stopped")

    async def _leave(self, deciding: asyncio.Task[None]) -> None:
        """Leave the placeholders to another copy, or else delete them: nothing would keep them exact."""
        if self._election.holder != self._election.identity:
            return
        await self._save_clocks()
        if await self._election.hand_over():
            log.info("stopping: %s is the leader now", self._election.holder)
            return
        log.info("stopping: withdrawing %d placeholders", len(self._placeholders))
        deciding.cancel()
        await self._writer.withdraw_all()
        await self._election.release()

    async def _keep_clocks(self) -> None:
        """Load the clocks at the start of each term as the leader, and save them as they change."""
        while True:
            if self._election.is_leader and self._term != (term := self._election.term):
                try:
                    self._loaded_clocks, self._term = await self._saved_clocks.load(), term
                    self._clocks_problem = ""
                except ApiError as error:
                    self._note_clocks_problem(error)
                self._changes.notify()
            await self._save_clocks()
            await asyncio.sleep(_SAVE_SECONDS if self._is_leading or self._clocks_problem else 0.1)

    async def _save_clocks(self) -> None:
        if self._is_leading and self._decision is not None and self._loaded_clocks is None:
            try:
                await self._saved_clocks.save(self._decision.clocks)
                self._clocks_problem = ""
            except ApiError as error:
                self._note_clocks_problem(error)

    def _note_clocks_problem(self, error: ApiError) -> None:
        if not self._clocks_problem:
            log.warning("the give-up clocks can't be kept: %s", error)
        self._clocks_problem = f"the give-up clocks can't be kept: {error}"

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
                or self._was_leading != self._is_leading
                or self._loaded_clocks is not None
            ):
                self._decide()
                # However many gangs wait, the watches and the writer get half of the time.
                await asyncio.sleep(max(time.monotonic() - started, _DECISION_SECONDS))
            elif view.is_behind:
                await asyncio.sleep(0)
            else:
                await self._changes.wait(min(min(self._decision.due_at, view.due_at) - self._clock(), 1))

    async def _start_up(self) -> None:
        """Make the first decision, once every cache is filled and every gang is worked out."""
        view = self._view
        while not all(informer.synced for informer in self._informers.values()):
            self._watch_for_blindness()
            await self._changes.wait(1)
        view.cluster.settings = await with_releases(view.cluster.settings, self._client)
        while view.is_behind or self._owners.is_listing:
            self._refresh(time.monotonic() + _STEP_SECONDS)
            await asyncio.sleep(0 if view.is_behind else 0.05)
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
            view.refresh(record.gang.group.key for record in decision.records.values() if record.placeholders)
        while view.is_behind and time.monotonic() < deadline:
            view.refresh()
        self._owners.update()

    def _decide(self) -> None:
        view, now, previous = self._view, self._clock(), self._decision or Decision()
        self._was_leading, self._failing = self._is_leading, frozenset(self._writer.failing)
        earlier: dict[str, float] = {}
        started, view.changed, view.started = view.started, False, set()
        if self._loaded_clocks is not None:
            previous, self._loaded_clocks = previous._replace(clocks=self._loaded_clocks), None
            started = view.all_started()
            for pod in self._placeholders.values():
                earlier[pod.gang] = min(pod.created, earlier.get(pod.gang, math.inf))
        view.usage.catch_up()
        snapshot = Snapshot(
            view.cluster, view.gangs.values(), view.usage, view.changing, started, earlier, self._failing
        )
        self._decision = decision = decide(snapshot, previous, self._options.bounds, now)
        if self._was_leading:
            self._writer.want({} if self._is_blind else decision.asks)
            self._reporter.decided(decision.records, now)
        else:
            # A leader that has died holds the Lease for a while yet. Meanwhile its placeholders must not stay
            # beside the real pods, so a copy that stands by deletes those which no leader would want.
            self._writer.want(None if self._why_blind() else decision.at_most(now), is_leading=False)

    def _watch_for_blindness(self) -> None:
        stale = next((reason for informer in self._relied_on().values() if (reason := informer.stale)), "")
        if not stale:
            self._current_at = time.monotonic()
        is_blind = time.monotonic() - self._current_at > BLIND_SECONDS
        if (bool(stale), is_blind) != (self._is_stale, self._is_blind):
            self._is_stale, self._is_blind, self._view.changed = bool(stale), is_blind, True
            if is_blind and self._is_leading:
                log.warning("withdrawing every placeholder until the caches are current: %s", stale)

    def _metrics(self) -> Metrics:
        metrics, client, writer = Metrics(()), self._client, self._writer

        def states() -> dict[str, float]:
            records = self._decision.records if self._decision and self._is_leading else {}
            counts = Counter(record.state for record in records.values())
            return {state.value: counts.get(state, 0) for state in GangState}

        def export(name: str, meaning: str, labels: str, read: Callable[[], Any]) -> None:
            metrics.export(f"scale_up_{name}", meaning, labels, read)

        export("leader", "1 while this copy is the leader", "", lambda: self._is_leading)
        export("waiting_gangs", "Waiting gangs in the queues that have opted in", "state", states)
        export("gangs_total", "What became of gangs", "outcome", lambda: self._reporter.outcomes)
        export(
            "placeholders", "Placeholders that exist", "", lambda: len(self._placeholders) * self._is_leading
        )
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
            lambda: {n: bool(i.stale) for n, i in self._relied_on().items()},
        )
        export("events_total", "Events about gangs", "outcome", lambda: self._events.outcomes)
        export("api_calls_total", "Calls to the API server", "verb code", lambda: dict(client.calls))
        return metrics
