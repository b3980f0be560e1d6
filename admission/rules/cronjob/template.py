"""A CronJob's template, judged as the Job that a firing would create."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Findings
from admission.rules.cronjob.model import CronJob
from admission.rules.job.templated import Templated

# A Job is named `<cronjob>-<minutes since 1970>`, and that number has 8 digits until the year 2160.
JOB_SUFFIX = "-00000000"

TEMPLATE: Templated[CronJob] = Templated(
    lambda cron_job: cron_job.spec.job_template.spec,
    lambda cron_job: cron_job.metadata.name + JOB_SUFFIX,
    "spec.jobTemplate.",
    f"for its Jobs, whose names are {len(JOB_SUFFIX)} characters longer",
)


@rule("cronjob-template", ENFORCE)
def template_types(request: Request[CronJob], cluster: Cluster) -> Findings:
    """A job template that would be refused at every firing.

    Only the controller would see those refusals, and no Job would ever run. Mend the field that the message
    names. The template is held to each Job rule that is enforced. Trouble with its queue only warns, since
    that can be mended before the next firing.
    """
    return TEMPLATE.wrong_types(request, cluster)
