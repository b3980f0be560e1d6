"""Cases for Queues."""

from loadtests.objects import queue
from tests.builders import GPU, HIERARCHY, SCHEDULER, WEIGHTS, labelled, stored_queue, with_spec
from tests.cases.model import BOTH, NEW, OLD, Ask, Case
from tests.cases.scenes import FLAGGED, FLAT, TREE

_STORED = TREE.stored("Queue")


def _case(name, ask, scene, on, differs):
    """Volcano 1.8 has no trees."""
    return Case(name, ask, scene, on or (BOTH if scene is FLAT else (NEW,)), differs)


def defaults(name, obj, differs=""):
    return Case(f"queue defaults: {name}", Ask("/queues/mutate", obj), FLAT, BOTH, differs)


def create(name, scene=FLAT, metadata=None, *, on=(), differs="", **spec):
    return _case(
        f"queue: {name}", Ask("/queues/validate", queue("new", metadata, **spec)), scene, on, differs
    )


def update(name, target, scene=FLAT, *, user="admin", differs="", **spec):
    ask = Ask("/queues/validate", labelled(with_spec(_STORED[target], **spec)), _STORED[target], user)
    return _case(f"queue update: {name}", ask, scene, (), differs)


def delete(name, target, scene=FLAT, *, differs=""):
    ask = Ask("/queues/validate", None, _STORED.get(target) or stored_queue(target))
    return _case(f"queue delete: {name}", ask, scene, (), differs)


def path(levels, weights):
    return {"annotations": {HIERARCHY: levels, WEIGHTS: weights}}


def cpus(capability=None, deserved=None, guarantee=None):
    amounts = {"capability": capability, "deserved": deserved}
    spec = {field: {"cpu": amount} for field, amount in amounts.items() if amount}
    return spec | ({"guarantee": {"resource": {"cpu": guarantee}}} if guarantee else {})


