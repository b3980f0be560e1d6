"""Examples for the rules that keep a write from stopping Volcano, or from ending a Job."""

from loadtests.objects import job, pod, pod_group, queue, task
from tests import builders
from tests.builders import (
    CLAIM,
    CONTROLLER,
    GPU,
    GROUP_NAME,
    MAX_JOBS,
    MAX_UNAVAILABLE,
    MIN_AVAILABLE,
    QUEUE_NAME,
    WITH_HIERARCHY,
    annotated,
    by_class,
    cpus,
    cron_job,
    gpus,
    group,
    job_flow,
    job_of,
    limit_range,
    namespace,
    node,
    own_group,
    quota,
    sized,
    stored,
    stored_queue,
    workers,
)
from tests.rules.examples import AUDIT, examples_for
from tests.rules.slips_examples import job_template
from tests.workloads import ray

JOBS, GROUPS, QUEUES, PODS = (f"/{kind}/validate" for kind in ("jobs", "podgroups", "queues", "pods"))
OLD = {"volcano_version": (1, 8)}
TREE = (WITH_HIERARCHY, stored_queue("org"), stored_queue("team", parent="org"))
LEAF = (WITH_HIERARCHY, stored_queue("org"))
IN_ORG = stored(cpus(1, queue="org"))
SUSPENDED = stored(IN_ORG, "Aborted")
CHILD = queue("team", parent="org")
NODE = node(cpu=16, **{GPU: 8})
BYSTANDER = stored(cpus(1), "Running")
ENDS = "Volcano would terminate the Job after this update: "
FULL = (stored_queue("q", metadata=annotated(MAX_JOBS, "1")), stored(cpus(1, name="first", queue="q")))
KUBERAY = "system:serviceaccount:ray-system:operator"


def in_phase(obj, phase):
    return obj | {"status": {"phase": phase}}


def running(replicas, **spec):
    return stored(cpus(replicas, minAvailable=1, **spec), "Running", running=replicas)


def running_pods(*counts, **pod):
    tasks = [workers(count, {"cpu": 1}, name=f"t{index}", **pod) for index, count in enumerate(counts)]
    return stored(job_of(*tasks, minAvailable=1), "Running", running=sum(counts))


def priority_class(name):
    return {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": name},
        "value": 1,
    }


def guaranteed(name="hoard", parent="root", **amounts):
    return queue(name, parent=parent, guarantee={"resource": amounts}, deserved=amounts)


def resume(target=SUSPENDED, action="ResumeJob"):
    return builders.command(action, target)


def deleting(obj):
    return obj | {"metadata": obj["metadata"] | {"deletionTimestamp": "2030-01-01T00:00:00Z"}}


def ray_job(queue_name="q", **spec):
    cluster = ray(queue=queue_name)
    return cluster | {"kind": "RayJob", "spec": {"rayClusterSpec": cluster["spec"], **spec}}


def owned(obj, api_version, kind, name):
    owner = {"apiVersion": api_version, "kind": kind, "name": name, "uid": builders.UID, "controller": True}
    return obj | {"metadata": obj["metadata"] | {"namespace": "default", "ownerReferences": [owner]}}


RAY_GROUP = owned(
    pod_group(f"ray-{ray_job()['metadata']['name']}-pg", queue="q"),
    "ray.io/v1",
    "RayJob",
    ray_job()["metadata"]["name"],
)
BATCH_GROUP = owned(pod_group(f"podgroup-{builders.UID}", queue="q"), "batch/v1", "Job", "demo")
RAN = {"phase": "Pending", "conditions": [{"type": "Scheduled", "status": "True"}]}


def member(kind, selector):
    obj = builders.hyper_node(selector)
    obj["spec"]["members"][0]["type"] = kind
    return obj


def above(name, *children):
    obj = builders.hyper_node(*({"exactMatch": {"name": child}} for child in children))
    for each in obj["spec"]["members"]:
        each["type"] = "HyperNode"
    return obj | {"metadata": {"name": name}}


