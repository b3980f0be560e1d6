"""What one cluster's scheduler does with a gang: whether it enqueues it, gives it room, and places its pods.

The rules, `explain` and `scale-up` all ask here. tests/volcano/scheduler/ holds the answers to the real one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

import msgspec

from admission.kube.quantity import Amounts
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.volcano import versions
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.names import ROOT_QUEUE
from admission.volcano.scheduler import packing
from admission.volcano.scheduler.config import TOPOLOGY_PLUGIN, SchedulerConfig
from admission.volcano.scheduler.node_index import NodeIndex
from admission.volcano.scheduler.packing import EqualPods, NodeShortage
from admission.volcano.scheduler.queues import CachedQueue, Guarantees, as_root, lineage
from admission.volcano.scheduler.shares import Claim, fair_shares
from admission.volcano.versions import Release

# The plugins whose vote on enqueueing follows from what we know of queues and nodes.
_PREDICTABLE_GATES = frozenset({"overcommit", "proportion", "capacity"})
# No quantity is parsed to this many nano-units.
_ABOVE_ANY_LIMIT = 10**300


class Answer(Enum):
    YES = auto()
    NO = auto()
    UNKNOWN = auto()


class Limit(Enum):
    """What a queue runs into."""

    CAPABILITY = auto()
    # Other queues' guarantees, which are held back even while they are unused.
    GUARANTEES = auto()
    NODES = auto()


class Shortage(NamedTuple):
    """A resource of which a queue, with its descendants, may have only `room`, and has `used` already."""

    queue: str
    resource: str
    limit: Limit
    room: int
    used: int
    # What it could have if no other queue had a guarantee.
    whole: int


class Load(NamedTuple):
    """What other gangs take. For `enqueue`, a gang in `by_queue` counts with its minimum, running or not."""

    # A queue's name -> what it and its descendants take.
    by_queue: Mapping[str, Amounts] = {}
    # What all pods take, and all enqueued gangs will. None if that is unknown, or other pods wait too.
    total: Amounts | None = None


class Outlook(NamedTuple):
    """The answer for one step, with what stands in the way. For UNKNOWN, that is what may."""

    answer: Answer
    shortages: Sequence[Shortage] = ()


class Room(NamedTuple):
    """The most that a queue can get of a resource, and what that would be without others' guarantees."""

    queue: str
    left: int
    whole: int


