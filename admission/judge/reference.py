"""The rules' declarations as text: for `vc-admission rules ID`, and as the manual's page."""

from collections.abc import Sequence

from admission.engine.rule import Rule
from admission.judge.catalog import WEBHOOKS
from admission.settings import Mode
from admission.volcano.versions import LATEST, show

_OPENING = f"""\
# Rules

<!-- Generated from the rules' declarations by `make docs`. -->

Every rule has an ID and a mode. `enforce` refuses the request, `warn` admits it with a warning that kubectl
prints, and `off` skips the rule and the caches that only it needs. Set a mode with `--rule ID=MODE`, or by
namespace and with no restart in a [policy file](queues.md#rule-modes).

A refusal lists every problem, one a line, with its field. An added rule is one that Volcano's own webhook
lacks, and its line ends with its ID. It enforces by default only where the object can never work, where an
update would damage it, or where an administrator asked for it on the Queue. A rule is off while the server
lacks the permission to list a kind that the rule reads.

`vc-admission rules` lists the modes under your flags, and `vc-admission rules ID` describes one rule. The
defaults here are for Volcano {show(LATEST)}."""


def description(rule: Rule, mode: Mode) -> str:
    """One rule for a terminal, with the mode in force."""
    return "\n".join([f"{rule.id}: {mode}", "", rule.doc, "", *_facts(rule)])


def markdown(rules: Sequence[Rule]) -> str:
    """The manual's page: a table of the rules, and a section for each."""
    lines = [_OPENING, "", "| Rule | Default | From | Finds |", "|---|---|---|---|"]
    for rule in rules:
        origin = "Added" if rule.added else "Volcano"
        lines.append(f"| [`{rule.id}`](#{rule.id}) | {rule.mode} | {origin} | {rule.finds} |")
    for rule in rules:
        lines += ["", f"## {rule.id}", "", rule.doc, "", *(f"- {fact}" for fact in _facts(rule))]
    return "\n".join(lines)


def _facts(rule: Rule) -> list[str]:
    """A line each for its default modes, its paths and the caches that it reads."""
    default = [str(rule.mode), *(f"{mode} up to Volcano {show(last)}" for last, mode in rule.until.items())]
    if Mode.ENFORCE not in rule.allowed_modes:
        default[0] += " (can't be enforced)"
    elif len(rule.allowed_modes) == 1:
        default[0] += " (always)"
    paths: dict[str, None] = {}
    caches: set[str] = set()
    for webhook in WEBHOOKS.values():
        for operation, checks in (*webhook.checks.items(), ("", webhook.audits)):
            for check in checks:
                if check.rule is rule:
                    paths |= {webhook.path: None} if operation else {}
                    caches |= {cache.kind.plural for cache in (*check.reads, *check.consults, *check.follows)}
    facts = {"Default": "; ".join(default), "Paths": ", ".join(paths), "Reads": ", ".join(sorted(caches))}
    return [f"{name}: {value}" for name, value in facts.items() if value]
