"""The server's rules, run on today's cluster, and the causes that their findings stand for."""

from collections import defaultdict
from collections.abc import Iterable

from admission import kinds
from admission.explain.messages import sentence
from admission.explain.result import Cause
from admission.findings import Finding, Stage, Wording
from admission.judge.identity import Entry
from admission.judge.live import fill_within
from admission.judge.objects import Judge
from admission.judge.reader import Reader
from admission.kinds import ApiKind
from admission.settings import Settings

# For a finding that has no way out of its own: the step that it blocks -> the usual one.
_WAYS_OUT = {
    Stage.QUEUE: "Ask for less, lower `minAvailable`, or use a larger queue.",
    Stage.NODES: "Ask for less, or lower `minAvailable`.",
}
_MORE_NODES = (
    "Add nodes, run `vc-admission scale-up` and give the Queue the annotation"
    ' `vc-admission/scale-up: "true"`, or set `enableJobEnqueued: false` on the plugins that the'
    " message names."
)


async def judge_for(reader: Reader, settings: Settings, namespace: str) -> Judge:
    """A judge that knows one namespace and the cluster-scoped kinds, as far as the user may read them."""
    judge = Judge(settings, complete=True, is_live=True)
    for each in dict.fromkeys([*judge.caches(stored_only=True), *judge.caches()]):
        if not await fill_within(reader, judge, each, [namespace]):
            judge.do_without(each)
    return judge


def blocking(entries: Iterable[Entry], stage: Stage) -> list[Entry]:
    return [entry for entry in entries if entry.finding.blocks is stage]


def about(entries: Iterable[Entry], kind: ApiKind, name: str = "") -> list[Entry]:
    return [entry for entry in entries if entry.finding.is_about(kind, name)]


def at_field(entries: Iterable[Entry], field: str) -> list[Entry]:
    return [entry for entry in entries if entry.finding.path.endswith(field)]


def as_causes(entries: Iterable[Entry], *evidence: str) -> list[Cause]:
    """One cause for each rule, in the words of its first finding. Those that are certain come first."""
    by_rule: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.finding.advisory):
        by_rule[entry.rule].append(entry)
    return [Cause(rule, *_worded(found[0].finding), evidence, found) for rule, found in by_rule.items()]


def _worded(finding: Finding) -> Wording:
    """The problem and the way out. One that is about a field alone is of no use without its path."""
    if finding.way_out:
        place = "" if finding.subject or finding.blocks in _WAYS_OUT else f"for {finding.path}, "
        return finding.problem, sentence(
            place + finding.way_out + (f" ({finding.note})" if finding.note else "")
        )
    if finding.is_about(kinds.NODE):
        return finding.message, _MORE_NODES
    usual = _WAYS_OUT.get(finding.blocks) if finding.blocks else None
    return finding.message, usual or f"Mend {finding.path}, and submit the work again."
