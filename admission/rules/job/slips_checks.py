"""A Job's checks of slips, for each operation."""

from admission.rule import Checks
from admission.rules.job.model import Job

ON_CREATE: Checks[Job] = ()
ON_UPDATE: Checks[Job] = ()
