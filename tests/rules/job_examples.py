from loadtests.objects import container, job, task, template
from tests.builders import stored_queue
from tests.rules.examples import examples_for

PATH = "/jobs/validate"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
BOTH_TIERS = {"highestTierAllowed": 0, "highestTierName": "rack"}
RESTART = {"action": "RestartJob"}


def with_task(**fields):
    return job(tasks=[task(**fields)])


def with_pod(**spec):
    return with_task(template=template(**spec))


def with_cpu(policy, **resources):
    return with_task(topologyPolicy=policy, template=template(containers=[container(resources=resources)]))


def after(name, *others):
    return task(name, dependsOn={"name": list(others)})


def partitions(total, size, **more):
    return {"totalPartitions": total, "partitionSize": size, **more}


types = examples_for("field-types", PATH)
names = examples_for("job-names", PATH)
counts = examples_for("job-counts", PATH)
policies = examples_for("job-policies", PATH)
plugins = examples_for("job-plugins", PATH)
mpi_worker = examples_for("job-mpi-worker", PATH)
volumes = examples_for("job-volumes", PATH)
dependencies = examples_for("job-dependencies", PATH)
numa = examples_for("job-topology-policy", PATH)
pod_template = examples_for("job-pod-template", PATH)
queue_open = examples_for("job-queue-open", PATH)
leaf = examples_for("job-leaf-queue", PATH, cluster=(stored_queue("org"), stored_queue("team", parent="org")))
immutable = examples_for("job-immutable", PATH, old=job())
derived = examples_for("job-derived-names", PATH)
fatal = examples_for("job-plugin-fatal", PATH)
arguments = examples_for("job-plugin-arguments", PATH)
zero = examples_for("job-zero-replaced", "/jobs/mutate")
finish = examples_for("job-cannot-finish", PATH)
exit_code = examples_for("job-exit-code-action", PATH)

