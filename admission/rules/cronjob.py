"""Rules for Volcano CronJobs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import Any

import msgspec
from msgspec.structs import replace

from admission import patch
from admission.cluster import Cluster
from admission.findings import Finding, quoted
from admission.gosyntax import cron
from admission.kube import names
from admission.kube.model import Int32, Int64, Model, ObjectMeta
from admission.modes import Mode
from admission.pacing import pause
from admission.request import SOURCE_JSON, Request, decode, type_finding
from admission.rules.job.defaults import JobDraft, defaults
from admission.rules.job.derived_names import max_name_length
from admission.rules.job.model import Job
from admission.rules.updates import Find, as_before, brought_in, differences

# A Job is named `<cronjob>-<minutes since 1970>`, and that number has 8 digits until the year 2160.
_JOB_SUFFIX = "-00000000"
_LONGEST_NAME = 52


class _JobTemplate(Model):
    spec: dict[str, Any] = msgspec.field(default_factory=dict)


class _Spec(Model):
    schedule: str = ""
    time_zone: str | None = None
    job_template: _JobTemplate = _JobTemplate()
    # No rule reads these, but Volcano refuses one of the wrong type.
    concurrency_policy: str = ""
    suspend: bool | None = None
    starting_deadline_seconds: Int64 | None = None
    successful_jobs_history_limit: Int32 | None = None
    failed_jobs_history_limit: Int32 | None = None


class CronJob(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: _Spec = _Spec()


@cache
def _time_zones() -> frozenset[str]:
    """Go reads the system's database, which commonly has two more copies of each zone, and two links."""
    zones = resources.files("tzdata").joinpath("zones").read_text().split()
    copies = [folder + zone for folder in ("posix/", "right/") for zone in zones]
    return frozenset([*zones, *copies, "localtime", "posixrules"])


def schedule(request: Request[CronJob], cluster: Cluster) -> Iterator[Finding]:
    text, zone = request.obj.spec.schedule, request.obj.spec.time_zone
    if "TZ" in text:
        yield Finding("spec.schedule", f"{quoted(text)} names a time zone; put that in spec.timeZone")
    elif fault := cron.fault(text):
        yield Finding("spec.schedule", f"{quoted(text)} can't be read: {fault}")
    if zone is not None and zone not in _time_zones():
        yield Finding("spec.timeZone", f"{quoted(zone)} is not an IANA time zone such as Europe/Paris or UTC")


def name(request: Request[CronJob], cluster: Cluster) -> Iterator[Finding]:
    text = request.obj.metadata.name
    if len(text) > _LONGEST_NAME:
        longest = _max_name_length(request, cluster)
        message = f"has {len(text)} characters; its Jobs' names add to it, so keep to {longest}"
        yield Finding("metadata.name", message, fault="too long")
    elif not names.is_qualified_name(text):
        yield Finding("metadata.name", f"{quoted(text)} must be {names.LABEL_VALUE}")


def _max_name_length(request: Request[CronJob], cluster: Cluster) -> int:
    """The longest name with which this CronJob's Jobs, and what is named after them, are valid too."""
    with suppress(msgspec.ValidationError):
        if (room := max_name_length(_firing(request, cluster).obj.spec) - len(_JOB_SUFFIX)) > 0:
            return min(room, _LONGEST_NAME)
    return _LONGEST_NAME


def template(*job_rules: tuple[str, Find[Job]], advisory: bool = False) -> Find[CronJob]:
    """A rule that runs, on the Job that a firing would create, those of `job_rules` that are enforced."""

    def find(request: Request[CronJob], cluster: Cluster) -> Iterator[Finding]:
        try:
            job = _firing(request, cluster)
        except msgspec.ValidationError as error:
            if not advisory:
                yield _in_template(type_finding(error), advisory=False)
            return
        for rule, job_find in job_rules:
            if cluster.settings.modes[rule] is Mode.ENFORCE:
                yield from (_in_template(found, advisory=advisory) for found in job_find(job, cluster))

    return find


def template_changes(find: Find[CronJob]) -> Find[CronJob]:
    """The form of a template's check for updates, which runs only if the Job to be created differs."""
    find_new = brought_in(find, lists_can_shift=True)

    def find_if_changed(request: Request[CronJob], cluster: Cluster) -> Iterable[Finding]:
        with suppress(msgspec.ValidationError):
            new, old = (_firing(each, cluster).obj.spec for each in (request, as_before(request)))
            if not any(differences(new, old)):
                return ()
        return find_new(request, cluster)

    return find_if_changed


def _firing(request: Request[CronJob], cluster: Cluster) -> Request[Job]:
    firing: Request[Job] | None = request.derived.get("firing")
    if firing is None:
        json = _fired_job(request.obj, cluster)
        firing = Request(decode(Job, json), None, request.namespace, request.user, {SOURCE_JSON: json})
        request.derived["firing"] = firing
    return firing


def _fired_job(cron_job: CronJob, cluster: Cluster) -> bytes:
    """The JSON of the Job that a firing would create, after defaulting."""
    metadata = {"name": cron_job.metadata.name + _JOB_SUFFIX}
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
    message = f"for its Jobs, whose names are {len(_JOB_SUFFIX)} characters longer: {finding.message}"
    return replace(finding, message=message, advisory=advisory or finding.advisory)
