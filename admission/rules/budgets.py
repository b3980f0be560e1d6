"""The rules for the disruption budget of a Job or a PodGroup. A template's Jobs get no such annotation."""

from admission.cluster import Cluster
from admission.documents import numbers
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, key_path, quoted
from admission.rules.capacity.ownership import is_from_controller_for_job
from admission.volcano.job import Job
from admission.volcano.names import BUDGET_MAX_UNAVAILABLE, BUDGET_MIN_AVAILABLE
from admission.volcano.podgroup import PodGroup


@rule("job-budget", WARN)
def of_job(request: Request[Job], cluster: Cluster) -> Findings:
    """A Job's disruption-budget annotation that is neither a whole number nor a percentage.

    The Job runs, but the scheduler takes the value for 0. Write a number of pods, or a percentage.
    """
    return _unreadable(request.obj.metadata.annotations)


@rule("podgroup-budget", WARN)
def of_group(request: Request[PodGroup], cluster: Cluster) -> Findings:
    """A PodGroup's disruption-budget annotation that is neither a whole number nor a percentage.

    The pods run, but the scheduler takes the value for 0. Write a number of pods, or a percentage. The
    PodGroup of plain pods has their annotation, so change it in their template.
    """
    metadata = request.obj.metadata
    for finding in _unreadable(metadata.annotations):
        # A Job's budget was judged on the Job.
        if not is_from_controller_for_job(metadata, request.user, cluster):
            yield finding


def _unreadable(annotations: dict[str, str]) -> Findings:
    for key in (BUDGET_MIN_AVAILABLE, BUDGET_MAX_UNAVAILABLE) if annotations else ():
        if (text := annotations.get(key)) and numbers.decimal(text.removesuffix("%")) is None:
            yield Finding(
                key_path("metadata.annotations", key),
                f"{quoted(text)} counts as 0",
                'write a number of pods or a percentage, such as "2" or "50%"',
            )
