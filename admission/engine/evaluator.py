"""Runs a webhook's rules over one request and applies their modes. `serve`, `check` and `audit` share it."""

from __future__ import annotations

import copy
import logging
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from admission.cluster import NAMESPACES, Cache, Cluster
from admission.cluster.disclosure import without_reserved_queues
from admission.cluster.unseen import OutOfSight
from admission.engine.memo import Memo
from admission.engine.plan import Plan, Step
from admission.engine.request import CREATE, DELETE, UPDATE, Request
from admission.engine.rule import FIELD_TYPES, Check
from admission.engine.verdict import MAX_FINDINGS, Problem, Verdict
from admission.engine.webhook import Webhook
from admission.findings import Finding
from admission.kube.decoding import Encoded, decode, spec_in, type_finding
from admission.settings import Settings

log = logging.getLogger(__name__)


class CacheState(Protocol):
    """The state of a cache: whether it is filled, and whether it can be listed."""

    @property
    def synced(self) -> bool: ...
    @property
    def unavailable(self) -> str:
        """Why it can't be read at all, such as a missing permission; otherwise empty."""


class FixedState(NamedTuple):
    """A `CacheState` that doesn't change."""

    synced: bool
    unavailable: str


class Unready(Exception):
    """The verdict depends on a cache that has not been filled yet."""

    def __init__(self, cache: Cache[Any]) -> None:
        super().__init__(f"the cache of {cache.kind.plural} is not filled yet")


