"""The advice on Queues, and on the queue that a Job, a PodGroup or a pod names."""

from loadtests.objects import job, pod_group, queue
from tests.builders import (
    ALLOWED,
    GPU,
    MAX_JOBS,
    WITH_HIERARCHY,
    annotated,
    cpus,
    namespace,
    stored,
    stored_queue,
)
from tests.rules.advice.rows import CLUSTER, GONE, HERE, SETTINGS, offered, rows_for
from tests.rules.other_examples import annotated as annotated_pod
from tests.rules.other_examples import cron_job
from tests.rules.queue_examples import CHAIN, LOOP, cpu, guarantee, placed

MEANT, LISTED = r"did you mean (.*)\?", "`kubectl get queues` lists"
DEFAULT = {HERE: "default"}
LOWER = r"lower it to (\w+)"
STRICT = {"volcano_version": (1, 12)}

quantities = rows_for("queue-quantities")
order = rows_for("queue-resource-order")
parent = rows_for("queue-parent", cluster=CHAIN)
nested = rows_for(
    "queue-nested-capability",
    cluster=(stored_queue("a", capability=cpu(8)), stored_queue("b", parent="a", capability=cpu(4))),
)
sums = rows_for(
    "queue-children-sums",
    cluster=(stored_queue("a", deserved=cpu(8)), stored_queue("b", parent="a", deserved=cpu(6))),
)
leaf = rows_for("job-leaf-queue", cluster=CHAIN)
access = rows_for("queue-access")
max_jobs = rows_for("queue-max-jobs")

# Clusters in which "research" is the nearest name to "reserch", and takes no work from this namespace.
UNUSABLE = [
    (stored_queue("research", "Closed"),),
    (stored_queue("research"), stored_queue("x", parent="research")),
    (stored_queue("research", metadata=annotated(ALLOWED, "ml")),),
    (stored_queue("research", parent="org"), stored_queue("org", metadata=annotated(ALLOWED, "ml"))),
    (stored_queue("research", metadata=annotated(MAX_JOBS, "0")),),
]


def _submission_rows(rule, work):
    row = rows_for(rule)
    yield row(work("defualt"), MEANT)
    for cluster in UNUSABLE:
        yield row(work("reserch"), LISTED, DEFAULT, cluster=cluster)
        yield row(work("reserch"), MEANT, cluster=(*cluster, stored_queue("research-2")))
    shut = (stored_queue("q", "Closed"),)
    yield row(work("q"), "open it or use another", DEFAULT, {CLUSTER: (stored_queue("q"),)}, cluster=shut)


def _capped(cap, running):
    jobs = (stored(cpus(1, name=f"j{index}", queue="q")) for index in range(running))
    return (stored_queue("q", metadata=annotated(MAX_JOBS, str(cap))), *jobs)


def _end(count):
    return tuple(stored(cpus(1, name=f"j{index}", queue="q"), "Completed") for index in range(count))


