"""A memo of the checks that found nothing for an object's shape, so that the next such object skips them.

A shape is what the objects of a sweep have in common: see `Shaping` in rule.py. Only the absence of findings
is remembered, so every refusal and warning comes from a check that ran on the request itself.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.plan import Step
from admission.request import SOURCE_JSON, Request, decode
from admission.rule import Shaping, Webhook

# A larger object is always judged in full. Up to this size, splitting one is too short to need a pause.
MAX_OBJECT_BYTES = 32 * 2**10
# The memo is emptied when its shapes would add up to more than this.
_MAX_BYTES = 512 * 2**10
# What an entry counts for beside its shape, so that tiny shapes don't make for very many entries.
_ENTRY_BYTES = 512

# A path, a namespace and a shape.
Key = tuple[str, str, bytes]
# What the memo's entries rest on: the cluster's generation, its settings and its resource groups.
Basis = tuple[int | None, object, object]


class KnownShape(msgspec.Struct, gc=False):
    """What an earlier review showed about a shape."""

    # The steps of that review, and those of them that still have to run.
    all_steps: tuple[Step, ...]
    remaining: tuple[Step, ...]
    # Whether one of the remaining checks needs more of the object than its shape and its metadata.
    needs_whole: bool
    # The decoded shape and its shared values. They are filled in when the shape first repeats.
    bare: Any = None
    derived: dict[str, Any] = {}


class ShapeMemo:
    """The known shapes of one evaluator. It is emptied whenever something that they rest on changes."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._known: dict[Key, KnownShape] = {}
        self._bytes = 0
        self._basis: Basis = (None, None, None)

    def basis(self) -> Basis:
        """The present basis. It is the same object for as long as nothing has changed."""
        cluster, (generation, settings, groups) = self._cluster, self._basis
        if (
            generation != cluster.generation
            or settings is not cluster.settings
            or groups is not cluster.resource_groups
        ):
            self._basis = cluster.generation, cluster.settings, cluster.resource_groups
            self._clear()
        return self._basis

    def get(self, key: Key, steps: tuple[Step, ...]) -> KnownShape | None:
        """The entry for a review with these steps, if there is one. Call `basis` first."""
        known = self._known.get(key)
        return known if known is not None and known.all_steps is steps else None

    def remember(
        self,
        key: Key,
        shaping: Shaping[Any],
        steps: tuple[Step, ...],
        unsettled: Collection[Step],
        basis: Basis,
    ) -> None:
        """Record a review that began on this basis. `unsettled` are the steps that it did not find silent."""
        if basis is not self.basis():
            return
        size = len(key[1]) + len(key[2]) + _ENTRY_BYTES
        if self._bytes + size > _MAX_BYTES:
            self._clear()
        by_shape, by_outline = shaping.by_shape, shaping.by_outline
        remaining = [step for step in steps if step.check.find not in by_shape or step in unsettled]
        needs_whole = any(s.check.find not in by_outline and s.check.find not in by_shape for s in remaining)
        self._known[key] = KnownShape(steps, tuple(remaining), needs_whole)
        self._bytes += size

    def request(
        self, webhook: Webhook[Any], key: Key, known: KnownShape, metadata: object, json: Any, user: str
    ) -> Request[Any]:
        """The request for the remaining checks of an object whose shape is known."""
        assert webhook.shaping is not None
        namespace = key[1]
        if known.needs_whole:
            return Request(decode(webhook.view, json), None, namespace, user, {SOURCE_JSON: json})
        if known.bare is None:
            bare = decode(webhook.view, key[2])
            known.derived = webhook.shaping.shared(Request(bare, None, namespace), self._cluster)
            known.bare = bare
        obj = replace(known.bare, metadata=metadata)
        return Request(obj, None, namespace, user, {**known.derived, SOURCE_JSON: json})

    def _clear(self) -> None:
        self._known.clear()
        self._bytes = 0