class Evaluator:
    """Judges requests against one cluster view. A cache that is not in `states` counts as filled.

    Unless it `can_wait`, it goes on without a cache that can't be listed, even if the server would not.
    """

    def __init__(
        self,
        webhooks: Iterable[Webhook[Any]],
        cluster: Cluster,
        states: Mapping[Cache[Any], CacheState] = {},
        *,
        can_wait: bool = True,
    ) -> None:
        self.cluster = cluster
        self.webhooks = tuple(webhooks)
        self._states, self._can_wait = states, can_wait
        self.use_settings(cluster.settings)

    def use_settings(self, settings: Settings, filling: Collection[Cache[Any]] = ()) -> None:
        """Judge by these settings from now on. A check that uses a cache in `filling` is skipped."""
        self.cluster.settings = settings
        self._plan, self._memo = Plan(self.webhooks, settings, filling), Memo()

    def on(self, snapshot: Cluster) -> Evaluator:
        """An evaluator for another thread, which judges against a snapshot and shares this one's memo."""
        twin = copy.copy(self)
        twin.cluster = snapshot
        twin._states = {cache: FixedState(s.synced, s.unavailable) for cache, s in self._states.items()}
        return twin

    def caches(self, settings: Settings | None = None) -> list[Cache[Any]]:
        """The caches that the paths, rules and selectors read, under the present or the given settings."""
        plan = self._plan if settings is None else Plan(self.webhooks, settings, filling=())
        needed = [cache for webhook in self.webhooks for cache in webhook.defaults_read(plan.settings)]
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
        obj: Encoded,
        old: Encoded = b"",
        namespace: str = "",
        user: str = "",
        *,
        count: bool = False,
        stored_only: bool = False,
    ) -> Verdict:
        """The verdict on a request's JSON.

        With `count`, that on an admitted write has its footprint and the work that it brings.
        With `stored_only`, no finding rests on admitted work that the watch has yet to show.
        Raises `Unready` if a cache that the verdict depends on has yet to be filled.
        """
        has_shape = webhook.shaping is not None and operation == CREATE
        if has_shape and (judged := self._judge_in_outline(webhook, obj, namespace, user)):
            verdict, request = judged
        elif isinstance(read := self.read(webhook, operation, obj, old, namespace, user), Verdict):
            return read
        else:
            verdict, request = self.decide(webhook, *read), read[1]
        if verdict.refusals or verdict.warnings:
            verdict.sort_out_provisional(stored_only=stored_only)
        if count and not (verdict.refusals or verdict.is_provisional):
            try:
                if webhook.footprint is not None:
                    verdict.footprint = webhook.footprint(operation, request, self.cluster)
                if operation == CREATE and webhook.brings is not None:
                    verdict.brings = tuple(webhook.brings(request, self.cluster))
            except Exception:
                log.exception("an admitted %s could not be counted", webhook.kind.kind)
        return verdict

    def _judge_in_outline(
        self, webhook: Webhook[Any], json: Encoded, namespace: str, user: str
    ) -> tuple[Verdict, Request[Any]] | None:
        """The verdict on a new object by the memo, and its outline. None if it has to be judged in full."""
        steps = self._plan.steps_in((webhook.path, CREATE), namespace, self.cluster)
        can_run = self._can_run if self._any_cache_unusable() else None
        found = self._memo.look_up(webhook, steps, json, namespace, user, self.cluster, can_run)
        if found is None:
            return None
        outline, remaining = found
        try:
            return self._run(webhook, remaining, outline), outline
        except (OutOfSight, msgspec.ValidationError):
            return None

    def _can_run(self, step: Step) -> bool:
        return self._usable(self._read_by(step.check), needed=False)

    def read(
        self,
        webhook: Webhook[Any],
        operation: str,
        obj: Encoded,
        old: Encoded = b"",
        namespace: str = "",
        user: str = "",
    ) -> tuple[str, Request[Any]] | Verdict:
        """The operation and request to decide, or the verdict if there is nothing to run rules on."""
        if operation not in webhook.checks:
            return Verdict()
        values = webhook.go_values if operation != DELETE else None
        undecodable: tuple[Finding, ...] = ()
        is_spared = (
            operation == UPDATE and webhook.writes_go_values and webhook.writes_go_values(user, self.cluster)
        )
        if values is not None and webhook.defaults is None and not is_spared:
            found = values.findings(obj, old if operation == UPDATE else None)
            undecodable = tuple(islice(found, MAX_FINDINGS + 1))
            if operation == UPDATE:
                old = values.repaired(old, obj)
        try:
            current = decode(webhook.view, old if operation == DELETE else obj)
        except msgspec.ValidationError as error:
            # A malformed object that is stored already can still be repaired, labelled and deleted.
            if operation == DELETE or (
                operation == UPDATE and spec_in(obj) == spec_in(values.repaired(old, obj) if values else old)
            ):
                return _with_undecodable(Verdict(), undecodable)
            return Verdict([Problem(FIELD_TYPES.id, type_finding(error))])
        before = None
        if operation == UPDATE:
            try:
                before = decode(webhook.view, old)
            except msgspec.ValidationError:
                # Volcano could never read the old object, so the new one is judged as a create.
                operation = CREATE
        return operation, Request(current, before, namespace, user, obj, undecodable)

    def decide(self, webhook: Webhook[Any], operation: str, request: Request[Any]) -> Verdict:
        """The verdict on a decoded request. Raises `Unready` as `judge` does."""
        if webhook.exempt is not None and webhook.exempt(request, self.cluster):
            verdict = Verdict()
        else:
            steps = self._plan.steps_in((webhook.path, operation), request.namespace, self.cluster)
            verdict = self._run(webhook, steps, request)
        return _with_undecodable(verdict, request.undecodable)

    def _run(self, webhook: Webhook[Any], steps: tuple[Step, ...], request: Request[Any]) -> Verdict:
        """The verdict of these steps."""
        cluster, verdict = self.cluster, Verdict()
        # Whether a refusal was found that no change of a cache could lift.
        certain = False
        any_cache_unusable = steps and self._any_cache_unusable()
        for step in steps:
            check = step.check
            if any_cache_unusable and not self._usable(
                self._read_by(check), needed=step.enforced and not check.best_effort
            ):
                continue
            if certain and len(verdict.refusals) > MAX_FINDINGS:
                break
            try:
                for finding in check.find(request, cluster):
                    finding = without_reserved_queues(finding, check.rule.finds, request.namespace, cluster)
                    if check.blocks and not (finding.advisory or finding.blocks):
                        finding = replace(finding, blocks=check.blocks)
                    problem = Problem(check.rule.id, finding, check.rule.added)
                    if step.enforced and not finding.advisory:
                        verdict.refusals.append(problem)
                        verdict.rests_on += self._read_by(check)
                        certain = certain or step.certain
                        if len(verdict.refusals) > MAX_FINDINGS:
                            break
                    elif finding.refusal_only or (finding.repeats and verdict.repeats(finding)):
                        continue
                    elif len(verdict.warnings) <= MAX_FINDINGS:
                        verdict.warnings.append(problem)
                        if check.warning_waits:
                            verdict.rests_on += self._read_by(check)
                    elif not step.enforced:
                        break
            except Exception as error:
                if step.enforced or isinstance(error, OutOfSight):
                    raise
                log.exception("the rule %s failed; it only warns, so the review goes on", check.rule.id)
        if certain:
            verdict.rests_on = ()
        elif (patch := webhook.defaults if request.old is None else webhook.restore) and not verdict.refusals:
            verdict.patch = patch(request, cluster)
            if webhook.awaits is not None and (awaited := webhook.awaits(request, cluster)):
                is_watched = not self._states or self._states.keys() >= set(awaited)
                verdict.rests_on = awaited if is_watched and self._usable(awaited) else ()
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
            if state.unavailable and (cache.optional or not self._can_wait):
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
    added = [Problem(FIELD_TYPES.id, finding) for finding in undecodable if finding.path not in refused]
    paths = {finding.path for finding in undecodable}
    warnings = [problem for problem in verdict.warnings if problem.finding.path not in paths]
    return Verdict([*added, *verdict.refusals], warnings)
