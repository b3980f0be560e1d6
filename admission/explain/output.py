"""An explanation as lines for a terminal, or as JSON. Users' text stays text in both."""

from collections.abc import Iterator

import orjson

from admission.explain.messages import sentence
from admission.explain.result import Cause, Explanation, State
from admission.findings import printable
from admission.judge.identity import Entry, subject_fields
from admission.terminal import painted

_BOLD = "1"
_MAX_FINDINGS_SHOWN = 5
_VERBS = {
    State.STUCK: "is stuck",
    State.STARTING: "is starting",
    State.RUNNING: "is running",
    State.FINISHED: "has ended",
    State.UNKNOWN: "can't be explained",
}


def headline(explanation: Explanation) -> str:
    """The one sentence that comes first."""
    subject, causes = explanation.subject, explanation.causes
    what = causes[0].summary if causes else explanation.progress
    return sentence(f"{subject.kind} {subject.namespace}/{subject.name} {_VERBS[explanation.state]}: {what}")


def text_lines(explanation: Explanation, *, colour: bool) -> Iterator[str]:
    yield painted(headline(explanation), _BOLD, colour)
    yield from map(printable, _details(explanation))


def _details(explanation: Explanation) -> Iterator[str]:
    for index, cause in enumerate(explanation.causes):
        yield ""
        if index:
            yield sentence(f"Also in its way: {cause.summary}")
        progress = [] if index or cause.tells_progress else [explanation.progress]
        found = [_finding_line(entry, cause) for entry in cause.findings[:_MAX_FINDINGS_SHOWN]]
        yield from _block("Evidence", [*map(sentence, (*cause.evidence, *progress)), *found])
        yield f"Way out: {cause.way_out}"
    if explanation.warnings:
        yield ""
        lines = [_finding_line(entry) for entry in explanation.warnings]
        yield from _block(
            "Warnings that are not what holds it back now" if explanation.causes else "Warnings", lines
        )
    if explanation.forbidden:
        yield ""
        yield from _block("Not checked, because you have no permission to", explanation.forbidden)


def _block(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  - {line}" for line in lines)] if lines else []


def _finding_line(entry: Entry, cause: Cause | None = None) -> str:
    where = f"{entry.subject.kind} {entry.subject.name}"
    if cause is not None and cause.id == entry.rule and entry is cause.findings[0]:
        return f"Found at {entry.finding.path} of {where} [{entry.rule}]"
    return f"{where}, {entry.finding} [{entry.rule}]"


def as_json(explanation: Explanation) -> str:
    report = {
        **subject_fields(explanation.subject),
        "state": explanation.state,
        "summary": printable(headline(explanation)),
        "progress": printable(explanation.progress),
        "causes": [_cause_fields(cause) for cause in explanation.causes],
        "warnings": [_finding_fields(entry) for entry in explanation.warnings],
        "forbidden": explanation.forbidden,
    }
    return orjson.dumps(report, option=orjson.OPT_INDENT_2).decode()


def _cause_fields(cause: Cause) -> dict[str, object]:
    return {
        "id": cause.id,
        "summary": printable(cause.summary),
        "evidence": [printable(line) for line in cause.evidence],
        "findings": [_finding_fields(entry) for entry in cause.findings],
        "wayOut": printable(cause.way_out),
    }


def _finding_fields(entry: Entry) -> dict[str, object]:
    found = {"path": printable(entry.finding.path), "message": printable(entry.finding.message)}
    return {**subject_fields(entry.subject), "rule": entry.rule, **found}
