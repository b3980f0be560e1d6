"""An audit's outcome as tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from admission.check.outcome import Outcome
from admission.check.output import severity_colour, summary
from admission.findings import printable
from admission.judge.identity import Entry

# No row is wrapped, so that each can be found with grep.
_WIDTH = 1_000_000


def audit_lines(outcome: Outcome, *, each: bool, colour: bool) -> Iterator[str]:
    """A row for each rule and namespace, with its first finding or, with `each`, all of them."""
    groups: defaultdict[tuple[bool, str, str], list[Entry]] = defaultdict(list)
    for entry in outcome.entries:
        groups[not entry.refuses, entry.rule, entry.subject.namespace].append(entry)
    if groups:
        table = _table("RULE", "VERDICT", "NAMESPACE", "OBJECTS", "FINDINGS" if each else "FIRST FINDING")
        for (_, rule, namespace), entries in sorted(groups.items()):
            first, count = entries[0], len({entry.subject for entry in entries})
            findings = (
                f"{e.subject.kind} {e.subject.name}: {e.finding}" for e in (entries if each else [first])
            )
            cells = _cells([first.severity, namespace or "-", f"{count:,}"])
            lines = Text("\n".join(map(printable, findings)))
            table.add_row(Text(rule, severity_colour(first)), *cells, lines)
        yield from _lines(table, colour)
    if outcome.moves:
        yield "PodGroups in the queue default that their namespace's annotation would have moved:"
        table = _table("NAMESPACE", "PODGROUP", "TO QUEUE")
        for subject, queue in sorted(outcome.moves):
            table.add_row(*_cells([subject.namespace, subject.name, queue]))
        yield from _lines(table, colour)
    yield printable(summary(outcome))


def _table(*headings: str) -> Table:
    return Table(*headings, box=None, pad_edge=False, header_style="")


def _cells(texts: Sequence[str]) -> list[Text]:
    """Cells that show users' text as it is, and never as markup."""
    return [Text(printable(text)) for text in texts]


def _lines(table: Table, colour: bool) -> list[str]:
    """The table's lines, and an empty one after them."""
    console = Console(width=_WIDTH, color_system="standard" if colour else None)
    with console.capture() as captured:
        console.print(table)
    return [line.rstrip() for line in captured.get().split("\n")]
