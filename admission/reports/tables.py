"""An audit's outcome as tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from admission.findings import printable
from admission.reports.outcome import Entry, Outcome
from admission.reports.output import painted, severity_colour, summary


def audit_lines(outcome: Outcome, *, each: bool, colour: bool) -> Iterator[str]:
    """A row for each rule and namespace, with its first finding or, with `each`, all of them."""
    groups: defaultdict[tuple[bool, str, str], list[Entry]] = defaultdict(list)
    for entry in outcome.entries:
        groups[not entry.refuses, entry.rule, entry.subject.namespace].append(entry)
    rows, codes = [], []
    for (_, rule, namespace), entries in sorted(groups.items()):
        count = len({entry.subject for entry in entries})
        cells: Sequence[str] = (rule, entries[0].severity, namespace or "-", f"{count:,}")
        for entry in entries if each else entries[:1]:
            rows.append((*cells, f"{entry.subject.kind} {entry.subject.name}: {entry.finding}"))
            codes.append(severity_colour(entry))
            cells = ("",) * len(cells)
    if rows:
        heading = ("RULE", "VERDICT", "NAMESPACE", "OBJECTS", "FINDINGS" if each else "FIRST FINDING")
        first, *lines = _aligned([heading, *rows])
        yield "  ".join(first)
        for (rule, *rest), code in zip(lines, codes, strict=True):
            yield "  ".join((painted(rule, code, colour), *rest))
        yield ""
    if outcome.moves:
        yield "PodGroups in the queue default that their namespace's annotation would have moved:"
        moves = [(subject.namespace, subject.name, queue) for subject, queue in sorted(outcome.moves)]
        yield from map("  ".join, _aligned([("NAMESPACE", "PODGROUP", "TO QUEUE"), *moves]))
        yield ""
    yield printable(summary(outcome))


def _aligned(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    shown = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return [[*map(str.ljust, row[:-1], widths), row[-1]] for row in shown]