ROWS = [
    *_submission_rows("job-queue-open", lambda name: job(queue=name)),
    *_submission_rows("podgroup-queue-open", lambda name: pod_group(queue=name)),
    *_submission_rows("cronjob-template", lambda name: cron_job(job_spec={"queue": name})),
    *_submission_rows(
        "pod-queue-open", lambda name: annotated_pod({"scheduling.volcano.sh/queue-name": name})
    ),
    # The namespace would send a Job for "default" on to a closed queue.
    rows_for("job-queue-open")(
        job(queue="defualt"),
        LISTED,
        {HERE: "open"},
        cluster=(namespace("default", "shut"), stored_queue("shut", "Closed"), stored_queue("open")),
    ),
    leaf(job(queue="root"), "use one that has no children", {HERE: "c"}),
    leaf(job(queue="a"), "use one that has none", {HERE: "c"}),
    rows_for("podgroup-leaf-queue")(
        pod_group(queue="a"), "use one that has none", {HERE: "c"}, cluster=CHAIN
    ),
    access(
        job(queue="research"),
        "takes work from (.*) only.*ask its administrator, or use another queue",
        DEFAULT,
        {"metadata.namespace": offered},
        cluster=UNUSABLE[2],
    ),
    access(job(queue="research"), "use a queue outside it", DEFAULT, cluster=UNUSABLE[3]),
    access(queue("q", annotated(ALLOWED, " ")), "list namespaces, or remove it", {HERE: "ml"}, {HERE: GONE}),
    access(queue("q", annotated(ALLOWED, "a b")), "a list such as (.*)"),
    access(queue("q", annotated(ALLOWED, "a," * 1001)), r"keep to (\d+)", {HERE: lambda most: "a*," * most}),
    access(
        queue("q", annotated("vc-admission/max-job", "1")),
        r"did you mean (.*)\?",
        {"metadata.annotations": lambda key: {key: "1"}},
    ),
    rows_for("queue-access")(queue("q", annotated("vc-admission/colour", "1")), "remove it", {HERE: GONE}),
    max_jobs(job(queue="q"), "wait for one to end", DEFAULT, {CLUSTER: _end(1)}, cluster=_capped(1, 1)),
    max_jobs(job(queue="q"), r"wait for (\d+) to end", {CLUSTER: _end}, cluster=_capped(2, 4)),
    max_jobs(job(queue="q"), "ask to raise that", {CLUSTER: _capped(1, 0)}, cluster=_capped(0, 0)),
    rows_for("queue-scale-up")(
        queue("q", annotated("vc-admission/scale-up", "yes")),
        'use "true" or "false"',
        {HERE: "true"},
        {HERE: "false"},
    ),
    rows_for("queue-scale-up")(
        queue("q", annotated("vc-admission/scale-up-tolerations", "pool:gpu")), "write a list such as (.*)"
    ),
    rows_for("queue-scale-up")(
        queue("q", annotated("vc-admission/scale-up-tolerations", ",".join(f"pool={n}" for n in range(300)))),
        "keep to 256; a key alone stands for all its values",
        {HERE: "pool"},
    ),
    rows_for("queue-weight")(queue("q", weight=-1), "use (.*)"),
    quantities(queue("q", deserved=cpu(-1)), "use (.*)"),
    quantities(queue("q", capability={GPU: -1}), "use (.*)"),
    quantities(queue("q", capability=cpu(-1)), "more than 0, or remove it", {HERE: "1m"}, {HERE: GONE}),
    quantities(queue("q", capability={"memory": "1GB"}), "such as (.*)"),
    order(queue("q", deserved=cpu(3), capability=cpu("1500m")), LOWER),
    order(queue("q", guarantee=guarantee(2), deserved=cpu(1)), LOWER),
    order(queue("q", guarantee=guarantee(2), capability=cpu(1)), LOWER, settings={"volcano_version": (1, 8)}),
    order(
        queue("q", guarantee=guarantee(3), deserved=cpu(3), capability=cpu(2)),
        f"{LOWER} along with the guarantee",
        {HERE: offered, "spec.guarantee.resource.cpu": offered},
    ),
    order(queue("q", guarantee=guarantee(2)), "set one at least as high", {"spec.deserved": cpu(2)}),
    rows_for("queue-hierarchy")(
        queue("q", placed("root/q", "1")), "one weight for each level", {HERE: "1/1"}
    ),
    rows_for("queue-hierarchy")(
        queue("q", placed("root/e", "1/1")),
        "a path with nothing under it",
        {HERE: "root/f"},
        cluster=(stored_queue("p", metadata=placed("root/e/p", "1/1/1")),),
    ),
    parent(queue("d", parent="d"), "name another, or leave this out", {HERE: "a"}, {HERE: GONE}),
    parent(queue("d", parent="rooot"), MEANT),
    parent(queue("d", parent="reserch"), MEANT, cluster=UNUSABLE[1]),
    parent(
        queue("d", parent="reserch"),
        LISTED,
        DEFAULT,
        cluster=(stored_queue("research", allocated={"pods": "1"}),),
    ),
    parent(
        queue("org", parent="reserch"),
        LISTED,
        DEFAULT,
        old=queue("org"),
        cluster=(stored_queue("org"), stored_queue("research", parent="org")),
    ),
    parent(queue("d", parent="c"), "create it first", {CLUSTER: CHAIN[:1]}, cluster=CHAIN[1:]),
    parent(queue("d", parent="x"), "mend that first", {CLUSTER: (stored_queue("y"),)}, cluster=LOOP),
    parent(
        queue("d", parent="c"),
        r"a parent (\d+) levels higher",
        {HERE: lambda levels: "cba"[levels]},
        settings={"max_queue_depth": 2},
    ),
    rows_for("queue-subtree-depth")(
        queue("a", parent="default"),
        "a parent 1 level higher",
        {HERE: "root"},
        old=queue("a"),
        cluster=CHAIN,
        settings={"max_queue_depth": 3},
    ),
    rows_for("queue-cycle")(
        queue("a", parent="c"),
        "move that one out first",
        {CLUSTER: (stored_queue("c"),)},
        old=queue("a"),
        cluster=CHAIN,
    ),
    nested(
        queue("c", parent="a", capability=cpu(9)),
        LOWER,
        {HERE: offered},
        {CLUSTER: (stored_queue("a", capability=cpu(9)),)},
    ),
    nested(
        queue("a", capability=cpu(3)),
        r"raise it to (\d+)",
        {HERE: offered},
        {CLUSTER: (stored_queue("b", parent="a", capability=cpu(3)),)},
        old=queue("a", capability=cpu(8)),
    ),
    rows_for("queue-tree-stops-scheduler")(
        queue("c", parent="a", capability={GPU: 1}),
        "give it one first",
        {CLUSTER: (stored_queue("a", capability={GPU: 1}),)},
        cluster=(WITH_HIERARCHY, stored_queue("a")),
        settings=STRICT,
    ),
    sums(
        queue("c", parent="a", deserved=cpu(5)),
        r"take (\d+) off the children",
        {HERE: lambda excess: 5 - excess},
        {CLUSTER: lambda excess: (stored_queue("a", deserved=cpu(8 + excess)),)},
    ),
    sums(
        queue("a", deserved=cpu(5)),
        r"take (\d+) off the children",
        {HERE: lambda excess: 5 + excess},
        {CLUSTER: lambda excess: (stored_queue("b", parent="a", deserved=cpu(6 - excess)),)},
        old=queue("a", deserved=cpu(8)),
    ),
    rows_for("queue-root-protection")(
        queue("root", deserved=cpu(2)),
        "--enable-root-queue-protection=false",
        {SETTINGS: {"root_queue_protection": False}},
        old=queue("root"),
    ),
    rows_for("queue-root-capability")(
        queue("root", capability=cpu(8)),
        'leaves out (".*")',
        {HERE: lambda name: {"cpu": 8, name: "1Gi"}},
        cluster=(WITH_HIERARCHY,),
    ),
    rows_for("queue-delete-parent")(
        None, "delete or move them first", {CLUSTER: (stored_queue("b"),)}, old=queue("a"), cluster=CHAIN
    ),
]
