"""Runs a webhook's rules over one request and applies their modes. `serve`, `check` and `audit` share it."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple, Protocol

import msgspec

from admission.cluster import NAMESPACES, Cache, Cluster
from admission.disclosure import without_reserved_queues
from admission.findings import Finding
from admission.footprint import Footprint
from admission.pacing import is_in_steps, paced, pause
from admission.patch import Add
from admission.plan import Plan, Step
from admission.request import CREATE, DELETE, SOURCE_JSON, UPDATE, Request, decode, parse, type_finding
from admission.rule import FIELD_TYPES, Check, Rule, Webhook
from admission.settings import NamesShown, Settings
from admission.shape_memo import MAX_OBJECT_BYTES, ShapeMemo

log = logging.getLogger(__name__)

# Rules are generators, so this limit also bounds the work that an object with very many faults causes.
MAX_FINDINGS = 100


class CacheState(Protocol):
    """The state of a cache: whether it is filled, and whether it can be listed."""

    @property
    def synced(self) -> bool: ...
    @property
    def unavailable(self) -> str:
        """Why it can't be read at all, such as a missing permission; otherwise empty."""


class Unready(Exception):
    """The verdict depends on a cache that has not been filled yet."""

    def __init__(self, cache: Cache[Any]) -> None:
        super().__init__(f"the cache of {cache.plural} is not filled yet")


class Problem(NamedTuple):
    """A finding, with the ID of the rule that found it."""

    rule: str
    finding: Finding

    def __str__(self) -> str:
        return str(self.finding)


class _AddedProblem(Problem):
    """A problem that Volcano's webhook would not report. It names its rule, whose mode can be changed."""

    def __str__(self) -> str:
        return f"{self.finding} [{self.rule}]"


def _problem(rule: Rule, finding: Finding) -> Problem:
    return (_AddedProblem if rule.added else Problem)(rule.id, finding)


class Verdict(msgspec.Struct, gc=False):
    """The result of a review. The request is admitted if there are no refusals."""

    refusals: list[Problem] = []
    warnings: list[Problem] = []
    patch: list[Add] = []
    # The caches that the verdict depends on, if it could change once they have caught up.
    rests_on: tuple[Cache[Any], ...] = ()
    # Set for a write that is admitted for real, and that could race with another.
    footprint: Footprint | None = None
    # Whether it would be another if work that was admitted a moment ago is never stored.
    is_provisional: bool = False


