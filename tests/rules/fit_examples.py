"""Examples and advice of the rules on node fit, guarantees and a Queue's resource names."""

from loadtests.objects import queue
from tests.builders import GPU, cpus, group, job_of, workers
from tests.rules.advice.rows import CLUSTER, GONE, HERE, offered, rows_for
from tests.rules.capacity.placement import (
    BESIDE,
    GANG,
    GUARANTEE,
    NAMES,
    POD,
    expression,
    guaranteed,
    machine,
    requiring,
    stored_guarantee,
    term,
)
from tests.rules.examples import examples_for

JOBS, GROUPS, QUEUES = "/jobs/validate", "/podgroups/validate", "/queues/validate"
SPEC = "spec.tasks[0].template.spec"
REQUESTS = f"{SPEC}.containers[0].resources.requests"
NO_NODE = f"{SPEC}: no node today can run this pod"
GPU_NODES = tuple(machine(name, {"accelerator": "a100"}, cpu=8, **{GPU: 1}) for name in "ab")
UNEVEN = (machine("large", cpu=32), machine("small", cpu=8))
TAINTED = (machine(taints=["team=ml:NoSchedule"], cpu=8),)
HOARDED = (*GPU_NODES, stored_guarantee(cpu=12))


def selecting(**labels):
    return job_of(workers(nodeSelector=labels))


IN_ZONE = job_of(workers(affinity=requiring(term(expression("zone", "In", "north")))))
pod = examples_for(POD, JOBS, cluster=GPU_NODES)
gang = examples_for(GANG, JOBS, cluster=UNEVEN)
beside, group_beside = (examples_for(BESIDE, path, cluster=HOARDED) for path in (JOBS, GROUPS))
fits = examples_for(GUARANTEE, QUEUES, cluster=GPU_NODES)
names = examples_for(NAMES, QUEUES, cluster=GPU_NODES)

EXAMPLES = [
    pod(job_of(workers(limits={GPU: 1}))),
    pod(
        job_of(workers(limits={"example.com/npu": 1})), f'{NO_NODE}: of 2 nodes, 2 with no "example.com/npu";'
    ),
    pod(
        job_of(workers(1, {GPU: 2}, {GPU: 2})),
        f"{NO_NODE}, and while it waits it can keep other work from starting: of 2 nodes,"
        " 2 with less than nvidia.com/gpu=2 (at most 1);",
    ),
    pod(selecting(accelerator="a100")),
    pod(
        selecting(accelerator="model-x"),
        f'{NO_NODE}: of 2 nodes, 2 without the label "accelerator=model-x" (nodes have "a100");',
    ),
    pod(IN_ZONE, f'{NO_NODE}: of 2 nodes, 2 outside the required node affinity ("zone" In "north");'),
    pod(cpus(1), f'{NO_NODE}: of 1 node, 1 with the taint "team=ml:NoSchedule";', cluster=TAINTED),
    gang(cpus(2, 16)),
    gang(
        cpus(2, 17),
        "spec.minAvailable: the gang doesn't fit today's nodes, even if they are empty: 2 of its pods must"
        " run at once, and on the 1 node that they can use there is room for 1;",
    ),
    beside(cpus(2, 2)),
    beside(
        cpus(2, 3),
        "spec.minAvailable: the smallest gang (2 pods) needs cpu=6, and other queues' guarantees leave queue"
        ' "default" 4 of today\'s 16',
    ),
    group_beside(
        group(minResources={"cpu": 5}), "spec.minResources: the group needs cpu=5, and other queues'"
    ),
    fits(guaranteed(cpu=16)),
    fits(guaranteed(cpu=500), 'spec.guarantee.resource["cpu"]: 500 is more than the 16 that today\'s nodes'),
    fits(
        guaranteed("second", cpu=5),
        'spec.guarantee.resource["cpu"]: 5, with the 12 guaranteed to other queues, is more than the 16',
        cluster=HOARDED,
    ),
    names(queue("q", capability={"cpu": 2, "memory": "8Gi", "example.com/tpu": 1})),
    names(
        queue("q", capability={"cpu": 2, "memroy": "8Gi"}),
        'spec.capability["memroy"]: "memroy" is no resource',
    ),
    names(queue("q", deserved={f"{GPU}s": 1}), f'spec.deserved["{GPU}s"]: no node today has', advisory=True),
]

MEANT = r"did you mean (.*)\?"
pod_row, names_row = rows_for(POD, cluster=GPU_NODES), rows_for(NAMES, cluster=GPU_NODES)


def adding(**node):
    return {CLUSTER: (machine("added", **node),)}


ROWS = [
    pod_row(selecting(accelerator="A100"), MEANT, {f"{HERE}.nodeSelector.accelerator": offered}),
    pod_row(
        selecting(accelerator="t4"),
        "submit it with another nodeSelector, or add such a node",
        {f"{HERE}.nodeSelector.accelerator": "a100"},
        adding(labels={"accelerator": "t4"}),
    ),
    pod_row(
        IN_ZONE,
        "submit it with another node affinity, or add such a node",
        {f"{HERE}.affinity": GONE},
        adding(labels={"zone": "north"}),
    ),
    pod_row(cpus(1, 9), "ask for less, or add such a node", {f"{REQUESTS}.cpu": 8}, adding(cpu=9)),
    pod_row(
        cpus(1),
        "submit it with a toleration, or add a node without the taint",
        {f"{HERE}.tolerations": [{"key": "team", "value": "ml"}]},
        adding(cpu=1),
        cluster=TAINTED,
    ),
    rows_for(GANG, cluster=UNEVEN)(
        cpus(2, 17),
        "ask for fewer or smaller pods, or add nodes",
        {"spec.minAvailable": 1, "spec.tasks[0].replicas": 1},
        {f"{REQUESTS}.cpu": 16},
        adding(cpu=17),
    ),
    rows_for(BESIDE, cluster=HOARDED)(
        cpus(2, 3),
        "ask for less, or have those guarantees lowered",
        {f"{REQUESTS}.cpu": 2},
        {CLUSTER: (stored_guarantee(cpu=10),)},
    ),
    rows_for(GUARANTEE, cluster=HOARDED)(
        guaranteed("second", cpu=5),
        r"lower it to (\d+) or less, or add nodes",
        {HERE: offered},
        adding(cpu=1),
    ),
    names_row(queue("q", capability={"memroy": 1}), MEANT, {"spec.capability": lambda name: {name: 1}}),
    names_row(queue("q", capability={f"{GPU}s": 1}), MEANT, {"spec.capability": lambda name: {name: 1}}),
    names_row(
        queue("q", capability={"cards": 1}),
        "use a name from a Node's allocatable",
        {"spec.capability": {GPU: 1}},
    ),
]
