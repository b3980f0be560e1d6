"""An order in which changed Queues can be written, so that the server admits each write."""

from collections.abc import Sequence
from typing import NamedTuple

from admission.judge.identity import Entry, identity
from admission.judge.objects import Judge
from admission.kube.decoding import Json

# The most reviews that the search makes beyond a few for each Queue.
_MAX_REVIEWS, _REVIEWS_FOR_EACH = 10_000, 20


class Change(NamedTuple):
    """An object as it is stored, or None if it is new, and as the inputs would leave it."""

    old: Json | None
    new: Json


class WriteOrder(NamedTuple):
    """The writes that are admitted one after the other. That is all of them, unless there are `refusals`."""

    writes: list[Change]
    # Why each of the others is refused after those.
    refusals: Sequence[Entry] = ()
    # Whether every order was tried. If not, one may yet exist.
    is_proven: bool = True


def find_order(judge: Judge, changes: list[Change]) -> WriteOrder:
    """Search the orders, the given one first. The judge's stores hold the new Queues, before and after."""
    for change in changes:
        _undo(judge, change)
    try:
        return _Search(judge, changes).run()
    finally:
        for change in changes:
            judge.stores.add(change.new)


def _undo(judge: Judge, change: Change) -> None:
    judge.forget(identity(change.new))
    if change.old is not None:
        judge.stores.add(change.old)


class _Search:
    """A depth-first search. The state depends only on which writes are made, so no set is tried twice."""

    def __init__(self, judge: Judge, changes: list[Change]) -> None:
        self._judge, self._changes = judge, changes
        self._reviews_left = _MAX_REVIEWS + _REVIEWS_FOR_EACH * len(changes)

    def _refusals(self, position: int) -> list[Entry]:
        self._reviews_left -= 1
        old, new = self._changes[position]
        return [entry for entry in self._judge.validate(new, old) if entry.refuses]

    def run(self) -> WriteOrder:
        count = len(self._changes)
        # The writes so far, the same as a set of bits, and for each depth how many others it has tried.
        path: list[int] = []
        made, tried, dead_ends = 0, [0], set()
        furthest: list[int] = []
        while len(path) < count and self._reviews_left > 0:
            if tried[-1] == count:
                furthest = max(furthest, list(path), key=len)
                if not path:
                    break
                dead_ends.add(made)
                made ^= 1 << (last := path.pop())
                _undo(self._judge, self._changes[last])
                tried.pop()
                continue
            # Going on from the last write, those that were refused come round again last.
            position = ((path[-1] + 1 if path else 0) + tried[-1]) % count
            tried[-1] += 1
            if (
                not made >> position & 1
                and made | 1 << position not in dead_ends
                and not self._refusals(position)
            ):
                self._judge.stores.add(self._changes[position].new)
                path.append(position)
                made |= 1 << position
                tried.append(0)
        return self._result(path, max(furthest, path, key=len))

    def _result(self, path: list[int], furthest: list[int]) -> WriteOrder:
        is_proven = self._reviews_left > 0 or len(furthest) == len(self._changes)
        for position in path:
            _undo(self._judge, self._changes[position])
        for position in furthest:
            self._judge.stores.add(self._changes[position].new)
        rest = sorted(set(range(len(self._changes))) - set(furthest))
        refusals = [entry for position in rest for entry in self._refusals(position)[:1]]
        return WriteOrder([self._changes[position] for position in furthest], refusals, is_proven)
