"""A RayJob against its queue's max-jobs. This is the one refusal that another project's workload can get.

The PodGroup that KubeRay then makes for it always passes, so the cap has to be applied here.
"""

from collections.abc import Iterator

from admission.cluster import JOBS, NAMESPACES, POD_GROUPS, QUEUES, Cluster
from admission.cluster.ledger import AdmittedWork, Submission
from admission.engine import Request
from admission.findings import Findings
from admission.rules.capacity import access
from admission.rules.capacity.ownership import ray_group_name
from admission.rules.updates import as_before
from admission.rules.workloads import operators
from admission.rules.workloads.as_job import plan_of
from admission.rules.workloads.model import Field, Workload


def _queue_entered(request: Request[Workload], cluster: Cluster) -> Field | None:
    """The field that names the queue, if the RayJob is new or is suspended no longer."""
    plan = plan_of(operators.ray_job, request, cluster)
    had_pods = request.old is not None and plan_of(operators.ray_job, as_before(request), cluster) is not None
    return None if plan is None or had_pods else plan.queue


def _group_of(request: Request[Workload]) -> Submission:
    return "PodGroup", f"{request.namespace}/{ray_group_name(Field(request.obj.metadata.name).text)}"


@access.max_jobs.also(
    reads=[QUEUES, JOBS, POD_GROUPS], follows=[NAMESPACES], best_effort=True, new_work_only=True
)
def max_jobs(request: Request[Workload], cluster: Cluster) -> Findings:
    """A RayJob for a queue that is full."""
    if (field := _queue_entered(request, cluster)) is not None:
        queue = cluster.queue_for(request.namespace, field.text)
        yield from access.cap_findings(queue, field.path, _group_of(request), cluster)


def tally(request: Request[Workload], cluster: Cluster) -> Iterator[AdmittedWork]:
    """An admitted RayJob's PodGroup, which counts before KubeRay has made it."""
    if (field := _queue_entered(request, cluster)) is not None:
        yield from access.expected(
            _group_of(request), cluster.queue_for(request.namespace, field.text), request.namespace, cluster
        )
