"""The order in which the scheduler tries the waiting gangs of one queue."""

import heapq
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from admission.volcano.scheduler.config import SchedulerConfig

T = TypeVar("T")

_MODELLED = frozenset({"priority", "gang", "drf"})


class Contender(NamedTuple, Generic[T]):
    """A gang that waits. None has its minimum placed, so the gang plugin ranks them all alike."""

    gang: T
    # Whether the scheduler has admitted it to the queue. Only then does it try to place it.
    is_admitted: bool
    # Whether its pods exist, so that it is tried in the very cycle in which it is admitted.
    has_pods: bool
    priority: int
    # Its largest part of any of the cluster's resources, through the pods that it has on nodes.
    dominant_share: float
    # When its PodGroup was made, as the API server writes it, and that PodGroup's `namespace/name`.
    created: str
    key: str


def unmodelled_plugin(config: SchedulerConfig) -> str:
    """A plugin that orders gangs in a way that we can't follow, or an empty string."""
    return next((name for name in config.job_order if name not in _MODELLED), "")


def in_order(contenders: Sequence[Contender[T]], config: SchedulerConfig) -> list[T]:
    """The gangs, first to last. Only admitted ones are tried, and each turn admits one more."""

    def rank(each: Contender[T]) -> tuple[object, ...]:
        by_plugin = {"priority": -each.priority, "drf": each.dominant_share}
        return *(by_plugin.get(name, 0) for name in config.job_order), each.created, each.key

    ranked = sorted(contenders, key=rank)
    admitted = [place for place, each in enumerate(ranked) if each.is_admitted]
    line = []
    for entrant in (place for place, each in enumerate(ranked) if not each.is_admitted):
        if ranked[entrant].has_pods or not admitted:
            line.append(heapq.heappushpop(admitted, entrant))
        else:
            line.append(heapq.heapreplace(admitted, entrant))
    return [ranked[place].gang for place in (*line, *sorted(admitted))]
