"""The running dispatcher: its election, its probes and its metrics."""

import asyncio
import logging
import signal
from collections import Counter
from collections.abc import Callable
from typing import Any

from starlette.routing import Router

from admission.dispatch.term import Term
from admission.process.http.listener import Address, Listener
from admission.process.metrics import Metrics
from admission.process.probes import probe_routes
from admission.settings import Settings
from informers.client import ApiClient
from informers.election import Election

log = logging.getLogger(__name__)

LEASE = "vc-admission-dispatch"
_LOOK_SECONDS = 0.2


class Dispatcher:
    """One replica of `dispatch`. Building it opens its port, and can raise `ListenError`."""

    def __init__(
        self, client: ApiClient, settings: Settings, namespace: str, address: Address | None
    ) -> None:
        self._client, self._settings = client, settings
        self._election = Election(client, namespace, LEASE)
        self._term: Term | None = None
        self._outcomes: Counter[str] = Counter(released=0, failed=0)
        self._listener = None
        if address:
            routes = Router(probe_routes(self.why_unready), default=self._metrics().application())
            self._listener = Listener(routes, address, None)

    def why_unready(self) -> str:
        """Why this copy could release nothing for now, or an empty string."""
        if not self._election.holder:
            return self._election.problem or "there is no leader yet"
        return self._election.problem or (self._term.stale if self._term is not None else "")

    async def run(self) -> None:
        """Run until SIGTERM or SIGINT. Held work stays held: a copy that stops is mostly being replaced."""
        stopping = asyncio.Event()
        for stop_signal in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(stop_signal, stopping.set)
        # A task that fails takes the group, and so the process, down with it.
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job()) for job in (self._election.run, self._lead_when_elected)]
            if self._listener is not None:
                group.create_task(self._listener.listen())
            await stopping.wait()
            tasks[0].cancel()
            if self._term is not None:
                await self._term.finish_writing()
            tasks[1].cancel()
            await self._election.release()
            if self._listener is not None:
                self._listener.stop()
        log.info("stopped")

    async def _lead_when_elected(self) -> None:
        election = self._election
        while True:
            while not election.is_leader:
                await asyncio.sleep(_LOOK_SECONDS)
            await self._lead(election.term)

    async def _lead(self, number: int) -> None:
        def is_leader() -> bool:
            return self._election.is_leader and self._election.term == number

        self._term = Term(self._client, self._settings, is_leader, self._outcomes)
        async with asyncio.TaskGroup() as group:
            working = group.create_task(self._term.run())
            while is_leader():
                await asyncio.sleep(_LOOK_SECONDS)
            working.cancel()
        self._term = None
        log.warning("this copy is no longer the leader")

    def _metrics(self) -> Metrics:
        metrics = Metrics(())

        def export(name: str, meaning: str, labels: str, read: Callable[[], Any]) -> None:
            metrics.export(f"dispatch_{name}", meaning, labels, read)

        def of_term(read: Callable[[Term], float]) -> Callable[[], float]:
            return lambda: 0 if self._term is None else read(self._term)

        export(
            "leader", "1 while this copy leads, with current caches", "", of_term(lambda term: not term.stale)
        )
        export("held_jobs", "Jobs that wait for their turn", "", of_term(lambda term: len(term.turns.holds)))
        export(
            "failing_jobs",
            "Jobs with a write that keeps failing",
            "",
            of_term(lambda term: len(term.retries)),
        )
        export(
            "releases_total",
            "Jobs that were released, and writes that failed",
            "outcome",
            lambda: self._outcomes,
        )
        export("api_calls_total", "Calls to the API server", "verb code", lambda: dict(self._client.calls))
        return metrics
