"""Slots: the places for running work that a Queue's max-running-jobs annotations allow."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from admission.findings import counted, quoted
from admission.kube.quantity import add_all
from admission.names import MAX_RUNNING, MAX_RUNNING_PER_NAMESPACE, MAX_RUNNING_PER_USER

if TYPE_CHECKING:
    from admission.cluster.view import Cluster

# The narrowest comes first.
RUNNING_LIMITS = (MAX_RUNNING_PER_USER, MAX_RUNNING_PER_NAMESPACE, MAX_RUNNING)
_FOR_EACH = {MAX_RUNNING_PER_USER: " for each user", MAX_RUNNING_PER_NAMESPACE: " for each namespace"}


class Origin(NamedTuple):
    """All that decides which limits apply to a piece of work."""

    queue: str
    namespace: str
    # Empty for work without a stamp. No limit for each user applies to that.
    user: str


class Slots(NamedTuple):
    """The slots that one annotation of one Queue gives: to a user, to a namespace, or to all."""

    queue: str
    annotation: str
    # The user or the namespace. Empty for the limit on all.
    whose: str
    limit: int

    def __str__(self) -> str:
        each = _FOR_EACH.get(self.annotation, "")
        return f"queue {quoted(self.queue)} runs at most {counted(self.limit, 'job')}{each}"


def slots_for(origin: Origin, cluster: Cluster) -> list[Slots]:
    """The slots of which the work needs one each, in its queue and its ancestors, the narrowest first."""
    whose = {MAX_RUNNING_PER_USER: origin.user, MAX_RUNNING_PER_NAMESPACE: origin.namespace, MAX_RUNNING: ""}
    found = [
        Slots(queue.name, annotation, whose[annotation], limit)
        for queue in cluster.path_to_root(origin.queue)
        for annotation, limit in queue.running_limits
        if origin.user or annotation != MAX_RUNNING_PER_USER
    ]
    return sorted(found, key=lambda slots: RUNNING_LIMITS.index(slots.annotation))


def is_limited(queue: str, cluster: Cluster) -> bool:
    """Whether the queue or an ancestor limits the work that runs."""
    return any(each.running_limits for each in cluster.path_to_root(queue))


def needs_a_turn(queue: str, namespace: str, cluster: Cluster) -> bool:
    """Whether a Job here may have to wait for a slot, or for room in a quota."""
    return bool(cluster.quotas.by("namespace", namespace)) or is_limited(queue, cluster)


class SlotCounts:
    """Running totals of the work that has a slot, and of the work that is held."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._running: dict[Origin, int] = {}
        self.held: dict[Origin, int] = {}
        # None once the tree or a limit has changed.
        self._taken: dict[Slots, int] | None = None

    def copy_for(self, snapshot: Cluster) -> SlotCounts:
        twin = SlotCounts(snapshot)
        twin._running, twin.held = dict(self._running), dict(self.held)
        return twin

    def add(self, origin: Origin, sign: int, *, is_held: bool) -> None:
        add_all(self.held if is_held else self._running, {origin: 1}, sign)
        if not is_held and self._taken is not None:
            add_all(self._taken, dict.fromkeys(slots_for(origin, self._cluster), 1), sign)

    def limits_changed(self) -> None:
        self._taken = None

    def taken(self, slots: Slots) -> int:
        if self._taken is None:
            self._taken = {}
            for origin, count in self._running.items():
                add_all(self._taken, dict.fromkeys(slots_for(origin, self._cluster), count), 1)
        return self._taken.get(slots, 0)
