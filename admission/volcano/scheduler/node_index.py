"""The Nodes grouped by each label, taint and amount, so that no review has to look at them one by one.

A set of nodes is an integer with one bit for each node. Combining two sets of 5,000 nodes takes a fraction of
a microsecond, and a label that is unique to each node, such as the host name, costs no more than any other.
"""

from __future__ import annotations

import copy
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate
from operator import or_
from typing import Generic, TypeAlias, TypeVar

import msgspec
from msgspec.structs import replace

from admission.documents import numbers
from admission.kube.quantity import UNIT, Amounts, add_all
from admission.kube.taints import Taint
from admission.kube.usage import PODS

K = TypeVar("K")
V = TypeVar("V", str, int)

NodeSet: TypeAlias = int

# A Node that doesn't say how many pods it takes is not ruled out by their number.
_ANY_NUMBER_OF_PODS = {PODS: 2**31 * UNIT}
# The most groups of nodes that `room_for` counts through. A kubelet takes 110 pods by default.
MAX_COUNTING_STEPS = 128
_MAX_PATTERNS_KEPT = 4096


class CachedNode(msgspec.Struct, frozen=True, gc=False):
    allocatable: Amounts
    ready: bool
    name: str = ""
    # The labels, as two parallel tuples so that similar Nodes share the keys. None if there are too many.
    label_keys: tuple[str, ...] | None = ()
    label_values: tuple[str, ...] = ()
    taints: tuple[Taint, ...] = ()
    # What the scheduler may hand out beyond the allocatable.
    oversubscribed: tuple[tuple[str, int], ...] = ()
    # Whether it is cordoned, or has a taint that comes and goes. Only scale-up's cache sets it.
    is_closed: bool = False

    @property
    def takes_pods(self) -> bool:
        return self.ready and not self.is_closed

    @property
    def schedulable(self) -> Amounts:
        """The Node's size as the scheduler sees it."""
        if not self.oversubscribed:
            return self.allocatable
        raised = {name: self.allocatable.get(name, 0) + extra for name, extra in self.oversubscribed}
        return {**self.allocatable, **raised}


class Attribute(Generic[V]):
    """One label key, taint key or resource: which nodes have each of its values."""

    __slots__ = ("_by_value", "_ranking", "nodes")

    def __init__(self) -> None:
        # The nodes that have any value.
        self.nodes: NodeSet = 0
        # To save memory, a value that only one node has holds `~position`, which is negative, and not a set.
        self._by_value: dict[V, int] = {}
        self._ranking: tuple[list[int], list[NodeSet]] | None = None

    def copy(self) -> Attribute[V]:
        twin = copy.copy(self)
        twin._by_value = dict(self._by_value)
        return twin

    def values(self) -> Collection[V]:
        return self._by_value.keys()

    def equal_to(self, value: V) -> NodeSet:
        found = self._by_value.get(value, 0)
        return 1 << ~found if found < 0 else found

    def at_least(self, number: int) -> tuple[NodeSet, int]:
        """The nodes whose value is this number or more, and the lowest such value."""
        values, sets = self._ranking or self._rank()
        rank = bisect_left(values, number)
        return (sets[rank], values[rank]) if rank < len(values) else (0, number)

    def highest(self, among: NodeSet) -> int:
        """The highest value that any of these nodes has, or 0."""
        values, sets = self._ranking or self._rank()
        rank = bisect_left(sets, True, key=lambda nodes: not nodes & among)
        return values[rank - 1] if rank else 0

    def toggle(self, value: V, position: int) -> None:
        """Add a node with this value, or remove it if it is there."""
        node, before = 1 << position, self.equal_to(value)
        self.nodes ^= node
        self._ranking = None
        if before == node:
            del self._by_value[value]
        else:
            self._by_value[value] = before ^ node if before else ~position

    def _rank(self) -> tuple[list[int], list[NodeSet]]:
        """The values that are numbers, ascending, each with the nodes that have at least that much."""
        parsed = ((v if isinstance(v, int) else numbers.decimal(v), v) for v in self._by_value)
        ranked = sorted((number, value) for number, value in parsed if number is not None)
        sets = list(accumulate((self.equal_to(value) for _, value in reversed(ranked)), or_))
        self._ranking = [number for number, _ in ranked], sets[::-1]
        return self._ranking


