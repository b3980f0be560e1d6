"""Puts whole objects through the server's evaluator, against stores that are filled by hand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from admission import patch
from admission.cluster import DEFAULT_QUEUE, ROOT_QUEUE, Cache, Json
from admission.cluster.stores import Stores, resource_of
from admission.cluster.work import JOB_ENDS
from admission.evaluator import Evaluator, Verdict
from admission.reports.kinds import Identity, identity, is_volcanos, section
from admission.reports.outcome import Entry
from admission.request import CREATE, UPDATE
from admission.rule import Webhook
from admission.settings import Settings
from admission.webhooks import KINDS, WEBHOOKS
from informers.store import object_key

# PodGroups end as Jobs do. JobFlows and pods each have their own word for success.
_ENDED = (*JOB_ENDS, "Succeed", "Succeeded")
# Some schedulers write root's resources themselves, and the server lets them.
_NOT_FOR_STORED_ROOT = ("queue-resource-order", "queue-quantities")


@dataclass(frozen=True, slots=True)
class _Unlisted:
    unavailable: str
    synced: bool = False


def why_over(obj: Json) -> str:
    """Why no rule matters to a stored object any more; empty if they still do."""
    if section(obj, "metadata").get("deletionTimestamp"):
        return "being deleted"
    status = section(obj, "status")
    phase = section(status, "state").get("phase") or status.get("phase")
    return "finished" if phase in _ENDED else ""


class Judge:
    """Objects given to it have their namespace set, unless their kind has none."""

    def __init__(self, settings: Settings, *, complete: bool) -> None:
        self.settings = settings
        self.stores = Stores(settings, complete=complete)
        self._states: dict[Cache[Any], _Unlisted] = {}
        self.stores.cluster.can_list = lambda cache: cache not in self._states
        self._new = Evaluator(WEBHOOKS.values(), self.stores.cluster, self._states)
        self._stored = Evaluator(map(_for_stored, WEBHOOKS.values()), self.stores.cluster, self._states)
        self._damage = Evaluator(map(_for_damage, WEBHOOKS.values()), self.stores.cluster, self._states)
        self._caches = {(cache.api_version, cache.kind): cache for cache in self._new.caches()}
        # The plural of every kind that is reviewed or cached.
        self.plurals = {key: cache.plural for key, cache in self._caches.items()}
        self.plurals |= {key: kind.plural for key, kind in KINDS.items()}

    def reads(self, subject: Identity) -> bool:
        """For a kind in `plurals`: whether this object matters. Of all ConfigMaps, only one does."""
        if subject.reviewed_as is not None:
            return True
        resource = resource_of(self._caches[subject.api_version, subject.kind], self.settings)
        selected = resource.field_selector in ("", f"metadata.name={subject.name}")
        return selected and resource.namespace in ("", subject.namespace)

    def caches(self, *, stored_only: bool = False) -> list[Cache[Any]]:
        return [*self._stored.caches(), *self._damage.caches()] if stored_only else self._new.caches()

    def do_without(self, cache: Cache[Any], why: str) -> set[str]:
        """Switch off the rules that need the cache, and return them."""
        self._states[cache] = _Unlisted(why)
        return self._new.rules_reading(cache)

    def forget(self, subject: Identity) -> None:
        if (cache := self._caches.get((subject.api_version, subject.kind))) is not None:
            self.stores[cache].remove(object_key(subject.namespace, subject.name))

    def mutate(self, obj: Json, old: Json | None = None) -> list[Entry]:
        """Patches the object in place."""
        verdict = _review(self._new, KINDS[obj["apiVersion"], obj["kind"]].mutate, obj, old)
        patch.apply(obj, verdict.patch)
        return _entries(obj, verdict)

    def validate(self, obj: Json, old: Json | None = None) -> list[Entry]:
        return _entries(obj, _review(self._new, KINDS[obj["apiVersion"], obj["kind"]].validate, obj, old))

    def is_reviewed(self, obj: Json) -> bool:
        """Whether the object is meant for one of our schedulers. All of Volcano's own kinds are."""
        subject = identity(obj)
        if is_volcanos(subject.api_version):
            return True
        if subject.kind == "Pod":
            return section(obj, "spec").get("schedulerName") in self.settings.scheduler_names
        hook = KINDS[subject.api_version, subject.kind].validate
        read = self._new.read(hook, CREATE, msgspec.json.encode(obj), namespace=subject.namespace)
        if isinstance(read, Verdict):
            # It can't be decoded, so `exempt` can't be asked.
            return not set(_scheduler_names(obj)).isdisjoint(self.settings.scheduler_names)
        return hook.exempt is None or not hook.exempt(read[1], self.stores.cluster)

    def stored(self, obj: Json) -> list[Entry]:
        """What the rules find in an object that was admitted earlier, and is in the stores itself."""
        kind = KINDS[obj["apiVersion"], obj["kind"]]
        hook = kind.validate
        # A wrong type is reported below, so only the warnings count here.
        damage = (
            _entries(obj, Verdict(warnings=_review(self._damage, hook, obj).warnings)) if hook.audits else []
        )
        obj = msgspec.json.decode(msgspec.json.encode(obj))
        if kind.audit_defaults:
            self.mutate(obj)
        if kind.strip_for_audit is not None:
            kind.strip_for_audit(obj)
        found = _entries(obj, _review(self._stored, hook, obj))
        if obj["kind"] == "Queue" and identity(obj).name == ROOT_QUEUE:
            return [entry for entry in found if entry.rule not in _NOT_FOR_STORED_ROOT]
        return found + damage

    def other_queue(self, pod_group: Json) -> str:
        """The queue that defaulting would move the PodGroup to; empty if it would stay."""
        moved = msgspec.json.decode(msgspec.json.encode(pod_group))
        self.mutate(moved)
        before, after = (section(obj, "spec").get("queue") or DEFAULT_QUEUE for obj in (pod_group, moved))
        return "" if after == before else str(after)


def _scheduler_names(value: object) -> Iterator[str]:
    """Every `schedulerName` in an object, at any depth."""
    if isinstance(value, dict) and isinstance(name := value.get("schedulerName"), str):
        yield name
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _scheduler_names(part)


def _for_stored(webhook: Webhook[Any]) -> Webhook[Any]:
    checks = tuple(check for check in webhook.checks.get(CREATE, ()) if not check.new_work_only)
    return replace(webhook, checks={CREATE: checks})


def _for_damage(webhook: Webhook[Any]) -> Webhook[Any]:
    return replace(webhook, checks={CREATE: webhook.audits})


def _review(
    evaluator: Evaluator, webhook: Webhook[Any] | None, obj: Json, old: Json | None = None
) -> Verdict:
    if webhook is None:
        return Verdict()
    operation, encode = CREATE if old is None else UPDATE, msgspec.json.encode
    read = evaluator.read(webhook, operation, encode(obj), encode(old), identity(obj).namespace)
    return read if isinstance(read, Verdict) else evaluator.decide(webhook, *read)


def _entries(obj: Json, verdict: Verdict) -> list[Entry]:
    subject = identity(obj)
    return [
        Entry(subject, problem.rule, problem.finding, refuses)
        for problems, refuses in ((verdict.refusals, True), (verdict.warnings, False))
        for problem in problems
    ]
