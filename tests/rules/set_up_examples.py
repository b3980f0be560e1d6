"""Examples of the rules that `audit` has for the cluster's set-up. Each object is what the rule is handed."""

from admission.cluster import QUEUES, SCHEDULER_CONFIGS
from admission.kube.quantity import UNIT
from admission.rules.set_up import SET_UP, DeviceHolder
from tests.builders import CAPACITY_TREE, GPU, config_map, scheduler, stored_queue, tiers
from tests.rules.examples import examples_for

RECLAIMS, PREEMPTS = "enqueue, allocate, reclaim", "enqueue, allocate, preempt"
OWED = stored_queue("owed", deserved={"cpu": 1})
WITHOUT_OWN_ADVICE = (
    "queue-setting-unread",
    "scheduler-plugins-conflict",
    "eviction-cannot-happen",
    "devices-outside-queues",
)


def setting(configured, *finds, **spec):
    queue = QUEUES.project(stored_queue("q", **spec))
    return examples_for("queue-setting-unread", SET_UP.path)(queue, *finds, cluster=(configured,))


def configuration(rule, text, *finds, queues=()):
    return examples_for(rule, SET_UP.path)(
        SCHEDULER_CONFIGS.project(config_map(text)), *finds, cluster=queues
    )


def eviction(text, *finds, queues=(OWED,)):
    return configuration("eviction-cannot-happen", text, *finds, queues=queues)


EXAMPLES = [
    setting(scheduler("proportion"), "spec.deserved: has no effect", deserved={"cpu": 1}),
    setting(scheduler("capacity"), "spec.parent", "spec.weight", parent="a", weight=2, deserved={"cpu": 1}),
    setting(scheduler("gang"), "spec.capability", capability={"cpu": 1}),
    setting(scheduler(CAPACITY_TREE), parent="a", deserved={"cpu": 1}),
    setting(scheduler("proportion"), weight=2, capability={"cpu": 1}),
    configuration("scheduler-plugins-conflict", tiers(["capacity"], ["proportion"]), "tiers: has both"),
    configuration("scheduler-plugins-conflict", tiers(["capacity"])),
    eviction(tiers(["capacity"]), "actions: lacks reclaim"),
    eviction(tiers(["proportion"])),
    eviction(tiers(["gang"], ["capacity"], actions=RECLAIMS)),
    eviction(tiers(["gang", "capacity"], actions=RECLAIMS), "tiers: has gang beside capacity"),
    eviction(tiers([{"name": "gang", "enableReclaimable": False}, "capacity"], actions=RECLAIMS)),
    eviction(tiers(["gang"], actions=RECLAIMS), "tiers: has none of capacity, proportion"),
    eviction(
        tiers(["proportion"], actions=RECLAIMS),
        "actions: has reclaim, but no Queue",
        queues=(stored_queue("default", reclaimable=False),),
    ),
    eviction(tiers(["priority", "gang"], actions=PREEMPTS), "tiers: has gang beside priority"),
    eviction(tiers(["priority", {"name": "gang", "enablePreemptable": False}], actions=PREEMPTS)),
    examples_for("devices-outside-queues", SET_UP.path)(
        DeviceHolder(2, {GPU: 4 * UNIT}, "default-scheduler"), f"spec.schedulerName: its 2 pods hold {GPU}=4"
    ),
    examples_for("devices-outside-queues", SET_UP.path)(QUEUES.project(OWED)),
]
