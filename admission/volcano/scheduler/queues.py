"""Queues as the scheduler sees them: their limits, their ancestors, and the totals of their guarantees."""

from __future__ import annotations

from collections.abc import Callable

import msgspec

from admission.kube.model import Toleration
from admission.kube.quantity import Amounts, add_all
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.volcano.names import ROOT_QUEUE


class CachedQueue(msgspec.Struct, frozen=True, gc=False):
    """The fields of a Queue that rules read."""

    name: str
    # Empty only for the root queue.
    parent: str
    # Empty until Volcano's controller has seen the Queue.
    state: str
    capability: Amounts
    # The entries of `capability` that the scheduler enforces.
    limits: Amounts
    deserved: Amounts
    guarantee: Amounts
    has_pods: bool
    hierarchy: str
    # Namespace names and globs. Empty if every namespace is allowed.
    allowed_namespaces: tuple[str, ...]
    max_jobs: int | None
    # Whether `vc-admission scale-up` asks for nodes for the gangs in this queue.
    scale_up: bool = False
    uid: str = ""
    generation: int = 0
    # Whether it has been deleted, and only waits for a finalizer.
    deleting: bool = False
    weight: int = 1
    reclaimable: bool = True
    # Each annotation that limits its running work, with its number.
    running_limits: tuple[tuple[str, int], ...] = ()
    priority: int = 0
    # When it was made, as the API server writes it.
    created: str = ""
    # The node groups that its affinity leaves it, or None if it names none.
    node_groups: tuple[str, ...] | None = None
    # What `scale-up` may tolerate for the pods in this queue that don't exist yet.
    scale_up_tolerations: tuple[Toleration, ...] = ()


def limits_in(capability: Amounts) -> Amounts:
    """The entries of a capability that the scheduler enforces.

    To the scheduler, 0 of cpu or memory means unset, but 0 of anything else is a limit.
    """
    limits = {
        name: amount
        for name, amount in capability.items()
        if (amount > 0 or name not in ("cpu", "memory")) and name != PODS and is_scheduled(name)
    }
    return capability if limits == capability else limits


def as_root(capability: Amounts) -> Amounts:
    """The limits that a capability sets on root. One with nothing but zeros sets none."""
    limits = limits_in(capability)
    return limits if any(limits.values()) else {}


def lineage(name: str, queue_named: Callable[[str], CachedQueue | None]) -> list[CachedQueue]:
    """The queue and its ancestors, nearest first. It ends below root, or at a gap or a repeat."""
    found: dict[str, CachedQueue] = {}
    while name != ROOT_QUEUE and name not in found and (queue := queue_named(name)) is not None:
        found[name] = queue
        name = queue.parent
    return list(found.values())


class Guarantees:
    """What the Queues are guaranteed together. Root is left out, since its guarantee repeats the others'."""

    def __init__(self) -> None:
        self.total: dict[str, int] = {}
        # A queue's name -> the total of its children.
        self.of_children: dict[str, dict[str, int]] = {}

    def after(self, old: CachedQueue | None = None, new: CachedQueue | None = None) -> Guarantees:
        """A copy of the totals, as they would be after any change to one Queue."""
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
