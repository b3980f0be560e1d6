"""Run three replicas behind the real API server, through a rolling restart, a new certificate, a restart of
the API server and hostile inputs. It fails if an ordinary request does, or if memory grows. It needs Linux.
"""

from __future__ import annotations

import argparse
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import urllib3

from admission.process.http.listener import raise_file_limit
from admission.volcano.gosyntax import duration as go_duration
from loadtests.bench.limits import memory_limit_mib
from loadtests.bench.results import Table
from loadtests.bench.servers import Server
from loadtests.burst import percentile
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import SandboxError
from loadtests.soak.inputs import Tenant
from loadtests.soak.replicas import Replicas
from loadtests.soak.traffic import OrdinaryTraffic

# The most that a replica's lowest resident size may grow from the third quarter of a run to the last.
MAX_GROWTH = 1.15
_BEFORE, _AFTER = "lowest MiB, third quarter", "lowest MiB, last quarter"


class Soak:
    """One soak run. The constructor starts the cluster and the traffic, which end when `stack` closes."""

    def __init__(self, stack: ExitStack, scale: float) -> None:
        self._sandbox = sandbox = stack.enter_context(Sandbox())
        self._tenant = Tenant(sandbox, scale)
        self._replicas = Replicas(sandbox, stack)
        self._replicas.await_fresh_caches()
        stack.enter_context(sandbox.hooked(self._replicas.balancer.port))
        self._inputs: Iterator[Callable[[Server], object]] = self._tenant.inputs()
        self._turns = itertools.count()
        self.traffic = stack.enter_context(OrdinaryTraffic(sandbox.api))
        self.memory = Table("Memory", "replica")

    def run(self, duration: float) -> None:
        """Run for `duration` seconds. Restarts come in the first half, so the second shows memory growth."""
        started = time.monotonic()
        events = {
            "a rolling restart": self._replicas.restart_in_turn,
            "a new certificate": self._replicas.renew_certificate,
            "a restart of the API server": self._restart_api_server,
        }
        for number, (name, event) in enumerate(events.items(), 1):
            self._send_inputs(until=started + number * duration / 10)
            print(f"{time.monotonic() - started:4.0f} s: {name}", flush=True)
            event()
        self._send_inputs(until=started + duration / 2)
        for column in (_BEFORE, _AFTER):
            for slot, lowest in enumerate(self._send_inputs(until=time.monotonic() + duration / 4)):
                self.memory.add(str(slot + 1), column, lowest)
        self._tenant.delete_odd_objects()
        self._replicas.await_fresh_caches()
        for slot, server in enumerate(self._replicas.servers):
            self.memory.add(str(slot + 1), "peak MiB", server.memory_mib("VmHWM"))
        self.memory.add("those replaced", "peak MiB", self._replicas.retired_peak_mib)

    def _send_inputs(self, until: float) -> list[float]:
        """Send at least one hostile input. Returns each replica's lowest resident size between inputs."""
        servers = self._replicas.servers
        samples: list[list[float]] = []
        while not samples or time.monotonic() < until:
            # The extra turn now and then keeps an input from always meeting the same replica.
            turn = next(self._turns)
            next(self._inputs)(servers[(turn + turn // 7) % len(servers)])
            time.sleep(0.2)
            samples.append([server.memory_mib("VmRSS") for server in servers])
        return [min(sizes) for sizes in zip(*samples, strict=True)]

    def _restart_api_server(self) -> None:
        with self.traffic.outage():
            self._sandbox.apiserver.stop()
            self._sandbox.start_apiserver()
        self._replicas.await_fresh_caches()

    def failures(self) -> list[str]:
        """The reasons why the run failed; empty if it passed."""
        found = self.traffic.failures[:10]
        for name, cells in self.memory.rows.items():
            if (peak := cells["peak MiB"][0]) > memory_limit_mib():
                found.append(f"replica {name} took {peak:.0f} MiB, over its limit")
            if _AFTER in cells and cells[_AFTER][0] > MAX_GROWTH * cells[_BEFORE][0]:
                found.append(
                    f"replica {name} grew from {cells[_BEFORE][0]:.0f} to {cells[_AFTER][0]:.0f} MiB"
                )
        for server in self._replicas.servers:
            if server.metric("vc_admission_reviews_total", verdict="error"):
                found.append("a review ended in an error")
            if server.metric("vc_admission_task_restarts_total"):
                found.append("a background task died")
        return found

    def report(self) -> str:
        """The tables of requests and memory, in Markdown."""
        table, row, latencies = Table("Requests", "kind"), "ordinary", self.traffic.latencies
        table.add(row, "sent", len(latencies))
        table.add(row, "failed", len(self.traffic.failures))
        for column, share in (("p50 ms", 0.5), ("p99 ms", 0.99), ("slowest ms", 1)):
            table.add(row, column, 1000 * percentile(latencies, share))
        table.add("hostile inputs and floods", "sent", next(self._turns))
        return f"\n{table.markdown()}\n{self.memory.markdown()}"


def _seconds(text: str) -> float:
    if not (nanoseconds := go_duration.parse(text)) or nanoseconds < 0:
        raise argparse.ArgumentTypeError("write a duration such as 90s or 10m")
    return nanoseconds / go_duration.SECOND


def main() -> None:
    parser = argparse.ArgumentParser("make soak", description=__doc__)
    parser.add_argument(
        "--duration", type=_seconds, default="10m", help="after the set-up (default %(default)s)"
    )
    parser.add_argument("--scale", type=float, default=1, help="below 1, fewer large Jobs and smaller bodies")
    flags = parser.parse_args()
    raise_file_limit()
    try:
        with ExitStack() as stack:
            soak = Soak(stack, flags.scale)
            soak.run(flags.duration)
            print(soak.report(), flush=True)
            failures = soak.failures()
    except (SandboxError, OSError, urllib3.exceptions.HTTPError) as error:
        failures = [str(error) or repr(error)]
    if failures:
        raise SystemExit("\n".join(f"soak: {failure}" for failure in failures))
    print("soak: passed")


if __name__ == "__main__":
    main()
