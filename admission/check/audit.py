"""Runs the rules over what a cluster holds, a page at a time."""

import zlib
from collections.abc import Callable, Iterable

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
    run = _Audit(reader, settings, [namespace] if namespace else None)
    outcome = run.outcome
    await run.begin()

    def look_at(obj: Json) -> None:
        if selectors.selects(labels, obj):
            run.look_at(obj)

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
    await run.confirm()
    if labels == _ANY_LABELS:
        outcome.entries += [] if namespace else scheduler_findings(run.judge)
        # A refusal to list pods has been noted above.
        outcome.entries += await side_doors(reader, run.judge, namespace) or []
    return outcome


async def audit_objects(reader: Reader, settings: Settings, stored: Iterable[Json]) -> Outcome:
    """Judge these stored objects. That takes only a tenant's rights, unless a Queue is among them."""
    distinct = {identity(obj): obj for obj in stored}
    namespaces = sorted({subject.namespace for subject in distinct})
    run = _Audit(reader, settings, namespaces if all(namespaces) else None)
    await run.begin()
    for obj in distinct.values():
        run.look_at(obj)
    await run.confirm()
    return run.outcome


class _Audit:
    """One run of the rules over stored objects, which lie in `namespaces` if those are given."""

    def __init__(self, reader: Reader, settings: Settings, namespaces: list[str] | None) -> None:
        self._reader, self._settings, self._namespaces = reader, settings, namespaces
        self.outcome = Outcome()
        # Each object with its findings, and the method that found them.
        self._suspects: list[tuple[bytes, list[Entry], Callable[[Judge, Json], list[Entry]]]] = []

    async def _read_cluster(self) -> list[str]:
        """Make a judge of the cluster as it is now, and give the notes on what it lacks."""
        self.judge = Judge(self._settings, complete=True, is_live=True)
        return await fill(self._reader, self.judge, self.judge.caches(stored_only=True), self._namespaces)

    async def begin(self) -> None:
        self.outcome.notes += await self._read_cluster()
        self.outcome.rules_left_out = self.judge.rules_left_out

    def look_at(self, obj: Json) -> None:
        subject, judge, outcome = identity(obj), self.judge, self.outcome
        if reason := why_over(obj) if subject.is_hooked(self._settings) else f"in {subject.namespace}":
            if entries := judge.harm_to_others(obj):
                self._suspects.append((_packed(obj), entries, Judge.harm_to_others))
            else:
                outcome.skipped[reason] += 1
        elif not judge.is_reviewed(obj):
            outcome.skipped["for another scheduler"] += 1
        else:
            if subject.kind == "PodGroup" and (queue := judge.other_queue(obj)):
                outcome.moves.append(Move(subject, queue))
            if entries := judge.stored(obj):
                self._suspects.append((_packed(obj), entries, Judge.stored))
            else:
                outcome.record([])

    async def confirm(self) -> None:
        """Record the findings that hold on a second look at the cluster.

        The lists are taken at different moments, so an object can be newer than the Queue list that lacks
        its queue.
        """
        if self._suspects:
            await self._read_cluster()
        for packed, entries, find in self._suspects:
            obj = msgspec.json.decode(zlib.decompress(packed))
            before = {(entry.rule, entry.finding.path) for entry in entries}
            found = find(self.judge, obj)
            self.outcome.record([entry for entry in found if (entry.rule, entry.finding.path) in before])


def _packed(obj: Json) -> bytes:
    """The object as compressed JSON, since a parsed one can take megabytes."""
    return zlib.compress(msgspec.json.encode(obj), 1)
