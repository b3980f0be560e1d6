"""A CronJob's template, judged as the Job that a firing would create."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from admission import patch
from admission.cluster import Cluster
from admission.findings import Finding
from admission.pacing import pause
from admission.request import SOURCE_JSON, Request, decode, type_finding
from admission.rule import ENFORCE, Check, rule
from admission.rules.cronjob.model import CronJob
from admission.rules.job.defaults import JobDraft, defaults
from admission.rules.job.model import Job
from admission.rules.updates import as_before, brought_in, differences

# A Job is named `<cronjob>-<minutes since 1970>`, and that number has 8 digits until the year 2160.
JOB_SUFFIX = "-00000000"


@rule("cronjob-template", ENFORCE, added=True)
def template_types(request: Request[CronJob], cluster: Cluster) -> Iterator[Finding]:
    """A job template that would be refused at every firing.

    Only the controller would see those refusals, and no Job would ever run. Mend the field that the message
    names. The template is held to each Job rule that is enforced. Trouble with its queue only warns, since
    that can be mended before the next firing.
    """
    try:
        firing(request, cluster)
    except msgspec.ValidationError as error:
        yield _in_template(type_finding(error), advisory=False)


def on_fired_job(job_check: Check[Job], *, advisory: bool = False) -> Check[CronJob]:
    """A Job's check as one of cronjob-template, which runs wherever the Job's rule is enforced."""

    def find(request: Request[CronJob], cluster: Cluster) -> Iterator[Finding]:
        try:
            job = firing(request, cluster)
        except msgspec.ValidationError:
            return
        yield from (_in_template(found, advisory=advisory) for found in job_check.find(job, cluster))

    return Check(
        template_types.rule,
        find,
        job_check.reads,
        job_check.consults,
        best_effort=advisory or job_check.best_effort,
        applies=job_check.applies,
        only_if_enforced=job_check.rule,
    )


def if_template_changes(check: Check[CronJob]) -> Check[CronJob]:
    """The form of a template's check for updates, which runs only if the Job to be created differs."""
    find_new = brought_in(check.find, lists_can_shift=True)

    def find(request: Request[CronJob], cluster: Cluster) -> Iterable[Finding]:
        if "template changes" not in request.derived:
            request.derived["template changes"] = _template_changes(request, cluster)
        return find_new(request, cluster) if request.derived["template changes"] else ()

    return dataclasses.replace(check, find=find)


def _template_changes(request: Request[CronJob], cluster: Cluster) -> bool:
    try:
        new, old = (firing(each, cluster).obj.spec for each in (request, as_before(request)))
    except msgspec.ValidationError:
        return True
    return any(differences(new, old))


def firing(request: Request[CronJob], cluster: Cluster) -> Request[Job]:
    """The request that would create the CronJob's next Job. Raises ValidationError for a wrong type."""
    fired: Request[Job] | None = request.derived.get("firing")
    if fired is None:
        json = _fired_job(request.obj, cluster)
        fired = Request(decode(Job, json), None, request.namespace, request.user, {SOURCE_JSON: json})
        request.derived["firing"] = fired
    return fired


def _fired_job(cron_job: CronJob, cluster: Cluster) -> bytes:
    """The JSON of the Job that a firing would create, after defaulting."""
    metadata = {"name": cron_job.metadata.name + JOB_SUFFIX}
    json = msgspec.json.encode({"metadata": metadata, "spec": cron_job.spec.job_template.spec})
    pause()
    document = msgspec.json.decode(json)
    pause()
    patch.apply(document, defaults(Request(decode(JobDraft, json)), cluster))
    return msgspec.json.encode(document)


def _in_template(finding: Finding, *, advisory: bool) -> Finding:
    if finding.path.startswith("spec"):
        return replace(
            finding, path=f"spec.jobTemplate.{finding.path}", advisory=advisory or finding.advisory
        )
    message = f"for its Jobs, whose names are {len(JOB_SUFFIX)} characters longer: {finding.message}"
    return replace(finding, message=message, advisory=advisory or finding.advisory)
