"""The order in which the scheduler tries the waiting gangs: within one queue, and across queues."""

import heapq
import math
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from admission.kube.quantity import Amounts, add_to, total
from admission.kube.resource_names import is_scheduled
from admission.volcano import versions
from admission.volcano.scheduler.config import SchedulerConfig
from admission.volcano.scheduler.model import Scheduler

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


def across_queues(
    lines: Mapping[str, Sequence[tuple[T, Amounts]]], held: Mapping[str, Amounts], scheduler: Scheduler
) -> list[T]:
    """The gangs of all queues, first to last, on a cluster that grows to have room for them.

    `lines` has each queue's gangs in their order, with what each needs. The queue with the highest priority
    has the next turn, then the one that has the least of what it deserves, and then the oldest.
    """
    has = {name: dict(held.get(name, {})) for name in lines}
    # With room for all, proportion takes a queue to deserve what it asks for.
    deserved = {
        name: total([(1, has[name]), *((1, needs) for _, needs in line)]) for name, line in lines.items()
    }

    def turn(name: str, place: int) -> tuple[int, float, str, str, int]:
        if (queue := scheduler.queue_named(name)) is None:
            return 0, math.inf, "", name, place
        owed = queue.deserved if "capacity" in scheduler.config.plugins else deserved[name]
        parts = (has[name].get(n, 0) / amount for n, amount in owed.items() if amount > 0 and is_scheduled(n))
        priority = 0 if scheduler.release.lacks(versions.QUEUE_PRIORITY) else queue.priority
        return -priority, max(parts, default=1), queue.created, name, place

    turns = sorted(turn(name, 0) for name, line in lines.items() if line)
    ordered = []
    while turns:
        *_, name, place = heapq.heappop(turns)
        gang, needs = lines[name][place]
        ordered.append(gang)
        add_to(has[name], needs)
        if place + 1 < len(lines[name]):
            heapq.heappush(turns, turn(name, place + 1))
    return ordered
