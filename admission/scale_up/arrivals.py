"""Foresees which gangs the nodes that have just joined will complete.

The scheduler binds such a gang in its next cycle. Its pods then take the room that its placeholders were
packed into, and an autoscaler that looked at that moment would buy nodes for those a second time.
"""

from collections.abc import Iterable
from functools import lru_cache

import msgspec

from admission.cluster import Cluster
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.members import ANYWHERE, Member, Placement
from admission.scale_up.templates import requests_in
from admission.volcano.scheduler.node_filters import PodNeeds, nodes_for


class Arrivals:
    """The room on the new nodes, for one decision."""

    def __init__(self, cluster: Cluster, names: Iterable[str]) -> None:
        self._index = cluster.node_index
        self._free = {name: node.allocatable for name in names if (node := cluster.nodes.get(name))}

    def complete(self, gang: WaitingGang) -> bool:
        """Whether the members that had no node fit on the new ones. If so, they take that room."""
        if not (self._free and gang.group.admitted and gang.unschedulable):
            return False
        free = dict(self._free)
        previous, candidates = None, []
        for member in gang.unschedulable:
            requests = requests_in(member.usage.amounts)
            if previous != (member.placement, requests):
                previous = member.placement, requests
                nodes = nodes_for(_needs(member), self._index)
                candidates = [name for name in free if nodes & self._index.named(name)]
            while candidates and any(
                free[candidates[-1]].get(n, 0) < amount for n, amount in requests.items()
            ):
                candidates.pop()
            if not candidates:
                return False
            free[candidates[-1]] = {n: had - requests.get(n, 0) for n, had in free[candidates[-1]].items()}
        self._free = free
        return True


@lru_cache(maxsize=64)
def _decoded(placement: bytes) -> Placement:
    return msgspec.json.decode(placement or ANYWHERE, type=Placement)


def _needs(member: Member) -> PodNeeds:
    placement = _decoded(member.placement)
    affinity = placement.node_affinity
    required = affinity.required_during_scheduling_ignored_during_execution if affinity else None
    terms = required.node_selector_terms if required else ()
    return PodNeeds(placement.node_selector, terms, requests_in(member.usage.amounts), placement.tolerations)
