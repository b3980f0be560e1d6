"""Examples for the rules about what an update, or a deletion, does to work that exists."""

from loadtests.objects import job, queue, task, template
from tests.builders import CLAIM, CONTROLLER, HIERARCHY, WEIGHTS, annotated, cpus, group, stored, stored_queue
from tests.rules.examples import AUDIT, examples_for

JOBS, QUEUES = "/jobs/validate", "/queues/validate"
CLOSED = "volcano.sh/closed-by-parent"


def gang(replicas=3, minimum=3, task_minimum=3, **spec):
    workers = task(replicas=replicas, minAvailable=task_minimum, maxRetry=3)
    return job(**{"tasks": [workers], "minAvailable": minimum, "maxRetry": 3, "queue": "default", **spec})


def staged(replicas, task_minimum):
    launcher = task("launcher", minAvailable=1, dependsOn={"name": ["worker"]})
    return job(minAvailable=1, tasks=[task(replicas=replicas, minAvailable=task_minimum), launcher])


def with_claim(name, *listed):
    volume = {"mountPath": "/data", "volumeClaim": CLAIM, "volumeClaimName": name}
    resources = {f"volume-pvc-{claim}": claim for claim in listed} | {"plugin-svc": "svc"}
    return updated(gang(volumes=[volume])) | {"status": {"controlledResources": resources}}


def updated(obj, generation=2):
    metadata = obj["metadata"] | {"namespace": "default", "generation": generation}
    return obj | {"metadata": metadata, "spec": {"schedulerName": "volcano"} | obj["spec"]}


def claim(name, day):
    metadata = {"name": name, "namespace": "default", "creationTimestamp": f"2026-01-{day:02}T00:00:00Z"}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata}


def placed(path, weights):
    return queue("q", {"annotations": {HIERARCHY: path, WEIGHTS: weights}})


loss = examples_for("job-update-loss", JOBS, old=gang())
fixed = examples_for("job-immutable", JOBS)
counts = examples_for("job-counts", JOBS, old=gang())
partial = examples_for("job-partial-gang", JOBS, old=gang())
damaged = examples_for("job-damaged", AUDIT)
queue_loss = examples_for("queue-update-loss", QUEUES)
deletion = examples_for("queue-delete-unfinished", QUEUES, old=stored_queue("q"))
NAME = "spec.volumes[0].volumeClaimName: "
NO_SCHEDULER = "spec.schedulerName: is missing, so new pods go to Kubernetes' default scheduler"
OWN_SCHEDULER = task(template=template(schedulerName="volcano"))

