"""Start-up, memory, cost and stalls as the cluster grows."""

from __future__ import annotations

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain

import uvloop

from loadtests import workloads
from loadtests.bench import generator, scene
from loadtests.bench.paths import in_turn, throughput
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS, Server, running, two_cores, yield_to_the_generator
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import wait_for

_JOBS = "/jobs/validate"
_COST = "Job review, CPU \N{MICRO SIGN}s"


def measure(rounds: int, seconds: float, sizes: Sequence[tuple[int, int]], soak: int) -> list[Table]:
    """`sizes` are of (Queues, PodGroups), growing. The last but one also takes `soak` reviews."""
    table = Table("A growing cluster", "Queues, PodGroups")
    memory = Table(f"Memory over {soak:,} reviews of all paths", "reviews")
    with ExitStack() as stack:
        core = stack.enter_context(two_cores())
        small, growing = stack.enter_context(Sandbox()), stack.enter_context(Sandbox())
        for sandbox in (small, growing):
            scene.furnish(sandbox)
        bodies = scene.reviews(small)
        have = (scene.BUILT_IN_QUEUES, 0)
        _grow(small, have, sizes[0])
        baseline = stack.enter_context(running(small, OURS, core=core))
        for size in sizes:
            _grow(growing, have, size)
            have, row = size, f"{size[0]:,}, {size[1]:,}"
            for _ in range(rounds):
                started = time.perf_counter()
                with running(growing, OURS, core=core):
                    table.add(row, "ready, s", time.perf_counter() - started)
            with running(growing, OURS, core=core) as server:
                _add_costs(table, row, {"small": baseline, "grown": server}, bodies[_JOBS], rounds, seconds)
                table.add(row, "longest stall in a relist, ms", 1000 * _stall(growing, server, bodies))
                if size == sizes[-2]:
                    memory.title += f", with {size[0]:,} Queues and {size[1]:,} PodGroups"
                    _soak(memory, server, bodies, soak)
                table.add(row, "peak MiB", server.memory_mib("VmHWM"))
    return [table, memory]


def _grow(sandbox: Sandbox, have: tuple[int, int], size: tuple[int, int]) -> None:
    queues = (workloads.team_queue(f"team-{number}") for number in range(have[0], size[0]))
    groups = (workloads.spark_group(f"{n:032x}", scene.TEAM, scene.TEAM) for n in range(have[1], size[1]))
    scene.create_all(sandbox, chain(queues, groups))


def _add_costs(
    table: Table, row: str, servers: dict[str, Server], body: bytes, rounds: int, seconds: float
) -> None:
    costs: dict[str, list[float]] = {name: [] for name in servers}
    # The first round warms both up.
    for number in range(1 + 2 * rounds):
        for name, server in in_turn(servers, number):
            costs[name].append(1e6 / throughput(server, _JOBS, body, seconds / 2))
    table.rows[row][_COST] = costs["grown"][1:]
    table.add_ratio(row, "times the smallest cluster's", costs["grown"][1:], costs["small"][1:])


def _stall(sandbox: Sandbox, server: Server, bodies: dict[str, bytes]) -> float:
    """The slowest of a stream of reviews while an API server restart has every cache listed again."""
    sandbox.apiserver.stop()
    wait_for(lambda: server.metric("vc_admission_cache_stale"), "the outage to be noticed")

    def recover() -> None:
        sandbox.start_apiserver()
        yield_to_the_generator(sandbox.apiserver.pid)
        wait_for(lambda: not server.metric("vc_admission_cache_stale"), "the relist", 300, interval=1)

    source = generator.requests("/queues/mutate", bodies["/queues/mutate"])
    with ThreadPoolExecutor(1) as pool:
        recovery = pool.submit(recover)
        latencies = uvloop.run(
            generator.at_rate(server.target, source, 200, lambda _: recovery.done(), spin=False)
        )
        recovery.result()
    return max(latencies)


def _soak(table: Table, server: Server, bodies: dict[str, bytes], reviews: int) -> None:
    streams = [generator.requests(path, body) for path, body in bodies.items()]
    mix = chain.from_iterable(zip(*streams, strict=True))
    for part in range(1, 6):
        uvloop.run(generator.saturate(server.target, mix, server.cpu_seconds, 500, most=reviews // 5))
        table.add(f"{part * reviews // 5:,}", "resident MiB", server.memory_mib("VmRSS"))