class Scheduler(msgspec.Struct, frozen=True, gc=False):
    """The scheduler of one release and configuration, with the queues and nodes that it has."""

    config: SchedulerConfig
    release: Release
    queue_named: Callable[[str], CachedQueue | None]
    guarantees: Guarantees
    # None if the nodes are unknown, or are to be taken for as many as the gang needs.
    nodes: NodeIndex | None

    @property
    def inherits(self) -> bool:
        """Whether a queue is held to its ancestors' limits."""
        return self.config.hierarchy and self.release.has(versions.QUEUE_HIERARCHY)

    @property
    def may_inherit(self) -> bool:
        """Whether the hierarchy is on, or can't be ruled out. A refusal that prevents a halt goes by this."""
        may_be_on = self.config.hierarchy or not self.config.is_known
        return may_be_on and self.release.has(versions.QUEUE_HIERARCHY)

    @property
    def keeps_topology(self) -> Answer:
        """Whether a gang is held to its hard `networkTopology`."""
        if TOPOLOGY_PLUGIN in self.config.plugins or self.release.lacks(versions.TOPOLOGY_NEEDS_PLUGIN):
            return Answer.YES
        is_dropped = self.config.is_known and self.release.has(versions.TOPOLOGY_NEEDS_PLUGIN)
        return Answer.NO if is_dropped else Answer.UNKNOWN

    @property
    def root_limits(self) -> Amounts:
        root = self.queue_named(ROOT_QUEUE)
        return as_root(root.capability) if root is not None and root.capability else {}

    def enqueue(self, queue: str, minimum: Amounts, load: Load) -> Outlook:
        """Whether a PodGroup with these `minResources` leaves Pending, so that it gets its pods."""
        config, needs = self.config, self._seen_at_enqueue(minimum)
        short = list(self.shortages(queue, needs, load)) if config.queue_gates or not config.is_known else []
        if not (config.is_known and _PREDICTABLE_GATES.issuperset(config.gates)):
            return Outlook(Answer.UNKNOWN, short)
        if "overcommit" in config.gates:
            used = load.total or {}
            if any(self.overcommits(name, used.get(name, 0) + n) for name, n in minimum.items() if n > 0):
                return Outlook(Answer.NO, short)
        return self._outlook(short, is_sure=not config.gates or load.total is not None)

    def allocate(self, queue: str, needs: Amounts, load: Load) -> Outlook:
        """Whether the queue's share has room for pods that need this much together."""
        if self.config.is_known and not self.config.capability:
            return Outlook(Answer.YES)
        short = list(self.shortages(queue, needs, load))
        if not self.config.is_known:
            return Outlook(Answer.UNKNOWN, short)
        return self._outlook(short, is_sure=self._is_uncontested(needs, load))

    def place(self, pods: Sequence[EqualPods], members: int) -> tuple[Answer, NodeShortage | None]:
        """Whether that many of these pods fit on the nodes at once, if those are empty."""
        if self.nodes is None:
            return Answer.UNKNOWN, None
        if packing.surely_fits(pods, members, self.nodes):
            return Answer.YES, None
        found = packing.shortage(pods, members, self.nodes)
        return Answer.NO if found else Answer.UNKNOWN, found

    def shortages(self, queue: str, needs: Amounts, load: Load) -> Iterator[Shortage]:
        """Each limit that leaves the queue no room for this much more. Capabilities come first."""
        yield from self.over_capability(queue, needs, load)
        yield from self.over_room(queue, needs, load)

    def least_room(self, queue: str, resource: str) -> int:
        """The most of a resource that is within every limit of the empty queue, and within today's nodes."""
        limits = [found.room for found in self.shortages(queue, {resource: _ABOVE_ANY_LIMIT}, Load())]
        if self.nodes is not None and is_scheduled(resource) and resource != PODS:
            limits.append(self.nodes.registered.get(resource, 0))
        return min(limits, default=_ABOVE_ANY_LIMIT - 1)

    def over_room(self, queue: str, needs: Amounts, load: Load) -> Iterator[Shortage]:
        """Each resource of which the nodes, less others' guarantees, have no room for this much more."""
        for resource, needed in needs.items():
            for room in self.rooms(queue, resource) if needed > 0 and is_reserved_on_nodes(resource) else ():
                used = load.by_queue.get(room.queue, {}).get(resource, 0)
                if used + needed > room.left:
                    limit = Limit.GUARANTEES if used + needed <= room.whole else Limit.NODES
                    yield Shortage(room.queue, resource, limit, room.left, used, room.whole)

    def over_capability(
        self, queue: str, needs: Amounts, load: Load, *, of_all_ancestors: bool = False
    ) -> Iterator[Shortage]:
        """Each capability that has no room for this much more, from the queue's own up to root's.

        With `of_all_ancestors`, it includes those that this scheduler doesn't hold the queue to.
        """
        for owner, limits in self._capabilities(queue, needs, of_all_ancestors):
            for resource, limit in limits.items():
                needed, used = needs.get(resource, 0), load.by_queue.get(owner, {}).get(resource, 0)
                if needed > 0 and used + needed > limit:
                    yield Shortage(owner, resource, Limit.CAPABILITY, limit, used, limit)

    def rooms(self, queue: str, resource: str) -> list[Room]:
        """The room of the queue, and then of each ancestor that it shares in. Unlimited ones are left out."""
        left = None if self.nodes is None else self.nodes.registered.get(resource, 0)
        levels: list[tuple[CachedQueue, Amounts]]
        if not self.inherits:
            levels = [(found, self.guarantees.total)] if (found := self.queue_named(queue)) else []
        else:
            of_children = self.guarantees.of_children
            levels = [(q, of_children.get(q.parent, {})) for q in reversed(lineage(queue, self.queue_named))]
            if not self._root_is_the_nodes(resource):
                left = self.root_limits.get(resource) if self.release.has(versions.ROOT_CAPS_SINCE) else None
        whole, rooms = left, []
        for each, with_siblings in levels:
            if left is not None:
                left = max(left - with_siblings.get(resource, 0), 0) + each.guarantee.get(resource, 0)
            if (limit := each.limits.get(resource)) is not None:
                left = limit if left is None else min(left, limit)
                whole = limit if whole is None else min(whole, limit)
            if left is not None and whole is not None:
                rooms.append(Room(each.name, left, whole))
        return rooms[::-1]

    def shares(
        self, resource: str, asked: Mapping[str, int], weights: Mapping[str, int] = {}
    ) -> dict[str, int] | None:
        """The fair shares, if each queue with a PodGroup asks for this much. None without proportion.

        `weights` stand in for those of some queues.
        """
        if self.nodes is None or "proportion" not in self.config.plugins or not self.config.capability:
            return None
        claims = {}
        for name, amount in asked.items():
            if (found := self.queue_named(name)) is not None:
                most = min([amount, *(room.left for room in self.rooms(name, resource))])
                claims[name] = Claim(
                    weights.get(name) or max(found.weight, 1), found.guarantee.get(resource, 0), most
                )
        return fair_shares(self.nodes.registered.get(resource, 0), claims)

    def deserved(self, queue: CachedQueue) -> Amounts:
        """What the capacity plugin owes the queue: its `deserved` within its room, or its guarantee."""
        owed = {
            name: min([amount, *(room.left for room in self.rooms(queue.name, name)[:1])])
            for name, amount in queue.deserved.items()
        }
        return owed | {name: max(amount, owed.get(name, 0)) for name, amount in queue.guarantee.items()}

    def overcommits(self, resource: str, amount: int) -> bool:
        """Whether the amount is more than the overcommit plugin lets all enqueued work have."""
        if self.nodes is None or not is_scheduled(resource) or resource == PODS:
            return False
        return amount > self.nodes.registered.get(resource, 0) * Fraction(str(self.config.overcommit_factor))

    def gates_against(self, beyond_nodes: Amounts) -> dict[str, str]:
        """The plugins that keep a gang Pending which needs more than all nodes have, each with a resource.

        A later tier counts once all plugins before it are switched off.
        """
        found: dict[str, str] = {}
        for tier in self.config.voters:
            for plugin in tier:
                held = (
                    name for name, amount in beyond_nodes.items() if self._holds_back(plugin, name, amount)
                )
                if resource := next(held, ""):
                    found[plugin] = resource
            if not found.keys() >= set(tier):
                break
        return found

    def _holds_back(self, plugin: str, resource: str, amount: int) -> bool:
        if plugin == "overcommit":
            return self.overcommits(resource, amount)
        if not self._seen_at_enqueue({resource: amount}):
            return False
        return plugin == "proportion" or (plugin == "capacity" and self._root_is_the_nodes(resource))

    def _seen_at_enqueue(self, minimum: Amounts) -> Amounts:
        """The part of a PodGroup's minimum that a queue's plugin weighs."""
        if self.release.has(versions.ABSENT_RESOURCE_BLOCKS_ENQUEUE):
            return minimum
        return {resource: amount for resource, amount in minimum.items() if not self._no_node_has(resource)}

    def _capabilities(self, queue: str, needs: Amounts, of_all_ancestors: bool) -> list[tuple[str, Amounts]]:
        """The limits that the queue is held to, each with the queue that sets it, nearest first."""
        if not (self.inherits or (of_all_ancestors and self.release.has(versions.QUEUE_HIERARCHY))):
            return [(queue, found.limits)] if (found := self.queue_named(queue)) else []
        chain, root = (
            [(each.name, each.limits) for each in lineage(queue, self.queue_named)],
            self.root_limits,
        )
        if self.inherits and self.release.has(versions.ROOT_CAPS_SINCE):
            # A resource that root's capability leaves out counts as 0.
            omitted = (name for name in needs if root and name not in root and is_reserved_on_nodes(name))
            root = {**root, **dict.fromkeys(omitted, 0)}
        elif not of_all_ancestors:
            # Where root's capability is read at all, it only fills in what its child leaves unset.
            is_read, top = self.release.has(versions.ROOT_CAPABILITY_INHERITED), chain[-1][1] if chain else {}
            root = {name: amount for name, amount in root.items() if is_read and name not in top}
        return [*chain, (ROOT_QUEUE, root)]

    def _root_is_the_nodes(self, resource: str) -> bool:
        """Whether the queues together are surely held to the nodes' total of the resource."""
        if not self.inherits or self.release.lacks(versions.UNLIMITED_ROOT_SINCE):
            return True
        # An unlimited root covers only the resources that some node has.
        return not self.root_limits and self._no_node_has(resource)

    def _no_node_has(self, resource: str) -> bool:
        is_device = resource not in ("cpu", "memory")
        return is_device and self.nodes is not None and resource not in self.nodes.registered

    def _is_uncontested(self, needs: Amounts, load: Load) -> bool:
        """Whether the nodes have enough for everyone, so that no queue's fair share comes into it."""
        if self.nodes is None or load.total is None:
            return False
        spoken_for = (needs, load.total, self.guarantees.total)
        return all(
            sum(each.get(name, 0) for each in spoken_for) <= self.nodes.registered.get(name, 0)
            for name in filter(is_reserved_on_nodes, needs)
        )

    def _outlook(self, shortages: Sequence[Shortage], *, is_sure: bool) -> Outlook:
        """NO for a shortage. Without one, YES only if all that could cause one is known."""
        if shortages:
            return Outlook(Answer.NO, shortages)
        # Within one minor release, the patch number decides what root's limits are.
        root_is_clear = self.release.has(versions.ROOT_CAPS_SINCE) or self.release.lacks(
            versions.ROOT_CAPS_SINCE
        )
        is_known = self.nodes is not None and (root_is_clear or not self.config.hierarchy)
        return Outlook(Answer.YES if is_sure and is_known else Answer.UNKNOWN)
