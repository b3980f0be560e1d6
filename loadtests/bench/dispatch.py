"""The dispatcher with many held Jobs: its cost at rest, its memory, and how soon a freed slot is filled."""

from __future__ import annotations

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from admission.kube.objects import micro_timestamp
from admission.names import HELD, PARKING_QUEUE, SUBMITTED_BY
from loadtests import objects
from loadtests.bench.results import Table
from loadtests.sandbox import dispatch
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.dispatch import HOLDING, Dispatch
from loadtests.sandbox.processes import wait_for

_QUEUE, _SLOTS, _ROUNDS = "limited", 10, 20
_SIZE = {"requests": {"cpu": "1", "memory": "1Gi"}}


def _held_job(sandbox: Sandbox, number: int) -> tuple[Json, Json]:
    """A Job and its parked PodGroup, as the server and Volcano's controller would leave them."""
    metadata = {"annotations": {HELD: micro_timestamp(time.time()), SUBMITTED_BY: f"user-{number % 3}"}}
    tasks = [objects.task(template=objects.template(containers=[objects.container(resources=_SIZE)]))]
    job = sandbox.api.create(objects.job(f"run-{number}", metadata, queue=_QUEUE, tasks=tasks)).checked()
    group = objects.pod_group(f"run-{number}-{job['metadata']['uid']}", queue=PARKING_QUEUE)
    return job, sandbox.api.create(group).checked()


def _is_released(sandbox: Sandbox, group: Json) -> bool:
    return bool(sandbox.api.get(group).body["spec"]["queue"] == _QUEUE)


def _run(count: int, rest: float) -> dict[str, float]:
    with Sandbox() as sandbox:
        dispatch.install(sandbox)
        sandbox.api.patch(sandbox.create_queue(_QUEUE), {"metadata": dispatch.limits(_SLOTS)}).checked()
        first = [_held_job(sandbox, number) for number in range(_SLOTS + _ROUNDS)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(_held_job, sandbox), range(len(first), count + _SLOTS)))
        with sandbox.serving(HOLDING), Dispatch(sandbox) as dispatcher:
            wait_for(
                lambda: dispatcher.metric("releases_total", outcome="released") == _SLOTS, "releases", 120
            )
            time.sleep(3)
            before = dispatcher.process.cpu_seconds()
            time.sleep(rest)
            at_rest, waits = (dispatcher.process.cpu_seconds() - before) / rest, []
            for (ending, _), (_, group) in zip(first, first[_SLOTS:], strict=False):
                started = time.monotonic()
                sandbox.api.patch(ending, {"status": {"state": {"phase": "Completed"}}}, "status").checked()
                wait_for(partial(_is_released, sandbox, group), "the next Job to be released", interval=0.01)
                waits.append(time.monotonic() - started)
            status = Path(f"/proc/{dispatcher.process.pid}/status").read_text()
            return {
                "% of a core at rest": 100 * at_rest,
                "peak MiB": int(status.partition("VmHWM:")[2].split()[0]) / 1024,
                "median seconds to fill a slot": statistics.median(waits),
                "most seconds to fill a slot": max(waits),
            }


def main() -> None:
    parser = argparse.ArgumentParser("python -m loadtests.bench.dispatch", description=__doc__)
    parser.add_argument("--rest", type=float, default=30, help="seconds for which nothing changes")
    rest, table = parser.parse_args().rest, Table("The dispatcher", "held Jobs")
    for count in (1000, 10_000):
        for column, figure in _run(count, rest).items():
            table.add(f"{count:,}", column, figure)
    print(table.markdown())


if __name__ == "__main__":
    main()
