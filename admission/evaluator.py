"""Runs a webhook's rules over one request and applies their modes. `serve`, `check` and `audit` share it."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import msgspec

from admission.cluster import Cache, Cluster
from admission.findings import Finding
from admission.pacing import paced, pause
from admission.patch import Add
from admission.request import CREATE, DELETE, SOURCE_JSON, UPDATE, Request, decode, parse, type_finding
from admission.rule import FIELD_TYPES, Check, Mode, Rule, Webhook
from admission.settings import Settings

log = logging.getLogger(__name__)

# Rules are lazy, so this also bounds the work that a hopeless object causes.
MAX_FINDINGS = 100


class CacheState(Protocol):
    """How far a cache can be relied on."""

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
    # The caches whose lag alone could have made this verdict wrong.
    rests_on: tuple[Cache[Any], ...] = ()


@dataclass(frozen=True, slots=True)
class _Step:
    check: Check[Any]
    enforced: bool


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
        settings = cluster.settings
        self._steps = {
            (webhook.path, operation): tuple(
                _Step(check, check.rule.mode_under(settings) is Mode.ENFORCE)
                for check in checks
                if _is_on(check, settings)
            )
            for webhook in self.webhooks
            for operation, checks in webhook.checks.items()
        }

    def caches(self) -> list[Cache[Any]]:
        """The caches that the enabled paths and rules read."""
        needed = [cache for webhook in self.webhooks for cache in webhook.defaults_read]
        needed += [c for check in self._checks() for c in (*check.reads, *check.consults)]
        return list(dict.fromkeys(needed))

    def rules_reading(self, cache: Cache[Any]) -> set[str]:
        """The enabled rules that can't run without the cache."""
        return {check.rule.id for check in self._checks() if cache in check.reads}

    def _checks(self) -> Iterable[Check[Any]]:
        return (step.check for steps in self._steps.values() for step in steps)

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
    ) -> Verdict:
        """The verdict on a request's JSON. With `count`, an admitted create joins the running totals.

        Raises `Unready` if a cache that the verdict depends on has yet to be filled.
        """
        read = self.read(webhook, operation, obj, old, namespace, user)
        if isinstance(read, Verdict):
            return read
        verdict = self.decide(webhook, *read)
        if count and operation == CREATE and webhook.on_admitted and not verdict.refusals:
            try:
                webhook.on_admitted(read[1], self.cluster)
            except Exception:
                log.exception("an admitted %s could not be counted", webhook.kind)
        return verdict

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
        try:
            current = decode(webhook.view, old if operation == DELETE else obj)
        except msgspec.ValidationError as error:
            # A malformed object that is stored already can still be labelled, finalized and deleted.
            if operation == DELETE or (operation == UPDATE and _spec(obj) == _spec(old)):
                return Verdict()
            return Verdict([_problem(FIELD_TYPES, type_finding(error))])
        if operation != UPDATE:
            return operation, Request(current, None, namespace, user, {SOURCE_JSON: obj})
        try:
            return UPDATE, Request(current, decode(webhook.view, old), namespace, user, {SOURCE_JSON: obj})
        except msgspec.ValidationError:
            # Volcano could never read the old object, so its repair is as good as a new one.
            return CREATE, Request(current, None, namespace, user, {SOURCE_JSON: obj})

    def decide(self, webhook: Webhook[Any], operation: str, request: Request[Any]) -> Verdict:
        """The verdict on a decoded request. Raises `Unready` as `judge` does."""
        cluster = self.cluster
        verdict = Verdict()
        if webhook.exempt is not None and webhook.exempt(request, cluster):
            return verdict
        # Whether a refusal was found that no change of a cache could lift.
        certain = False
        steps = self._steps[webhook.path, operation]
        any_cache_unusable = steps and self._any_cache_unusable()
        for step in paced(steps):
            check = step.check
            if any_cache_unusable and not self._usable(
                self._read_by(check), needed=step.enforced and not check.best_effort
            ):
                continue
            if certain and len(verdict.refusals) > MAX_FINDINGS:
                break
            try:
                for finding in check.find(request, cluster):
                    if step.enforced and not finding.advisory:
                        verdict.refusals.append(_problem(check.rule, finding))
                        verdict.rests_on += self._read_by(check)
                        certain = certain or not check.reads
                        if len(verdict.refusals) > MAX_FINDINGS:
                            break
                    elif len(verdict.warnings) <= MAX_FINDINGS:
                        verdict.warnings.append(_problem(check.rule, finding))
                        if check.warning_waits:
                            verdict.rests_on += self._read_by(check)
                    elif not step.enforced:
                        break
            except Exception:
                if step.enforced:
                    raise
                log.exception("the rule %s failed; it only warns, so the review goes on", check.rule.id)
        if certain:
            verdict.rests_on = ()
        elif (patch := webhook.defaults if request.old is None else webhook.restore) and not verdict.refusals:
            verdict.patch = patch(request, cluster)
            if webhook.awaits is not None and webhook.awaits(request, cluster):
                verdict.rests_on = webhook.defaults_read if self._usable(webhook.defaults_read) else ()
        return verdict

    def _read_by(self, check: Check[Any]) -> tuple[Cache[Any], ...]:
        watched = (cache for cache in check.follows if cache in self._states)
        return (*check.reads, *(cache for cache in watched if not self._states[cache].unavailable))

    def _any_cache_unusable(self) -> bool:
        for state in self._states.values():  # noqa: SIM110 (a generator costs more than the checks)
            if state.unavailable or not state.synced:
                return True
        return False

    def _usable(self, caches: tuple[Cache[Any], ...], *, needed: bool = True) -> bool:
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


def _is_on(check: Check[Any], settings: Settings) -> bool:
    """Whether the check runs at all under these settings."""
    if check.only_if_enforced is not None and check.only_if_enforced.mode_under(settings) is not Mode.ENFORCE:
        return False
    return check.rule.mode_under(settings) is not Mode.OFF and check.applies(settings)


def is_optional(cache: Cache[Any]) -> bool:
    """Whether the server goes on without a cache that it may not read."""
    return cache.optional


class _SpecOnly(msgspec.Struct):
    spec: Any = None


def _spec(json: bytes | msgspec.Raw) -> object:
    pause()
    return parse(_SpecOnly, json).spec