CASES = [
    defaults("weight 0", queue("new", weight=0)),
    defaults("everything set", queue("new", weight=3, reclaimable=False)),
    defaults("a path outside root", queue("new", path("eng/api", "2/1"))),
    defaults("a path under root", queue("new", path("root/sci", "1/2"))),
    defaults("a path that starts like root", queue("new", path("rootless/a", "1/2")), "rootless-hierarchy"),
    defaults("no spec", {k: v for k, v in queue("new").items() if k != "spec"}, "queue-without-spec"),
    create("plain"),
    create("negative weight on 1.8", weight=-1, on=(OLD,)),
    create("negative weight", weight=-1, on=(NEW,), differs="queue-weight"),
    create("negative capability", **cpus("-1")),
    create("half a GPU", capability={GPU: "500m"}),
    create("1Ei GPUs", TREE, capability={GPU: "1Ei"}, differs="huge-amount-admitted"),
    create("1Ei CPUs under a limit", TREE, parent="org", **cpus("1Ei"), differs="huge-amount-refused"),
    create("half a CPU", **cpus("500m")),
    create("guarantee, deserved and capability equal", TREE, **cpus("2", "2000m", "2")),
    create("deserved above capability", TREE, **cpus("2", "2001m")),
    create("guarantee above deserved", TREE, **cpus(None, "1", "2")),
    create("guarantee above capability", **cpus("1", None, "2")),
    create("guarantee alone on 1.8", **cpus("4", None, "2"), on=(OLD,)),
    create("guarantee alone", **cpus("4", None, "2"), on=(NEW,), differs="guarantee-without-deserved"),
    create("a path", metadata=path("root/sci", "1/0.5")),
    create("too few weights", metadata=path("root/sci", "1")),
    create("a weight of 0", metadata=path("root/sci", "1/0")),
    create("weights in Go's syntax", metadata=path("root/sci", "1_0/0x1p2")),
    create("a path above another", metadata=path("root/eng", "1/2")),
    create("a path that starts like another", metadata=path("root/en", "1/2"), on=(NEW,)),
    create(
        "a path that starts like another on 1.8",
        metadata=path("root/en", "1/2"),
        on=(OLD,),
        differs="hierarchy-text-prefix",
    ),
    create("under a parent", TREE, parent="org"),
    create("under itself", TREE, parent="new"),
    create("under a missing parent", TREE, parent="absent"),
    create("under a missing ancestor", TREE, parent="orphan"),
    create("under a leaf with pods", TREE, parent="busy"),
    create("under a closed parent", TREE, parent="closed"),
    create("under a parent with a negative amount", TREE, parent="in-debt"),
    create("at depth 5", TREE, parent="level-4"),
    create("at depth 6", TREE, parent="level-5"),
    create("past a lower depth limit", FLAGGED, parent="dept"),
    create("capability above its parent's", TREE, parent="org", **cpus("17")),
    create("capability of its grandparent", TREE, parent="dept", **cpus("16")),
    create("capability above its grandparent's", TREE, parent="dept", **cpus("17")),
    create("capability that no ancestor limits", TREE, parent="org", capability={"memory": "1Ti"}),
    create("deserved that fills its parent", TREE, parent="org", **cpus(None, "2")),
    create("deserved that overfills its parent", TREE, parent="org", **cpus(None, "3")),
    create("guarantee that overfills its parent", TREE, parent="org", **cpus(None, "2", "2")),
    create("deserved that its parent lacks", TREE, parent="org", deserved={GPU: "1"}),
    create(
        "deserved of a kubernetes.io resource", TREE, parent="org", deserved={"kubernetes.io/batch-cpu": "1"}
    ),
    create("deserved of an uncounted resource", TREE, parent="org", deserved={"count/pods": "1"}),
    create(
        "0 of what its parent lacks",
        TREE,
        parent="org",
        deserved={GPU: "0"},
        differs="children-sum-to-nothing",
    ),
    update("weight", "research", weight=2),
    update("a closed queue", "closed", weight=2),
    update("a closing queue", "closing", weight=2, differs="closing-or-unknown-queue"),
    update("a label beside an old fault", "faulty", TREE, differs="unchanged-spec"),
    update("the controller sets the parent", "faulty", TREE, parent="root", differs="unchanged-spec"),
    update("weight beside an old fault", "faulty", TREE, weight=2, differs="old-fault"),
    _case(
        "queue update: a path that loses its root",
        Ask("/queues/validate", queue("new", path("apart", "2")), queue("new", path("root/apart", "1/2"))),
        FLAT,
        BOTH,
        "queue-update-loss",
    ),
    update("a move", "research", TREE, parent="org"),
    update("a move under its child", "idle", TREE, parent="idle-child", differs="queue-cycle"),
    update("a move under itself", "research", TREE, parent="research"),
    update("root under another queue", "root", TREE, parent="research", differs="queue-cycle"),
    update("capability below a descendant's", "org", TREE, capability={"cpu": "7"}, deserved={"cpu": "7"}),
    update("deserved below its children's", "org", TREE, deserved={"cpu": "5"}),
    update("weight of an orphan", "orphan", TREE, weight=2),
    update("resources of an orphan", "orphan", TREE, **cpus("1"), differs="old-fault"),
    update("root's capability", "root", **cpus("100")),
    update("root's capability, unprotected", "root", FLAGGED, **cpus("100")),
    update("root's deserved", "root", TREE, **cpus(None, "100")),
    update(
        "root's deserved, by the scheduler",
        "root",
        TREE,
        user=SCHEDULER,
        **cpus(None, "100"),
        differs="scheduler-updates-root",
    ),
    update("root's capability, by the scheduler", "root", TREE, user=SCHEDULER, **cpus("100")),
    delete("plain", "web"),
    delete("with unfinished work", "research", differs="queue-delete-unfinished"),
    delete("default", "default"),
    delete("root", "root"),
    delete("with children", "org", TREE),
    delete("with pods", "busy"),
    delete("with pods, checked", "busy", FLAGGED),
    delete("not cached yet", "fresh", differs="delete-uncached-queue"),
]
