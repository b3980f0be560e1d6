"""The cost of a Job review, and the server's memory, with 50 Nodes and with 5,000."""

from __future__ import annotations

import argparse
from contextlib import ExitStack
from statistics import median

import orjson

from loadtests.bench import scene
from loadtests.bench.paths import in_turn, throughput
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS, running, two_cores
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import SandboxError

MANY = 5000
MAX_RATIO = 1.2
_JOBS, _RATIO, _HOST_NAME = "/jobs/validate", "ratio", "kubernetes.io/hostname"


def _required(*expressions: Json) -> Json:
    required = {"nodeSelectorTerms": [{"matchExpressions": expressions}]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}}


def _bodies(review: bytes) -> dict[str, bytes]:
    """The training Job's review, with each way of placing its two tasks. All of them fit either cluster."""
    hosts = [f"node-{number}" for number in range(8)]
    among_hosts = _required({"key": _HOST_NAME, "operator": "In", "values": hosts})
    unique_labels = _required(
        {"key": _HOST_NAME, "operator": "NotIn", "values": hosts},
        {"key": "example.com/instance-id", "operator": "Exists"},
        {"key": "nvidia.com/gfd.timestamp", "operator": "Gt", "values": ["1700000010"]},
    )
    placements: dict[str, tuple[Json, Json]] = {
        "a selector on the GPU model": ({}, {}),
        "a selector and an affinity on host names": ({"nodeSelector": {_HOST_NAME: "node-9"}}, among_hosts),
        "NotIn, Exists and Gt on unique labels": (unique_labels, unique_labels),
    }
    bodies = {}
    for row, specs in placements.items():
        body = orjson.loads(review)
        for task, spec in zip(body["request"]["object"]["spec"]["tasks"], specs, strict=True):
            task["template"]["spec"] |= spec
        bodies[row] = orjson.dumps(body)
    return bodies


def measure(rounds: int, seconds: float, many: int = MANY) -> list[Table]:
    """Two servers, each on its own cluster, take turns. The generator fails on any warning."""
    cost = Table("A Job review as Nodes are added, in CPU \N{MICRO SIGN}s", "placement")
    memory = Table("Memory as Nodes are added", "Nodes")
    with ExitStack() as stack:
        sandboxes = {
            f"{size:,} Nodes": (size, stack.enter_context(Sandbox())) for size in (scene.NODES, many)
        }
        for size, sandbox in sandboxes.values():
            scene.furnish(sandbox)
            scene.create_all(sandbox, map(scene.gpu_node, range(scene.NODES, size)))
        core = stack.enter_context(two_cores())
        servers = {
            name: stack.enter_context(running(s, OURS, core=core)) for name, (_, s) in sandboxes.items()
        }
        few, all_nodes = servers
        # A repeated shape would skip the checks that read the Nodes.
        review = scene.with_new_sizes(scene.reviews(sandboxes[few][1])[_JOBS])
        for row, body in _bodies(review).items():
            for server in servers.values():
                throughput(server, _JOBS, body, seconds / 2)
            for number in range(rounds):
                for name, server in in_turn(servers, number):
                    cost.add(row, name, 1e6 / throughput(server, _JOBS, body, seconds))
            cost.add_ratio(row, _RATIO, cost.rows[row][all_nodes], cost.rows[row][few])
        for name, server in servers.items():
            if server.metric("vc_admission_cache_objects", cache="nodes") != sandboxes[name][0]:
                raise SandboxError(f"the server doesn't have all {name} in its cache")
            memory.add(name, "resident MiB", server.memory_mib("VmRSS"))
    return [cost, memory]


def main() -> None:
    parser = argparse.ArgumentParser("python -m loadtests.bench.nodes", description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="for each placement")
    parser.add_argument("--seconds", type=float, default=0.5, help="of load in each round")
    parser.add_argument("--nodes", type=int, default=MANY, help="in the larger cluster")
    flags = parser.parse_args()
    if flags.nodes <= scene.NODES:
        parser.error(f"--nodes must be more than {scene.NODES}")
    try:
        tables = measure(flags.rounds, flags.seconds, flags.nodes)
    except SandboxError as error:
        raise SystemExit(f"bench: {error}") from None
    print("\n".join(table.markdown() for table in tables))
    if over := [row for row, cells in tables[0].rows.items() if median(cells[_RATIO]) > MAX_RATIO]:
        raise SystemExit(f"bench: the ratio is above {MAX_RATIO} for {'; '.join(over)}")


if __name__ == "__main__":
    main()
