"""Running totals of the Queues' guarantees."""

from __future__ import annotations

from admission.cluster.queues import CachedQueue
from admission.cluster.totals import add_all


class Guarantees:
    """What the Queues are guaranteed together. Root is left out, since its guarantee repeats the others'."""

    def __init__(self) -> None:
        self.total: dict[str, int] = {}
        # A queue's name -> the total of its children.
        self.of_children: dict[str, dict[str, int]] = {}

    def after(self, old: CachedQueue | None, new: CachedQueue) -> Guarantees:
        """The totals as they would be after a change to one Queue."""
        totals = Guarantees()
        totals.total = dict(self.total)
        totals.of_children = {parent: dict(amounts) for parent, amounts in self.of_children.items()}
        totals.changed(old, new)
        return totals

    def changed(self, old: CachedQueue | None, new: CachedQueue | None) -> None:
        for queue, sign in ((old, -1), (new, 1)):
            if queue is not None and queue.parent and queue.guarantee:
                add_all(self.total, queue.guarantee, sign)
                if not add_all(self.of_children.setdefault(queue.parent, {}), queue.guarantee, sign):
                    del self.of_children[queue.parent]
