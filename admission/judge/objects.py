"""Puts whole objects through the server's evaluator, against stores that the caller fills."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from admission.cluster import DEFAULT_QUEUE, ROOT_QUEUE, Cache
from admission.cluster.stores import Stores, resource_of
from admission.cluster.work import JOB_ENDS
from admission.engine import CREATE, UPDATE, Request, Webhook, patch
from admission.engine.evaluator import Evaluator, FixedState
from admission.engine.verdict import Verdict
from admission.judge.catalog import KINDS, WEBHOOKS
from admission.judge.identity import Entry, Identity, identity, is_volcanos
from admission.kube.decoding import Json, copied
from admission.kube.objects import phase_of, section
from admission.rules.manifest import MANIFESTS, SentManifest
from admission.rules.set_up import SET_UP, SetUp
from admission.settings import Settings
from informers.store import object_key

# The phases of a finished object. PodGroups share those of Jobs; the last two are for JobFlows and pods.
_ENDED = (*JOB_ENDS, "Succeed", "Succeeded")
# Some schedulers write root's resources themselves, and the server lets them.
_NOT_FOR_STORED_ROOT = ("queue-resource-order", "queue-quantities")


def why_over(obj: Json) -> str:
    """Why a stored object needs no more checking ("finished" or "being deleted"), or empty if it does."""
    if section(obj, "metadata").get("deletionTimestamp"):
        return "being deleted"
    return "finished" if phase_of(obj) in _ENDED else ""


class Judge:
    """Runs the rules on plain objects. Each must have its namespace set, if its kind is namespaced.

    `complete` says whether the stores will hold the whole cluster, so that what they lack does not exist.
    `is_live` says whether they will be filled from a real cluster.
    """

    def __init__(self, settings: Settings, *, complete: bool, is_live: bool = False) -> None:
        self.settings = settings
        self.stores = Stores(settings, complete=complete, is_live=is_live)
        self._states: dict[Cache[Any], FixedState] = {}
        # The rules that `do_without` has switched off.
        self.rules_left_out: set[str] = set()
        hooks, evaluator = (
            WEBHOOKS.values(),
            partial(Evaluator, cluster=self.stores.cluster, states=self._states, can_wait=False),
        )
        # For new objects, stored ones, and finished ones, and for the checks that `audit` adds.
        self._new = evaluator([*hooks, MANIFESTS, SET_UP])
        self._stored = evaluator(hook.for_creates(lambda check: not check.new_work_only) for hook in hooks)
        self._ended = evaluator(hook.for_creates(lambda check: check.outlasts_work) for hook in hooks)
        self._damage = evaluator(replace(hook, checks={CREATE: hook.audits}) for hook in hooks)
        self._caches = {cache.kind.key: cache for cache in self._new.caches()}
        # Every kind that is reviewed or cached, by its key.
        self.kinds = {key: cache.kind for key, cache in self._caches.items()}
        self.kinds |= {key: kind.api for key, kind in KINDS.items()}

    def reads(self, subject: Identity) -> bool:
        """Whether an object of a kind in `kinds` is reviewed or read. Most ConfigMaps are not."""
        if subject.reviewed_as is not None:
            return True
        resource = resource_of(self._caches[subject.api_version, subject.kind], self.settings)
        selected = resource.field_selector in ("", f"metadata.name={subject.name}")
        return selected and resource.namespace in ("", subject.namespace)

    def caches(self, *, stored_only: bool = False) -> list[Cache[Any]]:
        """The caches that the rules read; with `stored_only`, the rules for stored objects."""
        return [*self._stored.caches(), *self._damage.caches()] if stored_only else self._new.caches()

    def do_without(self, cache: Cache[Any]) -> set[str]:
        """Switch off the rules that need the cache, and return them."""
        rules = self._new.rules_reading(cache)
        self.rules_left_out |= rules
        self._states[cache] = FixedState(synced=False, unavailable="it could not be listed")
        return rules

    def can_list(self, cache: Cache[Any]) -> bool:
        return cache not in self._states

    def forget(self, subject: Identity) -> None:
        """Remove an object from the stores."""
        if (cache := self._caches.get((subject.api_version, subject.kind))) is not None:
            self.stores[cache].remove(object_key(subject.namespace, subject.name))

    def mutate(self, obj: Json, old: Json | None = None) -> list[Entry]:
        """Run the mutating webhook, and patch the object in place."""
        verdict = _review(self._new, KINDS[obj["apiVersion"], obj["kind"]].mutate, obj, old)
        patch.apply(obj, verdict.patch)
        return _entries(obj, verdict)

    def validate(self, obj: Json, old: Json | None = None, user: str = "") -> list[Entry]:
        """Run the validating webhook."""
        hook = KINDS[obj["apiVersion"], obj["kind"]].validate
        return _entries(obj, _review(self._new, hook, obj, old, user))

    def submitted(self, submission: SentManifest) -> list[Entry]:
        """Run the rules that only `check` has, which stand for kubectl's and the API server's own."""
        request = Request(submission, None, identity(submission.obj).namespace)
        return _entries(submission.obj, self._new.decide(MANIFESTS, CREATE, request))

    def set_up(self, subject: Identity, judged: SetUp) -> list[Entry]:
        """Run the rules that only `audit` has, on what is known of an object."""
        verdict = self._new.decide(SET_UP, CREATE, Request(judged, None, subject.namespace))
        return [Entry(subject, problem.rule, problem.finding, refuses=False) for problem in verdict.warnings]

    def names_our_scheduler(self, obj: Json) -> bool:
        """Whether one of our schedulers is named anywhere in the object, even in the wrong place."""
        return any(name in self.settings.scheduler_names for name in _scheduler_names(obj))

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
            return self.names_our_scheduler(obj)
        return hook.exempt is None or not hook.exempt(read[1], self.stores.cluster)

    def stored(self, obj: Json) -> list[Entry]:
        """The findings for an object that was admitted earlier, and that the stores hold."""
        kind = KINDS[obj["apiVersion"], obj["kind"]]
        hook = kind.validate
        # A wrong type is reported below, so only the warnings count here.
        damage = (
            _entries(obj, Verdict(warnings=_review(self._damage, hook, obj).warnings)) if hook.audits else []
        )
        obj = copied(obj)
        if kind.audit_defaults:
            self.mutate(obj)
        if kind.strip_for_audit is not None:
            kind.strip_for_audit(obj)
        found = _entries(obj, _review(self._stored, hook, obj))
        if obj["kind"] == "Queue" and identity(obj).name == ROOT_QUEUE:
            return [entry for entry in found if entry.rule not in _NOT_FOR_STORED_ROOT]
        return found + damage

    def harm_to_others(self, obj: Json) -> list[Entry]:
        """The findings that hold even for an object that has finished, or whose namespace is not hooked."""
        if not is_volcanos(obj["apiVersion"]):
            return []
        return _entries(obj, _review(self._ended, KINDS[obj["apiVersion"], obj["kind"]].validate, obj))

    def other_queue(self, pod_group: Json) -> str:
        """The queue that defaulting would move the PodGroup to; empty if it would stay."""
        moved = copied(pod_group)
        self.mutate(moved)
        before, after = (section(obj, "spec").get("queue") or DEFAULT_QUEUE for obj in (pod_group, moved))
        return "" if after == before else str(after)


def _scheduler_names(value: object) -> Iterator[str]:
    """The value of every key that starts with `scheduler`, in any case and at any depth."""
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        if not isinstance(part, str):
            yield from _scheduler_names(part)
        elif str(key).lower().startswith("scheduler"):
            yield part


def _review(
    evaluator: Evaluator, webhook: Webhook[Any] | None, obj: Json, old: Json | None = None, user: str = ""
) -> Verdict:
    if webhook is None:
        return Verdict()
    operation, encode = CREATE if old is None else UPDATE, msgspec.json.encode
    read = evaluator.read(webhook, operation, encode(obj), encode(old), identity(obj).namespace, user)
    return read if isinstance(read, Verdict) else evaluator.decide(webhook, *read)


def _entries(obj: Json, verdict: Verdict) -> list[Entry]:
    subject = identity(obj)
    return [
        Entry(subject, problem.rule, problem.finding, refuses)
        for problems, refuses in ((verdict.refusals, True), (verdict.warnings, False))
        for problem in problems
    ]