class NodeIndex:
    """Every Node in the cache, Ready or not, by what decides whether a pod can run on it."""

    def __init__(self) -> None:
        self.all: NodeSet = 0
        # The nodes with too many labels to keep. Any selector may match them.
        self.unknown_labels: NodeSet = 0
        self.labels: dict[str, Attribute[str]] = {}
        # By key and effect.
        self.taints: dict[tuple[str, str], Attribute[str]] = {}
        self.resources: dict[str, Attribute[int]] = {}
        # The total of all nodes, as the scheduler counts it, and the total allocatable of the Ready ones.
        self.registered: dict[str, int] = {}
        self.ready: dict[str, int] = {}
        self._positions: dict[str, int] = {}
        self._sizes: dict[str, Amounts] = {}
        self._by_pattern: dict[re.Pattern[str], NodeSet] = {}

    def copy(self) -> NodeIndex:
        twin = copy.copy(self)
        twin.labels = {key: each.copy() for key, each in self.labels.items()}
        twin.taints = {key: each.copy() for key, each in self.taints.items()}
        twin.resources = {key: each.copy() for key, each in self.resources.items()}
        twin.registered, twin.ready = dict(self.registered), dict(self.ready)
        twin._positions, twin._sizes, twin._by_pattern = dict(self._positions), dict(self._sizes), {}
        return twin

    def less(self, used: Mapping[str, Amounts]) -> NodeIndex:
        """The same nodes, with only the room that is left once each has lost what its name maps to."""
        if not used:
            return self
        twin = copy.copy(self)
        twin.resources = {name: each.copy() for name, each in self.resources.items()}
        for node, taken in used.items():
            sizes = self._sizes.get(node, {})
            for resource in taken.keys() & sizes.keys():
                twin.resources[resource].toggle(sizes[resource], self._positions[node])
                twin.resources[resource].toggle(
                    max(sizes[resource] - taken[resource], 0), self._positions[node]
                )
        return twin

    def with_total(self, total: Amounts) -> NodeIndex:
        """The same nodes, taken to have this much together."""
        twin = copy.copy(self)
        twin.registered = dict(total)
        return twin

    def named(self, name: str) -> NodeSet:
        position = self._positions.get(name)
        return 0 if position is None else 1 << position

    def named_like(self, pattern: re.Pattern[str]) -> NodeSet:
        """The nodes in whose name the pattern is found. The answer is kept until a node changes."""
        if pattern not in self._by_pattern:
            if len(self._by_pattern) >= _MAX_PATTERNS_KEPT:
                self._by_pattern.clear()
            self._by_pattern[pattern] = sum(map(self.named, filter(pattern.search, self._positions)))
        return self._by_pattern[pattern]

    def names(self, nodes: NodeSet) -> list[str]:
        wanted = set(_positions_in(nodes))
        return [name for name, position in self._positions.items() if position in wanted]

    def total(self, resource: str, nodes: NodeSet) -> int:
        """What these nodes have of a resource together."""
        found = self.resources.get(resource, Attribute())
        return sum(amount * (found.equal_to(amount) & nodes).bit_count() for amount in found.values())

    def having(self, resource: str, amount: int) -> tuple[NodeSet, int]:
        """The nodes with at least this amount, and the least that one of them has."""
        found = self.resources.get(resource)
        return (0, amount) if found is None else found.at_least(amount)

    def room_for(self, requests: Amounts, nodes: NodeSet, wanted: int) -> int:
        """How many pods of this size fit on these nodes when they are empty, counted up to `wanted`.

        The answer is never too low: where counting would take long, it is `wanted`.
        """
        room = each = 0
        for _ in range(MAX_COUNTING_STEPS):
            # Keep the nodes that hold more than `each` pods, and find how many all of those hold.
            all_hold = wanted
            for resource, amount in requests.items():
                enough, least = self.having(resource, amount * (each + 1))
                nodes &= enough
                all_hold = min(all_hold, least // amount)
            if not nodes:
                return room
            room += nodes.bit_count() * (all_hold - each)
            each = all_hold
            if room >= wanted:
                break
        return wanted

    def changed(self, old: CachedNode | None, new: CachedNode | None) -> None:
        for node, sign in ((old, -1), (new, 1)):
            if node is not None:
                add_all(self.registered, node.schedulable, sign)
                add_all(self.ready, node.allocatable, sign if node.ready else 0)
        if (
            old is not None
            and new is not None
            and replace(old, ready=new.ready, is_closed=new.is_closed) == new
        ):
            return
        self._by_pattern.clear()
        if old is not None and old.name:
            self._toggle(old, self._positions.pop(old.name))
            del self._sizes[old.name]
        if new is not None and new.name:
            lowest_free = (~self.all & (self.all + 1)).bit_length() - 1
            self._positions[new.name], self._sizes[new.name] = lowest_free, new.schedulable
            self._toggle(new, lowest_free)

    def _toggle(self, node: CachedNode, position: int) -> None:
        self.all ^= 1 << position
        if node.label_keys is None:
            self.unknown_labels ^= 1 << position
        else:
            _toggle_each(self.labels, zip(node.label_keys, node.label_values, strict=True), position)
        _toggle_each(self.taints, (((t.key, t.effect), t.value) for t in node.taints), position)
        amounts: Mapping[str, int] = {**_ANY_NUMBER_OF_PODS, **node.schedulable}
        _toggle_each(self.resources, amounts.items(), position)


def _toggle_each(attributes: dict[K, Attribute[V]], pairs: Iterable[tuple[K, V]], position: int) -> None:
    for key, value in pairs:
        attribute = attributes.get(key) or attributes.setdefault(key, Attribute())
        attribute.toggle(value, position)
        if not attribute.nodes:
            del attributes[key]


def _positions_in(nodes: NodeSet) -> Iterator[int]:
    while nodes:
        yield (position := nodes.bit_length() - 1)
        nodes ^= 1 << position
