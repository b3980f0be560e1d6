"""Takes manifests the way that `kubectl apply` and the API server would, short of the CRD's schema."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import msgspec

from admission.cluster import Json
from admission.reports.apply import applied
from admission.reports.inputs import Manifest
from admission.reports.judge import Judge, why_over
from admission.reports.kinds import Identity, identity, is_namespaced, is_volcanos, section
from admission.reports.naming import API_SERVER, Named, give_name, misnamed_kind
from admission.reports.outcome import Entry, Outcome
from admission.request import decode, without_nulls
from admission.volcano.crd_defaults import apply_crd_defaults

# Kinds whose turn comes before that of work are what it depends on. Kinds that are only read come first.
_WORK_TURN = 2


@dataclass(slots=True)
class _Item:
    manifest: Manifest
    obj: Json
    old: Json | None = None
    # Whether it is a copy of what a cluster holds, which is judged as `audit` would judge that.
    exported: bool = False
    # Why it is not checked, if it isn't.
    skipped: str = ""
    entries: list[Entry] = field(default_factory=list)

    @property
    def turn(self) -> int:
        kind = identity(self.obj).reviewed_as
        return 0 if kind is None else kind.check_order

    @property
    def refused(self) -> bool:
        return any(entry.refuses for entry in self.entries)


class CheckRun:
    def __init__(self, judge: Judge, manifests: Iterable[Manifest], namespace: str, outcome: Outcome) -> None:
        self._judge, self._outcome = judge, outcome
        self._items: list[_Item] = []
        for manifest in manifests:
            obj = manifest.obj
            if (obj["apiVersion"], obj["kind"]) in judge.plurals:
                obj = _in_namespace(obj, namespace)
                if judge.reads(identity(obj)):
                    self._items.append(_Item(manifest, obj))
                    continue
            elif finding := misnamed_kind(obj):
                entry = Entry(identity(obj), API_SERVER, finding, refuses=not finding.advisory)
                self._items.append(_Item(manifest, obj, entries=[entry]))
                continue
            outcome.skipped[f"{obj['apiVersion']} {obj['kind']}"] += 1
        self._known = [item for item in self._items if not item.entries]

    def subjects(self) -> list[tuple[Identity, str]]:
        """The objects whose stored state matters, each with its plural."""
        subjects = (identity(item.obj) for item in self._known)
        return [(subject, self._judge.plurals[subject.api_version, subject.kind]) for subject in subjects]

    def run(self, existing: Mapping[Identity, Json] = {}) -> None:
        items = sorted(self._known, key=lambda item: item.turn)
        for number, item in enumerate(items):
            self._prepare(item, existing.get(identity(item.obj)), number)
            # New work counts only once it is admitted: with room for two Jobs, the third alone is refused.
            if item.turn < _WORK_TURN or item.exported or item.skipped:
                self._store(item)
        for item in items:
            if not (item.skipped or item.refused):
                self._validate(item)
        for item in self._items:
            self._record(item)

    def _prepare(self, item: _Item, old: Json | None, number: int) -> None:
        """All that comes before validation."""
        judge, subject = self._judge, identity(item.obj)
        item.old = old
        item.obj = obj = without_nulls(item.obj if old is None else applied(item.obj, old))
        if judge.stores.cluster.complete:
            # Applying a manifest never sets a status.
            obj["status"] = section(old or {}, "status")
        else:
            item.exported = any(map(section(obj, "metadata").get, ("uid", "resourceVersion")))
        if subject.reviewed_as is None:
            item.skipped = f"{subject.api_version} {subject.kind}"
        elif not subject.is_hooked(judge.settings):
            item.skipped = f"in {subject.namespace}"
        else:
            if is_volcanos(subject.api_version):
                apply_crd_defaults(obj, judge.settings.volcano_version)
            if item.exported:
                item.skipped = why_over(obj)
            else:
                item.entries = judge.mutate(obj, old)
            if not judge.is_reviewed(obj):
                item.skipped = "for another scheduler"
        if not obj.get("status"):
            obj.pop("status", None)
        if not (item.skipped or item.refused) and (finding := give_name(obj, number)):
            item.entries.append(Entry(subject, API_SERVER, finding, refuses=True))

    def _validate(self, item: _Item) -> None:
        judge = self._judge
        if item.exported:
            item.entries += judge.stored(item.obj)
            return
        # The server would see the stored object, or none, where the stores have this input.
        judge.forget(identity(item.obj))
        if item.old is not None:
            judge.stores.add(item.old)
        item.entries += judge.validate(item.obj, item.old)
        if item.turn < _WORK_TURN or not item.refused:
            self._store(item)

    def _store(self, item: _Item) -> None:
        """Make the object part of the cluster, as it will be once the controllers have seen it."""
        obj, status = item.obj, section(item.obj, "status")
        reviewed = identity(obj).reviewed_as
        if obj["kind"] == "Queue" and not status.get("state"):
            obj = obj | {"status": status | {"state": "Open"}}
        elif obj["kind"] == "ResourceQuota" and status and item.old is not None:
            obj = obj | {"status": status | {"hard": section(obj, "spec").get("hard")}}
        try:
            for view in (Named, reviewed.validate.view) if reviewed else (Named,):
                decode(view, msgspec.json.encode(obj))
            self._judge.stores.add(obj)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError, msgspec.ValidationError):
            # Stores expect what an API server has accepted, and no schema has seen this.
            if item.skipped:
                where = f"{item.manifest.file}:{item.manifest.place.line}"
                self._outcome.notes.append(f"{where}: this {obj['kind']} is malformed, so it is left out")

    def _record(self, item: _Item) -> None:
        if item.skipped:
            self._outcome.skipped[item.skipped] += 1
            return
        file, place = item.manifest.file, item.manifest.place
        written = section(item.manifest.obj, "metadata")
        subject = identity(item.obj)
        if not written.get("name") and subject.name:
            # The real one will differ.
            del item.obj["metadata"]["name"]
            subject = subject._replace(name=str(written.get("generateName", "")))
        entries = (
            entry._replace(subject=subject, file=file, line=place.line_of(entry.finding.path))
            for entry in item.entries
        )
        self._outcome.record(sorted(entries, key=lambda entry: entry.line))
        self._outcome.patched.append(item.obj)


def _in_namespace(written: Json, namespace: str) -> Json:
    """A copy that shares nothing, with the namespace that it would be sent to."""
    obj: Json = msgspec.json.decode(msgspec.json.encode(written))
    if obj.get("metadata") is None:
        obj["metadata"] = {}
    metadata = section(obj, "metadata")
    if not is_namespaced(obj["apiVersion"], obj["kind"]):
        metadata.pop("namespace", None)
    elif metadata.get("namespace") in (None, ""):
        metadata["namespace"] = namespace
    return obj
