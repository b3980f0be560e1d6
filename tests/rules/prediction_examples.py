"""Examples and advice of the warnings on topology, units, templates, and operators' PodGroups."""

from loadtests.objects import queue
from tests.builders import (
    QUEUE_NAME,
    cpus,
    group,
    job_of,
    quota,
    scheduler,
    stored,
    stored_queue,
    with_spec,
    workers,
)
from tests.rules.advice.rows import CLUSTER, GONE, HERE, rows_for
from tests.rules.capacity.placement import machine, stored_guarantee
from tests.rules.examples import examples_for
from tests.rules.other_examples import cron_job
from tests.rules.slips_examples import job_template
from tests.workloads import BUILT_IN_KINDS, MIN_MEMBER, deployment, path_of, ray, spark, training_job

JOBS, GROUPS, QUEUES = "/jobs/validate", "/podgroups/validate", "/queues/validate"
USUAL = ("gang", "predicates", "proportion")
PLAIN, AWARE = scheduler(*USUAL), scheduler(*USUAL, "network-topology-aware", "nodegroup")


def rack(name, *selectors, tier=1, of="Node"):
    members = [{"type": of, "selector": selector} for selector in selectors]
    spec = {"tier": tier, "tierName": "rack" if tier == 1 else "spine", "members": members}
    return {
        "apiVersion": "topology.volcano.sh/v1alpha1",
        "kind": "HyperNode",
        "metadata": {"name": name},
        "spec": spec,
    }


def named(name):
    return {"exactMatch": {"name": name}}


def like(pattern):
    return {"regexMatch": {"pattern": pattern}}


def within(tier, mode="hard"):
    return {"mode": mode, "highestTierName" if isinstance(tier, str) else "highestTierAllowed": tier}


def pair(tier=1, mode="hard"):
    """Two pods, which need a node each."""
    return cpus(2, 3, networkTopology=within(tier, mode))


def partitioned(size):
    policy = {"totalPartitions": 2 // size, "partitionSize": size, "networkTopology": within(1)}
    return job_of(workers(2, {"cpu": 3}) | {"partitionPolicy": policy})


NODES = tuple(machine(name, {"row": "a"}, cpu=4) for name in ("n-1", "n-2"))
SPINE = rack("spine", named("r1"), named("r2"), tier=2, of="HyperNode")
RACKS = (*NODES, rack("r1", named("n-1")), rack("r2", named("n-2")), SPINE)
TOO_LARGE = "spec.networkTopology: no HyperNode up to tier 1 can hold the 2 pods of its gang"
TIER = "volcano.sh/network-topology-highest-tier"
fits = examples_for("gang-fits-hypernode", JOBS, cluster=(*RACKS, AWARE))
dropped = examples_for("topology-ignored", JOBS, cluster=(*RACKS, AWARE))

AFFINE = queue(
    "research", affinity={"nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": ["a"]}}
)
affinity = examples_for("queue-affinity-ignored", QUEUES, cluster=(PLAIN,))

MEMORY = 'spec.tasks[0].template.spec.containers[0].resources.requests["memory"]'
unit = examples_for("memory-unit", JOBS)


def with_memory(amount):
    return job_of(workers(1, {"memory": amount}))


def warned(rule, obj, *finds, **details):
    """An example of a workload or a template, which is only ever warned."""
    return examples_for(rule, path_of(obj), advisory=rule in CAN_REFUSE)(obj, *finds, **details)


CAN_REFUSE = ("fits-queue", "fits-beside-guarantees", "gang-fits-hypernode", "pod-fits-node", "memory-unit")
SMALL = (stored_queue("small", capability={"cpu": 4}),)
SIX_CPUS = {"tasks": [workers(3, {"cpu": 2})], "queue": "small"}


def rolling(gang=4, replicas=4, **strategy):
    return with_spec(deployment(replicas=replicas, own={MIN_MEMBER: str(gang)}), strategy=strategy)


def waiting_launcher(**policy):
    return with_spec(
        training_job("MPIJob", "v2beta1", **policy), launcherCreationPolicy="WaitForWorkersReady"
    )


def with_executors(count, **spec):
    return with_spec(spark("small"), executor={"instances": count, "cores": 1}, **spec)


TWO_AT_A_TIME = stored_queue("two", capability={"cpu": 2})
headroom = examples_for("quota-headroom", JOBS)
FIRST_TWO = (
    stored(cpus(1, 2, name="first", queue="two"), "Running", running=1),
    stored(cpus(1, 2, name="second", queue="two")),
)
NO_ROOM = "spec.tasks: needs requests.cpu=2"

