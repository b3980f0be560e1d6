"""Every kind that we review, every path that the server can serve, and every rule."""

from collections.abc import Iterable, Mapping
from typing import Any

from admission.engine import Webhook
from admission.engine.rule import FIELD_TYPES, Rule
from admission.findings import closest, quoted
from admission.rules import (
    command,
    cronjob,
    hypernode,
    job,
    jobflow,
    jobtemplate,
    pod,
    podgroup,
    queue,
    workloads,
)
from admission.rules.manifest import MANIFESTS
from admission.rules.set_up import SET_UP
from admission.settings import Mode, Settings

_KINDS = (
    *(job.KIND, podgroup.KIND, queue.KIND, pod.KIND, cronjob.KIND, jobflow.KIND, hypernode.KIND),
    *(jobtemplate.KIND, command.KIND, *workloads.KINDS),
)


# By `apiVersion` and `kind`.
KINDS = {kind.api.key: kind for kind in _KINDS}


# By path.
WEBHOOKS = {webhook.path: webhook for kind in _KINDS for webhook in kind.webhooks}


def _rules_of(webhooks: Iterable[Webhook[Any]]) -> dict[str, Rule]:
    return {FIELD_TYPES.id: FIELD_TYPES} | {
        check.rule.id: check.rule
        for webhook in webhooks
        for checks in (*webhook.checks.values(), webhook.audits)
        for check in checks
    }


RULES = _rules_of([*WEBHOOKS.values(), MANIFESTS, SET_UP])
# The rules that judge some kind of object in a namespace. Only their modes can differ by namespace.
NAMESPACED_RULES = _rules_of(
    [*(hook for kind in KINDS.values() if kind.api.namespaced for hook in kind.webhooks), MANIFESTS]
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
    similar = closest(rule_id.lower(), RULES)
    way_out = f"did you mean {similar}?" if similar else "`vc-admission rules` lists them"
    return f"there is no rule {quoted(rule_id)}; {way_out}"


def mode_problem(rule_id: str, mode: str) -> str:
    """The message for a mode that this known rule can't have, or "" for one that it can."""
    allowed = RULES[rule_id].allowed_modes
    return "" if mode in allowed else f"{rule_id} can be {' or '.join(allowed)}, not {quoted(mode)}"
