"""An explanation as lines for a terminal, or as JSON. Users' text stays text in both."""

from collections.abc import Iterator

from admission import kinds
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
# A kind -> what can't be told without it.
_SHOWS = {
    **dict.fromkeys((kinds.POD, kinds.POD_GROUP), "who holds the room elsewhere"),
    **dict.fromkeys((kinds.NODE, kinds.HYPER_NODE), "whether the pods fit the nodes"),
    **dict.fromkeys((kinds.QUOTA, kinds.LIMIT_RANGE, kinds.NAMESPACE), "the namespace's limits"),
    kinds.QUEUE: "the queue's state and limits",
    kinds.EVENT: "what the controllers, the scheduler and the kubelets have reported",
    kinds.CONFIG_MAP: "what ConfigMaps would show",
    kinds.SECRET: "whether a Secret is missing",
}
_SHOWS_OTHER = "objects that the work names or belongs to"


def headline(explanation: Explanation) -> str:
    """The one sentence that comes first."""
    subject, causes = explanation.subject, explanation.causes
    what = causes[0].summary if causes else explanation.progress
    name = f"{subject.namespace}/{subject.name}" if subject.namespace else subject.name
    return sentence(f"{subject.kind} {name} {_VERBS[explanation.state]}: {what}")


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
        if index and cause.ways_out == explanation.causes[index - 1].ways_out:
            yield "Way out: as above."
        else:
            yield from (f"{'Or' if n else 'Way out'}: {way}" for n, way in enumerate(cause.ways_out))
    if explanation.place:
        yield from ("", sentence(explanation.place))
    if explanation.submitter:
        yield from ("", f"It was submitted by {explanation.submitter}.")
    if explanation.warnings:
        yield ""
        lines = [_finding_line(entry) for entry in explanation.warnings]
        yield from _block(
            "Warnings that are not what holds it back now" if explanation.causes else "Warnings", lines
        )
    if explanation.forbidden:
        yield ""
        yield from _block("Not checked, because you have no permission to", list(explanation.forbidden))
        unseen = dict.fromkeys(_SHOWS.get(kind, _SHOWS_OTHER) for kind in explanation.forbidden.values())
        yield f"So this leaves out {'; '.join(unseen)}."
        if set(explanation.forbidden.values()) - {kinds.SECRET, kinds.CONFIG_MAP}:
            yield "The cluster's operator can bind the ClusterRole vc-admission-explain to you."


def _block(title: str, lines: list[str]) -> list[str]:
    return [f"{title}:", *(f"  - {line}" for line in lines)] if lines else []


def _finding_line(entry: Entry, cause: Cause | None = None) -> str:
    where = f"{entry.subject.kind} {entry.subject.name}"
    if cause is not None and cause.id == entry.rule and entry is cause.findings[0]:
        return f"Found at {entry.finding.path} of {where} [{entry.rule}]"
    return f"{where}, {entry.finding} [{entry.rule}]"


def explanation_fields(explanation: Explanation) -> dict[str, object]:
    return {
        **subject_fields(explanation.subject),
        "state": explanation.state,
        "summary": printable(headline(explanation)),
        "progress": printable("; ".join(filter(None, (explanation.progress, explanation.place)))),
        "submitter": printable(explanation.submitter) or None,
        "causes": [_cause_fields(cause) for cause in explanation.causes],
        "warnings": [_finding_fields(entry) for entry in explanation.warnings],
        "forbidden": list(explanation.forbidden),
    }


def _cause_fields(cause: Cause) -> dict[str, object]:
    return {
        "id": cause.id,
        "summary": printable(cause.summary),
        "evidence": [printable(line) for line in cause.evidence],
        "findings": [_finding_fields(entry) for entry in cause.findings],
        "wayOut": printable(" Or: ".join(map(str, cause.ways_out))),
    }


def _finding_fields(entry: Entry) -> dict[str, object]:
    found = {"path": printable(entry.finding.path), "message": printable(entry.finding.message)}
    return {**subject_fields(entry.subject), "rule": entry.rule, **found}
