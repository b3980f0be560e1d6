"""Every rule by its ID, gathered from the kinds' lists of checks."""

from __future__ import annotations

from admission.rule import FIELD_TYPES, Mode, Rule
from admission.settings import Settings
from admission.webhooks import WEBHOOKS

RULES: dict[str, Rule] = {FIELD_TYPES.id: FIELD_TYPES} | {
    check.rule.id: check.rule
    for webhook in WEBHOOKS.values()
    for checks in (*webhook.checks.values(), webhook.audits)
    for check in checks
}


def modes_under(settings: Settings) -> dict[str, Mode]:
    """The mode that the flags give each rule."""
    return {rule.id: rule.mode_under(settings) for rule in RULES.values()}
