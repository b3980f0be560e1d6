"""The memo of the checks that find nothing in a new object, so that the next one like it skips them.

Each check is tried on the object's shape, then with its sizes, and then with its counts. One that finds
nothing, and has touched nothing that is still hidden, can find nothing in any object that is alike so far. So
no check declares what it reads, and every finding comes from a check that ran on the request itself.
"""

from collections.abc import Callable, Hashable
from typing import Any

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.cluster.unseen import UNSEEN
from admission.engine.plan import Step
from admission.engine.request import Request
from admission.engine.shapes import Parts
from admission.engine.webhook import Webhook
from admission.kube.decoding import Encoded

# A larger object is always judged in full.
MAX_OBJECT_BYTES = 32 * 2**10
# For the shapes, and again for their sizes and counts. Each entry counts for its whole object.
_MAX_BYTES = 512 * 2**10
# What an entry counts for beside that, so that tiny objects don't make for very many entries.
_ENTRY_BYTES = 1024
# The most shapes that are remembered as seen, but not yet learnt.
_MAX_SIGHTED = 4096


class _Known(msgspec.Struct, eq=False, gc=False):
    """What is known of the objects that are alike at one level."""

    # The request at each level up to this one.
    requests: tuple[Request[Any], ...]
    # The steps that still have to run.
    remaining: tuple[Step, ...]
    # Those of them that have found something, and so are not tried at a later level.
    speaking: tuple[Step, ...]
    # For each level, the steps that have touched something hidden there. One shape's entries share this.
    need_more: tuple[set[Step], ...]


class _Bounded(dict[Hashable, _Known]):
    """A dictionary that empties itself when it is full. Threads that race can only shift that moment."""

    _bytes = 0

    def put(self, key: Hashable, known: _Known, size: int) -> None:
        self._bytes += size + _ENTRY_BYTES
        if self._bytes > _MAX_BYTES:
            self.clear()
            self._bytes = size + _ENTRY_BYTES
        self[key] = known


class Memo:
    """The memo for one plan. A flood of new sizes doesn't push the shapes out."""

    def __init__(self) -> None:
        self.shapes, self.details = _Bounded(), _Bounded()
        self._sighted: set[int] = set()

    def _is_first_sight(self, shape: int) -> bool:
        """Whether a shape is new. Learning one costs half a review, which is wasted if it never returns."""
        if shape in self._sighted:
            return False
        if len(self._sighted) >= _MAX_SIGHTED:
            self._sighted.clear()
        self._sighted.add(shape)
        return True

    def look_up(
        self,
        webhook: Webhook[Any],
        steps: tuple[Step, ...],
        json: Encoded,
        namespace: str,
        user: str,
        cluster: Cluster,
        can_run: Callable[[Step], bool] | None,
    ) -> tuple[Request[Any], tuple[Step, ...]] | None:
        """The request in outline, and the steps that have to run on it. None if it has to be judged in full.

        The outline lacks only the parts that vary freely, such as images. Without `can_run`, every step can.
        """
        shaping = webhook.shaping
        if shaping is None or len(json) > MAX_OBJECT_BYTES or len(namespace) > MAX_NAME_LENGTH:
            return None
        try:
            if (parts := shaping.split(json, cluster.settings)) is None:
                return None
            key: Hashable = (webhook.path, namespace, cluster.generation, parts.shape, parts.details[0])
            if (known := self.shapes.get(key)) is None:
                if self._is_first_sight(hash(key)):
                    return None
                if (known := _learn_shape(webhook, steps, parts, json, namespace, cluster, can_run)) is None:
                    return None
                self.shapes.put(key, known, len(json))
            for level in range(1, len(parts.details)):
                key = (before := known), parts.details[level]
                if (known := self.details.get(key)) is None:
                    if (obj := shaping.reveal(before.requests[-1].obj, level, parts.details[level])) is None:
                        return None
                    known = _learn(before, obj, namespace, cluster, can_run)
                    self.details.put(key, known, len(json))
        except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
            return None
        outline = replace(known.requests[-1].obj, metadata=parts.metadata)
        return Request(outline, None, namespace, user, UNSEEN, (), known.requests), known.remaining


def _learn_shape(
    webhook: Webhook[Any],
    steps: tuple[Step, ...],
    parts: Parts,
    json: Encoded,
    namespace: str,
    cluster: Cluster,
    can_run: Callable[[Step], bool] | None,
) -> _Known | None:
    assert webhook.shaping is not None
    if webhook.go_values is not None and any(webhook.go_values.findings(json)):
        return None
    obj = webhook.shaping.reveal(webhook.shaping.decode(parts.shape, cluster.slow_part), 0, parts.details[0])
    nothing = _Known((), steps, (), tuple([set() for _ in parts.details]))
    return None if obj is None else _learn(nothing, obj, namespace, cluster, can_run)


def _learn(
    before: _Known, obj: object, namespace: str, cluster: Cluster, can_run: Callable[[Step], bool] | None
) -> _Known:
    """Try the steps that remain on the object's next level."""
    request, slow = Request(obj, None, namespace, UNSEEN, UNSEEN, (), before.requests), cluster.slow_part
    need_more, speaking, remaining = before.need_more[len(before.requests)], before.speaking, []
    for step in before.remaining:
        if step not in need_more and step not in speaking and (can_run is None or can_run(step)):
            try:
                for _ in step.check.find(request, slow):
                    speaking += (step,)
                    break
                else:
                    continue
            except Exception:
                # A real fault of the check shows when it runs on the request itself.
                need_more.add(step)
        remaining.append(step)
    return _Known((*before.requests, request), tuple(remaining), speaking, before.need_more)
