"""Cases for Jobs."""

from loadtests.objects import container, job, task, template
from tests.builders import CLAIM, defaulted_job, labelled, with_spec
from tests.cases.model import BOTH, NEW, OLD, Ask, Case
from tests.cases.scenes import ANY_NUMBER_OF_PODS, FLAGGED, FLAT, TREE


def defaults(name, obj, old=None, *, scene=FLAT, on=BOTH, differs=""):
    return Case(f"job defaults: {name}", Ask("/jobs/mutate", obj, old), scene, on, differs)


def create(name, *, named="train", scene=FLAT, on=BOTH, differs="", **spec):
    return Case(f"job: {name}", Ask("/jobs/validate", defaulted_job(named, **spec)), scene, on, differs)


def update(name, obj, old=None, *, on=BOTH, differs=""):
    return Case(f"job update: {name}", Ask("/jobs/validate", obj, old or defaulted_job()), FLAT, on, differs)


def pods(**spec):
    return [task(template=template(**spec))]


def cpu(amount, kind="requests", **fields):
    return [task(template=template(containers=[container(resources={kind: {"cpu": amount}})]), **fields)]


def on_event(event, action="RestartJob", **fields):
    return {"event": event, "action": action, **fields}


def on_exit(code):
    return {"exitCode": code, "action": "AbortJob"}


def partitions(replicas, minimum, **policy):
    policy = {"totalPartitions": 2, "partitionSize": 3, **policy}
    return [task(replicas=replicas, minAvailable=minimum, partitionPolicy=policy)]


def after(name, *targets):
    return task(name, dependsOn={"name": list(targets)})


_MPI = [task("master"), task("worker", 2)]
_BOTH_TIERS = {"mode": "hard", "highestTierAllowed": 1, "highestTierName": "rack"}
_NEW_CLAIM, _OLD_CLAIM = (
    {"mountPath": "/out", "volumeClaim": CLAIM},
    {"mountPath": "/in", "volumeClaimName": "data"},
)
_PARTITIONED = {"totalPartitions": 2, "partitionSize": 3, "minPartitions": 1}
_OVERCOMMITTED = defaulted_job(minAvailable=5)

