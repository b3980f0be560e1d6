"""An outcome as lines for a terminal, as GitHub annotations, or as JSON. Users' text stays text in each."""

import json
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TextIO

from admission.check.inputs import STANDARD_INPUT
from admission.check.outcome import EffectKind, Outcome
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.findings import counted, listed, printable
from admission.judge.identity import Entry, subject_fields
from admission.terminal import painted, wants_colour, write

_MAX_REASONS = 6
# The heading of each kind of effect, and its style.
_EFFECTS = {
    EffectKind.STRANDED: ("Could no longer start", "red"),
    EffectKind.NO_RESTART: ("Goes on running, but could not start again", "yellow"),
    EffectKind.RECLAIMABLE: ("Runs, and becomes reclaimable", "yellow"),
    EffectKind.COULD_START: ("Waits, and could start", "green"),
}


def severity_colour(entry: Entry) -> str:
    """The style that an entry's rule is shown in."""
    return "red" if entry.refuses else "yellow"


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


def described(entry: Entry, *, with_object: bool = False) -> str:
    """A finding's text. For standard input and Helm's output, it starts with the object and its template."""
    if not (with_object or entry.source or entry.file == STANDARD_INPUT):
        return str(entry.finding)
    source = f" from {entry.source}" if entry.source else ""
    subject = f"{entry.subject.kind[:MAX_NAME_LENGTH]} {entry.subject.name[:MAX_NAME_LENGTH]}".rstrip()
    return f"{subject}{source}: {entry.finding}"


def what_if_lines(outcome: Outcome) -> Iterator[tuple[str, str]]:
    """What follows from changed limits: each line with its style."""
    if outcome.effects == []:
        yield "The change strands no work, makes none reclaimable, and lets none start.", ""
    for kind, (title, style) in _EFFECTS.items():
        if effects := [effect for effect in outcome.effects or () if effect.kind is kind]:
            yield f"{title}:", style
            yield from (
                (f"  - {e.work.kind} {e.work.namespace}/{e.work.name}: {e.reason}", "") for e in effects
            )
    if outcome.order:
        given = "as the inputs do" if outcome.is_order_given else "since the inputs' own would be refused"
        yield f"Write the Queues in this order, {given}:", "bold"
        yield from ((f"  {step}. {name}", "") for step, name in enumerate(outcome.order, 1))
    if outcome.no_order:
        yield outcome.no_order[0].upper() + outcome.no_order[1:], "red"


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
        message = printable(described(entry))
        write(f"{where} {rule}: {message}{'' if entry.refuses else ' (warning)'}", stream)
    for text, style in what_if_lines(outcome):
        write(painted(text, style, colour) if style else printable(text), stream)
    stream.flush()
    write_remarks(outcome)
    if outcome.checked or not outcome.faults:
        write(printable(summary(outcome)), stream)


def github_lines(outcome: Outcome) -> Iterator[str]:
    """The outcome as workflow commands of GitHub Actions. Users' text is escaped, so it can't start one."""
    for entry in outcome.entries:
        level = "error" if entry.refuses else "warning"
        yield _command(level, described(entry), file=entry.file, line=entry.line, title=entry.rule)
    for file, line, message in outcome.faults:
        yield _command("error", message, file=file, line=line)
    if lines := [printable(text) for text, _ in what_if_lines(outcome)]:
        yield "::notice::" + "%0A".join(map(_escaped, lines))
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
    if outcome.effects is not None:
        report["effects"] = [
            {**subject_fields(e.work), "queue": e.queue, "effect": e.kind, "reason": e.reason}
            for e in outcome.effects
        ]
    if outcome.order or outcome.no_order:
        report |= {"order": outcome.order or None, "whyNoOrder": outcome.no_order or None}
    return json.dumps(report | more, indent=2)


def _finding(entry: Entry) -> dict[str, object]:
    place = {"file": _name(entry.file), "line": entry.line} if entry.file else {}
    place |= {"source": entry.source} if entry.source else {}
    found = {"path": entry.finding.path, "message": entry.finding.message}
    return {**place, **subject_fields(entry.subject), "rule": entry.rule, "severity": entry.severity, **found}


def _name(file: str) -> str:
    """A file's name with an escape for each byte that is not UTF-8, since JSON can't hold those."""
    return file.encode(errors="backslashreplace").decode()