EXAMPLES = [
    fits(pair(), TOO_LARGE),
    fits(pair("rack"), TOO_LARGE),
    *(fits(job) for job in (pair(2), pair(3), pair("spine"), pair("rak"), pair(mode="soft"))),
    fits(cpus(2, 2, networkTopology=within(1))),
    fits(pair(), cluster=(*RACKS, PLAIN)),
    fits(pair(), TOO_LARGE, cluster=(*RACKS, PLAIN), settings={"volcano_version": (1, 13)}),
    fits(pair(), cluster=(*NODES, AWARE)),
    fits(pair(), TOO_LARGE, cluster=(*NODES, AWARE, rack("r1", like("^n-[1]$")))),
    *(
        fits(pair(), cluster=(*NODES, AWARE, rack("r1", selector)))
        # The last two are not evaluated, and so may hold any node.
        for selector in (
            like(r"n-\d+"),
            {"labelMatch": {"matchLabels": {"row": "a"}}},
            like("(x+)+$"),
            like(r"\pL"),
        )
    ),
    fits(partitioned(1)),
    fits(
        partitioned(2),
        "spec.tasks[0].partitionPolicy.networkTopology: no HyperNode up to tier 1 can hold the 2",
    ),
    fits(group(minResources={"cpu": 5}, networkTopology=within(1)), "spec.networkTopology: no", path=GROUPS),
    fits(group(minResources={"cpu": 4}, networkTopology=within(1)), path=GROUPS),
    warned(
        "gang-fits-hypernode",
        deployment(cpu=3, own={MIN_MEMBER: "2"}, annotations={TIER: "1"}),
        f'spec.template.metadata.annotations["{TIER}"]: no HyperNode',
        cluster=(*RACKS, AWARE),
    ),
    dropped(pair("rack")),
    dropped(
        pair("rak"), 'spec.networkTopology.highestTierName: no HyperNode has the tier name "rak", so the'
    ),
    dropped(pair(), "spec.networkTopology: the scheduler lacks the plugin", cluster=(*RACKS, PLAIN)),
    dropped(pair(), "spec.networkTopology: unless the scheduler has the plugin", cluster=()),
    dropped(pair(), cluster=RACKS),
    dropped(pair(), cluster=(PLAIN,), settings={"volcano_version": (1, 13)}),
    affinity(AFFINE, "spec.affinity: the scheduler lacks the plugin nodegroup, so it ignores this"),
    affinity(AFFINE, cluster=(AWARE,)),
    affinity(AFFINE, old=AFFINE),
    affinity(queue("research", affinity={"nodeGroupAffinity": {}})),
    unit(with_memory("512m"), f'{MEMORY}: "512m" is in thousandths of a byte'),
    unit(with_memory(8), f'{MEMORY}: "8" is in bytes'),
    # The second is how Kubernetes writes 1.2Gi.
    *(unit(with_memory(amount)) for amount in ("512Mi", "1288490188800m", "512M", "0", 2**30)),
    unit(queue("q", capability={"memory": "512m"}), 'spec.capability["memory"]: "512m" is in', path=QUEUES),
    warned("memory-unit", spark(memory="512m")),
    warned(
        "fits-queue",
        cron_job(job_spec=SIX_CPUS),
        'spec.jobTemplate.spec.minAvailable: the smallest gang (3 pods) needs cpu=6, and queue "small" allows'
        " 4",
        cluster=SMALL,
    ),
    warned("fits-queue", job_template(**SIX_CPUS), "spec.minAvailable: the smallest gang", cluster=SMALL),
    warned("pod-fits-node", job_template(tasks=[workers(1, {"cpu": 5})]), "spec.tasks[0]", cluster=NODES),
    warned("fits-queue", with_executors(3), cluster=SMALL),
    warned(
        "fits-queue",
        with_executors(4),
        "spec.executor.instances: the operator reserves room for its driver and 4 executors together, which"
        " is cpu=5",
        cluster=SMALL,
    ),
    warned("fits-queue", with_executors(4, mode="client"), cluster=SMALL),
    warned("fits-queue", with_executors(4, batchScheduler=""), "spec.executor.instances", cluster=SMALL),
    warned(
        "fits-queue",
        with_executors(9, batchSchedulerOptions={"queue": "small", "resources": {"cpu": 2}}),
        cluster=SMALL,
    ),
    warned(
        "fits-queue",
        training_job(queue="small", minResources={"cpu": 5}),
        "spec.runPolicy.schedulingPolicy.minResources: this asks for cpu=5",
        cluster=SMALL,
    ),
    warned("gang-needs-scale-up", training_job(minResources={"cpu": 9}), "spec.runPolicy", cluster=NODES),
    warned(
        "fits-beside-guarantees",
        training_job(minResources={"cpu": 5}),
        "spec.runPolicy",
        cluster=(*NODES, stored_guarantee(cpu=4)),
    ),
    warned(
        "fits-queue",
        ray("RayJob", "small", replicas=3),
        "spec.rayClusterSpec: with the submitter",
        cluster=SMALL,
    ),
    warned(
        "fits-queue", with_spec(ray("RayJob", "small", replicas=3), submissionMode="HTTPMode"), cluster=SMALL
    ),
    warned("fits-queue", ray("RayCluster", "small", replicas=3), cluster=SMALL),
    warned("workload-gang", rolling(), "spec.strategy: a rollout makes 2 new pods at a time"),
    warned("workload-gang", rolling(2, 2), "spec.strategy: a rollout makes 1 new pod at a time"),
    warned("workload-gang", rolling(2)),
    warned("workload-gang", rolling(type="Recreate")),
    *(warned("workload-gang", rolling(rollingUpdate={"maxSurge": surge})) for surge in ("100%", "51%", 3)),
    warned("workload-gang", waiting_launcher(), "spec.launcherCreationPolicy: the launcher is made only"),
    warned("workload-gang", waiting_launcher(minAvailable=2)),
    *(
        warned(
            "workload-ignored-annotation", build(queue="default", schedulerName="default-scheduler"), "spec."
        )
        for build in BUILT_IN_KINDS
    ),
    warned(
        "workload-ignored-annotation", deployment(own={QUEUE_NAME: "a"}, schedulerName=""), "spec.template"
    ),
    warned("workload-ignored-annotation", deployment(queue="default", schedulerName="volcano-gpu")),
    warned("workload-queue-fixed", training_job(queue="b"), "spec.runPolicy", old=training_job(queue="a")),
    warned("workload-queue-fixed", ray(queue="b"), "metadata.labels", old=ray(queue="a")),
    warned("workload-queue-fixed", ray(queue="default"), old=ray()),
    warned("workload-queue-fixed", deployment(queue="b"), old=deployment(queue="a")),
    warned("fits-queue", training_job(queue="small", cpu=2), old=training_job(cpu=2), cluster=SMALL),
    headroom(
        cpus(1, 2, queue="two"),
        cluster=(TWO_AT_A_TIME, *FIRST_TWO, quota({"requests.cpu": 5}, {"requests.cpu": 2})),
    ),
    headroom(
        cpus(1, 2, queue="two"),
        cluster=(TWO_AT_A_TIME, *FIRST_TWO, quota({"requests.cpu": 2}, {"requests.cpu": 2})),
    ),
    # Pods outside the queue use so much that the queue's turn comes too soon.
    headroom(
        cpus(1, 2, queue="two"),
        NO_ROOM,
        cluster=(TWO_AT_A_TIME, *FIRST_TWO[:1], quota({"requests.cpu": 5}, {"requests.cpu": 6})),
    ),
    headroom(
        cpus(1, 2, queue="two"),
        NO_ROOM,
        cluster=(TWO_AT_A_TIME, quota({"requests.cpu": 3}, {"requests.cpu": 2})),
    ),
]

