"""Every rule by its ID, gathered from the kinds' lists of checks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from admission.findings import quoted
from admission.rule import FIELD_TYPES, Mode, Rule, Webhook
from admission.rules.manifest import MANIFESTS
from admission.settings import Settings
from admission.webhooks import KINDS, WEBHOOKS


def _rules_of(webhooks: Iterable[Webhook[Any]]) -> dict[str, Rule]:
    return {FIELD_TYPES.id: FIELD_TYPES} | {
        check.rule.id: check.rule
        for webhook in webhooks
        for checks in (*webhook.checks.values(), webhook.audits)
        for check in checks
    }


RULES = _rules_of([*WEBHOOKS.values(), MANIFESTS])
# The rules that judge some kind of object in a namespace. Only their modes can differ by namespace.
NAMESPACED_RULES = _rules_of(
    [*(hook for kind in KINDS.values() if kind.namespaced for hook in kind.webhooks), MANIFESTS]
)


def modes_under(
    settings: Settings, namespace: str = "", labels: Mapping[str, str] | None = None
) -> dict[str, Mode]:
    """The mode of each rule: at the top level, or in a namespace with these labels (None if unknown)."""
    modes = {rule.id: rule.mode_under(settings) for rule in RULES.values()}
    return modes | settings.policy.overridden_modes(namespace, labels)


def rule_problem(rule_id: str) -> str:
    """The message for an ID that no rule has, or "" for a known one."""
    if rule_id in RULES:
        return ""
    similar = get_close_matches(rule_id.lower(), RULES, n=1)
    way_out = f"did you mean {similar[0]}?" if similar else "`vc-admission rules` lists them"
    return f"there is no rule {quoted(rule_id)}; {way_out}"


def mode_problem(rule_id: str, mode: str) -> str:
    """The message for a mode that this known rule can't have, or "" for one that it can."""
    allowed = RULES[rule_id].allowed_modes
    return "" if mode in allowed else f"{rule_id} can be {' or '.join(allowed)}, not {quoted(mode)}"
