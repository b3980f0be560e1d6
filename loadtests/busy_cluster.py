"""A small cluster at work, for the demo to show. No scheduler runs there, so this writes what one would."""

from typing import NamedTuple

from admission.volcano.names import GROUP_NAME, TASK_NAME
from loadtests import objects
from loadtests.sandbox.api import Json
from loadtests.sandbox.cluster import Sandbox

NAMESPACE = "ml"
_GPU, _GPUS_ON_A_NODE, _NODES = "nvidia.com/gpu", 8, 2
_SCHEDULER = """
actions: enqueue, allocate, reclaim, backfill
tiers:
- plugins: [{name: priority}, {name: gang}, {name: conformance}]
- plugins: [{name: drf}, {name: predicates}, {name: capacity, enableHierarchy: true}, {name: nodeorder}]
"""
# A queue -> its parent, and its guarantee, deserved amount and capability of GPUs.
_QUEUES = {"lab": ("root", 4, 16, 16), "vision": ("lab", 0, 8, 12), "speech": ("lab", 4, 8, 8)}


class _Work(NamedTuple):
    name: str
    queue: str
    # Each pod has one GPU.
    pods: int
    runs: bool
    priority_class: str = ""


_WORK = (
    _Work("pretrain", "vision", 8, runs=True),
    _Work("sweep-1", "vision", 4, runs=True),
    _Work("asr", "speech", 4, runs=True),
    _Work("sweep-2", "vision", 4, runs=False),
    _Work("hotfix", "vision", 2, runs=False, priority_class="urgent"),
    _Work("huge", "speech", 12, runs=False),
)


def furnish(sandbox: Sandbox) -> None:
    sandbox.configure_scheduler(_SCHEDULER)
    sandbox.create_namespace(NAMESPACE)
    urgent = {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": "urgent"},
        "value": 100,
    }
    sandbox.api.create(urgent).checked()
    for number in range(_NODES):
        status = {
            "allocatable": {"cpu": "64", "pods": "110", _GPU: str(_GPUS_ON_A_NODE)},
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        node = sandbox.api.create(
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"gpu-{number}"}, "status": status}
        ).checked()
        sandbox.api.patch(node, {"spec": {"taints": None}}).checked()
    for name, (parent, guarantee, deserved, capability) in _QUEUES.items():
        limits: Json = {"deserved": {_GPU: deserved}, "capability": {_GPU: capability}}
        limits |= {"guarantee": {"resource": {_GPU: guarantee}}} if guarantee else {}
        sandbox.create_queue(name, parent=parent, **limits)
    placed = 0
    for work in _WORK:
        _add(sandbox, work, placed)
        placed += work.pods if work.runs else 0


def _add(sandbox: Sandbox, work: _Work, first_gpu: int) -> None:
    api, each = sandbox.api, {_GPU: "1"}
    containers = [objects.container(resources={"requests": each, "limits": each})]
    tasks = [objects.task("worker", work.pods, template=objects.template(containers=containers))]
    spec: Json = {"queue": work.queue} | (
        {"priorityClassName": work.priority_class} if work.priority_class else {}
    )
    job = api.create(
        objects.job(work.name, {"namespace": NAMESPACE}, tasks=tasks, minAvailable=work.pods, **spec)
    ).checked()
    phase, uid = "Running" if work.runs else "Pending", job["metadata"]["uid"]
    api.patch(job, {"status": {"state": {"phase": phase}}}, "status").checked()
    owner = {
        "apiVersion": job["apiVersion"],
        "kind": "Job",
        "name": work.name,
        "uid": uid,
        "controller": True,
    }
    metadata, group = {"namespace": NAMESPACE, "ownerReferences": [owner]}, f"{work.name}-{uid}"
    made = objects.pod_group(group, metadata, minMember=work.pods, minResources={_GPU: work.pods}, **spec)
    api.create(made | {"status": {"phase": phase}}).checked()
    member = metadata | {"annotations": {GROUP_NAME: group, TASK_NAME: "worker"}}
    for index in range(work.pods if work.runs else 0):
        node = f"gpu-{(first_gpu + index) // _GPUS_ON_A_NODE}"
        pod = api.create(
            objects.pod(f"{work.name}-worker-{index}", member, containers=containers, nodeName=node)
        ).checked()
        api.patch(pod, {"status": {"phase": "Running"}}, "status").checked()
