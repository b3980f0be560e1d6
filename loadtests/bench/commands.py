"""The CPU time of the commands that read a whole cluster, on a large one."""

import argparse
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from admission.volcano.names import GROUP_NAME
from loadtests import objects
from loadtests.bench.scene import create_all, gpu_node
from loadtests.sandbox.cluster import Sandbox

_PODS_PER_GANG, _GANGS_PER_QUEUE, _NAMESPACES = 10, 5, 20
# One gang in so many waits.
_WAITING = 5
_SIZE = {"cpu": "1", "memory": "2Gi"}


def _add_gang(sandbox: Sandbox, number: int, node: str) -> None:
    """A Job, its PodGroup and its pods. The pods that wait have no node, and no room in their queue."""
    api, waits, name = sandbox.api, number % _WAITING == _WAITING - 1, f"gang-{number}"
    queue, metadata = f"queue-{number // _GANGS_PER_QUEUE}", {"namespace": f"team-{number % _NAMESPACES}"}
    sized = objects.container(
        resources={"requests": _SIZE}, env=[{"name": f"V{n}", "value": name} for n in range(5)]
    )
    tasks = [objects.task("worker", _PODS_PER_GANG, template=objects.template(containers=[sized]))]
    job = api.create(
        objects.job(name, metadata, queue=queue, minAvailable=_PODS_PER_GANG, tasks=tasks)
    ).checked()
    owner = {"apiVersion": job["apiVersion"], "kind": "Job", "name": name, "uid": job["metadata"]["uid"]}
    owned, group = metadata | {"ownerReferences": [owner | {"controller": True}]}, f"{name}-{owner['uid']}"
    made = objects.pod_group(
        group, owned, queue=queue, minMember=_PODS_PER_GANG, minResources={"cpu": _PODS_PER_GANG}
    )
    api.create(made | {"status": {"phase": "Inqueue" if waits else "Running"}}).checked()
    member = owned | {"annotations": {GROUP_NAME: group}}
    for index in range(_PODS_PER_GANG):
        pod = objects.pod(f"{name}-{index}", member, containers=[sized], nodeName="" if waits else node)
        api.create(pod).checked()
        if not waits:
            api.patch(pod, {"status": {"phase": "Running"}}, "status").checked()


def furnish(sandbox: Sandbox, gangs: int) -> None:
    """A node and ten pods for each gang, and a queue for every five."""
    for number in range(_NAMESPACES):
        sandbox.create_namespace(f"team-{number}")
    for number in range(gangs // _GANGS_PER_QUEUE):
        sandbox.create_queue(f"queue-{number}", capability={"cpu": (_GANGS_PER_QUEUE - 1) * _PODS_PER_GANG})
    nodes = [gpu_node(number) for number in range(gangs)]
    create_all(sandbox, nodes)
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(partial(_add_gang, sandbox), range(gangs), (node["metadata"]["name"] for node in nodes))
        )


def cpu_seconds(sandbox: Sandbox | None, *arguments: str) -> float:
    command = [sys.executable, "-P", "-m", "admission", *arguments]
    command += [f"--kubeconfig={sandbox.kubeconfig}"] if sandbox else []
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if ran.returncode > 1 or ran.stderr:
        raise SystemExit(ran.stderr or ran.stdout)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


COMMANDS = (
    ("explain", "vcjob/gang-4", "-n", "team-4"),
    ("explain", "queue/queue-0"),
    ("queues",),
    ("jobs", "-A"),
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
