"""A CronJob's template, judged as the Job that a firing would create."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.kube.model import ObjectMeta
from admission.request import Request
from admission.rule import ENFORCE, rule
from admission.rules.cronjob.model import CronJob, CronJobSpec, JobTemplate
from admission.rules.job.shape import OpaqueJobSpec, opaque, splitter
from admission.rules.job.templated import Templated

# A Job is named `<cronjob>-<minutes since 1970>`, and that number has 8 digits until the year 2160.
JOB_SUFFIX = "-00000000"

TEMPLATE: Templated[CronJob] = Templated(
    lambda cron_job: (cron_job.metadata.name + JOB_SUFFIX, cron_job.spec.job_template.spec),
    "spec.jobTemplate.",
    f"for its Jobs, whose names are {len(JOB_SUFFIX)} characters longer",
)

_JobTemplate = opaque(JobTemplate, spec=(OpaqueJobSpec | None, None))
_Spec = opaque(CronJobSpec, job_template=(_JobTemplate | None, None))
split = splitter(
    opaque(CronJob, metadata=(ObjectMeta | None, None), spec=(_Spec | None, None)),
    lambda cron_job: cron_job.spec and cron_job.spec.job_template and cron_job.spec.job_template.spec,
)


@rule("cronjob-template", ENFORCE, added=True)
def template_types(request: Request[CronJob], cluster: Cluster) -> Iterator[Finding]:
    """A job template that would be refused at every firing.

    Only the controller would see those refusals, and no Job would ever run. Mend the field that the message
    names. The template is held to each Job rule that is enforced. Trouble with its queue only warns, since
    that can be mended before the next firing.
    """
    return TEMPLATE.wrong_types(request, cluster)
