"""Takes manifests through the steps of `kubectl apply` and the API server, in their order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

import msgspec

from admission import kinds
from admission.check.apply import applied
from admission.check.inputs import Manifest
from admission.check.naming import API_SERVER, Named, give_name, misnamed_kind
from admission.check.outcome import Outcome
from admission.check.references import references
from admission.cluster import DEFAULT_QUEUE, ROOT_QUEUE
from admission.documents.reader import UNRENDERED
from admission.engine.rule import FIELD_TYPES
from admission.judge.identity import Entry, Identity, identity, is_volcanos
from admission.judge.objects import Judge, why_over
from admission.kube.decoding import Json, copied, decode, without_nulls
from admission.kube.objects import section
from admission.rules.manifest import SentManifest
from admission.volcano.schema import Schema, schema_for
from admission.volcano.schema.description import BUILT_IN_KINDS
from admission.volcano.schema.structure import Unknown, apply_defaults, prune

# The `check_order` of Jobs and other work. Kinds with a lower one are what work depends on.
_WORK_ORDER = 2


@dataclass(slots=True)
class _Item:
    """One manifest, with what has become of it so far."""

    manifest: Manifest
    obj: Json
    old: Json | None = None
    # Whether it is the output of `kubectl get`, which is judged as `audit` would judge it.
    exported: bool = False
    # Why the server's rules don't run on it, or empty if they do.
    skipped: str = ""
    # The findings of the server's rules, and of the API server's own check of kinds and names.
    entries: list[Entry] = field(default_factory=list)
    # None if the rules of `rules/manifest.py` don't run on it.
    schema: Schema | None = None
    unknown: list[Unknown] = field(default_factory=list)
    # The findings of those rules.
    schema_entries: list[Entry] = field(default_factory=list)
    # What the stores hold of it, if anything.
    stored: Json | None = None
    # Whether it only stands for part of the cluster, and is not checked.
    is_surrounding: bool = False

    @property
    def order(self) -> int:
        kind = identity(self.obj).reviewed_as
        return 0 if kind is None else kind.check_order


class CheckRun:
    """One run of `check`. Its results go into `outcome`.

    A complete judge is taken to be filled from a real cluster, unless `offline` says that the manifests
    are all that there is. The `surroundings` count as part of the cluster, and are not checked.
    """

    def __init__(
        self,
        judge: Judge,
        manifests: Iterable[Manifest],
        namespace: str,
        outcome: Outcome,
        *,
        offline: bool = False,
        surroundings: Iterable[Manifest] = (),
    ) -> None:
        self._judge, self._outcome = judge, outcome
        self._offline = offline or not judge.stores.cluster.complete
        self._items: list[_Item] = []
        for manifest in manifests:
            obj = manifest.obj
            if finding := misnamed_kind(obj):
                entry = Entry(identity(obj), API_SERVER, finding, refuses=not finding.advisory)
                self._items.append(_Item(manifest, obj, entries=[entry]))
                continue
            if kind := judge.kinds.get((obj["apiVersion"], obj["kind"])):
                obj = _in_namespace(obj, namespace if kind.namespaced else "")
                if judge.reads(identity(obj)):
                    self._items.append(_Item(manifest, obj))
                    continue
            outcome.skipped[f"{obj['apiVersion']} {obj['kind']}"] += 1
        self._known = [item for item in self._items if not item.entries]
        for manifest in surroundings:
            kind = judge.kinds[manifest.obj["apiVersion"], manifest.obj["kind"]]
            obj = _in_namespace(manifest.obj, namespace if kind.namespaced else "")
            self._known.append(_Item(manifest, obj, is_surrounding=True))

    def subjects(self) -> list[Identity]:
        """The objects whose stored state matters."""
        return [identity(item.obj) for item in self._known]

    def changes(self) -> list[tuple[Json | None, Json]]:
        """After `run`: each input that the stores took, as it is in the cluster and as it would be."""
        return [(item.old, item.stored) for item in self._known if item.stored is not None]

    def run(self, existing: Mapping[Identity, Json] = {}, crds: Mapping[tuple[str, str], Json] = {}) -> None:
        """Check every manifest, as an update if it is in `existing`, and by any schema that `crds` has.

        Raises `MalformedSchema` if that schema is not valid.
        """
        cluster = self._judge.stores.cluster
        volcano, kubernetes = cluster.settings.volcano, cluster.settings.kubernetes_version
        schema_of = cache(partial(schema_for, volcano=volcano, kubernetes=kubernetes, crds=crds))
        if self._offline and cluster.complete:
            # Volcano creates these itself. An input of the same name replaces one.
            for name in (ROOT_QUEUE, DEFAULT_QUEUE):
                queue = {"metadata": {"name": name}, "spec": {"weight": 1}, "status": {"state": "Open"}}
                self._judge.stores.add(kinds.QUEUE.type_fields | queue)
        items = sorted(self._known, key=lambda item: item.order)
        for number, item in enumerate(items):
            subject = identity(item.obj)
            item.old = existing.get(subject)
            if subject.reviewed_as is not None:
                item.schema = schema_of(subject.api_version, subject.kind)
            self._prepare(item, number)
            # New work counts only once it is admitted: with room for two Jobs, the third alone is refused.
            if item.order < _WORK_ORDER or item.exported or item.skipped:
                self._store(item)
        checked = [item for item in items if not item.is_surrounding]
        for item in checked:
            self._validate_schema(item)
            if not (item.skipped or _any_refusal(item.entries)):
                self._validate(item)
        for item in self._items:
            self._record(item)
        if not cluster.complete:
            named = (each for item in checked if not item.skipped for each in references(item.obj))
            given = {identity(item.obj) for item in items}
            self._outcome.unresolved = sorted(set(named) - given)

    def _prepare(self, item: _Item, number: int) -> None:
        """Run the steps before validation: prune, default, mutate, and generate the name."""
        judge, subject = self._judge, identity(item.obj)
        kind, schema = subject.reviewed_as, item.schema
        # This is asked before pruning, which removes a misplaced `schedulerName`.
        is_ours = is_volcanos(subject.api_version) or judge.names_our_scheduler(item.obj)
        if schema is not None:
            # A field that we don't know may be one that the cluster keeps.
            keeps_unknown = schema.is_outdated or not is_ours
            item.unknown = prune(copied(item.obj) if keeps_unknown else item.obj, schema.root)
        item.obj = obj = without_nulls(item.obj if item.old is None else applied(item.obj, item.old))
        if self._offline:
            item.exported = any(map(section(obj, "metadata").get, ("uid", "resourceVersion")))
        elif kind is None or kind.api.has_status_subresource:
            # Applying a manifest doesn't set its status.
            obj["status"] = section(item.old or {}, "status")
        if schema is not None and (subject.api_version, subject.kind) not in BUILT_IN_KINDS:
            apply_defaults(obj, schema.root)
        if kind is None:
            item.skipped = f"{subject.api_version} {subject.kind}"
        elif not subject.is_hooked(judge.settings):
            item.skipped = f"in {subject.namespace}"
        else:
            if item.exported:
                item.skipped = why_over(obj)
            else:
                item.entries = judge.mutate(obj, item.old)
            if not judge.is_reviewed(obj):
                item.skipped = "for another scheduler"
        if item.skipped and not is_ours:
            item.schema = None
        if obj.get("status") == {}:
            del obj["status"]
        if not (item.skipped or _any_refusal(item.entries)) and (finding := give_name(obj, number)):
            item.entries.append(Entry(subject, API_SERVER, finding, refuses=True))

    def _validate_schema(self, item: _Item) -> None:
        if item.schema is None:
            return
        obj, kind = item.obj, identity(item.obj).reviewed_as
        if kind is not None and kind.api.has_status_subresource:
            # The API server drops the status before it validates.
            obj = {key: value for key, value in obj.items() if key != "status"}
        stored = obj if item.exported else item.old
        submission = SentManifest(item.schema, item.manifest.place, item.unknown, obj, stored)
        item.schema_entries = self._judge.submitted(submission)

    def _validate(self, item: _Item) -> None:
        judge = self._judge
        if item.exported:
            item.entries += judge.stored(item.obj)
            return
        # The stores hold this input, but the server would see the stored object in its place, or none.
        judge.forget(identity(item.obj))
        if item.old is not None:
            judge.stores.add(item.old)
        item.entries += judge.validate(item.obj, item.old)
        if item.order < _WORK_ORDER or not _any_refusal(item.entries + item.schema_entries):
            self._store(item)

    def _store(self, item: _Item) -> None:
        """Make the object part of the cluster, as it will be once the controllers have seen it."""
        obj, status = item.obj, section(item.obj, "status")
        reviewed = identity(obj).reviewed_as
        if obj["kind"] == "Queue" and not status.get("state"):
            obj = obj | {"status": status | {"state": "Open"}}
        elif obj["kind"] == "ResourceQuota" and item.old is not None:
            obj = obj | {"status": status | {"hard": section(obj, "spec").get("hard")}}
        try:
            for view in (Named, reviewed.validate.view) if reviewed else (Named,):
                decode(view, msgspec.json.encode(obj))
            self._judge.stores.add(obj)
            item.stored = obj
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError, msgspec.ValidationError):
            # The stores expect objects that an API server has accepted, and this one may be malformed.
            if item.skipped:
                where = f"{item.manifest.file}:{item.manifest.place.line}"
                self._outcome.notes.append(f"{where}: this {obj['kind']} is malformed, so it is left out")

    def _record(self, item: _Item) -> None:
        # The API server applies the schema even where it doesn't call us.
        if item.skipped and not item.schema_entries:
            self._outcome.skipped[item.skipped] += 1
            return
        file, place = item.manifest.file, item.manifest.place
        written = section(item.manifest.obj, "metadata")
        subject = identity(item.obj)
        if not written.get("name") and subject.name:
            # The name that we generated is not the one that the cluster will.
            del item.obj["metadata"]["name"]
            subject = subject._replace(name=str(written.get("generateName", "")))
        entries = [
            entry._replace(
                subject=subject,
                file=file,
                line=place.line_of(entry.finding.path),
                source=item.manifest.source,
            )
            for entry in _merged([] if item.skipped else item.entries, item.schema_entries)
        ]
        if any(entry.refuses and _has_action_at(entry.finding.path, item.manifest) for entry in entries):
            # A template whose actions are all inside strings is valid YAML.
            self._outcome.notes.append(f"{file}:{place.line}: it looks as if {UNRENDERED}")
        self._outcome.record(sorted(entries, key=lambda entry: entry.line))
        self._outcome.patched.append(item.obj)


def _has_action_at(path: str, manifest: Manifest) -> bool:
    """Whether the field is written with a template's `{{`, in its name or in its text."""
    value: object = manifest.obj
    for step, _ in manifest.place.way_to(path):
        value = value[step] if isinstance(value, dict | list) else None  # type: ignore[index]
    return "{{" in path or (isinstance(value, str) and "{{" in value)


def _any_refusal(entries: list[Entry]) -> bool:
    return any(entry.refuses for entry in entries)


def _merged(entries: list[Entry], schema_entries: list[Entry]) -> list[Entry]:
    """Both lists, with one refusal for each field. The server's rules win, as they know more of the cause."""
    if any(entry.refuses and entry.finding.fault == "type" for entry in schema_entries):
        # The decoder doesn't name the key of a map, and the schema's finding does.
        entries = [
            e for e in entries if e.rule not in (FIELD_TYPES.id, API_SERVER) or "[...]" not in e.finding.path
        ]
    refused = {entry.finding.path for entry in entries if entry.refuses}
    return entries + [
        entry for entry in schema_entries if not (entry.refuses and entry.finding.path in refused)
    ]


def _in_namespace(written: Json, namespace: str) -> Json:
    """A copy with the namespace that it would be sent to, which is empty for a cluster-scoped kind."""
    obj = copied(written)
    if obj.get("metadata") is None:
        obj["metadata"] = {}
    metadata = section(obj, "metadata")
    if not namespace:
        metadata.pop("namespace", None)
    elif metadata.get("namespace") in (None, ""):
        metadata["namespace"] = namespace
    return obj
