"""How the memo takes a CronJob apart: as the Job that a firing would create, after defaulting."""

from typing import Any

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.cluster.unseen import POSITIVE, UNSEEN
from admission.engine import SIZES
from admission.engine.shapes import Parts, Splitter
from admission.kube.decoding import Encoded, decode
from admission.kube.model import Model
from admission.rules.cronjob.model import CronJob, CronJobSpec
from admission.rules.job import shape as job_shape
from admission.rules.job.defaults import task_minimum
from admission.rules.job.embedded import defaulted
from admission.settings import Settings
from admission.volcano.job import Job, JobSpec


class _TypedTemplate(Model):
    spec: JobSpec = JobSpec()


class _TypedSpec(CronJobSpec):
    job_template: _TypedTemplate = _TypedTemplate()  # type: ignore[assignment]


class _TypedCronJob(CronJob):
    """A CronJob whose template is typed, which tells where its hidden parts are."""

    spec: _TypedSpec = _TypedSpec()


class _ShapedCronJob(CronJob):
    """A CronJob with as much of its Job as the memo has put together again, in place of the template."""

    job: Job = Job()


class _CronJobShaping:
    _splitter = Splitter(
        _TypedCronJob, (f"spec.job_template.{path}" for path in job_shape.HIDDEN), job_shape.UNDECODED
    )

    def split(self, json: Encoded, settings: Settings) -> Parts | None:
        hidden = self._splitter.hidden_part(json)
        details = job_shape.details_of(hidden.spec.job_template.spec, settings)
        return details and Parts(self._splitter.shape(json), details, hidden.metadata)

    def decode(self, shape: bytes, cluster: Cluster) -> CronJob:
        spec = decode(CronJob, shape).spec
        job = decode(
            job_shape.SHAPING.splitter.guarded_view, defaulted({"spec": spec.job_template.spec}, cluster)
        )
        return _ShapedCronJob(UNSEEN, replace(spec, job_template=UNSEEN), job)

    def reveal(self, obj: CronJob, level: int, detail: Any) -> CronJob | None:
        assert isinstance(obj, _ShapedCronJob)
        job = job_shape.revealed(obj.job, level, detail)
        if job is not None and level != SIZES:
            job = _with_default_minimums(job)
        return None if job is None else replace(obj, job=job)


def _with_default_minimums(job: Job) -> Job | None:
    """The Job with the defaults that follow from its counts. None if one is negative or too large."""
    tasks = tuple([replace(task, min_available=task_minimum(task)) for task in job.spec.tasks])
    minimums = [task_minimum(task) for task in tasks]
    if any(minimum < 0 for minimum in minimums):
        return None
    known = sum([minimum for minimum in minimums if minimum is not POSITIVE])
    if known >= 2**31:
        return None
    total = POSITIVE if any(minimum is POSITIVE for minimum in minimums) else known
    return replace(job, spec=replace(job.spec, tasks=tasks, min_available=job.spec.min_available or total))


SHAPING = _CronJobShaping()
