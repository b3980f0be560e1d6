"""Proofs that a gang can, or can't, be packed onto empty nodes. For some gangs, neither is found."""

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

from admission.kube.quantity import Amounts
from admission.volcano.scheduler.node_index import MAX_COUNTING_STEPS, NodeIndex, NodeSet

# The comparison of different pods grows with the cube of their number, so it is left out above this.
_MAX_KINDS_COMPARED = 6


class EqualPods(NamedTuple):
    """Some equal pods of a gang."""

    replicas: int
    # How many of them the gang can't start without.
    minimum: int
    requests: Amounts
    # The nodes that could run one of them.
    nodes: NodeSet


class NodeShortage(NamedTuple):
    """Why a gang doesn't fit: on these nodes it needs more than there is room for."""

    nodes: NodeSet
    needed: int
    room: int
    # The two figures count pods, unless these are set. Then they count pieces of this much of the resource.
    resource: str = ""
    piece: int = 0


def shortage(tasks: Sequence[EqualPods], members: int, index: NodeIndex) -> NodeShortage | None:
    """A reason why no `members` of these pods, with each task's minimum among them, fit at once."""
    kinds = _merged(tasks)
    rooms = [index.room_for(kind.requests, kind.nodes, members) for kind in kinds]
    if all(room >= members for room in rooms):
        return None
    for kind, room in zip(kinds, rooms, strict=True):
        if room < kind.minimum:
            return NodeShortage(kind.nodes, kind.minimum, room)
    kinds = [k._replace(replicas=min(k.replicas, room)) for k, room in zip(kinds, rooms, strict=True)]
    usable = 0
    for kind in kinds:
        usable |= kind.nodes
    if (room := sum(kind.replicas for kind in kinds)) < members:
        return NodeShortage(usable, members, room)
    if not 1 < len(kinds) <= _MAX_KINDS_COMPARED:
        return None
    pools = dict.fromkeys([*(kind.nodes for kind in kinds), usable])
    return next((found for pool in pools for found in _shortages_in(pool, kinds, members, index)), None)


def surely_fits(tasks: Sequence[EqualPods], members: int, index: NodeIndex) -> bool:
    """Whether `members` of these pods fit at once: each on a node of its own, or equal ones on few nodes."""
    if _has_a_node_for_each_pod(tasks, members):
        return True
    # The count of room is exact for a gang of up to this size.
    is_counted = len(tasks) == 1 and members <= MAX_COUNTING_STEPS
    return is_counted and index.room_for(tasks[0].requests, tasks[0].nodes, members) >= members


def _has_a_node_for_each_pod(tasks: Sequence[EqualPods], members: int) -> bool:
    """Whether each pod of the gang can have a node to itself, if the choosiest pods pick first."""
    taken = 0
    for nodes, replicas in sorted([(task.nodes.bit_count(), task.replicas) for task in tasks]):
        taken += replicas
        if nodes < min(taken, members):
            return False
    return True


def _merged(tasks: Sequence[EqualPods]) -> list[EqualPods]:
    """The tasks, with those whose pods are interchangeable added together."""
    kinds: dict[object, EqualPods] = {}
    for task in tasks:
        key = task.nodes, frozenset(task.requests.items())
        same = kinds.get(key, task._replace(replicas=0, minimum=0))
        kinds[key] = task._replace(
            replicas=same.replicas + task.replicas, minimum=same.minimum + task.minimum
        )
    return list(kinds.values())


def _shortages_in(
    pool: NodeSet, kinds: Sequence[EqualPods], members: int, index: NodeIndex
) -> Iterator[NodeShortage]:
    """Compare a pool of nodes with the pods that can run nowhere else, one resource at a time.

    Cut the resource into pieces of one size. A node has only so many whole pieces, and a pod uses up at least
    as many as fit into its request. Each request is tried as the size, and so is their common divisor.
    """
    confined = [kind.requests if kind.nodes and not kind.nodes & ~pool else {} for kind in kinds]
    for resource in dict.fromkeys(name for requests in confined for name in requests):
        amounts = [requests.get(resource, 0) for requests in confined]
        for piece in dict.fromkeys(filter(None, (gcd(*amounts), *amounts))):
            needed = _least_cost(kinds, [amount // piece for amount in amounts], members)
            if needed and (room := index.room_for({resource: piece}, pool, needed)) < needed:
                yield NodeShortage(pool, needed, room, resource, piece)


def _least_cost(kinds: Sequence[EqualPods], costs: Sequence[int], members: int) -> int:
    """The cost of the cheapest gang: each kind's minimum, and then the cheapest of the spare pods."""
    missing, total = members - sum(kind.minimum for kind in kinds), 0
    for cost, kind in sorted(zip(costs, kinds, strict=True), key=lambda pair: pair[0]):
        spare = max(0, min(missing, kind.replicas - kind.minimum))
        missing -= spare
        total += (kind.minimum + spare) * cost
    return total
