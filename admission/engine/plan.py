"""Which checks run for a request, and in which mode, under the flags and the policy."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

from admission.cluster import NAMESPACES, Cache, Cluster
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.engine.rule import Check
from admission.engine.webhook import Webhook
from admission.settings import ENFORCE, Mode, Settings

_MAX_REMEMBERED_NAMESPACES = 10_000
_MAX_REMEMBERED_STEP_LISTS = 2048

# A path and an operation.
_Key = tuple[str, str]
# The (rule ID, mode) pairs that overrides set in one namespace.
_Modes = frozenset[tuple[str, Mode]]


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """A check that is to run, with its rule's mode."""

    check: Check[Any]
    enforced: bool
    # Whether what it finds stands however far the caches lag.
    certain: bool


class Plan:
    """The steps of each path and operation under one policy. A reload builds a new plan."""

    def __init__(
        self, webhooks: Iterable[Webhook[Any]], settings: Settings, filling: Collection[Cache[Any]]
    ) -> None:
        self.settings = settings
        self._filling = frozenset(filling)
        self._checks = {
            (webhook.path, operation): checks
            for webhook in webhooks
            for operation, checks in webhook.checks.items()
        }
        self._top_level = {key: self._build_steps(key, frozenset()) for key in self._checks}
        self._steps = lru_cache(_MAX_REMEMBERED_STEP_LISTS)(self._build_steps)
        self._modes = lru_cache(_MAX_REMEMBERED_NAMESPACES)(self._match_overrides)

    def steps_in(self, key: _Key, name: str, cluster: Cluster) -> tuple[Step, ...]:
        """The steps for a request in the namespace of this name."""
        if not self.settings.policy.overrides or len(name) > MAX_NAME_LENGTH:
            return self._top_level[key]
        namespace = cluster.namespaces.get(name)
        return self._steps(key, self._modes(name, tuple(namespace.labels.items()) if namespace else None))

    def _match_overrides(self, name: str, labels: tuple[tuple[str, str], ...] | None) -> _Modes:
        modes = self.settings.policy.overridden_modes(name, None if labels is None else dict(labels))
        return frozenset(modes.items())

    @cached_property
    def checks_in_use(self) -> list[Check[Any]]:
        """The checks that can run in some namespace, including those whose caches are still filling."""
        asked = {item for override in self.settings.policy.overrides for item in override.rules.items()}

        def can_run(check: Check[Any]) -> bool:
            # For each rule that the check depends on: no override, or any mode that one gives the rule.
            choices: list[list[dict[str, Mode]]] = [
                [{}, *({rule.id: mode} for mode in Mode if (rule.id, mode) in asked)] if rule else [{}]
                for rule in (check.rule, check.only_if_enforced)
            ]
            return any(_is_on(check, self._settings_with(own | other)) for own, other in product(*choices))

        return [check for checks in self._checks.values() for check in checks if can_run(check)]

    def _settings_with(self, overridden: Mapping[str, Mode]) -> Settings:
        """The settings as they are in a namespace where overrides set these modes."""
        if not overridden:
            return self.settings
        return replace(self.settings, rule_overrides={**self.settings.rule_overrides, **overridden})

    def is_set_by_labels(self, check: Check[Any]) -> bool:
        """Whether a Namespace's labels can decide if the check runs, or in which mode."""
        by_labels = self.settings.policy.rules_set_by_labels
        return any(rule and rule.id in by_labels for rule in (check.rule, check.only_if_enforced))

    def _build_steps(self, key: _Key, overridden: _Modes) -> tuple[Step, ...]:
        settings = self._settings_with(dict(overridden))
        steps = []
        for check in self._checks[key]:
            if not _is_on(check, settings) or not self._filling.isdisjoint((*check.reads, *check.consults)):
                continue
            certain = not check.reads
            if self.is_set_by_labels(check):
                # A label that is on its way could change the mode, so a refusal waits for the Namespaces.
                check, certain = check.reading(follows=[NAMESPACES]), False
            steps.append(Step(check, check.rule.mode_under(settings) is ENFORCE, certain))
        return tuple(steps)


def _is_on(check: Check[Any], settings: Settings) -> bool:
    """Whether the check runs at all under these settings."""
    if check.only_if_enforced is not None and check.only_if_enforced.mode_under(settings) is not ENFORCE:
        return False
    return check.rule.mode_under(settings) in check.runs_in and check.applies(settings)
