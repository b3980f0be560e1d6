"""Examples for routing by namespace, and for keeping `default` able to take the work that misses it."""

from loadtests.objects import pod_group, queue
from tests.builders import CONTROLLER, WITH_HIERARCHY, cpus, cron_job, namespace, stored_queue
from tests.rules.examples import examples_for
from tests.workloads import deployment

ROUTED = (namespace("default", "team"), stored_queue("team"))
TOLD = 'this runs in queue "team", not in "default"'
UNDER_DEFAULT = queue("child", parent="default")
PARENT_DEFAULT = (*ROUTED, WITH_HIERARCHY, stored_queue("child", parent="default"))


def routing(path):
    return examples_for("namespace-routing", path, cluster=ROUTED)


first_child = examples_for("queue-parent-has-work", "/queues/validate")
leaf = examples_for("job-leaf-queue", "/jobs/validate")

EXAMPLES = [
    routing("/jobs/validate")(cpus(1, queue="default"), f"spec.queue: {TOLD}"),
    routing("/jobs/validate")(cpus(1, queue="team")),
    routing("/jobs/validate")(cpus(1, queue="default"), cluster=()),
    routing("/podgroups/mutate")(pod_group(), f"spec.queue: {TOLD}"),
    routing("/podgroups/mutate")(pod_group(), user=CONTROLLER),
    routing("/cronjobs/validate")(cron_job(), f"spec.jobTemplate.spec.queue: {TOLD}"),
    routing("/deployments/validate")(deployment(), "spec.template.metadata.annotations", advisory=True),
    first_child(UNDER_DEFAULT, "spec.parent: a namespace routes its work", cluster=(*ROUTED, WITH_HIERARCHY)),
    first_child(UNDER_DEFAULT, cluster=(WITH_HIERARCHY,)),
    first_child(UNDER_DEFAULT, cluster=ROUTED),
    leaf(cpus(1, queue="default"), 'spec.queue: queue "default" has children', cluster=PARENT_DEFAULT),
    leaf(cpus(1, queue="team"), cluster=PARENT_DEFAULT),
]