def repaired(**spec):
    return builders.defaulted_job(**{"plugins": {"pytorch": [], "svc": []}, **spec})


types = examples_for("field-types", GROUPS)
stops = examples_for("podgroup-stops-scheduler", GROUPS, cluster=TREE)
stray = examples_for("pod-leaf-queue", PODS, cluster=TREE)
first_child = examples_for("queue-parent-has-work", QUEUES)
command = examples_for("command-ends-job", "/commands/validate")
fatal = examples_for("job-update-fatal", JOBS, old=running(2), cluster=(quota({"cpu": 4}, {"cpu": 3}),))
starves = examples_for("queue-guarantee-starves", QUEUES, cluster=(NODE, BYSTANDER))
crashes = examples_for("amount-crashes-scheduler", GROUPS)
blocks = examples_for("gang-blocks-cluster", GROUPS, cluster=(NODE,))
too_many = examples_for("job-too-many-pods", JOBS)
budget = examples_for("job-budget", JOBS)
group_budget = examples_for("podgroup-budget", GROUPS)
ignored = examples_for("hypernode-ignored-member", "/hypernodes/validate")
SPINE = (above("spine", "row"), above("row", "rack"))
topology = examples_for("hypernode-tree", "/hypernodes/validate", cluster=SPINE)
immutable = examples_for("job-immutable", JOBS)
BIG = {"minResources": {"cpu": 20}}
RESERVES = "spec.minResources: the scheduler would reserve cpu=20"
PAST = "is past what the scheduler can count"


def cap(path):
    return examples_for("queue-max-jobs", f"/{path}/validate", cluster=(*FULL, job_template("a", queue="q")))


