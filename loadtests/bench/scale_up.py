"""`scale-up` with many waiting gangs and with large ones: its API calls, its memory and its CPU time."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from loadtests import objects
from loadtests.bench.results import Table
from loadtests.sandbox import scale_up
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import NAMESPACE, Sandbox
from loadtests.sandbox.processes import SandboxError, wait_for
from loadtests.sandbox.scale_up import ACCOUNT, OPTED_IN, ScaleUp

GANGS, MEMBERS = 200, 50
# The defaults of --kube-api-qps and --kube-api-burst.
QPS, BURST = 50, 100
MAX_MIB = 160
_QUEUE = "elastic"
_EXCESS, _PEAK, _AT_REST = "most calls above the rate, in any span", "peak MiB", "writes at rest"
_SPEC = {
    "containers": [objects.container(resources={"requests": {"cpu": "3", "memory": "8Gi"}})],
    "nodeSelector": {"pool": "training"},
    "tolerations": [{"key": "training", "operator": "Exists"}],
}
_ANNOTATED = {"annotations": OPTED_IN["annotations"] | {"vc-admission/scale-up-tolerations": "training"}}
# The gangs and their size, for the table of CPU time.
_SIZES = ((1, 500), (1, 2000), (40, 50))


def _job_without_pods(sandbox: Sandbox, name: str, members: int) -> Json:
    tasks = [objects.task(replicas=members, template=objects.template(**_SPEC))]
    job = sandbox.api.create(objects.job(name, queue=_QUEUE, minAvailable=members, tasks=tasks)).checked()
    group = objects.pod_group(f"{name}-{job['metadata']['uid']}", queue=_QUEUE, minMember=members)
    return sandbox.api.create(group).checked()


def _group_with_pods(sandbox: Sandbox, name: str, members: int) -> Json:
    """A gang of which every pod but one has room, as the scheduler would report it."""
    group = objects.pod_group(name, queue=_QUEUE, minMember=members) | {"status": {"phase": "Inqueue"}}
    stored = sandbox.api.create(group).checked()
    for index in range(members):
        labels = {"app": name, "role": "worker", "index": str(index)}
        metadata = {"annotations": {"scheduling.k8s.io/group-name": name}, "labels": labels}
        pod = sandbox.api.create(objects.pod(f"{name}-{index}", metadata, **_SPEC)).checked()
        reason = "Schedulable" if index else "Unschedulable"
        conditions = [{"type": "PodScheduled", "status": "False", "reason": reason}]
        sandbox.api.patch(pod, {"status": {"conditions": conditions}}, "status").checked()
    return stored


_KINDS = (("Jobs without pods", _job_without_pods), ("PodGroups with pods", _group_with_pods))


def _limited_calls(sandbox: Sandbox) -> list[float]:
    """When each call that takes a token reached the API server. Watches and later pages take none."""
    return sorted(
        datetime.fromisoformat(call["requestReceivedTimestamp"]).timestamp()
        for call in sandbox.calls_by(NAMESPACE, ACCOUNT)
        if call["verb"] != "watch" and "continue=" not in call["requestURI"]
    )


def _most_above_the_rate(times: list[float]) -> float:
    """The largest number of calls by which any span of time exceeds QPS times its length."""
    most = level = 0.0
    for previous, at in zip([times[0], *times], times, strict=False):
        level = max(level - (at - previous) * QPS, 0) + 1
        most = max(most, level)
    return most


def _run(
    make: Callable[[Sandbox, str, int], Json], gangs: int, members: int, rest: float
) -> dict[str, float]:
    with Sandbox() as sandbox:
        scale_up.install(sandbox)
        sandbox.api.patch(sandbox.create_queue(_QUEUE), {"metadata": _ANNOTATED}).checked()
        with ThreadPoolExecutor(4) as pool:
            groups = list(pool.map(lambda number: make(sandbox, f"gang-{number}", members), range(gangs)))
        with ScaleUp(sandbox, f"--max-placeholders={gangs * members}", "--give-up-after=1h") as controller:
            wait_for(
                lambda: controller.metric("events_total", outcome="written") >= gangs,
                "every gang's placeholders",
                timeout=120 + 10 * gangs * members / QPS,
                interval=1,
            )
            times, before = _limited_calls(sandbox), len(scale_up.writes(sandbox))
            time.sleep(rest)
            status = Path(f"/proc/{controller.process.pid}/status").read_text()
            figures = {
                "placeholders": controller.metric("placeholders"),
                "calls": len(times),
                "calls a second": len(times) / (times[-1] - times[0]),
                _EXCESS: _most_above_the_rate(times),
                _PEAK: int(status.partition("VmHWM:")[2].split()[0]) / 1024,
                _AT_REST: len(scale_up.writes(sandbox)) - before,
            }
            left = figures["placeholders"] * (gangs - 1) / gangs
            started = time.monotonic()
            sandbox.api.delete(groups[0]).checked()
            wait_for(lambda: controller.metric("placeholders") == left, "a gang's placeholders to go")
            return figures | {"seconds to withdraw a gang": time.monotonic() - started}


def _cpu_seconds(make: Callable[[Sandbox, str, int], Json], gangs: int, members: int) -> float:
    """What a running controller spends from the creation of the gangs until they have their placeholders."""
    with Sandbox() as sandbox:
        scale_up.install(sandbox)
        sandbox.api.patch(sandbox.create_queue(_QUEUE), {"metadata": _ANNOTATED}).checked()
        with ScaleUp(sandbox, "--kube-api-qps=200") as controller:
            before = controller.process.cpu_seconds()
            for number in range(gangs):
                make(sandbox, f"gang-{number}", members)
            wait_for(
                lambda: controller.metric("gangs_total", outcome="asked") >= gangs,
                "every gang's placeholders",
                timeout=600,
                interval=1,
            )
            return controller.process.cpu_seconds() - before


def growth() -> Table:
    table = Table("CPU seconds of `scale-up`, by the size of the gangs", "gangs")
    for row, make in _KINDS:
        for gangs, members in _SIZES:
            table.add(row, f"{gangs} of {members}", _cpu_seconds(make, gangs, members))
    return table


def measure(gangs: int = GANGS, members: int = MEMBERS, rest: float = 60) -> Iterator[Table]:
    """A row for each kind of gang. A placeholder takes two writes, so a row takes 8 minutes at full size."""
    table = Table(f"`scale-up` with {gangs} waiting gangs of {members}", "gangs")
    for row, make in _KINDS:
        for column, figure in _run(make, gangs, members, rest).items():
            table.add(row, column, figure)
    yield table


def main() -> None:
    parser = argparse.ArgumentParser("python -m loadtests.bench.scale_up", description=__doc__)
    parser.add_argument("--gangs", type=int, default=GANGS)
    parser.add_argument("--members", type=int, default=MEMBERS, help="in each gang; at least 2")
    parser.add_argument("--rest", type=float, default=60, help="seconds for which nothing changes")
    parser.add_argument("--growth", action="store_true", help="measure the CPU time by the size of a gang")
    flags = parser.parse_args()
    if flags.growth:
        print(growth().markdown())
        return
    if flags.gangs < 1 or flags.members < 2:
        parser.error("it takes at least one gang of two")
    try:
        (table,) = measure(flags.gangs, flags.members, flags.rest)
    except SandboxError as error:
        raise SystemExit(f"bench: {error}") from None
    print(table.markdown())
    for column, limit in ((_EXCESS, BURST), (_PEAK, MAX_MIB), (_AT_REST, 0)):
        if any(cells[column][0] > limit for cells in table.rows.values()):
            raise SystemExit(f'bench: "{column}" is above {limit}')


if __name__ == "__main__":
    main()
