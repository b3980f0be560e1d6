"""Runs the rules over what a cluster holds, a page at a time."""

from __future__ import annotations

import zlib
from collections.abc import AsyncIterator, Callable
from functools import partial

import msgspec

from admission.cluster import Json
from admission.reports.judge import Judge, why_over
from admission.reports.kinds import identity
from admission.reports.live import FORBIDDEN, NOT_FOUND, Progress, fill, listed
from admission.reports.outcome import Entry, Move, Outcome
from admission.rule import Kind
from admission.settings import Settings
from admission.webhooks import KINDS
from informers.client import ApiClient, ApiError
from informers.resource import Resource


async def audit(client: ApiClient, settings: Settings, progress: Progress, namespace: str = "") -> Outcome:
    """Judge every stored object, or those in one namespace, which takes only a tenant's rights."""
    fill_stores = partial(fill, client, progress=progress, namespaces=[namespace] if namespace else None)
    outcome = Outcome()
    judge = Judge(settings, complete=True, is_live=True)
    outcome.notes += await fill_stores(judge, judge.caches(stored_only=True))
    outcome.rules_left_out = judge.rules_left_out
    # Each object with its findings, and the method that found them.
    suspects: list[tuple[bytes, list[Entry], Callable[[Judge, Json], list[Entry]]]] = []
    for kind in KINDS.values():
        if (namespace and not kind.namespaced) or kind.is_transient:
            continue
        async for obj in _objects(client, kind, namespace, settings, progress, outcome):
            subject = identity(obj)
            if reason := why_over(obj) if subject.is_hooked(settings) else f"in {subject.namespace}":
                if entries := judge.harm_to_others(obj):
                    suspects.append((_packed(obj), entries, Judge.harm_to_others))
                else:
                    outcome.skipped[reason] += 1
                continue
            if not judge.is_reviewed(obj):
                outcome.skipped["for another scheduler"] += 1
                continue
            if subject.kind == "PodGroup" and (queue := judge.other_queue(obj)):
                outcome.moves.append(Move(subject, queue))
            if entries := judge.stored(obj):
                suspects.append((_packed(obj), entries, Judge.stored))
            else:
                outcome.record([])
    if suspects:
        # The lists are taken at different moments, so an object can be newer than the Queue list that lacks
        # its queue. Only what holds both before and after the objects were read is reported.
        judge = Judge(settings, complete=True, is_live=True)
        await fill_stores(judge, judge.caches(stored_only=True))
    for packed, entries, find in suspects:
        obj = msgspec.json.decode(zlib.decompress(packed))
        before = {(entry.rule, entry.finding.path) for entry in entries}
        outcome.record([entry for entry in find(judge, obj) if (entry.rule, entry.finding.path) in before])
    return outcome


def _packed(obj: Json) -> bytes:
    """The object as compressed JSON, since a parsed one can take megabytes."""
    return zlib.compress(msgspec.json.encode(obj), 1)


async def _objects(
    client: ApiClient, kind: Kind, namespace: str, settings: Settings, progress: Progress, outcome: Outcome
) -> AsyncIterator[Json]:
    """The stored objects of one kind. Of pods, only those of our schedulers are listed."""
    api_version, name = kind.validate.api_version, kind.validate.kind
    selectors = [f"spec.schedulerName={s}" for s in dict.fromkeys(settings.scheduler_names)]
    for selector in selectors if name == "Pod" else [""]:
        resource = Resource(api_version, kind.plural, namespace, field_selector=selector)
        try:
            async for obj in listed(client, resource, name, progress):
                yield obj
        except ApiError as error:
            # A kind that is not served needs no note: its operator isn't installed, or Volcano is older.
            if error.status == FORBIDDEN:
                outcome.notes.append(f"no permission to list {resource}, so they are not audited")
            elif error.status != NOT_FOUND:
                raise
            return