dropped_row = rows_for("topology-ignored", cluster=(*RACKS, AWARE))
gang_row = rows_for("workload-gang")

ROWS = [
    rows_for("gang-fits-hypernode", cluster=(*RACKS, AWARE))(
        pair(),
        "allow a higher tier, or ask for fewer or smaller pods",
        {f"{HERE}.highestTierAllowed": 2},
        {"spec.tasks[0].replicas": 1, "spec.tasks[0].minAvailable": 1, "spec.minAvailable": 1},
    ),
    dropped_row(cpus(1, networkTopology=within("rak")), r"did you mean (.*)\?"),
    dropped_row(cpus(1, networkTopology=within("x")), "use a tierName of", {HERE: "rack"}),
    dropped_row(pair(2), "have the plugin added", {CLUSTER: (AWARE,)}, {HERE: GONE}, cluster=(*RACKS, PLAIN)),
    rows_for("queue-affinity-ignored")(AFFINE, "have the plugin added", {CLUSTER: (AWARE,)}, {HERE: GONE}),
    *(rows_for("memory-unit")(with_memory(amount), "write (.*)") for amount in ("512m", "8")),
    gang_row(
        rolling(),
        "write rollingUpdate.maxSurge: 100%, or type: Recreate",
        {f"{HERE}.rollingUpdate.maxSurge": "100%"},
        {f"{HERE}.type": "Recreate"},
    ),
    gang_row(
        waiting_launcher(),
        r"use AtStartup, or write runPolicy.schedulingPolicy.minAvailable: (\d+)",
        {HERE: "AtStartup"},
        {"spec.runPolicy.schedulingPolicy.minAvailable": int},
    ),
    rows_for("workload-ignored-annotation")(deployment(queue="default", schedulerName=""), "write (.*)"),
    rows_for("workload-queue-fixed", cluster=SMALL)(
        training_job(queue="small"),
        "write the old queue back, and submit new work to the other",
        {"spec.runPolicy.schedulingPolicy.queue": "default"},
        old=training_job(queue="default"),
    ),
]
