from loadtests.objects import queue
from tests.builders import WITH_HIERARCHY, stored_queue
from tests.rules.examples import examples_for

PATH = "/queues/validate"
SCHEDULER = "system:serviceaccount:volcano-system:volcano-scheduler"
# root -> a -> b -> c
CHAIN = (stored_queue("a"), stored_queue("b", parent="a"), stored_queue("c", parent="b"))
LOOP = (stored_queue("x", parent="y"), stored_queue("y", parent="x"))


def cpu(amount):
    return {"cpu": amount}


def guarantee(amount):
    return {"resource": cpu(amount)}


def placed(path, weights):
    return {"annotations": {"volcano.sh/hierarchy": path, "volcano.sh/hierarchy-weights": weights}}


weight = examples_for("queue-weight", PATH)
quantities = examples_for("queue-quantities", PATH)
order = examples_for("queue-resource-order", PATH)
hierarchy = examples_for(
    "queue-hierarchy", PATH, cluster=(stored_queue("p", metadata=placed("root/e/p", "1/1/1")),)
)
parent = examples_for("queue-parent", PATH, cluster=CHAIN)
cycle = examples_for("queue-cycle", PATH, cluster=CHAIN, old=queue("a"))
subtree = examples_for("queue-subtree-depth", PATH, cluster=(*CHAIN, stored_queue("top")), old=queue("a"))
nested = examples_for(
    "queue-nested-capability",
    PATH,
    cluster=(
        stored_queue("a", capability=cpu(8)),
        CHAIN[1],
        stored_queue("c", parent="b", capability=cpu(4)),
    ),
)
sums = examples_for(
    "queue-children-sums",
    PATH,
    cluster=(stored_queue("a", deserved=cpu(8)), stored_queue("b", parent="a", deserved=cpu(6))),
)
root = examples_for("queue-root-protection", PATH, old=queue("root", deserved=cpu(1)))
delete = examples_for("queue-delete", PATH)
delete_parent = examples_for("queue-delete-parent", PATH, cluster=CHAIN)