class Evaluator:
    """Judges requests against one cluster view. A cache that is not in `states` counts as filled."""

    def __init__(
        self,
        webhooks: Iterable[Webhook[Any]],
        cluster: Cluster,
        states: Mapping[Cache[Any], CacheState] = {},
    ) -> None:
        self.cluster = cluster
        self.webhooks = tuple(webhooks)
        self._states = states
        self._plan = Plan(self.webhooks, cluster.settings, filling=())
        self._shapes = ShapeMemo(cluster)

    def use_settings(self, settings: Settings, filling: Collection[Cache[Any]] = ()) -> None:
        """Judge by these settings from now on. A check that uses a cache in `filling` is skipped."""
        self.cluster.settings = settings
        self._plan = Plan(self.webhooks, settings, filling)

    def caches(self, settings: Settings | None = None) -> list[Cache[Any]]:
        """The caches that the paths, rules and selectors read, under the present or the given settings."""
        plan = self._plan if settings is None else Plan(self.webhooks, settings, filling=())
        needed = [cache for webhook in self.webhooks for cache in webhook.defaults_read]
        needed += [cache for check in plan.checks_in_use for cache in (*check.reads, *check.consults)]
        if any(map(plan.is_set_by_labels, plan.checks_in_use)):
            needed.append(NAMESPACES)
        return list(dict.fromkeys(needed))

    def rules_reading(self, cache: Cache[Any]) -> set[str]:
        """The rules that are on in some namespace, and can't run without the cache."""
        return {check.rule.id for check in self._plan.checks_in_use if cache in check.reads}

    def judge(
        self,
        webhook: Webhook[Any],
        operation: str,
        obj: bytes | msgspec.Raw,
        old: bytes | msgspec.Raw = b"",
        namespace: str = "",
        user: str = "",
        *,
        count: bool = False,
        stored_only: bool = False,
    ) -> Verdict:
        """The verdict on a request's JSON.

        With `count`, an admitted write gets its footprint, and an admitted create joins the running totals.
        With `stored_only`, no finding rests on admitted work that the watch has yet to show.
        Raises `Unready` if a cache that the verdict depends on has yet to be filled.
        """
        if operation == CREATE:
            verdict, request = self._judge_new(webhook, obj, namespace, user)
        elif isinstance(read := self.read(webhook, operation, obj, old, namespace, user), Verdict):
            return read
        else:
            verdict, request = self.decide(webhook, *read), read[1]
        if request is None:
            return verdict
        if verdict.refusals or verdict.warnings:
            _sort_out_provisional(verdict, stored_only=stored_only)
        if count and not (verdict.refusals or verdict.is_provisional):
            try:
                if webhook.footprint is not None:
                    verdict.footprint = webhook.footprint(operation, request, self.cluster)
                if operation == CREATE and webhook.on_admitted is not None:
                    webhook.on_admitted(request, self.cluster)
            except Exception:
                log.exception("an admitted %s could not be counted", webhook.kind)
        if operation != CREATE and is_in_steps():
            _free_derived(request)
        return verdict

    def _judge_new(
        self, webhook: Webhook[Any], json: bytes | msgspec.Raw, namespace: str, user: str
    ) -> tuple[Verdict, Request[Any] | None]:
        """The verdict on a create, and the request if rules ran on one."""
        shaping, memo = webhook.shaping, self._shapes
        if (
            shaping is None
            or len(json) > MAX_OBJECT_BYTES
            or self.cluster.generation is None
            or (parts := shaping.split(json, self.cluster)) is None
        ):
            read = self.read(webhook, CREATE, json, b"", namespace, user)
            return (read, None) if isinstance(read, Verdict) else (self.decide(webhook, *read), read[1])
        key, basis = (webhook.path, namespace, parts[0]), memo.basis()
        steps = self._steps(webhook, CREATE, namespace)
        if (known := memo.get(key, steps)) is not None:
            request = memo.request(webhook, key, known, parts[1], json, user)
            return self._run(webhook, known.remaining, request, []), request
        read = self.read(webhook, CREATE, json, b"", namespace, user)
        if isinstance(read, Verdict):
            return read, None
        unsettled: list[Step] = []
        verdict = _with_undecodable(self._run(webhook, steps, read[1], unsettled), read[1].undecodable)
        if not verdict.refusals:
            memo.remember(key, shaping, steps, set(unsettled), basis)
        return verdict, read[1]

    def read(
        self,
        webhook: Webhook[Any],
        operation: str,
        obj: bytes | msgspec.Raw,
        old: bytes | msgspec.Raw = b"",
        namespace: str = "",
        user: str = "",
    ) -> tuple[str, Request[Any]] | Verdict:
        """The operation and request to decide, or the verdict if there is nothing to run rules on."""
        if operation not in webhook.checks:
            return Verdict()
        values = webhook.go_values if operation != DELETE else None
        undecodable: tuple[Finding, ...] = ()
        if (
            values is not None
            and webhook.defaults is None
            and not self._is_go_client(webhook, operation, user)
        ):
            found = values.findings(obj, old if operation == UPDATE else None)
            undecodable = tuple(islice(found, MAX_FINDINGS + 1))
            if operation == UPDATE:
                old = values.repaired(old, obj)
        try:
            current = decode(webhook.view, old if operation == DELETE else obj)
        except msgspec.ValidationError as error:
            # A malformed object that is stored already can still be repaired, labelled and deleted.
            if operation == DELETE or (
                operation == UPDATE and _spec(obj) == _spec(values.repaired(old, obj) if values else old)
            ):
                return _with_undecodable(Verdict(), undecodable)
            return Verdict([_problem(FIELD_TYPES, type_finding(error))])
        before = None
        if operation == UPDATE:
            try:
                before = decode(webhook.view, old)
            except msgspec.ValidationError:
                # Volcano could never read the old object, so the new one is judged as a create.
                operation = CREATE
        return operation, Request(current, before, namespace, user, {SOURCE_JSON: obj}, undecodable)

    def _is_go_client(self, webhook: Webhook[Any], operation: str, user: str) -> bool:
        """Whether this is an update by a program that can only write what Go decodes."""
        is_spared = webhook.writes_go_values
        return operation == UPDATE and is_spared is not None and is_spared(user, self.cluster)

    def decide(self, webhook: Webhook[Any], operation: str, request: Request[Any]) -> Verdict:
        """The verdict on a decoded request. Raises `Unready` as `judge` does."""
        if webhook.exempt is not None and webhook.exempt(request, self.cluster):
            verdict = Verdict()
        else:
            verdict = self._run(webhook, self._steps(webhook, operation, request.namespace), request, [])
        return _with_undecodable(verdict, request.undecodable)

    def _steps(self, webhook: Webhook[Any], operation: str, namespace: str) -> tuple[Step, ...]:
        plan = self._plan
        if plan.has_overrides:
            return plan.steps_in((webhook.path, operation), namespace, self.cluster.namespaces.get(namespace))
        return plan.top_level[webhook.path, operation]

    def _run(
        self, webhook: Webhook[Any], steps: tuple[Step, ...], request: Request[Any], unsettled: list[Step]
    ) -> Verdict:
        """The verdict of these steps. Each that finds something, fails or is skipped joins `unsettled`."""
        cluster = self.cluster
        verdict = Verdict()
        # Whether a refusal was found that no change of a cache could lift.
        certain = False
        any_cache_unusable = steps and self._any_cache_unusable()
        for step in paced(steps):
            check = step.check
            if any_cache_unusable and not self._usable(
                self._read_by(check), needed=step.enforced and not check.best_effort
            ):
                unsettled.append(step)
                continue
            if certain and len(verdict.refusals) > MAX_FINDINGS:
                break
            try:
                for finding in check.find(request, cluster):
                    unsettled.append(step)
                    if cluster.settings.names_shown is not NamesShown.ALL:
                        finding = without_reserved_queues(finding, check, request.namespace, cluster)
                    if step.enforced and not finding.advisory:
                        verdict.refusals.append(_problem(check.rule, finding))
                        verdict.rests_on += self._read_by(check)
                        certain = certain or step.certain
                        if len(verdict.refusals) > MAX_FINDINGS:
                            break
                    elif finding.refusal_only or (finding.repeats and _is_repeat(finding, verdict)):
                        continue
                    elif len(verdict.warnings) <= MAX_FINDINGS:
                        verdict.warnings.append(_problem(check.rule, finding))
                        if check.warning_waits:
                            verdict.rests_on += self._read_by(check)
                    elif not step.enforced:
                        break
            except Exception:
                if step.enforced:
                    raise
                unsettled.append(step)
                log.exception("the rule %s failed; it only warns, so the review goes on", check.rule.id)
        if certain:
            verdict.rests_on = ()
        elif (patch := webhook.defaults if request.old is None else webhook.restore) and not verdict.refusals:
            verdict.patch = patch(request, cluster)
            if webhook.awaits is not None and webhook.awaits(request, cluster):
                verdict.rests_on = webhook.defaults_read if self._usable(webhook.defaults_read) else ()
        return verdict

    def _read_by(self, check: Check[Any]) -> tuple[Cache[Any], ...]:
        """The caches that the check's findings rest on."""
        watched = (cache for cache in check.follows if cache in self._states)
        return (*check.reads, *(cache for cache in watched if not self._states[cache].unavailable))

    def _any_cache_unusable(self) -> bool:
        for state in self._states.values():  # noqa: SIM110 (a generator costs more than the checks)
            if state.unavailable or not state.synced:
                return True
        return False

    def _usable(self, caches: tuple[Cache[Any], ...], *, needed: bool = True) -> bool:
        """Whether all these caches can be read. Raises `Unready` if one is `needed` and yet to be filled."""
        for cache in caches:
            state = self._states.get(cache)
            if state is None:
                continue
            if state.unavailable and is_optional(cache):
                return False
            if not state.synced:
                if needed:
                    raise Unready(cache)
                return False
        return True