EXAMPLES = [
    types(pod_group(minResources={"cpu": "1e1.5"}), 'spec.minResources["cpu"]: "1e1.5" is not a quantity'),
    # PodGroups in a queue that has children.
    stops(group(queue="team")),
    stops(group(queue="org"), 'spec.queue: queue "org" holds other queues'),
    stops(in_phase(group(queue="root"), "Completed"), 'spec.queue: queue "root" holds other queues'),
    stops(own_group(IN_ORG, queue="org"), "spec.queue: ", cluster=(*TREE, IN_ORG), user=CONTROLLER),
    stops(group(queue="org"), "spec.queue: ", old=group(queue="team")),
    stops(group(queue="team"), old=group(queue="org")),
    stops(group(queue="org"), cluster=TREE[1:]),
    stray(pod(metadata=annotated(QUEUE_NAME, "team"))),
    stray(pod(metadata=annotated(QUEUE_NAME, "root")), f'metadata.annotations["{QUEUE_NAME}"]: queue "root"'),
    first_child(CHILD, cluster=LEAF),
    first_child(CHILD, cluster=(*LEAF, stored(IN_ORG, "Completed"))),
    first_child(CHILD, cluster=(*LEAF[1:], IN_ORG)),
    first_child(CHILD, cluster=(*LEAF, IN_ORG, stored_queue("elder", parent="org"))),
    first_child(
        CHILD,
        'spec.parent: queue "org" holds 1 unfinished Job, so',
        cluster=(*LEAF, IN_ORG, own_group(IN_ORG, queue="org")),
    ),
    first_child(
        CHILD,
        'spec.parent: queue "org" holds 1 unfinished Job',
        cluster=(*LEAF, SUSPENDED),
        old=queue("team"),
    ),
    first_child(
        CHILD,
        'spec.parent: queue "org" holds 1 PodGroup',
        cluster=(*LEAF, in_phase(group(queue="org"), "Completed")),
    ),
    first_child(
        CHILD, "spec.parent: ", cluster=(*LEAF, namespace("default", "org"), stored(cpus(1), "Aborted"))
    ),
    examples_for("queue-parent", QUEUES)(
        CHILD, 'spec.parent: queue "org" is being', cluster=(deleting(LEAF[1]),)
    ),
    examples_for("job-queue-open", JOBS)(
        IN_ORG, 'spec.queue: queue "org" is being', cluster=(deleting(LEAF[1]),)
    ),
    command(resume(), cluster=(*LEAF, SUSPENDED)),
    command(resume(), cluster=(*TREE[1:], SUSPENDED)),
    command(resume(action="TerminateJob"), cluster=(*TREE, SUSPENDED)),
    command(resume(), cluster=TREE),
    command(resume(), 'target.name: queue "org" holds other queues', cluster=(*TREE, SUSPENDED)),
    command(resume(action="RestartJob"), 'target.name: queue "org" does not exist', cluster=(IN_ORG,)),
    # What the controller makes for a Job.
    *(
        examples_for(rule, PODS, user=CONTROLLER, settings=settings)(
            pod(metadata={"annotations": {GROUP_NAME: "unseen", MIN_AVAILABLE: "100%", MAX_UNAVAILABLE: "0"}})
        )
        for rule, settings in (("pod-budget-in-group", {}), ("pod-group-exists", OLD))
    ),
    budget(job(metadata={"annotations": {MAX_UNAVAILABLE: "0", MIN_AVAILABLE: "100%"}})),
    budget(
        job(metadata=annotated(MIN_AVAILABLE, "half")), f'metadata.annotations["{MIN_AVAILABLE}"]: "half"'
    ),
    group_budget(pod_group(metadata=annotated(MAX_UNAVAILABLE, "50%"))),
    group_budget(
        pod_group(metadata=annotated(MIN_AVAILABLE, "half")),
        f'metadata.annotations["{MIN_AVAILABLE}"]: "half"',
    ),
    # Updates that end a Job.
    fatal(running(3)),
    fatal(
        running(4), f'spec.tasks[0].replicas: {ENDS}its new pods need cpu=2, and quota "team" has 1 of its 4'
    ),
    fatal(running(5), old=running(6)),
    fatal(running(4), old=stored(running(2), "Pending")),
    fatal(running(5), "spec.tasks[0].replicas: ", old=stored(running(2), "Aborted")),
    fatal(running(9), old=stored(running(2), "Completed")),
    fatal(running_pods(0, 3), "spec.tasks[1].replicas: ", old=running_pods(2, 1)),
    fatal(running(2, priorityClassName="urgnet"), f'spec.priorityClassName: {ENDS}PriorityClass "urgnet"'),
    fatal(running(2, priorityClassName="urgnet"), settings=OLD),
    fatal(running(2, priorityClassName="urgent"), cluster=(priority_class("urgent"),)),
    fatal(running(1, priorityClassName="gone"), old=running(2, priorityClassName="gone")),
    fatal(
        running(3, priorityClassName="gone"),
        "spec.priorityClassName: ",
        old=running(2, priorityClassName="gone"),
    ),
    fatal(
        running(2, priorityClassName="urgent"),
        f"spec.priorityClassName: {ENDS}its new pods need cpu=2",
        cluster=(priority_class("urgent"), quota({"cpu": 1}, scopeSelector=by_class("In", "urgent"))),
    ),
    *(
        fatal(
            running_pods(1, **fields),
            f"spec.tasks[0].{field}",
            old=running_pods(0, **fields),
            cluster=cluster,
        )
        for field, fields, cluster in (
            ("template.spec.serviceAccountName", {"serviceAccountName": "gone"}, ()),
            ("template.spec.runtimeClassName", {"runtimeClassName": "gone"}, ()),
            ("template.spec.containers[0]", {}, (limit_range(min={"cpu": 2}, default={"cpu": 2}),)),
            ("replicas", {}, (quota({"memory": "1Gi"}),)),
        )
    ),
    too_many(job(tasks=[task(replicas=150_000)])),
    too_many(job(tasks=[task(replicas=2**31 - 1)], minAvailable=1), "spec.tasks: have 2147483647 replicas"),
    # Guarantees.
    starves(guaranteed(cpu=15)),
    starves(
        guaranteed(cpu=16), 'spec.guarantee.resource["cpu"]: 16 would leave queue "default" none of the 16'
    ),
    starves(guaranteed(cpu=500), "spec.guarantee", cluster=(NODE, group())),
    starves(guaranteed(cpu=500), cluster=(NODE, stored(BYSTANDER, "Completed"))),
    starves(guaranteed(cpu=500), cluster=(NODE, stored(cpus(1, queue="hoard")), stored_queue("hoard"))),
    starves(guaranteed(cpu=500), cluster=(NODE, BYSTANDER, guaranteed("default", cpu=1))),
    starves(guaranteed(cpu=400), old=guaranteed(cpu=500)),
    starves(guaranteed(cpu=500), cluster=(BYSTANDER,)),
    starves(guaranteed(pods=500)),
    starves(guaranteed(**{GPU: 8})),
    starves(guaranteed(**{GPU: 8}), "spec.guarantee", cluster=(NODE, stored(gpus(1), "Running"))),
    starves(guaranteed(cpu=500), cluster=(NODE, BYSTANDER, WITH_HIERARCHY)),
    starves(
        guaranteed(parent="org", cpu=4),
        'spec.guarantee.resource["cpu"]: 4 would leave queue "team" none of the 4',
        cluster=(NODE, *TREE, stored_queue("org", capability={"cpu": 4}), stored(cpus(1, queue="team"))),
    ),
    starves(guaranteed(cpu=16), cluster=(NODE,), settings=OLD),
    starves(
        guaranteed(cpu=17), 'spec.guarantee.resource["cpu"]: 17 is more than', cluster=(NODE,), settings=OLD
    ),
    starves(guaranteed(pods=111), "spec.guarantee", cluster=(NODE,), settings=OLD),
    # Amounts that crash or block the scheduler.
    crashes(pod_group(minResources={"cpu": "9e15", "memory": "8Ei", "requests.cpu": "1e30"})),
    crashes(pod_group(minResources={"cpu": -1}), 'spec.minResources["cpu"]: cpu=-1 is negative'),
    crashes(pod_group(minResources={"memory": str(2**63)}), 'spec.minResources["memory"]: ', old=pod_group()),
    crashes(pod_group(minResources={"ephemeral-storage": "8Ei"}), 'spec.minResources["ephemeral-storage"]: '),
    examples_for("amount-crashes-scheduler", JOBS)(cpus(2, "9e15"), f"spec.tasks: cpu=18P {PAST}"),
    examples_for("amount-crashes-scheduler", JOBS)(cpus(2, "9e15", minAvailable=1)),
    examples_for("amount-crashes-scheduler", PODS, settings=OLD)(
        pod(containers=[sized(requests={"cpu": "1e16"})]), 'spec.containers[0].resources.requests["cpu"]: '
    ),
    blocks(pod_group(**BIG)),
    blocks(in_phase(pod_group(**BIG), "Running")),
    blocks(in_phase(pod_group(minResources={"cpu": 19}), "Inqueue")),
    blocks(in_phase(pod_group(**BIG), "Inqueue"), RESERVES),
    blocks(in_phase(pod_group(**BIG), "Inqueue"), RESERVES, old=in_phase(pod_group(**BIG), "Pending")),
    blocks(in_phase(pod_group(**BIG), "Running"), RESERVES, old=in_phase(pod_group(), "Running")),
    blocks(
        in_phase(pod_group(**BIG), "Inqueue"),
        old=in_phase(pod_group(**BIG), "Pending"),
        user=builders.SCHEDULER,
    ),
    blocks(in_phase(pod_group(**BIG), "Inqueue"), cluster=(NODE, builders.scheduler("gang", "proportion"))),
    *(
        examples_for("gang-blocks-cluster", JOBS, old=stored(cpus(1)))(
            stored(cpus(20)), *finds, cluster=(NODE, in_phase(own_group(stored(cpus(1))), phase))
        )
        for phase, *finds in (("Pending",), ("Inqueue", "spec.minAvailable: the scheduler would reserve"))
    ),
    # Repairs.
    immutable(repaired(), old=repaired(schedulerName="", plugins={"pytorch": []})),
    immutable(repaired(schedulerName="other"), "spec.schedulerName: can't", old=repaired(schedulerName="")),
    immutable(
        repaired(plugins={"pytorch": [], "svc": ["--disable-network-policy"]}),
        'spec.plugins["svc"]: can\'t',
        old=repaired(plugins={"pytorch": []}),
    ),
    immutable(repaired(plugins={"svc": []}), 'spec.plugins["svc"]: can\'t', old=repaired(plugins={})),
    immutable(
        repaired(queue="other", volumes=[{"mountPath": "/data", "volumeClaim": CLAIM}]),
        "spec.queue: can't change once the Job exists: only minAvailable, priorityClassName, and tasks'"
        " replicas and minAvailable can; create a new Job under another name, since deleting this",
        old=repaired(volumes=[{"mountPath": "/data", "volumeClaim": CLAIM}]),
    ),
    examples_for("job-damaged", AUDIT)(repaired(plugins={"pytorch": []}), 'spec.plugins["svc"]: is missing'),
    # The cap is applied at the door.
    cap("jobs")(cpus(1, queue="q"), user=CONTROLLER),
    cap("jobs")(owned(cpus(1, queue="q"), "flow.volcano.sh/v1alpha1", "JobFlow", "forged"), "spec.queue: "),
    cap("jobflows")(job_flow(["other"])),
    cap("jobflows")(job_flow(["other"], ["a", "other"]), 'spec.flows[1].name: queue "q" has 1 unfinished'),
    cap("jobflows")(job_flow(["a"], ["other"]), old=job_flow(["a"])),
    cap("cronjobs")(cron_job(jobTemplate={"spec": job(queue="q")["spec"]}), "spec.jobTemplate.spec.queue: "),
    cap("cronjobs")(
        cron_job(jobTemplate={"spec": job(queue="q", maxRetry=5)["spec"]}),
        old=cron_job(jobTemplate={"spec": job(queue="q")["spec"]}),
    ),
    cap("rayjobs")(ray_job(), 'metadata.labels["volcano.sh/queue-name"]: queue "q" has 1 unfinished'),
    cap("rayjobs")(ray_job(), "metadata.labels", old=ray_job(suspend=True)),
    cap("rayjobs")(ray_job(), old=ray_job(suspend=True), cluster=(FULL[0], RAY_GROUP)),
    cap("rayclusters")(owned(ray(queue="q"), "ray.io/v1", "RayJob", "any")),
    cap("podgroups")(RAY_GROUP, user=KUBERAY),
    cap("podgroups")(RAY_GROUP, "spec.queue: ", user="system:serviceaccount:default:tenant"),
    cap("podgroups")(RAY_GROUP, "spec.queue: "),
    cap("jobs")(cpus(1, queue="q"), "spec.queue: ", cluster=(FULL[0], in_phase(BATCH_GROUP, "Pending"))),
    cap("jobs")(cpus(1, queue="q"), cluster=(FULL[0], BATCH_GROUP | {"status": RAN})),
    # HyperNodes.
    topology(above("spine", "row", "other")),
    topology(
        above("second", "rack"), 'spec.members[0].selector.exactMatch.name: "rack" would have two parents'
    ),
    topology(above("second", "rack"), user=CONTROLLER),
    topology(
        above("rack", "spine"), 'spec.members[0].selector.exactMatch.name: "spine" would lie below itself'
    ),
    topology(above("alone", "alone"), "spec.members[0]"),
    ignored(member("HyperNode", {"exactMatch": {"name": "rack-2"}})),
    ignored(member("Node", builders.regex("a"))),
    ignored(
        member("HyperNode", builders.regex("rack")), "spec.members[0].selector.regexMatch: the scheduler"
    ),
    examples_for("hypernode-members", "/hypernodes/validate", settings={"volcano_version": (1, 13)})(
        member("Node", builders.regex("")), "spec.members[0].selector.regexMatch.pattern: is empty"
    ),
]
