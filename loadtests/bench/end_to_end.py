"""Jobs from submit until all their pods are bound, with Volcano's real controller and scheduler.

Nothing is pinned, and no kubelet runs. The controller and the scheduler have their default flags and
configuration, but for the controller's rate limit.
"""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import orjson
import uvloop

from loadtests import objects
from loadtests.bench.contenders import (
    AS_INSTALLED,
    EVERY_POD,
    NO_WEBHOOK,
    Contender,
    alternating,
    volcano_as_installed,
)
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS
from loadtests.burst import admin_session, api_reads
from loadtests.sandbox import peers
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import SandboxError

SECONDS, BOUND = "seconds", "pods bound"

_NEW, _OLD = "1.15.1", "1.8.2"
# A contender -> the version of the controller and the scheduler behind it.
_COMPARED = dict.fromkeys((NO_WEBHOOK, AS_INSTALLED, EVERY_POD, volcano_as_installed(_NEW)), _NEW)
# These run once. Ours is here to show how much of 1.8.2's result is due to its webhook.
_ON_OLD_VOLCANO = {
    replace(EVERY_POD, name=f"{OURS} on Volcano {_OLD}", our_flags=(f"--volcano-version={_OLD}",)): _OLD,
    volcano_as_installed(_OLD): _OLD,
}
# At its default of 50 calls a second, the controller would need 40 s for 2,000 pods behind any fast webhook.
_CONTROLLER_FLAGS = ("--kube-api-qps=500", "--kube-api-burst=500")
_PODS_PER_NODE = 100
_WARM_UP_SECONDS = 90


@dataclass(frozen=True)
class Load:
    """The Jobs of one run, and the seconds after which it is cut off."""

    jobs: int
    pods_each: int
    cut_off: float

    @property
    def pods(self) -> int:
        return self.jobs * self.pods_each


def measure(rounds: int, load: Load) -> list[Table]:
    """The table, or none without Volcano's programs. A contender that is cut off doesn't run again."""
    if peers.crds(_NEW) is None or peers.program(_NEW) is None:
        print(f"skipped: set {peers.VARIABLES[_NEW]} to Volcano {_NEW}'s programs and crds/", file=sys.stderr)
        return []
    table = Table(f"{load.jobs} Jobs of {load.pods_each} pods, from submit until all are bound", "webhook")
    for contender in alternating(list(_COMPARED), rounds):
        if all(bound == load.pods for bound in table.rows[contender.name].get(BOUND, ())):
            add_run(table, contender, _COMPARED[contender], load)
    complete = [each.name for each in _COMPARED if table.rows[each.name][BOUND] == [load.pods] * rounds]
    for name in complete if NO_WEBHOOK.name in complete else ():
        seconds, baseline = table.rows[name][SECONDS], table.rows[NO_WEBHOOK.name][SECONDS]
        table.add_ratio(name, "times no webhook", seconds, baseline)
    if peers.crds(_OLD) and peers.program(_OLD):
        for contender in alternating(list(_ON_OLD_VOLCANO), 1):
            add_run(table, contender, _ON_OLD_VOLCANO[contender], load)
    return [table]


def add_run(table: Table, contender: Contender, version: str, load: Load) -> None:
    """Add one run, on a new cluster, to the table."""
    with _cluster(version, nodes=load.pods // _PODS_PER_NODE + 1) as sandbox, contender.installed(sandbox):
        reads_before = api_reads(sandbox, contender.account)
        seconds, bound = uvloop.run(_submit_and_watch(sandbox, "measured", load))
        table.add(contender.name, SECONDS, seconds)
        table.add(contender.name, BOUND, bound)
        table.add(contender.name, "API reads", api_reads(sandbox, contender.account) - reads_before)


@contextmanager
def _cluster(version: str, nodes: int) -> Iterator[Sandbox]:
    """A cluster with no webhook, whose controller and scheduler have bound a first pod."""
    with Sandbox(crds=peers.crds(version), queues=()) as sandbox:
        for number in range(nodes):
            _add_node(sandbox, f"node-{number}")
        peers.start_program(sandbox, version, peers.CONTROLLER, *_CONTROLLER_FLAGS)
        scheduler = peers.start_program(sandbox, version, peers.SCHEDULER)
        default_queue = objects.queue("default")
        scheduler.wait_until(lambda: sandbox.api.get(default_queue).ok)
        if not uvloop.run(_submit_and_watch(sandbox, "warm-up", Load(1, 1, _WARM_UP_SECONDS)))[1]:
            raise SandboxError(f"Volcano {version} bound no pod in {_WARM_UP_SECONDS} s, with no webhook")
        yield sandbox


def _add_node(sandbox: Sandbox, name: str) -> None:
    """Add a Ready Node. It has no address, so nothing can dial it."""
    resources = {"cpu": "128", "memory": "512Gi", "pods": "110"}
    ready = {"type": "Ready", "status": "True"}
    status = {"capacity": resources, "allocatable": resources, "conditions": [ready]}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}
    sandbox.api.create(node).checked()
    # The API server taints a new Node as not ready, for the node controller to undo.
    sandbox.api.patch(node, {"spec": {"taints": None}}).checked()


def _job(name: str, namespace: str, pods: int) -> Json:
    """A gang with its defaults written out, so that it is the same Job with no webhook."""
    container = objects.container(resources={"requests": {"cpu": "1", "memory": "1Gi"}})
    counts = {"minAvailable": pods, "maxRetry": 3}
    task = objects.task("worker", pods, template=objects.template(containers=[container]), **counts)
    return objects.job(
        name, {"namespace": namespace}, tasks=[task], queue="default", schedulerName="volcano", **counts
    )


async def _submit_and_watch(sandbox: Sandbox, namespace: str, load: Load) -> tuple[float, int]:
    """Submit the Jobs in a new namespace. Gives the seconds until the end, and the pods bound by then."""
    sandbox.create_namespace(namespace)
    jobs = [_job(f"train-{number}", namespace, load.pods_each) for number in range(load.jobs)]
    bound: set[str] = set()

    def submit() -> None:
        for job in jobs:
            sandbox.api.create(job).checked()

    started = time.perf_counter()
    with suppress(TimeoutError):
        both = asyncio.gather(_watch_bound(sandbox, namespace, bound, load.pods), asyncio.to_thread(submit))
        await asyncio.wait_for(both, load.cut_off)
    return time.perf_counter() - started, len(bound)


async def _watch_bound(sandbox: Sandbox, namespace: str, bound: set[str], pods: int) -> None:
    """Add the name of each pod that gets a node to `bound`, until it has `pods` names."""
    path = f"/api/v1/namespaces/{namespace}/pods"
    # Watching only the metadata of bound pods takes little CPU time from what is measured.
    query = {"watch": "true", "fieldSelector": "spec.nodeName!=", "resourceVersion": "0"}
    accept = {"Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
    async with admin_session(sandbox, timeout=None) as session:
        # A busy API server can end a watch. The next one starts with the pods that are bound by then.
        while True:
            async with session.get(path, params=query, headers=accept) as watch:
                async for line in watch.content:
                    if (event := orjson.loads(line)).get("type") in (None, "ERROR"):
                        raise SandboxError(f"the watch of pods failed: {line.decode()}")
                    bound.add(event["object"]["metadata"]["name"])
                    if len(bound) == pods:
                        # A polite close of TLS could still be under way when the event loop ends.
                        if watch.connection and watch.connection.transport:
                            watch.connection.transport.abort()
                        return
