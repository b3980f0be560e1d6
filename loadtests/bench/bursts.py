"""The burst through the API server. Nothing is pinned: all programs share the machine's cores."""

from __future__ import annotations

import time
from itertools import chain

import psutil

from loadtests.bench.contenders import (
    ADMITS_ALL,
    AS_INSTALLED,
    EVERY_POD,
    NO_WEBHOOK,
    Contender,
    alternating,
    volcano_as_installed,
)
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS, Server, available_volcanos, volcano
from loadtests.burst import burst, percentile
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import Sandbox

# Those that are compared with each other run next to each other.
_COMPARED = (NO_WEBHOOK, AS_INSTALLED, ADMITS_ALL, EVERY_POD)
# Its chart hooks no pods, so as installed it would be no webhook again.
_NEW_VOLCANO = Contender(
    f"{volcano('1.15.1')}, every pod",
    volcano("1.15.1"),
    volcano_paths=(*peers.CHART_PATHS_OF["1.15.1"], "/pods/validate"),
)
_THROTTLED = volcano_as_installed("1.8.2")
# It would take minutes to fail every pod.
_THROTTLED_SECONDS = 20
_WALL, _CPU = "wall s", "API server CPU s"


def measure(rounds: int, pods: int) -> list[Table]:
    """Volcano's webhooks run once each, after the rounds."""
    table = Table(f"A burst of {pods:,} pods, 300 in flight", "webhook")
    volcanos = [each for each in (_NEW_VOLCANO, _THROTTLED) if each.server in available_volcanos()]
    for contender in chain(alternating(_COMPARED, rounds), alternating(volcanos, 1)):
        add_run(table, contender, pods)
    walls = {contender: table.rows[contender.name][_WALL] for contender in _COMPARED}
    for contender in _COMPARED:
        table.add_ratio(contender.name, "times no webhook", walls[contender], walls[NO_WEBHOOK])
        cpu, without = (table.rows[each.name][_CPU] for each in (contender, NO_WEBHOOK))
        table.add_ratio(contender.name, "its CPU, times no webhook", cpu, without)
    table.add_ratio(EVERY_POD.name, "times do-nothing", walls[EVERY_POD], walls[ADMITS_ALL])
    return [table]


def add_run(table: Table, contender: Contender, pods: int) -> None:
    """Add one burst to the table. Each has a new control plane, so none inherits pods or a backlog."""
    name, most_seconds = contender.name, _THROTTLED_SECONDS if contender is _THROTTLED else 600
    with Sandbox() as sandbox, contender.installed(sandbox) as server:
        # A new API server has work to do once, such as compiling the hooks' conditions.
        if contender is not _THROTTLED:
            burst(sandbox, pods)
        ours = server if contender.server == OURS else None
        reviews_before = _pods_reviewed(ours) if ours else 0
        cpu_before = _cpu_seconds_at_rest(sandbox)
        result = burst(sandbox, pods, account=contender.account, most_seconds=most_seconds)
        table.add(name, "pods sent", len(result.latencies))
        table.add(name, "failures", len(result.failures))
        table.add(name, "API reads", result.reads)
        table.add(name, _WALL, result.seconds)
        table.add(name, _CPU, _api_server_cpu_seconds(sandbox) - cpu_before)
        table.add(name, "p99 ms", 1000 * percentile(result.latencies, 0.99))
        if ours:
            table.add(name, "pods reviewed", _pods_reviewed(ours) - reviews_before)
            table.add(name, "our peak MiB", ours.memory_mib("VmHWM"))


def _pods_reviewed(server: Server) -> float:
    return server.metric("vc_admission_reviews_total", path="/pods/validate")


def _api_server_cpu_seconds(sandbox: Sandbox) -> float:
    times = psutil.Process(sandbox.apiserver.pid).cpu_times()
    return float(times.user + times.system)


def _cpu_seconds_at_rest(sandbox: Sandbox) -> float:
    """The API server's CPU time, once it has finished what the warm-up and the install left it to do."""
    now = _api_server_cpu_seconds(sandbox)
    for _ in range(20):
        time.sleep(0.5)
        before, now = now, _api_server_cpu_seconds(sandbox)
        if now - before < 0.03:
            break
    return now