EXAMPLES = [
    weight(queue("q", weight=1)),
    weight(queue("q", weight=0), "spec.weight: 0 is too low"),
    weight(queue("q", {"labels": {"a": "b"}}, weight=0, parent="root"), old=queue("q", weight=0)),
    weight(
        queue("q", weight=0, extendClusters=[{"capacity": cpu("200m")}], affinity={"nodeGroupAffinity": {}}),
        old=queue("q", weight=0, extendClusters=[{"capacity": cpu(0.2), "weight": 0}]),
    ),
    weight(queue("q", weight=0, priority=1), old=queue("q", weight=0)),
    weight(queue("q", weight=-1), "spec.weight: -1", old=queue("q", weight=0)),
    quantities(queue("q", capability={"cpu": "0.5", "nvidia.com/gpu": "2000m"})),
    quantities(queue("q", deserved=cpu(-1)), 'spec.deserved["cpu"]: "-1" is negative'),
    quantities(
        queue("q", capability={"nvidia.com/gpu": 0.5}), 'spec.capability["nvidia.com/gpu"]: "0.5" is a'
    ),
    order(queue("q", guarantee=guarantee("1"), deserved=cpu("1000m"), capability=cpu(1))),
    order(
        queue("q", deserved=cpu(3), capability=cpu(2)), 'spec.deserved["cpu"]: 3 is more than the capability'
    ),
    order(queue("q", guarantee=guarantee(2), deserved=cpu(1)), 'spec.guarantee.resource["cpu"]: 2 is more'),
    order(queue("root", guarantee=guarantee(2), deserved=cpu(1)), old=queue("root"), user=SCHEDULER),
    order(
        queue("q", guarantee=guarantee(2)), 'spec.guarantee.resource["cpu"]: has no deserved', advisory=True
    ),
    hierarchy(queue("q", placed("root/e/q", "1/0.5/2"))),
    hierarchy(queue("q", placed("root/q", "1")), 'metadata.annotations["volcano.sh/hierarchy-weights"]: "1"'),
    hierarchy(
        queue("q", placed("root/q", "1/0")), 'metadata.annotations["volcano.sh/hierarchy-weights"]: the'
    ),
    hierarchy(queue("q", placed("root/e", "1/1")), 'metadata.annotations["volcano.sh/hierarchy"]: queue "p"'),
    parent(queue("d", parent="c"), settings={"max_queue_depth": 4}),
    parent(queue("d", parent="c"), "spec.parent: the queue would be 4", settings={"max_queue_depth": 3}),
    parent(queue("d", parent="d"), "spec.parent: a queue can't be its own parent"),
    parent(queue("d", parent="nope"), 'spec.parent: queue "nope" does not exist'),
    parent(queue("d", parent="c"), 'spec.parent: the ancestor "a" does not exist', cluster=CHAIN[1:]),
    parent(queue("d", parent="x"), "spec.parent: its ancestors form a cycle", cluster=LOOP),
    parent(
        queue("d", parent="busy"),
        'spec.parent: queue "busy" has pods',
        cluster=(stored_queue("busy", allocated={"pods": "1"}),),
    ),
    cycle(queue("a", parent="default")),
    cycle(queue("a", parent="c"), 'spec.parent: "c" lies below this queue'),
    cycle(queue("x"), old=queue("x", parent="y"), cluster=LOOP),
    subtree(queue("a", parent="top"), settings={"max_queue_depth": 4}),
    subtree(queue("a", parent="top"), 'spec.parent: this puts "c" 4 levels', settings={"max_queue_depth": 3}),
    nested(queue("d", parent="b", capability={"cpu": 8, "memory": "1Ti"})),
    nested(queue("d", parent="b", capability=cpu(9)), 'spec.capability["cpu"]: 9 is more than the 8 of its'),
    nested(queue("a", capability=cpu(3)), 'spec.capability["cpu"]: 3 is less than the 4', old=queue("a")),
    nested(queue("x", parent="y", capability=cpu(1)), old=queue("x", parent="y"), cluster=LOOP),
    sums(queue("c", parent="a", deserved={"cpu": 2, "nvidia.com/gpu": 0})),
    sums(queue("c", parent="a", deserved=cpu(3)), 'spec.deserved["cpu"]: the children of "a" would have 9'),
    sums(
        queue("a", deserved=cpu(5)),
        'spec.deserved["cpu"]: this queue\'s children have 6',
        old=queue("a", deserved=cpu(8)),
    ),
    sums(queue("a", deserved=cpu(5)), old=queue("a", deserved=cpu(4))),
    sums(
        queue("c", parent="a", guarantee=guarantee(1)),
        'spec.guarantee.resource["cpu"]: the children of "a" would have 1 together, which is more than its 0'
        " (it sets none, which counts as 0)",
    ),
    root(queue("root", deserved=cpu("1000m"), weight=2)),
    root(queue("root", deserved=cpu(2)), "spec.deserved: is fixed for root"),
    root(queue("root", deserved=cpu(2)), user=SCHEDULER),
    root(queue("root", deserved=cpu(2)), "spec.deserved: ", user="system:serviceaccount:team:my-scheduler"),
    root(queue("root", deserved=cpu(2)), settings={"root_queue_protection": False}),
    delete(None, old=stored_queue("q", allocated={"pods": 2})),
    delete(None, 'metadata.name: queue "default" is built in', old=queue("default")),
    delete(
        None,
        'status.allocated.pods: queue "q" still has 2 pods',
        old=stored_queue("q", allocated={"pods": 2}),
        settings={"queue_allocated_pods_check": True},
    ),
    delete_parent(None, old=queue("c", parent="b")),
    delete_parent(None, 'metadata.name: queue "a" has children ("b")', old=queue("a")),
]

stopping = examples_for(
    "queue-tree-stops-scheduler",
    "/queues/validate",
    cluster=(WITH_HIERARCHY, stored_queue("org", capability=cpu(10))),
    settings={"volcano_version": (1, 13)},
)
EXAMPLES += [
    stopping(queue("team", parent="org", capability=cpu(10))),
    stopping(queue("team", parent="org", capability=cpu(20)), settings={}),
    stopping(queue("team", parent="org", capability=cpu(20)), 'spec.capability["cpu"]: 20 is more than'),
    stopping(queue("team", parent="org", deserved=cpu(1)), 'spec.deserved["cpu"]: the children of "org"'),
]
