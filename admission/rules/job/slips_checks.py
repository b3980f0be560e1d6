"""A Job's checks of slips, for each operation. All of them read the spec alone."""

from admission.rule import Checks
from admission.rules.job import restarts, slips
from admission.rules.job.model import Job

ON_CREATE: Checks[Job] = (
    slips.scheduler_name,
    slips.no_pods,
    slips.ignored_queue,
    slips.ignored_minimums,
    restarts.never_completes,
    restarts.never_fires,
)
ON_UPDATE: Checks[Job] = ()
