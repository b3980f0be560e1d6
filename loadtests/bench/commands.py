"""The CPU time of the commands that read a whole cluster, on a large one."""

import argparse
import resource
import subprocess
import sys
from collections.abc import Iterator
from statistics import median

from loadtests import objects
from loadtests.bench.scene import create_all, gpu_node
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox

_PODS_PER_GANG, _GANGS_PER_QUEUE, _NAMESPACES = 10, 5, 20
# One gang in so many waits.
_WAITING = 5
_SIZE = {"cpu": "1", "memory": "2Gi"}


def _gang(number: int, node: str) -> Iterator[Json]:
    """A PodGroup and its pods. Those that wait have no node, and their queue has no room for them."""
    waits, name, namespace = (
        number % _WAITING == _WAITING - 1,
        f"gang-{number}",
        f"team-{number % _NAMESPACES}",
    )
    spec = {
        "queue": f"queue-{number // _GANGS_PER_QUEUE}",
        "minMember": _PODS_PER_GANG,
        "minResources": {"cpu": _PODS_PER_GANG},
    }
    yield objects.pod_group(name, {"namespace": namespace}, **spec) | {
        "status": {"phase": "Pending" if waits else "Running"}
    }
    metadata = {"namespace": namespace, "annotations": {"scheduling.k8s.io/group-name": name}}
    sized = objects.container(
        resources={"requests": _SIZE}, env=[{"name": f"V{n}", "value": name} for n in range(5)]
    )
    for index in range(_PODS_PER_GANG):
        yield objects.pod(f"{name}-{index}", metadata, containers=[sized], nodeName="" if waits else node)


def furnish(sandbox: Sandbox, gangs: int) -> None:
    """A node and ten pods for each gang, and a queue for every five."""
    for number in range(_NAMESPACES):
        sandbox.create_namespace(f"team-{number}")
    for number in range(gangs // _GANGS_PER_QUEUE):
        sandbox.create_queue(f"queue-{number}", capability={"cpu": (_GANGS_PER_QUEUE - 1) * _PODS_PER_GANG})
    nodes = [gpu_node(number) for number in range(gangs)]
    create_all(sandbox, nodes)
    create_all(
        sandbox, (obj for number, node in enumerate(nodes) for obj in _gang(number, node["metadata"]["name"]))
    )


def cpu_seconds(sandbox: Sandbox, *arguments: str) -> float:
    command = [sys.executable, "-P", "-m", "admission", *arguments, f"--kubeconfig={sandbox.kubeconfig}"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if ran.returncode > 1 or ran.stderr:
        raise SystemExit(ran.stderr or ran.stdout)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


COMMANDS = (
    ("explain", "podgroup/gang-4", "-n", "team-4"),
    ("explain", "queue/queue-0"),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.bench.commands", description=__doc__)
    parser.add_argument("--gangs", type=int, default=5000, help="and as many nodes (default %(default)s)")
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    with Sandbox() as sandbox:
        furnish(sandbox, flags.gangs)
        for arguments in COMMANDS:
            seconds = median(cpu_seconds(sandbox, *arguments) for _ in range(flags.rounds))
            print(f"{seconds:5.1f} s of CPU  {' '.join(arguments)}", flush=True)


if __name__ == "__main__":
    main()
