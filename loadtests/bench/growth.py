"""How the CPU time of each command grows when its input is ten times as wide, or as deep.

`check` runs every path's rules, so the large single objects here measure the routes too.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from loadtests.bench import scene
from loadtests.bench.commands import cpu_seconds
from loadtests.bench.results import Table
from loadtests.objects import container, job, pod_group, queue, task, template
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import NAMESPACE, STOCK_SCHEDULER, Sandbox

USUAL = 500
_TREE_SCHEDULER = STOCK_SCHEDULER.replace(
    '{"name":"proportion"}', '{"name":"capacity","enableHierarchy":true}'
)
_ANY_DEPTH = "--max-queue-depth=1000000"
_SHARE: Json = {
    "guarantee": {"resource": {"cpu": "10m"}},
    "deserved": {"cpu": "10m"},
    "capability": {"cpu": "8"},
}
_ALL_SHARES = {"guarantee": {"resource": {"cpu": "90"}}, "deserved": {"cpu": "90"}}


def _siblings(count: int) -> list[Json]:
    """Queues under one parent, each with a share and a PodGroup."""
    names = [f"team-{number}" for number in range(count)]
    children = [queue(name, parent="org", **_SHARE) for name in names]
    return [queue("org", None, **_ALL_SHARES), *children, *(pod_group(name, queue=name) for name in names)]


def _chain(count: int) -> list[Json]:
    """Queues that are each the parent of the next. Only an operator can raise the limit on depth for them."""
    names = ["root", *(f"level-{number}" for number in range(count // 10))]
    chain = [queue(name, parent=parent, **_SHARE) for parent, name in pairwise(names)]
    return [*chain, pod_group(queue=names[-1])]


def _hyper_nodes(count: int, *, deep: bool) -> list[Json]:
    def made(number: int, tier: int, kind: str, members: Sequence[str]) -> Json:
        listed = [{"type": kind, "selector": {"exactMatch": {"name": name}}} for name in members]
        spec = {"tier": tier, "members": listed}
        return queue(f"group-{number}") | {
            "apiVersion": "topology.volcano.sh/v1alpha1",
            "kind": "HyperNode",
            "spec": spec,
        }

    if deep:
        above = [made(n, n + 1, "HyperNode", [f"group-{n - 1}"]) for n in range(1, count // 10)]
        return [made(0, 1, "Node", ["node-0"]), *above]
    racks = [made(number, 1, "Node", [f"node-{number}"]) for number in range(count)]
    return [*racks, made(count, 2, "HyperNode", [f"group-{number}" for number in range(count)])]


def _tasks(count: int, *, deep: bool) -> list[Json]:
    tasks = [task(f"t{number}") for number in range(count)]
    for number in range(1, count if deep else 0):
        tasks[number]["dependsOn"] = {"name": [f"t{number - 1}"]}
    return tasks


def _cron_job(count: int) -> list[Json]:
    spec = {"schedule": "0 3 * * *", "jobTemplate": {"spec": {"tasks": _tasks(count, deep=False)}}}
    return [job() | {"kind": "CronJob", "spec": spec}]


def _flow(count: int) -> list[Json]:
    flows = [{"name": f"s{n}", "dependsOn": {"targets": [f"s{n - 1}"] if n else []}} for n in range(count)]
    api = {"apiVersion": "flow.volcano.sh/v1alpha1"}
    templates = [job(f"s{number}") | api | {"kind": "JobTemplate"} for number in range(count)]
    return [*templates, job() | api | {"kind": "JobFlow", "spec": {"flows": flows}}]


def _containers(count: int) -> list[Json]:
    sized = [container(f"c{n}", resources={"requests": {"cpu": "1m"}}) for n in range(count)]
    return [job(tasks=[task(template=template(containers=sized))])]


_CLUSTERS: dict[str, Callable[[int], list[Json]]] = {
    "sibling Queues": _siblings,
    "a chain of Queues, a tenth as many": _chain,
    "sibling HyperNodes": lambda count: _hyper_nodes(count, deep=False),
    "a chain of HyperNodes, a tenth as many": lambda count: _hyper_nodes(count, deep=True),
}
_OBJECTS: dict[str, Callable[[int], list[Json]]] = {
    "a Job's tasks": lambda count: [job(tasks=_tasks(count, deep=False))],
    "a chain of tasks": lambda count: [job(minAvailable=1, tasks=_tasks(count, deep=True))],
    "a pod's containers": _containers,
    "a CronJob's tasks": _cron_job,
    "a chain of steps in a JobFlow": _flow,
}
_LIVE = (("audit", _ANY_DEPTH), ("queues",), ("jobs", "-A"), ("explain", "queue/default"))


def _checked(objects: Sequence[Json], scheduler: str) -> float:
    """The CPU time of `check` on the objects, in a file with ten Nodes and the scheduler's ConfigMap."""
    metadata = {"name": "volcano-scheduler-configmap", "namespace": NAMESPACE}
    config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
    items = [
        config | {"data": {"volcano-scheduler.conf": scheduler}},
        *map(scene.gpu_node, range(10)),
        *objects,
    ]
    with TemporaryDirectory() as folder:
        file = Path(folder, "input.json")
        file.write_bytes(orjson.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        return cpu_seconds(None, "check", "--complete", _ANY_DEPTH, str(file))


def _rows(count: int, live: bool) -> Iterator[tuple[str, float]]:
    for name, make in (_CLUSTERS | _OBJECTS).items():
        yield f"check: {name}", _checked(make(count), _TREE_SCHEDULER)
    yield "check: sibling Queues, without the hierarchy", _checked(_siblings(count), STOCK_SCHEDULER)
    for name in list(_CLUSTERS)[:2] if live else ():
        with Sandbox() as sandbox:
            sandbox.configure_scheduler(_TREE_SCHEDULER)
            scene.create_all(sandbox, [*map(scene.gpu_node, range(10)), *_CLUSTERS[name](count)])
            for arguments in _LIVE:
                yield f"{arguments[0]}: {name}", cpu_seconds(sandbox, *arguments)


def measure(usual: int = USUAL, *, live: bool = True) -> list[Table]:
    """One run of each. The times include the start of the process, which is the first row."""
    table = Table("CPU seconds at ten times the size", "command and input")
    table.add("check: one Queue", f"{usual:,}", _checked([queue("team")], STOCK_SCHEDULER))
    for count in (usual, 10 * usual):
        for row, seconds in _rows(count, live):
            table.add(row, f"{count:,}", seconds)
    return [table]


def main() -> None:
    parser = argparse.ArgumentParser("python -m loadtests.bench.growth", description=__doc__)
    parser.add_argument("--usual", type=int, default=USUAL, help="the smaller size (default %(default)s)")
    parser.add_argument(
        "--files-only", action="store_true", help="leave out the commands that need a cluster"
    )
    flags = parser.parse_args()
    for table in measure(flags.usual, live=not flags.files_only):
        print(table.markdown())


if __name__ == "__main__":
    main()
