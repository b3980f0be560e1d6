"""Reports the rules that need pods which a narrowed hook doesn't send. See docs/compatibility.md."""

import logging

from admission.engine.rule import Rule
from admission.rules.pod.checks import group_exists, queue_open
from admission.settings import ENFORCE, WARN, Mode, Settings

log = logging.getLogger(__name__)

# A rule -> the modes in which it needs every pod that names a PodGroup. The warning of pod-queue-open for
# such a pod is the documented cost of narrowing, so that mode is not reported.
NEEDS_EVERY_POD: dict[Rule, tuple[Mode, ...]] = {
    group_exists.rule: (WARN, ENFORCE),
    queue_open.rule: (ENFORCE,),
}


class NarrowingCheck:
    """Compares the modes in force with what the pod hook sends. It finds nothing unless `narrowed`."""

    def __init__(self, *, narrowed: bool) -> None:
        self._narrowed = narrowed
        # Rule ID -> whether it misses pods under the settings that were checked last.
        self.misses_pods = {rule.id: False for rule in NEEDS_EVERY_POD}
        self._causes: dict[str, str] = {}

    def check(self, settings: Settings) -> None:
        """Update `misses_pods`, and log a warning for each rule that newly does."""
        for rule, modes in NEEDS_EVERY_POD.items():
            cause = _cause(rule, modes, settings) if self._narrowed else ""
            self.misses_pods[rule.id] = bool(cause)
            is_new, self._causes[rule.id] = cause != self._causes.get(rule.id), cause
            if cause and is_new:
                log.warning(
                    "%s, but the narrowed pod hook skips most pods that name a PodGroup, so the rule misses"
                    " them; have every pod reviewed (see docs/compatibility.md), or set the rule to %s",
                    cause,
                    " or ".join(mode for mode in Mode if mode not in modes),
                    extra={"fields": {"rule": rule.id}},
                )


def _cause(rule: Rule, modes: tuple[Mode, ...], settings: Settings) -> str:
    """What gives the rule one of these modes in some namespace, or "" if nothing does."""
    if (mode := rule.mode_under(settings)) in modes:
        if rule.id in settings.rule_overrides:
            return f"--rule sets {rule.id} to {mode}"
        if rule.id in settings.policy.rules:
            return f"the policy sets {rule.id} to {mode}"
        return f"Volcano {settings.volcano} sets {rule.id} to {mode}"
    for index, override in enumerate(settings.policy.overrides):
        if override.rules.get(rule.id) in modes:
            return f"the policy's overrides[{index}] sets {rule.id} to {override.rules[rule.id]}"
    return ""
