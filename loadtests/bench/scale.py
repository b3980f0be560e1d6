"""Start-up, memory, cost and stalls as the cluster grows."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, pairwise
from typing import NamedTuple

import uvloop

from loadtests import workloads
from loadtests.bench import generator, scene
from loadtests.bench.paths import in_turn, throughput
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS, Server, running, two_cores, yield_to_the_generator
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import SandboxError, wait_for

_JOBS = "/jobs/validate"
_COST = "Job review, CPU \N{MICRO SIGN}s"
_NAMESPACES = 100


class Size(NamedTuple):
    """The numbers of objects in a cluster."""

    pod_groups: int
    queues: int
    jobs: int
    nodes: int

    def __str__(self) -> str:
        return ", ".join(f"{count:,}" for count in self)


_SMALLEST = Size(0, scene.BUILT_IN_QUEUES, 0, scene.NODES)
_SIZES = (
    _SMALLEST,
    Size(2000, 200, 1000, 500),
    Size(10_000, 1000, 5000, 2500),
    Size(20_000, 2000, 10_000, 5000),
)
_SMOKE_SIZES = (Size(100, 20, 10, 60),)


def measure(rounds: int, seconds: float, smoke: bool = False) -> list[Table]:
    """Grow one cluster through the sizes. At the largest, the server also takes a long run of reviews."""
    sizes, soak = (_SMOKE_SIZES, 1000) if smoke else (_SIZES, 500_000)
    table = Table("A growing cluster", "PodGroups, Queues, Jobs, Nodes")
    memory = Table(f"Memory over {soak:,} reviews of all paths, in the largest cluster", "reviews")
    with ExitStack() as stack:
        small, growing = stack.enter_context(Sandbox()), stack.enter_context(Sandbox())
        for sandbox in (small, growing):
            scene.furnish(sandbox)
        for number in range(_NAMESPACES):
            growing.create_namespace(_namespace(number))
        bodies = scene.reviews(small)
        # A repeated shape would skip most of the checks that read the cluster.
        job = scene.with_new_sizes(bodies[_JOBS])
        for have, size in pairwise((_SMALLEST, *sizes)):
            _grow(growing, have, size)
            row = str(size)
            with two_cores() as core, running(small, OURS, core=core) as baseline:
                for _ in range(rounds - 1):
                    with _timed_start(table, row, growing, core, size):
                        pass
                with _timed_start(table, row, growing, core, size) as server:
                    stall = _stall(growing, server, bodies)
                    table.add(row, "peak MiB after a relist", server.memory_mib("VmHWM"))
                    table.add(row, "longest stall in it, ms", 1000 * stall)
                    _add_costs(table, row, {"small": baseline, "grown": server}, job, rounds, seconds)
                    if size == sizes[-1]:
                        _soak(memory, server, bodies, soak)
    return [table, memory]


@contextmanager
def _timed_start(table: Table, row: str, sandbox: Sandbox, core: int, size: Size) -> Iterator[Server]:
    """A server whose caches are all filled. Its time and memory until then are added to the table."""
    started = time.perf_counter()
    with running(sandbox, OURS, core=core) as server:
        _await_fresh_caches(server, interval=0.2)
        table.add(row, "filled after, s", time.perf_counter() - started)
        table.add(row, "its CPU s", server.cpu_seconds())
        table.add(row, "peak MiB", server.memory_mib("VmHWM"))
        for cache, count in zip(("podgroups", "queues", "jobs", "nodes"), size, strict=True):
            if server.metric("vc_admission_cache_objects", cache=cache) < count:
                raise SandboxError(f"the server doesn't have all {count:,} {cache} in its cache")
        yield server


def _await_fresh_caches(server: Server, interval: float) -> None:
    wait_for(lambda: not server.metric("vc_admission_cache_stale"), "the lists", 600, interval=interval)


def _namespace(number: int) -> str:
    return f"project-{number % _NAMESPACES}"


def _waiting_job(number: int, queue: str) -> Json:
    """A training Job with no pods yet and a size of its own, which is when a Job takes the most memory."""
    job = workloads.training_job(f"{number:032x}", _namespace(number), queue)
    for extra, task in enumerate(job["spec"]["tasks"]):
        requests = task["template"]["spec"]["containers"][0]["resources"]["requests"]
        requests["memory"] = f"{32_000 + 2 * number + extra}Mi"
    return job


def _grow(sandbox: Sandbox, have: Size, size: Size) -> None:
    def new(kind: str) -> range:
        return range(getattr(have, kind), getattr(size, kind))

    def queue(number: int) -> str:
        return f"team-{scene.BUILT_IN_QUEUES + number % (size.queues - scene.BUILT_IN_QUEUES)}"

    queues = (workloads.team_queue(f"team-{number}") for number in new("queues"))
    groups = (workloads.spark_group(f"{n:032x}", _namespace(n), queue(n)) for n in new("pod_groups"))
    jobs = (_waiting_job(number, queue(number)) for number in new("jobs"))
    scene.create_all(sandbox, chain(queues, groups, jobs, map(scene.reporting_node, new("nodes"))))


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
        _await_fresh_caches(server, interval=1)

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
        table.add(f"{part * reviews // 5:,}", "peak MiB", server.memory_mib("VmHWM"))
