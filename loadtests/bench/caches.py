"""Measure the caches: memory while large Jobs are listed, and delay while reviews saturate the core."""

from __future__ import annotations

import argparse
import asyncio
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import orjson
import uvloop

from loadtests import objects, workloads
from loadtests.bench import generator, scene
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS, Server, running, two_cores, yield_to_the_generator
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import SandboxError, wait_for

_JOBS = "/jobs/validate"
_SMALL_JOBS = 120
# `generator.saturate` keeps this many connections busy.
_POOL = 25
# Changes to Queues that the cache has to work through before it gets to the one that is timed.
_QUEUE_CHANGES = 600
_BUSY_QUEUE_BYTES = 20_000


def measure(rounds: int, smoke: bool = False) -> Iterator[Table]:
    yield list_memory(3 if smoke else 400)
    yield closed_queue(rounds, [(25, 2)] if smoke else [(25, 2), (600, 2), (600, 30)])


def _job(name: str, tasks: int) -> Json:
    roles = (f"role-{number}" for number in range(tasks))
    all_tasks = [objects.task(role, template=workloads.training_template(name, role)) for role in roles]
    return objects.job(name, {"namespace": scene.TEAM}, queue=scene.TEAM, tasks=all_tasks)


def list_memory(large_jobs: int) -> Table:
    """The peak memory of `serve` and `audit`, for each place that small Jobs can have among large ones."""
    table = Table(f"Listing {_SMALL_JOBS} small Jobs and {large_jobs} Jobs of 300 tasks", "small Jobs come")
    # Objects are listed by name, so prefixes decide where the small ones stand.
    orders = {
        "first": ["a"],
        "last": ["z"],
        "in three runs": [f"m{n * large_jobs // 3:03}" for n in range(3)],
    }
    with Sandbox() as sandbox:
        scene.furnish(sandbox)
        scene.create_all(sandbox, (_job(f"m{number:03}", 300) for number in range(large_jobs)))
        for row, prefixes in orders.items():
            small = [_job(f"{prefixes[n % len(prefixes)]}-{n}", 1) for n in range(_SMALL_JOBS)]
            scene.create_all(sandbox, small)
            with running(sandbox, OURS) as server:
                _await_jobs(server, large_jobs + _SMALL_JOBS)
                table.add(row, "serve, peak MiB", server.memory_mib("VmHWM"))
                table.add(row, "CPU s", server.cpu_seconds())
                sandbox.apiserver.stop()
                wait_for(lambda: server.metric("vc_admission_cache_stale"), "the outage to be noticed")
                sandbox.start_apiserver()
                _await_jobs(server, large_jobs + _SMALL_JOBS)
                table.add(row, "after a relist, peak MiB", server.memory_mib("VmHWM"))
                table.add(row, "longest stall, ms", 1000 * server.metric("vc_admission_loop_lag_seconds"))
            table.add(row, "audit, peak MiB", _audit_mib(sandbox))
            for job in small:
                sandbox.api.delete(job).checked()
    return table


def _await_jobs(server: Server, count: int) -> None:
    def cached() -> bool:
        jobs = server.metric("vc_admission_cache_objects", cache="jobs")
        return jobs == count and not server.metric("vc_admission_cache_stale")

    wait_for(cached, "the Jobs to be listed", 600, interval=0.5)


def _audit_mib(sandbox: Sandbox) -> float:
    command = [sys.executable, "-P", "-m", "admission", "audit", f"--kubeconfig={sandbox.kubeconfig}"]
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as audit:
        # Read while it runs: the peak that `wait4` reports includes this process's own.
        while audit.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{audit.pid}/status").read_text()):
                peak = int(found[1]) / 1024
            time.sleep(0.02)
    # 1 means that it found something.
    if audit.returncode not in (0, 1):
        raise SandboxError(f"audit exited with status {audit.returncode}")
    return peak


def closed_queue(rounds: int, loads: list[tuple[int, int]]) -> Table:
    """How soon work for a closed queue is refused. Each load is of (connections, tasks in a Job)."""
    table = Table("Closing a queue while reviews saturate the core", "connections, tasks in a Job")
    with two_cores() as core, Sandbox() as sandbox:
        scene.furnish(sandbox)
        padding = {"annotations": {"padding": "x" * _BUSY_QUEUE_BYTES}}
        sandbox.api.create(objects.queue("busy", padding)).checked()
        yield_to_the_generator(sandbox.apiserver.pid)
        for connections, tasks in loads:
            row = f"{connections}, {tasks}"
            job = _job(f"train-{generator.UNIQUE}", tasks)
            job["spec"]["minAvailable"] = tasks
            body = orjson.dumps(objects.review(job, dry_run=True))
            for number in range(rounds):
                queue = f"closing-{connections}-{tasks}-{number}"
                sandbox.create_queue(queue)
                with running(sandbox, OURS, core=core) as server, ThreadPoolExecutor(1) as pool:
                    done = Event()
                    load = pool.submit(uvloop.run, _saturate(server, body, connections, done))
                    try:
                        seconds, busy = _time_closing(sandbox, server, queue)
                    finally:
                        done.set()
                    load.result()
                    table.add(row, "refused after, s", seconds)
                    table.add(row, "server's CPU, %", 100 * busy)
                    table.add(row, "loop lag, s", server.metric("vc_admission_loop_lag_seconds"))
    return table


async def _saturate(server: Server, body: bytes, connections: int, done: Event) -> None:
    source = generator.requests(_JOBS, body)

    async def keep_sending() -> None:
        while True:
            try:
                await generator.saturate(server.target, source, server.cpu_seconds, 500)
            except SandboxError as error:
                # The server may shed a load this heavy, and the API server would then send it again.
                if "try again" not in str(error):
                    raise

    loads = [asyncio.create_task(keep_sending()) for _ in range(connections // _POOL)]
    while not done.is_set():
        await asyncio.sleep(0.05)
    for load in loads:
        if not load.cancel():
            load.result()
    await asyncio.wait(loads)


def _time_closing(sandbox: Sandbox, server: Server, queue: str) -> tuple[float, float]:
    """The seconds from the closing of the queue to a refusal's arrival, and the server's load meanwhile."""
    review = objects.review(objects.job(queue=queue), dry_run=True)

    def refused() -> bool:
        return not server.webhook.review(_JOBS, review)["allowed"]

    # Let the load's handshakes finish.
    time.sleep(2)
    if refused():
        raise SandboxError(f"work for the queue {queue} is refused while it is open")
    for number in range(_QUEUE_CHANGES):
        sandbox.api.patch(objects.queue("busy"), {"status": {"running": number}}, "status").checked()
    sandbox.api.patch(objects.queue(queue), {"status": {"state": "Closed"}}, "status").checked()
    closed_at, cpu_before = time.perf_counter(), server.cpu_seconds()
    wait_for(refused, "work for the closed queue to be refused", 300, interval=0.01)
    seconds = time.perf_counter() - closed_at
    return seconds, (server.cpu_seconds() - cpu_before) / seconds


def main() -> None:
    parser = argparse.ArgumentParser("python -m loadtests.bench.caches", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="for each load")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, only to see that it runs")
    flags = parser.parse_args()
    try:
        for table in measure(1 if flags.smoke else flags.rounds, flags.smoke):
            print(table.markdown(), flush=True)
    except SandboxError as error:
        raise SystemExit(f"bench: {error}") from None


if __name__ == "__main__":
    main()
