"""The room that bound pods leave on the nodes that take pods, and how much of a gang fits into it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from admission.cluster.cache import Table
from admission.kube.quantity import Amounts, add_all
from admission.kube.usage import PODS
from admission.volcano.scheduler.node_filters import PodNeeds, nodes_for
from admission.volcano.scheduler.node_index import CachedNode, NodeIndex, NodeSet


class PodsToPlace(NamedTuple):
    """A number of equal pods."""

    number: int
    needs: PodNeeds
    # Their host ports.
    ports: frozenset[int] = frozenset()
    # Whether they have anti-affinity. No two such pods are put on one node.
    keeps_apart: bool = False


class FreeRoom:
    """Is told of each change at no cost, and looks at the changed nodes when it is asked."""

    def __init__(self, nodes: Table[CachedNode]) -> None:
        self._nodes = nodes
        # By a node's name: what its pods hold, and their host ports.
        self._used: dict[str, dict[str, int]] = {}
        self._ports: dict[str, Counter[int]] = {}
        self._changed: set[str] = set()
        # The nodes that take pods, each with its free room as its size, by their positions in the index.
        self._index, self._free = NodeIndex(), dict[int, CachedNode]()

    def count(self, node: str, amounts: Amounts, ports: frozenset[int], sign: int) -> None:
        """Add a bound pod or, with a sign of -1, remove it."""
        if not add_all(self._used.setdefault(node, {}), amounts, sign):
            del self._used[node]
        if ports and not add_all(self._ports.setdefault(node, Counter()), dict.fromkeys(ports, 1), sign):
            del self._ports[node]
        self._changed.add(node)

    def node_changed(self, name: str) -> None:
        self._changed.add(name)

    def catch_up(self) -> None:
        for name in self._changed:
            old, new = self._free.pop(self._position(name), None), self._nodes.get(name)
            if new is not None and new.takes_pods and new.label_keys is not None:
                used = self._used.get(name, {})
                free = {
                    resource: amount - used.get(resource, 0) for resource, amount in new.allocatable.items()
                }
                new = replace(new, allocatable=free, oversubscribed=())
            else:
                new = None
            self._index.changed(old, new)
            if new is not None:
                self._free[self._position(name)] = new
        self._changed.clear()

    def _position(self, name: str) -> int:
        return self._index.named(name).bit_length() - 1

    def _with_room(self, needs: PodNeeds) -> NodeSet:
        # Asked apart from the requests, a taint that is named after a device needs its toleration too.
        suitable = nodes_for(replace(needs, requests={}), self._index)
        return suitable & nodes_for(PodNeeds({}, (), needs.requests, None), self._index)

    def nodes_with_room(self, needs: PodNeeds) -> list[str]:
        return self._index.names(self._with_room(needs))

    def left_over(self, pods: Sequence[PodsToPlace]) -> list[int]:
        """How many of each kind find no room, if those with the fewest nodes to choose from go first."""
        choices = [self._with_room(each.needs) for each in pods]
        left = [each.number for each in pods]
        # What these pods leave of the nodes that they get, and the ports that they take there.
        rooms: dict[int, dict[str, int]] = {}
        ports: dict[int, set[int]] = {}
        kept_apart = 0
        for kind in sorted(range(len(pods)), key=lambda kind: choices[kind].bit_count()):
            each = pods[kind]
            nodes = choices[kind] & ~kept_apart if each.keeps_apart else choices[kind]
            while left[kind] and nodes:
                nodes ^= 1 << (position := nodes.bit_length() - 1)
                node = self._free[position]
                room = rooms.setdefault(position, dict(node.allocatable))
                taken = ports.setdefault(position, set(self._ports.get(node.name, ())))
                requests = {n: a for n, a in each.needs.requests.items() if n != PODS or n in room}
                most = 1 if each.keeps_apart or each.ports else left[kind]
                number = min([most, *(room[name] // amount for name, amount in requests.items())])
                if number > 0 and taken.isdisjoint(each.ports):
                    left[kind] -= number
                    room |= {name: room[name] - number * amount for name, amount in requests.items()}
                    taken |= each.ports
                    kept_apart |= each.keeps_apart << position
        return left
