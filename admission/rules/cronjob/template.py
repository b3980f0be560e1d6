"""A CronJob's template, judged as the Job that a firing would create."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, SHAPE, Request, rule
from admission.engine.shapes import Shaping
from admission.findings import Findings
from admission.kube.model import Model
from admission.rules.cronjob.model import CronJob, CronJobSpec
from admission.rules.job.shape import VARYING, is_plain
from admission.rules.job.templated import Templated
from admission.volcano.job import JobSpec

# A Job is named `<cronjob>-<minutes since 1970>`, and that number has 8 digits until the year 2160.
JOB_SUFFIX = "-00000000"

TEMPLATE: Templated[CronJob] = Templated(
    lambda cron_job: cron_job.spec.job_template.spec,
    lambda cron_job: cron_job.metadata.name + JOB_SUFFIX,
    "spec.jobTemplate.",
    f"for its Jobs, whose names are {len(JOB_SUFFIX)} characters longer",
)


class _TypedTemplate(Model):
    spec: JobSpec = JobSpec()


class _TypedSpec(CronJobSpec):
    job_template: _TypedTemplate = _TypedTemplate()  # type: ignore[assignment]


class _TypedCronJob(CronJob):
    """A CronJob whose template is typed, which tells where its varying parts are."""

    spec: _TypedSpec = _TypedSpec()


SHAPING = Shaping(
    CronJob,
    (f"spec.job_template.{path}" for path in VARYING),
    lambda varying, settings: is_plain(varying.spec.job_template, settings),
    _TypedCronJob,
)


@rule("cronjob-template", ENFORCE, sees=SHAPE)
def template_types(request: Request[CronJob], cluster: Cluster) -> Findings:
    """A job template that would be refused at every firing.

    Only the controller would see those refusals, and no Job would ever run. Mend the field that the message
    names. The template is held to each Job rule that is enforced. Trouble with its queue only warns, since
    that can be mended before the next firing.
    """
    return TEMPLATE.wrong_types(request, cluster)