CASES = [
    defaults("the least that a user writes", job()),
    defaults("zeros", job(maxRetry=0, minAvailable=0, tasks=[task(replicas=2, maxRetry=0, minAvailable=0)])),
    defaults("everything set", defaulted_job(queue="research", maxRetry=5)),
    defaults("unnamed tasks", job(tasks=[{"replicas": n, "template": template()} for n in (1, 2)])),
    defaults("host network", job(tasks=pods(hostNetwork=True))),
    defaults("host network with a DNS policy", job(tasks=pods(hostNetwork=True, dnsPolicy="Default"))),
    defaults(
        "minimum from partitions", job(tasks=[task(replicas=6, partitionPolicy=_PARTITIONED)]), on=(NEW,)
    ),
    defaults("mpi", job(tasks=_MPI, plugins={"mpi": []})),
    defaults(
        "tensorflow keeps the arguments of svc",
        job(plugins={"tensorflow": [], "svc": ["--disable-network-policy"]}),
    ),
    defaults("pytorch", job(tasks=_MPI, plugins={"pytorch": []})),
    defaults("ray", job(tasks=[task("head")], plugins={"ray": []})),
    defaults("a respelled quantity", job(tasks=cpu("0.2"))),
    defaults("the first scheduler name", job(), scene=FLAGGED, on=(NEW,)),
    defaults("a count in quotes", job(maxRetry="3")),
    defaults("an unknown field", job(tasks=[task(fromTheFuture=True)]), differs="unknown-fields"),
    defaults("a bad duration", job(runningEstimate="1d"), differs="duration-refused-later"),
    defaults("an update", job(), defaulted_job(), differs="update-defaults"),
    create("plain"),
    create("no task", tasks=[]),
    create("no replica", tasks=[task(replicas=0)]),
    create("two tasks with one name", tasks=[task(), task()]),
    create("task minimum above its replicas", tasks=[task(minAvailable=2)], minAvailable=1),
    create("minimum above the total", minAvailable=2),
    create("negative replicas", tasks=[task(replicas=-1, minAvailable=0)]),
    create("negative minimum on 1.8", minAvailable=-1, on=(OLD,)),
    create("negative minimum", minAvailable=-1, on=(NEW,), differs="negative-count"),
    create("unlimited task retries on 1.8", tasks=[task(maxRetry=-1)], on=(OLD,)),
    create("unlimited task retries", tasks=[task(maxRetry=-1)], on=(NEW,), differs="negative-count"),
    create("upper-case task name", tasks=[task("Worker")]),
    create("a dot in a task's name on 1.8", tasks=[task("a.b")], on=(OLD,)),
    create("a dot in a task's name", tasks=[task("a.b")], on=(NEW,), differs="task-name"),
    create(
        "replicas beyond 32 bits",
        tasks=[task(n, 2**31 - 1) for n in "ab"],
        minAvailable=1,
        differs="replicas-overflow",
        scene=ANY_NUMBER_OF_PODS,
    ),
    create("more pods than a cluster holds", tasks=[task(replicas=150_001)], differs="job-too-many-pods"),
    create("pod name of 63 characters", named="j" * 54),
    create("pod name of 64 characters", named="j" * 55),
    create("a dot in the name", named="a.b"),
    create("a dot in the name under svc", named="a.b", plugins={"svc": []}, differs="job-derived-names"),
    create("unknown plugin", plugins={"nope": []}),
    create("hcclrank", tasks=_MPI, plugins={"hcclrank": []}),
    create("ray", tasks=[task("head")], plugins={"ray": [], "svc": []}),
    create("ray without a head", plugins={"ray": [], "svc": []}, on=(NEW,), differs="job-plugin-fatal"),
    create("mpi", tasks=_MPI, plugins={"mpi": []}),
    create("mpi without a master", plugins={"mpi": []}),
    create("mpi without a worker", tasks=[task("master")], plugins={"mpi": []}),
    create("mpi master by flag", tasks=[task("boss"), task()], plugins={"mpi": ["-master", "boss"]}),
    create(
        "mpi master after an unknown flag",
        tasks=[task("boss"), task()],
        plugins={"mpi": ["--x", "--master=boss"]},
    ),
    create(
        "mpi flag and value in one item", tasks=[task("boss"), task()], plugins={"mpi": ["--master boss"]}
    ),
    create("policies", policies=[on_event("PodFailed", timeout="1m30s"), on_exit(137)]),
    create("event and exit code", policies=[on_event("PodFailed", exitCode=1)]),
    create("neither event nor exit code", policies=[{"action": "AbortJob"}]),
    create("exit code 0", policies=[on_exit(0)]),
    create("exit code twice", policies=[on_exit(1), on_exit(1)]),
    create("event in two entries", tasks=[task(policies=[on_event("PodFailed"), on_event("PodFailed")])]),
    create("event twice in one entry", policies=[on_event("PodFailed", events=["PodFailed"])]),
    create("* beside another event", policies=[on_event("*"), on_event("PodEvicted")]),
    create("* beside an exit code", policies=[on_event("*"), on_exit(1)]),
    create("internal event", policies=[on_event("OutOfSync")]),
    create("internal action", policies=[on_event("PodFailed", "SyncJob")]),
    create("unknown action on an exit code", policies=[{"exitCode": 1, "action": "Nope"}]),
    create("PodPending", policies=[on_event("PodPending")]),
    create("RestartPod", policies=[on_event("PodFailed", "RestartPod")]),
    create("RestartPartition", policies=[on_event("PodFailed", "RestartPartition")]),
    create("timeout in days", policies=[on_event("PodFailed", timeout="1d")]),
    create("volumes", volumes=[_NEW_CLAIM, _OLD_CLAIM]),
    create("mount path twice", volumes=[_OLD_CLAIM, _OLD_CLAIM]),
    create("volume with both claims", volumes=[_NEW_CLAIM | _OLD_CLAIM]),
    create("volume with no claim", volumes=[{"mountPath": "/in"}]),
    create("upper-case claim name", volumes=[{"mountPath": "/in", "volumeClaimName": "Data"}]),
    create("dependency", tasks=[task("a"), after("b", "a")]),
    create("dependency cycle", tasks=[after("a", "b"), after("b", "a")]),
    create("dependency on no task", tasks=[after("a", "b")]),
    create("dependency named twice", tasks=[task("a"), after("b", "a", "a")], differs="repeated-dependency"),
    create("both tiers", networkTopology=_BOTH_TIERS, on=(NEW,)),
    create("partitions", tasks=partitions(6, 3, minPartitions=1), on=(NEW,)),
    create("partitions short of the replicas", tasks=partitions(7, 7), on=(NEW,)),
    create("partitions off the minimum", tasks=partitions(6, 4, minPartitions=1), on=(NEW,)),
    create("partitions with both tiers", tasks=partitions(6, 6, networkTopology=_BOTH_TIERS), on=(NEW,)),
    create("topology policy on whole CPUs", tasks=cpu("2000m", topologyPolicy="restricted")),
    create("topology policy on a limit", tasks=cpu("2", "limits", topologyPolicy="restricted")),
    create("topology policy on half a CPU", tasks=cpu("1500m", topologyPolicy="restricted")),
    create("topology policy without CPUs", tasks=[task(topologyPolicy="best-effort")]),
    create("no container", tasks=pods(containers=[])),
    create("privileged container", tasks=pods(containers=[container(securityContext={"privileged": True})])),
    create(
        "a space in a variable's name",
        tasks=pods(containers=[container(env=[{"name": "a b"}])]),
        differs="newer-pod-template",
    ),
    create("missing queue", queue="absent"),
    create("closed queue", queue="closed"),
    create("closing queue", queue="closing"),
    create("root queue", queue="root"),
    create("queue with children", queue="org", scene=TREE, on=(NEW,)),
    create("queue without a state", queue="stateless", differs="queue-without-state"),
    update("scaling", defaulted_job(tasks=[task(replicas=4)])),
    update("scaling below the minimum", defaulted_job(tasks=[task(replicas=0)], minAvailable=1)),
    update(
        "scaling in a closed queue",
        defaulted_job(queue="closed", tasks=[task(replicas=2)]),
        defaulted_job(queue="closed"),
    ),
    update("another queue", defaulted_job(queue="research")),
    update("another task", defaulted_job(tasks=_MPI)),
    update("another image", defaulted_job(tasks=pods(containers=[container(image="other")]))),
    update("priority class", defaulted_job(), defaulted_job(priorityClassName="high")),
    update(
        "missing priority class",
        defaulted_job(priorityClassName="high"),
        on=(NEW,),
        differs="job-update-fatal",
    ),
    update("respelled quantity", defaulted_job(tasks=cpu("200m")), defaulted_job(tasks=cpu("0.2"))),
    update("respelled duration", defaulted_job(runningEstimate="1m0s"), defaulted_job(runningEstimate="1m")),
    update("empty values", defaulted_job(policies=[], tasks=pods(hostPID=False, nodeSelector={}))),
    update("a false that counts", defaulted_job(tasks=pods(automountServiceAccountToken=False))),
    update(
        "the controller names its claim",
        defaulted_job(volumes=[_NEW_CLAIM | {"volumeClaimName": "train-pvc-a"}]),
        defaulted_job(volumes=[_NEW_CLAIM]),
    ),
    update(
        "another claim",
        defaulted_job(volumes=[_OLD_CLAIM | {"volumeClaimName": "b"}]),
        defaulted_job(volumes=[_OLD_CLAIM]),
    ),
    update("applied again", with_spec(defaulted_job(), tasks=[task()])),
    update(
        "a task's minimum dropped",
        with_spec(defaulted_job(), tasks=[task(maxRetry=3)]),
        differs="job-update-loss",
    ),
    update(
        "the controller's maxRetry",
        defaulted_job(),
        with_spec(defaulted_job(), maxRetry=0),
        differs="default-max-retry",
    ),
    update("a label beside an old fault", labelled(_OVERCOMMITTED), _OVERCOMMITTED, differs="unchanged-spec"),
]
