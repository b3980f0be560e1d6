"""Queues as the scheduler sees them: their limits, their ancestors, and the totals of their guarantees."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, MutableMapping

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
        # A queue's name -> the total of its children's guarantees, and of their deserved amounts.
        self.of_children: MutableMapping[str, Amounts] = {}
        self.deserved_by_children: MutableMapping[str, Amounts] = {}

    def copy(self) -> Guarantees:
        twin = Guarantees()
        twin.total = dict(self.total)
        twin.of_children, twin.deserved_by_children = dict(self.of_children), dict(self.deserved_by_children)
        return twin

    def after(self, old: CachedQueue | None, new: CachedQueue | None) -> Guarantees:
        """A view of the totals as they would be after a change to one Queue. It lasts until another."""
        view = Guarantees()
        view.total = dict(self.total)
        view.of_children = ChainMap({}, self.of_children)
        view.deserved_by_children = ChainMap({}, self.deserved_by_children)
        view.changed(old, new)
        return view

    def changed(self, old: CachedQueue | None, new: CachedQueue | None) -> None:
        for queue, sign in ((old, -1), (new, 1)):
            if queue is not None and queue.parent:
                add_all(self.total, queue.guarantee, sign)
                _add_under(self.of_children, queue.parent, queue.guarantee, sign)
                _add_under(self.deserved_by_children, queue.parent, queue.deserved, sign)


def _add_under(totals: MutableMapping[str, Amounts], parent: str, amounts: Amounts, sign: int) -> None:
    """Replace a parent's total, which copies and views may share. In a view, an empty one hides the old."""
    if amounts:
        totals[parent] = add_all(dict(totals.get(parent, {})), amounts, sign)
        if not totals[parent] and isinstance(totals, dict):
            del totals[parent]
