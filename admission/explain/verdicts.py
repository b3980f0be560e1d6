"""The causes that the rules' findings stand for."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from admission.explain.result import Cause, WayOut
from admission.findings import Finding, Stage
from admission.judge.identity import Entry
from admission.kinds import ApiKind


def blocking(entries: Iterable[Entry], stage: Stage) -> list[Entry]:
    return [entry for entry in entries if entry.finding.blocks is stage]


def about(entries: Iterable[Entry], kind: ApiKind, name: str = "") -> list[Entry]:
    return [entry for entry in entries if entry.finding.is_about(kind, name)]


def at_field(entries: Iterable[Entry], field: str) -> list[Entry]:
    return [entry for entry in entries if entry.finding.path.endswith(field)]


def of_rules(entries: Iterable[Entry], *rules: str) -> list[Entry]:
    return [entry for entry in entries if entry.rule in rules]


def as_causes(entries: Iterable[Entry], mending: Callable[[str], WayOut], *evidence: str) -> list[Cause]:
    """One cause for each rule, in the words of its first finding. Those that are certain come first.

    `mending` turns the words for a change into the way to make it.
    """
    by_rule: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.finding.advisory):
        by_rule[entry.rule].append(entry)
    return [
        Cause(rule, found[0].finding.problem, [mending(_change(found[0].finding))], evidence, found)
        for rule, found in by_rule.items()
    ]


def under_rule(cause: Cause, entries: Iterable[Entry]) -> Cause:
    """The cause with the ID and the words of a rule that finds the same, if one does."""
    if not (found := sorted(entries, key=lambda entry: entry.finding.advisory)):
        return cause
    return replace(cause, id=found[0].rule, summary=found[0].finding.problem, findings=found)


def _change(finding: Finding) -> str:
    return f"corrected at {finding.path}" + (f" ({finding.way_out})" if finding.way_out else "")
