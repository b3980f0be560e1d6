"""Each path straight over TLS: reviews per CPU second, latency at a fixed rate, and cold connections."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import uvloop

from admission.judge.catalog import RULES
from admission.settings import OFF
from loadtests.bench import generator, scene
from loadtests.bench.results import Table
from loadtests.bench.servers import DO_NOTHING, OURS, Server, available_volcanos, running, two_cores, volcano
from loadtests.burst import percentile
from loadtests.sandbox.cluster import Sandbox

# Each pod takes a whole node, so the largest Job needs nearly all of them.
NODES = generator.MOST_WORKERS + 10
RATE = 500
COLD_CONNECTIONS = 500
RATIO = "ratio"
# Our server with every rule off that can be. No tuning of the rules could make it faster than this.
_NO_RULES = "with its rules off"
_RULES_OFF = [f"--rule={rule.id}=off" for rule in RULES.values() if OFF in rule.allowed_modes]
_WITH_SHAPES = ("/jobs/validate", "/cronjobs/validate")


def throughput(server: Server, path: str, body: bytes, seconds: float) -> float:
    return uvloop.run(
        generator.saturate(server.target, generator.requests(path, body), server.cpu_seconds, seconds)
    )


def in_turn(servers: dict[str, Server], round_number: int) -> Iterator[tuple[str, Server]]:
    """Each goes first in every other round."""
    return reversed(servers.items()) if round_number % 2 else iter(servers.items())


def measure(rounds: int, seconds: float, only: Sequence[str] = ()) -> list[Table]:
    peer = volcano("1.15.1") if volcano("1.15.1") in available_volcanos() else DO_NOTHING
    speed = Table("Reviews per CPU second, cold", "path")
    sweeps = Table("Reviews per CPU second, on a sweep", "path")
    unlike = Table("Reviews per CPU second, cold and with new volumes too", "path")
    latency = Table(f"Latency at {RATE} reviews a second, in ms", "path")
    cold = Table(f"{COLD_CONNECTIONS} cold TLS connections at once, with a pod review on each", "server")
    with ExitStack() as stack:
        core, sandbox = stack.enter_context(two_cores()), stack.enter_context(Sandbox())
        scene.furnish(sandbox)
        scene.create_all(sandbox, map(scene.gpu_node, range(scene.NODES, NODES)))
        unique = {path: scene.cold(path, body) for path, body in scene.reviews(sandbox).items()}
        one_run = scene.reviews(sandbox, run="same")
        servers = {name: stack.enter_context(running(sandbox, name, core=core)) for name in (OURS, peer)}
        with_bound = servers | {
            _NO_RULES: stack.enter_context(running(sandbox, OURS, *_RULES_OFF, core=core))
        }
        for path in only or unique:
            _add_speeds(speed, path, with_bound, unique[path], rounds, seconds)
            for number in range(rounds):
                for name, server in in_turn(servers, number):
                    _add_latency(latency, path, name, server, unique[path], seconds)
            if path in _WITH_SHAPES:
                _add_speeds(sweeps, path, with_bound, scene.sweep(one_run[path]), rounds, seconds)
                _add_speeds(unlike, path, with_bound, scene.with_new_volumes(unique[path]), rounds, seconds)
        for number in range(rounds):
            for name, server in in_turn(servers, number):
                source, before = (
                    generator.requests("/pods/validate", unique["/pods/validate"]),
                    server.cpu_seconds(),
                )
                cold.add(
                    name,
                    "wall ms",
                    1000 * uvloop.run(generator.cold(server.target, source, COLD_CONNECTIONS)),
                )
                cold.add(name, "server CPU ms", 1000 * (server.cpu_seconds() - before))
    return [speed, sweeps, unlike, latency, cold]


def _add_speeds(
    table: Table, path: str, servers: dict[str, Server], body: bytes, rounds: int, seconds: float
) -> None:
    """Add a row. The servers are ours, the peer, and ours with its rules off."""
    for server in servers.values():
        throughput(server, path, body, seconds / 4)
    for number in range(rounds):
        for name, server in in_turn(servers, number):
            table.add(path, name, throughput(server, path, body, seconds))
    ours, peers, without_rules = (table.rows[path][name] for name in servers)
    table.add_ratio(path, RATIO, ours, peers)
    table.add_ratio(path, f"{RATIO} {_NO_RULES}", without_rules, peers)


def _add_latency(table: Table, path: str, name: str, server: Server, body: bytes, seconds: float) -> None:
    source = generator.requests(path, body)
    latencies = uvloop.run(
        generator.at_rate(server.target, source, RATE, lambda sent: sent >= RATE * seconds)
    )
    table.add(path, f"{name} p50", 1000 * percentile(latencies, 0.5))
    table.add(path, f"{name} p99", 1000 * percentile(latencies, 0.99))