EXAMPLES = [
    loss(gang(2, 1, 0)),
    loss(gang(0, 0, 0)),
    loss(gang(3, 0, 0)),
    loss(
        gang(task_minimum=None),
        "spec.tasks[0].minAvailable: this update would drop it; write minAvailable: 3",
    ),
    loss(gang(2, 2, None), "spec.tasks[0].minAvailable: this update would drop it; write minAvailable: 2"),
    loss(gang(minimum=None), "spec.minAvailable: this update would drop it, and with it the gang; write"),
    loss(gang(minimum=0), "spec.minAvailable: "),
    loss(gang(3, 0, 3), "spec.minAvailable: ", old=gang(3, 0, 0)),
    loss(gang(maxRetry=0), "spec.maxRetry: this update would drop it; write maxRetry: 3"),
    loss(gang(4, None, None), old=gang(3, None, None)),
    loss(with_claim("a"), old=with_claim("")),
    loss(with_claim("A_"), NAME + '"A_" must be', old=with_claim("")),
    loss(with_claim(""), NAME + "this update would drop it", old=with_claim("a", "a")),
    loss(with_claim("a"), old=with_claim("b", "a", "b")),
    loss(
        with_claim("c", "c"), NAME + '"c" was never a claim of this Job; keep "b"', old=with_claim("b", "b")
    ),
    loss(with_claim("svc"), NAME + '"svc" was never', old=with_claim("b", "b")),
    loss(with_claim("c"), old=with_claim("b"), user=CONTROLLER),
    fixed(
        gang(queue="", plugins={"ray": []}),
        'spec.plugins["svc"]: this update would drop it; write svc: []',
        'spec.queue: this update would drop it; write queue: "default"',
        old=gang(plugins={"ray": [], "svc": []}),
    ),
    fixed(gang(queue=""), "spec.queue: can't change", old=gang(queue="research")),
    counts(
        gang(2),
        "spec.minAvailable: 3 is more than the tasks' 2 replicas; write minAvailable: 2",
        "spec.tasks[0].minAvailable: 3 is more than the task's 2 replicas; write minAvailable: 2",
    ),
    counts(gang(4, 5), old=gang(3, 5)),
    counts(gang(3, 5), "spec.minAvailable: 5 is more", old=gang(4, 5)),
    partial(gang(5, 5)),
    partial(gang(3, 2)),
    partial(gang(5, 2), old=gang(3, 2)),
    partial(gang(5), "spec.minAvailable: stays 3 while the replicas grow to 5"),
    partial(
        staged(4, 2), "spec.tasks[0].minAvailable: stays 2 while the replicas grow to 4", old=staged(2, 2)
    ),
    partial(staged(4, 4), old=staged(2, 2)),
    damaged(updated(gang())),
    damaged(updated(job(), generation=1)),
    damaged(updated(gang(minimum=None)), "spec.minAvailable: is missing, so the Job is no gang"),
    damaged(updated(gang(task_minimum=None)), "spec.tasks[0].minAvailable: is missing"),
    damaged(updated(gang(maxRetry=None)), "spec.maxRetry: is missing"),
    damaged(
        updated(job(tasks=[task(replicas=2)]), generation=1),
        "spec.tasks[0].minAvailable: is missing",
        "spec.minAvailable: is missing",
        "spec.maxRetry: is missing",
    ),
    damaged(updated(gang(schedulerName="")), NO_SCHEDULER),
    damaged(
        updated(job(schedulerName=""), generation=1),
        "spec.tasks[0].minAvailable",
        "spec.minAvailable",
        "spec.maxRetry",
        NO_SCHEDULER,
    ),
    damaged(updated(job(schedulerName="", tasks=[OWN_SCHEDULER]), generation=1)),
    damaged(updated(job(schedulerName="", tasks=[OWN_SCHEDULER, task("idle", 0)]), generation=1)),
    damaged(
        updated(gang(schedulerName="", volumes=[{"mountPath": "/data", "volumeClaim": CLAIM}])),
        f"{NO_SCHEDULER}, past the queue and not as a gang; unless a resource group sets it, run kubectl",
    ),
    damaged(with_claim("a", "a")),
    damaged(with_claim("")),
    damaged(with_claim("", "a"), NAME + 'is missing, and the data is in "a"'),
    damaged(with_claim("b", "a", "b"), NAME + '"b" has replaced an earlier claim, and the data is in "a"'),
    damaged(with_claim("b", "a", "b"), NAME + '"b" has replaced', cluster=(claim("a", 1), claim("b", 2))),
    damaged(with_claim("a", "a", "b"), cluster=(claim("a", 1), claim("b", 2))),
    damaged(with_claim("a", "a", "b"), cluster=(claim("a", 1),)),
    queue_loss(placed("root/b", "1/2"), old=placed("root/a", "1/2")),
    queue_loss(placed("b", "2"), old=placed("a", "2")),
    queue_loss(
        placed("a", "2"),
        f'metadata.annotations["{HIERARCHY}"]: this update would take the queue out from under root',
        f'metadata.annotations["{WEIGHTS}"]: ',
        old=placed("root/a", "1/2"),
    ),
    queue_loss(queue("q"), old=queue("q", annotated(CLOSED, "false"), reclaimable=True, parent="root")),
    queue_loss(queue("q"), f'metadata.annotations["{CLOSED}"]: ', old=queue("q", annotated(CLOSED, "true"))),
    deletion(None),
    deletion(None, cluster=(stored(cpus(1, queue="q"), "Completed"),)),
    deletion(
        None, 'metadata.name: queue "q" has 1 unfinished submission', cluster=(stored(cpus(1, queue="q")),)
    ),
    deletion(None, 'metadata.name: queue "q" has 1 unfinished', cluster=(group(queue="q"),)),
]
