"""A Job's checks, run on the template from which a CronJob or a JobFlow will create its Jobs."""

from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.cluster.unseen import UNSEEN
from admission.engine import WARN, Check, Checks, Request, once
from admission.engine.rule import Find, Rule
from admission.findings import Finding, Findings
from admission.kube.decoding import Json, type_finding
from admission.rules.job.embedded import job_request
from admission.rules.job.queue import following_routes
from admission.rules.updates import as_before, brought_in, differences
from admission.volcano.job import Job, JobMeta

T = TypeVar("T")


class Templated(Generic[T]):
    """How one kind holds a Job's template: the spec and the name of the Job that would be created from it.

    `path_prefix` comes before the Job's `spec` in a path, and `name_note` before a finding about its name.
    """

    def __init__(
        self, spec_of: Callable[[T], Json], name_of: Callable[[T], str], path_prefix: str, name_note: str
    ) -> None:
        self._spec_of, self._name_of = spec_of, name_of
        self._path_prefix, self._name_note = path_prefix, name_note
        self.job, self._changes = once(self._job), once(self._has_changed)

    def _job(self, request: Request[T], cluster: Cluster) -> Request[Job]:
        """The request that would create the Job. Raises ValidationError for a wrong type."""
        shaped = getattr(request.obj, "job", None)
        if shaped is None:
            return job_request(request, self._name_of(request.obj), self._spec_of(request.obj), cluster)
        # The memo has taken the object apart, and has put this much of its Job together again.
        alike: tuple[Request[Job], ...] = ()
        if request.alike:
            before = self.job(request.alike[-1], cluster.slow_part)
            alike = (*before.alike, before)
        if request.user is not UNSEEN:
            shaped = replace(shaped, metadata=JobMeta(self._name_of(request.obj)))
        return Request(shaped, None, request.namespace, request.user, UNSEEN, (), alike)

    def wrong_types(self, request: Request[T], cluster: Cluster) -> Findings:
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
        return job_check.with_find(self._find(job_check, advisory=True), runs_in=(WARN,))

    def as_warnings(self, job_checks: Checks[Job]) -> Checks[T]:
        """A Job's checks under their own rules. They only warn, since room may yet be made."""
        return tuple(check.with_find(self._find(check, advisory=True)) for check in job_checks)

    def as_submission(self, job_check: Check[Job]) -> Checks[T]:
        """A Job's check under its own rule and mode, for one that its Jobs are then spared."""
        return following_routes(job_check.with_find(self._find(job_check, advisory=False)))

    def if_changed(self, check: Check[T]) -> Check[T]:
        """The form of a template's check for updates, which runs only if the Job to be created differs."""
        find_new = brought_in(check.find, lists_can_shift=True)

        def find(request: Request[T], cluster: Cluster) -> Findings:
            if self._changes(request, cluster):
                yield from find_new(request, cluster)

        return check.with_find(find)

    def _has_changed(self, request: Request[T], cluster: Cluster) -> bool:
        try:
            new, old = (self.job(each, cluster).obj.spec for each in (request, as_before(request)))
        except msgspec.ValidationError:
            return True
        return any(differences(new, old))

    def _find(self, job_check: Check[Job], *, advisory: bool) -> Find[T]:
        def find(request: Request[T], cluster: Cluster) -> Findings:
            try:
                job = self.job(request, cluster)
            except msgspec.ValidationError:
                return
            for found in job_check.find(job, cluster):
                yield self._in_template(found, advisory=advisory)

        return find

    def _in_template(self, finding: Finding, *, advisory: bool) -> Finding:
        finding = replace(finding, advisory=advisory or finding.advisory)
        if finding.path.startswith("spec"):
            return replace(finding, path=self._path_prefix + finding.path)
        return replace(finding, problem=f"{self._name_note}: {finding.problem}")
