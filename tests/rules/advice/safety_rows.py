"""The advice of the rules that keep a write from stopping Volcano, or from ending a Job."""

from loadtests.objects import job, pod, pod_group, task
from tests import builders
from tests.builders import MIN_AVAILABLE, QUEUE_NAME, annotated, cpus, group, quota, stored, stored_queue
from tests.rules.advice.rows import CLUSTER, GONE, HERE, rows_for
from tests.rules.safety_examples import (
    BIG,
    BYSTANDER,
    CHILD,
    IN_ORG,
    LEAF,
    NODE,
    SPINE,
    SUSPENDED,
    TREE,
    above,
    deleting,
    guaranteed,
    in_phase,
    member,
    resume,
    running,
    running_pods,
)
from tests.rules.slips_examples import job_template

ENDED = {CLUSTER: (stored(IN_ORG, "Completed"),)}
fatal = rows_for("job-update-fatal")
command = rows_for("command-ends-job")
crashes = rows_for("amount-crashes-scheduler")

ROWS = [
    rows_for("field-types")(job_template(runningEstimate="1d12h"), "write (.*)"),
    rows_for("field-types")(pod_group(minResources={"cpu": "1e1.5"}), "write it like (.*)"),
    rows_for("podgroup-stops-scheduler")(
        group(queue="org"), "use one that has no children", {HERE: "team"}, cluster=TREE
    ),
    rows_for("pod-leaf-queue")(
        pod(metadata=annotated(QUEUE_NAME, "org")),
        "use one that has no children",
        {HERE: "team"},
        cluster=TREE,
    ),
    rows_for("queue-parent-has-work")(
        CHILD,
        "choose another parent, or first move or delete",
        {HERE: "root"},
        ENDED,
        cluster=(*LEAF, IN_ORG),
    ),
    rows_for("queue-parent")(CHILD, "choose another parent", {HERE: "root"}, cluster=(deleting(LEAF[1]),)),
    rows_for("job-queue-open")(
        cpus(1, queue="org"), "use another queue", {HERE: "default"}, cluster=(deleting(LEAF[1]),)
    ),
    rows_for("queue-delete-unfinished")(
        None, "delete it once that work has ended", ENDED, old=LEAF[1], cluster=(IN_ORG,)
    ),
    command(resume(), "have the queue created first", {CLUSTER: LEAF}, cluster=(SUSPENDED,)),
    command(
        resume(),
        "have those moved to another parent first",
        {CLUSTER: (stored_queue("team"),)},
        cluster=(*TREE, SUSPENDED),
    ),
    rows_for("job-budget")(job(metadata=annotated(MIN_AVAILABLE, "half")), "such as (.*)"),
    rows_for("podgroup-budget")(pod_group(metadata=annotated(MIN_AVAILABLE, "half")), "such as (.*)"),
    fatal(
        stored(cpus(5), "Running"),
        "ask for less, or have the quota raised first",
        {"spec": cpus(4)["spec"]},
        {CLUSTER: (quota({"cpu": 5}, {"cpu": 2}),)},
        old=running(2),
        cluster=(quota({"cpu": 4}, {"cpu": 2}),),
    ),
    fatal(
        running_pods(2),
        "keep the old value",
        {HERE: 1},
        old=running_pods(1),
        cluster=(quota({"memory": "1Gi"}),),
    ),
    rows_for("job-too-many-pods")(
        job(tasks=[task(replicas=150_001)]), "keep to (.*)", {f"{HERE}[0].replicas": int}
    ),
    rows_for("queue-guarantee-starves")(
        guaranteed(cpu=16),
        "lower it, or give that queue a guarantee first",
        {"spec": guaranteed(cpu=15)["spec"]},
        cluster=(NODE, BYSTANDER),
    ),
    crashes(pod_group(minResources={"cpu": -1}), "use (.*)"),
    crashes(pod_group(minResources={"cpu": "1e16"}), "ask for less", {HERE: 1}),
    rows_for("gang-blocks-cluster")(
        in_phase(pod_group(**BIG), "Inqueue"), "ask for less", {HERE: {"cpu": 16}}, cluster=(NODE,)
    ),
    rows_for("hypernode-ignored-member")(
        member("HyperNode", builders.regex("rack")),
        "name each with exactMatch",
        {"spec.members[0].selector": {"exactMatch": {"name": "rack-2"}}},
    ),
    rows_for("hypernode-tree")(
        above("rack", "spine", "leaf"), "remove this member", {"spec.members[0]": GONE}, cluster=SPINE
    ),
    rows_for("hypernode-tree")(
        above("second", "rack"), "take it out of", {CLUSTER: (above("row", "leaf"),)}, cluster=SPINE
    ),
    rows_for("hypernode-members")(
        member("Node", builders.regex("")), "such as (.*)", settings={"volcano_version": (1, 13)}
    ),
]