EXAMPLES = [
    types(job(minSuccess=None, policies=None, newField={"a": 1})),
    types(with_task(replicas="2"), "spec.tasks[0].replicas: must be a whole number, not a string"),
    types(with_task(replicas=2**31), "spec.tasks[0].replicas: must be a whole number <= 2147483647"),
    types(job(queue=7), "spec.queue: must be a string, not a whole number; put it in quotes"),
    types(job(queue=7, metadata={"labels": {"a": "b"}}), old=job(queue=7)),
    names(job("j" * 54)),
    names(job("j" * 55), "spec.tasks[0].name: pod names like"),
    names(job("j" * 64), "metadata.name: "),
    names(job(tasks=[]), "spec.tasks: there is no task"),
    names(job(tasks=[task(), task()]), 'spec.tasks[1].name: "worker" is also the name of spec.tasks[0]'),
    names(with_task(name="Worker\n"), 'spec.tasks[0].name: "Worker\\n" must be'),
    counts(job(minAvailable=4, tasks=[task(replicas=4, minAvailable=4)])),
    counts(with_task(replicas=4, minAvailable=5), "spec.tasks[0].minAvailable: 5 is more than the task's 4"),
    counts(job(minAvailable=2), "spec.minAvailable: 2 is more than the tasks' 1 replicas"),
    counts(job(minAvailable=2), "spec.minAvailable: 2", old=job()),
    counts(job(minAvailable=2, metadata={"finalizers": []}), old=job(minAvailable=2)),
    counts(
        job(minAvailable=-1, maxRetry=-1, ttlSecondsAfterFinished=-1, tasks=[task(replicas=-1)]),
        "spec.tasks[0].replicas: -1",
        "spec.maxRetry: -1",
        "spec.ttlSecondsAfterFinished: -1",
    ),
    counts(job(networkTopology=BOTH_TIERS), "spec.networkTopology: sets both"),
    counts(with_task(replicas=6, minAvailable=3, partitionPolicy=partitions(2, 3, minPartitions=1))),
    counts(with_task(replicas=5, partitionPolicy=partitions(2, 3)), "spec.tasks[0].replicas: 5 is not 2"),
    counts(
        with_task(replicas=6, minAvailable=4, partitionPolicy=partitions(2, 3, minPartitions=1)),
        "spec.tasks[0].minAvailable: 4 is not minPartitions (1) times 3; use 3",
    ),
    policies(job(policies=[{"event": "PodFailed", "events": ["PodFailed"], "timeout": "1m", **RESTART}])),
    policies(job(policies=[RESTART]), "spec.policies[0]: has neither"),
    policies(job(policies=[{"event": "*", "exitCode": 1, **RESTART}]), "spec.policies[0]: has both"),
    policies(with_task(policies=[{"exitCode": 0}]), "spec.tasks[0].policies[0].exitCode: 0 is success"),
    policies(job(policies=[{"exitCode": 3}, {"exitCode": 3}]), "spec.policies[1].exitCode: 3 is already"),
    policies(job(policies=[{"event": "Unknown", **RESTART}] * 2), "spec.policies[1].event: "),
    policies(job(policies=[{"events": ["*", "PodFailed"], **RESTART}]), 'spec.policies[0]: "*" covers'),
    policies(job(policies=[{"event": "OutOfSync", **RESTART}]), 'spec.policies[0].event: "OutOfSync"'),
    policies(job(policies=[{"event": "*", "action": "SyncJob"}]), 'spec.policies[0].action: "SyncJob"'),
    plugins(job(plugins={"mpi": ["-master", "worker"], "ssh": None})),
    plugins(job(plugins={"mpi": []}), 'spec.plugins.mpi: there is no master task "master"'),
    plugins(job(plugins={"horovod": []}), 'spec.plugins["horovod"]: Volcano 1.15 has no such plugin'),
    plugins(job(plugins={"ray": []}), 'spec.plugins["ray"]: ', settings={"volcano_version": (1, 12)}),
    mpi_worker(job(plugins={"mpi": []})),
    mpi_worker(job(plugins={"mpi": ["--worker=w"]}), 'spec.plugins.mpi: there is no worker task "w"'),
    volumes(
        job(volumes=[{"mountPath": "/a", "volumeClaim": {}}, {"mountPath": "/b", "volumeClaimName": "b"}])
    ),
    volumes(job(volumes=[{"volumeClaim": CLAIM}]), "spec.volumes[0].mountPath: is missing"),
    volumes(job(volumes=[{"mountPath": "/a"}]), "spec.volumes[0]: needs exactly one"),
    volumes(job(volumes=[{"mountPath": "/a", "volumeClaimName": "a"}] * 2), "spec.volumes[1].mountPath: "),
    volumes(job(volumes=[{"mountPath": "/a", "volumeClaimName": "A"}]), "spec.volumes[0].volumeClaimName: "),
    dependencies(job(tasks=[task("a"), after("b", "a", "a")])),
    dependencies(job(tasks=[after("a", "x")]), 'spec.tasks[0].dependsOn.name[0]: there is no task "x"'),
    dependencies(
        job(tasks=[after("a", "b"), after("b", "c"), after("c", "a")]),
        'spec.tasks[0].dependsOn: these tasks wait for each other in a cycle: "a" -> "b" -> "c" -> "a"',
    ),
    numa(with_cpu("restricted", limits={"cpu": "2000m"})),
    numa(with_cpu("none", requests={"cpu": "1500m"})),
    numa(
        with_cpu("restricted", requests={"cpu": 1.5}), "spec.tasks[0].template.spec.containers[0].resources"
    ),
    numa(with_cpu("restricted", requests={"memory": "1Gi"}, limits={"cpu": 1}), "spec.tasks[0].template"),
    pod_template(with_pod(containers=[container(securityContext={"privileged": True})], newField=1)),
    pod_template(with_pod(containers=[container("Main")]), "spec.tasks[0].template.spec.containers[0].name"),
    queue_open(job(queue="default")),
    queue_open(job(queue="gone", minAvailable=1), old=job(queue="gone")),
    queue_open(job(queue="defualt"), 'spec.queue: queue "defualt" does not exist; did you mean "default"?'),
    queue_open(job(queue="q"), 'spec.queue: queue "q" is Closed', cluster=(stored_queue("q", "Closed"),)),
    queue_open(
        job(queue="q"), 'spec.queue: queue "q" has no state', cluster=(stored_queue("q", ""),), advisory=True
    ),
    leaf(job(queue="team")),
    leaf(job(queue="org"), 'spec.queue: queue "org" has children ("team")'),
    leaf(job(queue="root"), 'spec.queue: queue "root" only holds other queues'),
    immutable(job(minAvailable=2, priorityClassName="high", tasks=[task(replicas=3, minAvailable=2)])),
    immutable(job(maxRetry=3, tasks=[task(maxRetry=3, policies=[])], newField=1)),
    immutable(with_pod(hostNetwork=False, containers=[container(resources={})])),
    immutable(with_cpu("", limits={"cpu": "200m"}), old=with_cpu("", limits={"cpu": 0.2})),
    immutable(job(runningEstimate="1m0s"), old=job(runningEstimate="1m")),
    immutable(
        job(volumes=[{"mountPath": "/a", "volumeClaim": CLAIM, "volumeClaimName": "train-pvc-1"}]),
        old=job(volumes=[{"mountPath": "/a", "volumeClaim": CLAIM}]),
    ),
    immutable(job(queue="q", maxRetry=5), "spec.queue: can't change", "spec.maxRetry: can't change"),
    immutable(job(tasks=[task(), task("b")]), "spec.tasks: can't change"),
    immutable(with_pod(automountServiceAccountToken=False), "spec.tasks[0].template.spec.automountService"),
    immutable(
        with_cpu("", limits={"cpu": "300m"}),
        'spec.tasks[0].template.spec.containers[0].resources.limits["cpu"]: ',
        old=with_cpu("", limits={"cpu": 0.2}),
    ),
    derived(job("a.b")),
    derived(job("a.b", plugins={"svc": []}), "metadata.name: "),
    derived(job("j" * 54, plugins={"svc": []}, tasks=[task(replicas=10)])),
    derived(job("j" * 54, plugins={"svc": []}, tasks=[task(replicas=11)]), "spec.tasks[0].name: "),
    derived(job("a.b", plugins={"svc": []}, minAvailable=1), old=job("a.b", plugins={"svc": []})),
    fatal(job(plugins={"ray": ["--head=worker"]})),
    fatal(job(plugins={"ray": []}), 'spec.plugins.ray: there is no head task "head"'),
    fatal(job(plugins={"pytorch": ["--master=worker", "--port=70000"]}), "spec.plugins.pytorch: --port"),
    arguments(job(plugins={"ssh": ["--ssh-port", "0x16"]})),
    arguments(job(plugins={"ssh": ["--ssh-port 22"]}), "spec.plugins.ssh[0]: "),
    zero(job(maxRetry=1)),
    zero(job(maxRetry=0, minAvailable=0), "spec.maxRetry: 0", "spec.minAvailable: 0"),
    finish(job(minSuccess=1, minAvailable=1, tasks=[task("a"), after("b", "a")])),
    finish(job(minSuccess=2), "spec.minSuccess: 2"),
    exit_code(job(policies=[{"exitCode": 3, **RESTART}])),
    exit_code(job(policies=[{"exitCode": 3, "action": "Restart"}]), 'spec.policies[0].action: "Restart"'),
]
