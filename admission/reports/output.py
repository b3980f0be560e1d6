"""An outcome as lines for a terminal, as GitHub annotations, or as JSON. Users' text stays text in each."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TextIO

from admission.findings import listed, printable
from admission.reports.kinds import Identity
from admission.reports.outcome import Entry, Outcome

_MAX_REASONS = 6


def wants_colour(stream: TextIO) -> bool:
    """Whether the stream is a terminal that shows colour, and NO_COLOR is not set."""
    if not stream.isatty():
        return False
    # rich is imported only for a terminal, so that a run in CI or in a Git hook starts sooner.
    from rich.console import Console

    console = Console(file=stream)
    return console.color_system is not None and not console.no_color


def painted(text: str, code: str, colour: bool) -> str:
    """The text, made printable and, if `colour` is set, given the style of rich that `code` names."""
    if not colour:
        return printable(text)
    from rich.style import Style

    return Style.parse(code).render(printable(text))


def severity_colour(entry: Entry) -> str:
    """The style that an entry's rule is shown in."""
    return "red" if entry.refuses else "yellow"


def write(text: str, stream: TextIO) -> None:
    """Print the text, with an escape for each character that the stream's encoding lacks."""
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary(outcome: Outcome) -> str:
    """The last line of a report: what was checked, what was skipped, and what could not be known."""
    warnings = counted(sum(not entry.refuses for entry in outcome.entries), "warning")
    parts = [f"{counted(outcome.checked, 'object')} checked: {outcome.refused:,} refused, {warnings}"]
    if outcome.skipped:
        reasons = [f"{count:,} {reason}" for reason, count in outcome.skipped.most_common(_MAX_REASONS)]
        more = ", ..." if len(outcome.skipped) > _MAX_REASONS else ""
        parts.append(f"{outcome.skipped.total():,} skipped ({', '.join(reasons)}{more})")
    if outcome.unresolved:
        kinds = groupby(outcome.unresolved, lambda subject: subject.kind)
        names = (f"{kind} {listed(subject.name for subject in subjects)}" for kind, subjects in kinds)
        parts.append(f"not among the inputs, so not known: {', '.join(names)}")
    if outcome.rules_left_out:
        parts.append(f"{counted(len(outcome.rules_left_out), 'rule')} left out")
    return "; ".join(parts)


def _where(file: str, line: int) -> str:
    return f"{file}:{line}:" if line else f"{file or 'vc-admission'}:"


def write_remarks(outcome: Outcome) -> None:
    """Print the notes and faults on standard error."""
    colour = wants_colour(sys.stderr)
    for note in outcome.notes:
        write(f"vc-admission: {printable(note)}", sys.stderr)
    for file, line, message in outcome.faults:
        write(f"{painted(_where(file, line), 'bold', colour)} {painted(message, 'red', colour)}", sys.stderr)


def write_text(outcome: Outcome, stream: TextIO) -> None:
    """Print a line for each finding, then the notes and faults, then the summary."""
    colour = wants_colour(stream)
    for entry in outcome.entries:
        where = painted(_where(entry.file, entry.line), "bold", colour)
        rule = painted(entry.rule, severity_colour(entry), colour)
        message = printable(str(entry.finding))
        write(f"{where} {rule}: {message}{'' if entry.refuses else ' (warning)'}", stream)
    stream.flush()
    write_remarks(outcome)
    if outcome.checked or not outcome.faults:
        write(printable(summary(outcome)), stream)


def github_lines(outcome: Outcome) -> Iterator[str]:
    """The outcome as workflow commands of GitHub Actions. Users' text is escaped, so it can't start one."""
    for entry in outcome.entries:
        level = "error" if entry.refuses else "warning"
        yield _command(level, str(entry.finding), file=entry.file, line=entry.line, title=entry.rule)
    for file, line, message in outcome.faults:
        yield _command("error", message, file=file, line=line)
    for note in (*outcome.notes, summary(outcome)):
        yield _command("notice", note)


def _command(level: str, message: str, **properties: object) -> str:
    pairs = (
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {','.join(pairs)}".rstrip() + f"::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")


def as_json(outcome: Outcome, **more: object) -> str:
    """The outcome as JSON, with `more` as further keys. It is pure ASCII, and so valid in any locale."""
    report = {
        "checked": outcome.checked,
        "refused": outcome.refused,
        "skipped": outcome.skipped,
        "findings": [_finding(entry) for entry in outcome.entries],
        "errors": [{"file": _name(f.file), "line": f.line, "message": f.message} for f in outcome.faults],
        "notes": [_name(note) for note in outcome.notes],
        "unresolved": [subject_fields(subject) for subject in outcome.unresolved],
        "rulesLeftOut": sorted(outcome.rules_left_out),
    }
    return json.dumps(report | more, indent=2)


def subject_fields(subject: Identity) -> dict[str, object]:
    return {"kind": subject.kind, "namespace": subject.namespace, "name": subject.name}


def _finding(entry: Entry) -> dict[str, object]:
    place = {"file": _name(entry.file), "line": entry.line} if entry.file else {}
    found = {"path": entry.finding.path, "message": entry.finding.message}
    return {**place, **subject_fields(entry.subject), "rule": entry.rule, "severity": entry.severity, **found}


def _name(file: str) -> str:
    """A file's name with an escape for each byte that is not UTF-8, since JSON can't hold those."""
    return file.encode(errors="backslashreplace").decode()
