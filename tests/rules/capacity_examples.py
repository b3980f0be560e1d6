from fractions import Fraction

from admission.kube.quantity import UNIT
from admission.settings import RootCapacity
from loadtests.objects import queue
from tests.builders import (
    ALLOWED,
    GPU,
    MAX_JOBS,
    WITH_HIERARCHY,
    annotated,
    cpus,
    gpus,
    group,
    node,
    quota,
    stored,
    stored_queue,
)
from tests.rules.examples import examples_for

JOBS, GROUPS, QUEUES = "/jobs/validate", "/podgroups/validate", "/queues/validate"
NODE = (node(cpu=4),)
SCALE_UP = "vc-admission/scale-up"

fits_queue, group_fits_queue = (
    examples_for("fits-queue", path, cluster=(stored_queue("q", capability={GPU: 4}),))
    for path in (JOBS, GROUPS)
)
fits_quota, group_fits_quota = (
    examples_for("fits-quota", path, cluster=(quota({"cpu": 2}),)) for path in (JOBS, GROUPS)
)
headroom = examples_for("quota-headroom", JOBS, cluster=(quota({"cpu": 4}, {"cpu": 2}),))
fits_cluster = examples_for(
    "fits-cluster", JOBS, cluster=NODE, settings={"root_capacity": RootCapacity(share=Fraction(1))}
)
scale_up = examples_for("gang-needs-scale-up", JOBS, cluster=NODE)
root = examples_for("queue-root-capability", QUEUES, cluster=(WITH_HIERARCHY,))
access, group_access, allowed_annotation = (
    examples_for(
        "queue-access", path, cluster=(stored_queue("q", metadata=annotated(ALLOWED, "ml, team-*")),)
    )
    for path in (JOBS, GROUPS, QUEUES)
)
scale_up_annotation = examples_for("queue-scale-up", QUEUES)
max_jobs_annotation = examples_for("queue-max-jobs", QUEUES)
max_jobs = examples_for(
    "queue-max-jobs",
    JOBS,
    cluster=(stored_queue("q", metadata=annotated(MAX_JOBS, "1")), stored(cpus(1, name="first", queue="q"))),
)

EXAMPLES = [
    fits_queue(gpus(8, queue="q", minAvailable=4)),
    fits_queue(
        gpus(5, queue="q"),
        'spec.minAvailable: the smallest gang (5 pods) needs nvidia.com/gpu=5, and queue "q" allows 4',
    ),
    group_fits_queue(group(queue="q", minResources={GPU: 5}), "spec.minResources: the group needs"),
    fits_quota(cpus(2)),
    fits_quota(cpus(3), 'spec.minAvailable: the smallest gang (3 pods) needs cpu=3, and quota "team" allows'),
    fits_quota(gpus(1), 'spec.tasks[0].template.spec: quota "team" refuses pods unless every container'),
    group_fits_quota(group(minResources={"cpu": 3}), "spec.minResources: the group", advisory=True),
    headroom(cpus(2)),
    headroom(cpus(3), 'spec.tasks: needs cpu=3, and of the 4 in quota "team", 2 is used'),
    headroom(cpus(5, minAvailable=1), 'spec.tasks: all 5 replicas need cpu=5, and quota "team" allows 4'),
    fits_cluster(cpus(4)),
    fits_cluster(cpus(5), "spec.minAvailable: the smallest gang (5 pods) needs cpu=5, which is more than"),
    fits_cluster(cpus(5), settings={"root_capacity": RootCapacity(figures={"cpu": 5 * UNIT})}),
    scale_up(cpus(4)),
    scale_up(cpus(5), cluster=()),
    scale_up(cpus(5), "spec.minAvailable: the gang needs cpu=5, and today's nodes have 4: it stays Pending"),
    scale_up(
        cpus(5, queue="q"),
        "spec.minAvailable: the gang needs cpu=5, and today's nodes have 4: it stays Pending until there are"
        ' more, and nodes can be asked for, as queue "q" has vc-admission/scale-up',
        cluster=(*NODE, stored_queue("q", metadata=annotated(SCALE_UP, "true"))),
    ),
    *(scale_up_annotation(queue("q", annotated(SCALE_UP, value))) for value in ("true", "True ", "false")),
    scale_up_annotation(queue("q", annotated(SCALE_UP, "yes")), f'metadata.annotations["{SCALE_UP}"]: "yes"'),
    scale_up_annotation(queue("q", annotated(SCALE_UP, "")), f'metadata.annotations["{SCALE_UP}"]: ""'),
    allowed_annotation(queue("q", annotated(SCALE_UP, "true"))),
    root(queue("root", capability={"cpu": 8, "memory": "8Gi"})),
    root(queue("root", capability={"cpu": 8}), 'spec.capability: leaves out "memory"'),
    root(
        queue("q", capability={"cpu": 9}),
        'spec.capability["cpu"]: 9 is more than root\'s 8',
        cluster=(WITH_HIERARCHY, stored_queue("root", capability={"cpu": 8, "memory": "8Gi"})),
    ),
    access(cpus(1, queue="q", namespace="ml")),
    access(cpus(1, queue="q", namespace="team-a")),
    access(cpus(1, queue="q"), 'spec.queue: queue "q" takes work from "ml", "team-*" only'),
    group_access(group(queue="q"), 'spec.queue: queue "q" takes work', old=group()),
    allowed_annotation(queue("q", annotated(ALLOWED, "ml,team-*"))),
    allowed_annotation(queue("q", annotated(ALLOWED, " ")), f'metadata.annotations["{ALLOWED}"]: is empty'),
    allowed_annotation(queue("q", annotated(ALLOWED, "a b")), f'metadata.annotations["{ALLOWED}"]: "a b"'),
    allowed_annotation(
        queue("q", annotated("vc-admission/max-job", "1")),
        'metadata.annotations["vc-admission/max-job"]: has no effect',
        advisory=True,
    ),
    max_jobs(cpus(1)),
    max_jobs(cpus(1, queue="q"), 'spec.queue: queue "q" has 1 unfinished'),
    max_jobs_annotation(queue("q", annotated(MAX_JOBS, "0"))),
    max_jobs_annotation(queue("q", annotated(MAX_JOBS, "-1")), f'metadata.annotations["{MAX_JOBS}"]: "-1"'),
]
