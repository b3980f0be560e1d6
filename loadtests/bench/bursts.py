"""The burst through the API server. Nothing is pinned: all programs share the machine's cores."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from loadtests.bench.results import Table
from loadtests.bench.servers import DO_NOTHING, OURS, available_volcanos, running, volcano
from loadtests.burst import GANG_SIZE, STRICT_POD_RULES, BurstResult, burst, percentile
from loadtests.sandbox.cluster import NAME, Sandbox
from loadtests.sandbox.peers import ACCOUNT

NO_WEBHOOK = "no webhook"
# All that every contestant serves, of what the burst passes through.
_PATHS = ("/podgroups/mutate", "/pods/validate")
_THROTTLED = volcano("1.8.2")
# It would take a quarter of an hour to fail 20,000 pods.
_THROTTLED_SECONDS = 20


def measure(rounds: int, sizes: Sequence[int]) -> list[Table]:
    names = [NO_WEBHOOK, DO_NOTHING, OURS, *available_volcanos()]
    tables = []
    for pods in sizes:
        table = Table(f"A burst of {pods:,} pods, 300 in flight", "webhook")
        for number in range(rounds):
            for name in reversed(names) if number % 2 else names:
                _add(table, name, _burst_behind(name, pods))
        for name in names:
            if name != _THROTTLED:
                walls = table.rows[name]["wall s"], table.rows[NO_WEBHOOK]["wall s"]
                table.add_ratio(name, "times no webhook", *walls)
        tables.append(table)
    return tables


def _burst_behind(name: str, pods: int) -> BurstResult:
    """Each has a new control plane, so that none inherits another's pods or backlog."""
    with Sandbox() as sandbox, ExitStack() as stack:
        burst(sandbox, 3 * GANG_SIZE)
        if name != NO_WEBHOOK:
            server = stack.enter_context(running(sandbox, name, *STRICT_POD_RULES))
            stack.enter_context(sandbox.hooked(server.webhook.port, _PATHS))
        account = ACCOUNT if name in available_volcanos() else NAME
        return burst(
            sandbox, pods, account=account, most_seconds=_THROTTLED_SECONDS if name == _THROTTLED else 600
        )


def _add(table: Table, name: str, result: BurstResult) -> None:
    table.add(name, "pods sent", len(result.latencies))
    table.add(name, "failures", len(result.failures))
    table.add(name, "API reads", result.reads)
    table.add(name, "wall s", result.seconds)
    table.add(name, "ms a pod", 1000 * result.seconds / len(result.latencies))
    table.add(name, "p99 ms", 1000 * percentile(result.latencies, 0.99))
