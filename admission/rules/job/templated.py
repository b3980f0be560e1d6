"""A Job's checks, run on the template from which a CronJob or a JobFlow will create its Jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import SOURCE_JSON, Request, type_finding
from admission.rule import WARN, Check, Checks, Find, Rule, Shaping, Split
from admission.rules.job.embedded import job_request, with_find
from admission.rules.job.model import Job, JobMeta
from admission.rules.job.queue import following_routes
from admission.rules.updates import as_before, brought_in, differences

T = TypeVar("T")


@dataclass(frozen=True)
class Templated(Generic[T]):
    """How one kind holds a Job's template."""

    # The name and the spec of the Job that would be created from the object.
    job_of: Callable[[T], tuple[str, Mapping[str, Any]]]
    # What comes before the Job's `spec` in a path.
    path_prefix: str
    # What comes before a finding about the Job's name.
    name_note: str
    # The function of each check that is made here -> that of the Job's check which it runs.
    _wrapped: dict[Find[T], Find[Job]] = field(default_factory=dict, init=False)

    def job(self, request: Request[T], cluster: Cluster) -> Request[Job]:
        """The request that would create the Job. Raises ValidationError for a wrong type."""
        job: Request[Job] | None = request.derived.get("job")
        if job is None:
            name, spec = self.job_of(request.obj)
            if (alike := request.derived.get("job of the shape")) is None:
                job = job_request(request, name, spec, cluster)
            else:
                source = {SOURCE_JSON: alike.derived[SOURCE_JSON]}
                job = Request(
                    Job(JobMeta(name), alike.obj.spec), None, request.namespace, request.user, source
                )
            request.derived["job"] = job
        return job

    def shaping(self, split: Split, checks: Checks[T], of_job: Shaping[Job]) -> Shaping[T]:
        """The kind's `Shaping`. Its own checks need only the outline, and a Job's need what they do there."""
        by_shape, by_outline = set(), set()
        for check in checks:
            wrapped = self._wrapped.get(check.find)
            if wrapped in of_job.by_shape:
                by_shape.add(check.find)
            elif wrapped is None or wrapped in of_job.by_outline:
                by_outline.add(check.find)
        return Shaping(split, self._shared, frozenset(by_shape), frozenset(by_outline))

    def _shared(self, request: Request[T], cluster: Cluster) -> dict[str, Any]:
        try:
            return {"job of the shape": self.job(request, cluster)}
        except msgspec.ValidationError:
            return {}

    def wrong_types(self, request: Request[T], cluster: Cluster) -> Iterator[Finding]:
        try:
            self.job(request, cluster)
        except msgspec.ValidationError as error:
            yield self._in_template(type_finding(error), advisory=False)

    def checks(self, own: Check[T], of_spec: Checks[Job], of_queue: Checks[Job]) -> Checks[T]:
        """The template's checks. What would refuse its Job is reported under the rule of `own`."""
        return (
            own,
            *(self._refusals(own.rule, check, advisory=False) for check in of_spec),
            *following_routes(*(self._refusals(own.rule, check, advisory=True) for check in of_queue)),
            *map(self._warnings, of_spec),
        )

    def _refusals(self, rule: Rule, job_check: Check[Job], *, advisory: bool) -> Check[T]:
        """A Job's check as one of `rule`, which runs wherever the Job's own rule is enforced."""
        return Check(
            rule,
            self._find(job_check, advisory=advisory),
            job_check.reads,
            job_check.consults,
            best_effort=advisory or job_check.best_effort,
            applies=job_check.applies,
            only_if_enforced=job_check.rule,
        )

    def _warnings(self, job_check: Check[Job]) -> Check[T]:
        """A Job's check under its own rule, which runs wherever that only warns.

        A controller creates the Job, so this is the one place where its author sees the warning.
        """
        return with_find(job_check, self._find(job_check, advisory=True), runs_in=(WARN,))

    def as_submission(self, job_check: Check[Job]) -> Checks[T]:
        """A Job's check under its own rule and mode, for one that its Jobs are then spared."""
        return following_routes(with_find(job_check, self._find(job_check, advisory=False)))

    def if_changed(self, check: Check[T]) -> Check[T]:
        """The form of a template's check for updates, which runs only if the Job to be created differs."""
        find_new = brought_in(check.find, lists_can_shift=True)

        def find(request: Request[T], cluster: Cluster) -> Iterator[Finding]:
            if "template changes" not in request.derived:
                request.derived["template changes"] = self._changes(request, cluster)
            if request.derived["template changes"]:
                yield from find_new(request, cluster)

        return with_find(check, find)

    def _changes(self, request: Request[T], cluster: Cluster) -> bool:
        try:
            new, old = (self.job(each, cluster).obj.spec for each in (request, as_before(request)))
        except msgspec.ValidationError:
            return True
        return any(differences(new, old))

    def _find(self, job_check: Check[Job], *, advisory: bool) -> Find[T]:
        def find(request: Request[T], cluster: Cluster) -> Iterator[Finding]:
            try:
                job = request.derived.get("job") or self.job(request, cluster)
            except msgspec.ValidationError:
                return
            for found in job_check.find(job, cluster):
                yield self._in_template(found, advisory=advisory)

        self._wrapped[find] = job_check.find
        return find

    def _in_template(self, finding: Finding, *, advisory: bool) -> Finding:
        finding = replace(finding, advisory=advisory or finding.advisory)
        if finding.path.startswith("spec"):
            return replace(finding, path=self.path_prefix + finding.path)
        return replace(finding, message=f"{self.name_note}: {finding.message}")