def _with_undecodable(verdict: Verdict, undecodable: tuple[Finding, ...]) -> Verdict:
    """The verdict with a refusal for each undecodable value. A field is reported only once."""
    if not undecodable:
        return verdict
    refused = {problem.finding.path for problem in verdict.refusals}
    added = [_problem(FIELD_TYPES, finding) for finding in undecodable if finding.path not in refused]
    paths = {finding.path for finding in undecodable}
    warnings = [problem for problem in verdict.warnings if problem.finding.path not in paths]
    return Verdict([*added, *verdict.refusals], warnings)


def _sort_out_provisional(verdict: Verdict, *, stored_only: bool) -> None:
    """Drop the verdict's provisional findings if they are not wanted or not needed, and else mark it."""
    if not any(problem.finding.is_provisional for problem in (*verdict.refusals, *verdict.warnings)):
        return
    firm = [problem for problem in verdict.refusals if not problem.finding.is_provisional]
    if firm or stored_only:
        verdict.refusals, verdict.rests_on = firm, verdict.rests_on if firm else ()
        verdict.warnings = [problem for problem in verdict.warnings if not problem.finding.is_provisional]
    else:
        verdict.is_provisional = True


def _free_derived(request: Request[Any]) -> None:
    """Free the request's derived values one at a time. For large objects, all at once would hold the loop."""
    for key in paced([*request.derived]):
        del request.derived[key]
    pause()


def _is_repeat(finding: Finding, verdict: Verdict) -> bool:
    """Whether the verdict already has a finding that says the same."""
    return any(told.finding.fault in finding.repeats for told in (*verdict.refusals, *verdict.warnings))


def is_optional(cache: Cache[Any]) -> bool:
    """Whether the server goes on without a cache that it may not read."""
    return cache.optional


class _SpecOnly(msgspec.Struct):
    spec: Any = None


def _spec(json: bytes | msgspec.Raw) -> object:
    pause()
    return parse(_SpecOnly, json).spec
