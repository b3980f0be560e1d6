"""A JobFlow against the max-jobs of its steps' queues. It counts as one submission to each of them."""

from collections.abc import Iterator

from admission.cluster import JOB_TEMPLATES, JOBS, NAMESPACES, POD_GROUPS, QUEUES, Cluster
from admission.cluster.ledger import AdmittedWork, Submission
from admission.engine import Request, once
from admission.findings import Findings
from admission.rules.capacity import access
from admission.rules.jobflow.checks import JobFlow


@once
def _first_steps(request: Request[JobFlow], cluster: Cluster) -> dict[str, int]:
    """Each queue that the flows' templates name -> the index of the first flow that goes there.

    A queue is left out if neither it nor an ancestor has allowed-namespaces or max-jobs.
    """
    steps: dict[str, int] = {}
    for index, flow in enumerate(request.obj.spec.flows):
        if (template := cluster.job_templates.get(f"{request.namespace}/{flow.name}")) is not None:
            steps.setdefault(cluster.queue_for(request.namespace, template.queue), index)
    return {queue: index for queue, index in steps.items() if cluster.guards_of(queue)}


def _job_of(request: Request[JobFlow], index: int) -> Submission:
    flow = request.obj
    return "Job", f"{request.namespace}/{flow.metadata.name}-{flow.spec.flows[index].name}"


@access.max_jobs.also(
    reads=[QUEUES, JOBS, POD_GROUPS, JOB_TEMPLATES],
    follows=[NAMESPACES],
    best_effort=True,
    new_work_only=True,
)
def max_jobs(request: Request[JobFlow], cluster: Cluster) -> Findings:
    """A JobFlow with a step for a queue that is full."""
    for queue, index in _first_steps(request, cluster).items():
        yield from access.cap_findings(queue, f"spec.flows[{index}].name", _job_of(request, index), cluster)


def tally(request: Request[JobFlow], cluster: Cluster) -> Iterator[AdmittedWork]:
    """An admitted JobFlow's first Jobs, which count before the controller has made them."""
    for queue, index in _first_steps(request, cluster).items():
        if not request.obj.spec.flows[index].depends_on.targets:
            yield from access.expected(_job_of(request, index), queue, request.namespace, cluster)
