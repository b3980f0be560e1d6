"""An outcome as lines for a terminal, as GitHub annotations, or as JSON. Users' text stays text in each."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import TextIO

import orjson

from admission.findings import printable
from admission.reports.kinds import Identity
from admission.reports.outcome import Entry, Outcome

_MOST_REASONS = 6
_BOLD, _RED, _YELLOW = "1", "31", "33"


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painted(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{printable(text)}\x1b[0m" if colour else printable(text)


def severity_colour(entry: Entry) -> str:
    return _RED if entry.refuses else _YELLOW


def write(text: str, stream: TextIO) -> None:
    """Print, whichever characters the stream's encoding lacks."""
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary(outcome: Outcome) -> str:
    warnings = sum(not entry.refuses for entry in outcome.entries)
    line = f"{counted(outcome.checked, 'object')} checked: {outcome.refused:,} refused, "
    line += counted(warnings, "warning")
    if not outcome.skipped:
        return line
    reasons = [f"{count:,} {reason}" for reason, count in outcome.skipped.most_common(_MOST_REASONS)]
    more = ", ..." if len(outcome.skipped) > _MOST_REASONS else ""
    return f"{line}; {outcome.skipped.total():,} skipped ({', '.join(reasons)}{more})"


def _where(file: str, line: int) -> str:
    return f"{file}:{line}:" if line else f"{file or 'vc-admission'}:"


def write_remarks(outcome: Outcome) -> None:
    """Notes and faults, on standard error."""
    colour = wants_colour(sys.stderr)
    for note in outcome.notes:
        write(f"vc-admission: {printable(note)}", sys.stderr)
    for file, line, message in outcome.faults:
        write(f"{painted(_where(file, line), _BOLD, colour)} {painted(message, _RED, colour)}", sys.stderr)


def write_text(outcome: Outcome, stream: TextIO) -> None:
    colour = wants_colour(stream)
    for entry in outcome.entries:
        where = painted(_where(entry.file, entry.line), _BOLD, colour)
        rule = painted(entry.rule, severity_colour(entry), colour)
        message = printable(str(entry.finding))
        write(f"{where} {rule}: {message}{'' if entry.refuses else ' (warning)'}", stream)
    stream.flush()
    write_remarks(outcome)
    if outcome.checked or not outcome.faults:
        write(printable(summary(outcome)), stream)


def github_lines(outcome: Outcome) -> Iterator[str]:
    """Each is a workflow command of ours, so none can be taken for another."""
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
    report = {
        "checked": outcome.checked,
        "refused": outcome.refused,
        "skipped": outcome.skipped,
        "findings": [_finding(entry) for entry in outcome.entries],
        "errors": [{"file": _name(f.file), "line": f.line, "message": f.message} for f in outcome.faults],
        "notes": [_name(note) for note in outcome.notes],
    }
    return orjson.dumps(report | more, option=orjson.OPT_INDENT_2).decode()


def subject_fields(subject: Identity) -> dict[str, object]:
    return {"kind": subject.kind, "namespace": subject.namespace, "name": subject.name}


def _finding(entry: Entry) -> dict[str, object]:
    place = {"file": _name(entry.file), "line": entry.line} if entry.file else {}
    found = {"path": entry.finding.path, "message": entry.finding.message}
    return {**place, **subject_fields(entry.subject), "rule": entry.rule, "severity": entry.severity, **found}


def _name(file: str) -> str:
    """A file's name can hold bytes that are not UTF-8, and JSON can't."""
    return file.encode(errors="backslashreplace").decode()
