"""Runs the rules over what a cluster holds, a page at a time."""

import zlib
from collections.abc import Callable

import msgspec

from admission import kinds
from admission.check.outcome import Move, Outcome
from admission.check.set_up import scheduler_findings, side_doors
from admission.judge.catalog import KINDS
from admission.judge.identity import Entry, identity
from admission.judge.live import fill
from admission.judge.objects import Judge, why_over
from admission.judge.reader import Absent, Reader
from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.settings import Settings

_ANY_LABELS = LabelSelector()


async def audit(
    reader: Reader, settings: Settings, namespace: str = "", labels: LabelSelector = _ANY_LABELS
) -> Outcome:
    """Judge the stored objects that have the labels. Those of one namespace take only a tenant's rights."""
    outcome, namespaces = Outcome(), [namespace] if namespace else None
    judge = Judge(settings, complete=True, is_live=True)
    outcome.notes += await fill(reader, judge, judge.caches(stored_only=True), namespaces)
    outcome.rules_left_out = judge.rules_left_out
    # Each object with its findings, and the method that found them.
    suspects: list[tuple[bytes, list[Entry], Callable[[Judge, Json], list[Entry]]]] = []

    def look_at(obj: Json) -> None:
        subject = identity(obj)
        if not selectors.selects(labels, obj):
            return
        if reason := why_over(obj) if subject.is_hooked(settings) else f"in {subject.namespace}":
            if entries := judge.harm_to_others(obj):
                suspects.append((_packed(obj), entries, Judge.harm_to_others))
            else:
                outcome.skipped[reason] += 1
        elif not judge.is_reviewed(obj):
            outcome.skipped["for another scheduler"] += 1
        else:
            if subject.kind == "PodGroup" and (queue := judge.other_queue(obj)):
                outcome.moves.append(Move(subject, queue))
            if entries := judge.stored(obj):
                suspects.append((_packed(obj), entries, Judge.stored))
            else:
                outcome.record([])

    # Of pods, only those of our schedulers are listed.
    of_pods = [f"spec.schedulerName={name}" for name in dict.fromkeys(settings.scheduler_names)]
    for kind in (each.api for each in KINDS.values() if not each.is_transient):
        for selector in (of_pods if kind is kinds.POD else [""]) if kind.namespaced or not namespace else ():
            # A kind that is not served needs no note: its operator isn't installed, or Volcano is older.
            if await reader.visit(kind, kind.within(namespace, selector), look_at) is Absent.FORBIDDEN:
                outcome.notes.append(
                    f"no permission to list {kind.within(namespace)}, so they are not audited"
                )
                break
    if suspects:
        # The lists are taken at different moments, so an object can be newer than the Queue list that lacks
        # its queue. Only what holds both before and after the objects were read is reported.
        judge = Judge(settings, complete=True, is_live=True)
        await fill(reader, judge, judge.caches(stored_only=True), namespaces)
    for packed, entries, find in suspects:
        obj = msgspec.json.decode(zlib.decompress(packed))
        before = {(entry.rule, entry.finding.path) for entry in entries}
        outcome.record([entry for entry in find(judge, obj) if (entry.rule, entry.finding.path) in before])
    if labels == _ANY_LABELS:
        outcome.entries += [] if namespace else scheduler_findings(judge)
        # A refusal to list pods has been noted above.
        outcome.entries += await side_doors(reader, judge, namespace) or []
    return outcome


def _packed(obj: Json) -> bytes:
    """The object as compressed JSON, since a parsed one can take megabytes."""
    return zlib.compress(msgspec.json.encode(obj), 1)
