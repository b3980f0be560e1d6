"""The rule for a Job's disruption budget. The Jobs of a template get no such annotation."""

from admission.cluster import Cluster
from admission.documents import numbers
from admission.engine import OUTLINE, WARN, Request, rule
from admission.findings import Finding, Findings, key_path, quoted
from admission.volcano.job import Job
from admission.volcano.names import BUDGET_MAX_UNAVAILABLE, BUDGET_MIN_AVAILABLE


@rule("job-budget", WARN, sees=OUTLINE)
def budget(request: Request[Job], cluster: Cluster) -> Findings:
    """A Job's disruption-budget annotation that is neither a whole number nor a percentage.

    The Job runs, but the scheduler takes the value for 0. Write a number of pods, or a percentage.
    """
    annotations = request.obj.metadata.annotations
    for key in (BUDGET_MIN_AVAILABLE, BUDGET_MAX_UNAVAILABLE) if annotations else ():
        if (text := annotations.get(key)) and numbers.decimal(text.removesuffix("%")) is None:
            problem = f"{quoted(text)} counts as 0"
            yield Finding(
                key_path("metadata.annotations", key),
                problem,
                'write a number of pods or a percentage, such as "2" or "50%"',
            )
