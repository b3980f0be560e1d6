"""The order in which the scheduler would give new nodes to the waiting gangs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from admission.cluster import Cluster
from admission.kube.objects import timestamp
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.members import requests_in
from admission.scale_up.usage import ClusterUsage
from admission.volcano.scheduler.config import DEFAULT_SCHEDULER
from admission.volcano.scheduler.order import Contender, across_queues, in_order


def in_line(gangs: Iterable[WaitingGang], cluster: Cluster, usage: ClusterUsage) -> list[WaitingGang]:
    config = cluster.scheduler.config if cluster.scheduler.config.is_known else DEFAULT_SCHEDULER
    by_queue = defaultdict(list)
    for gang in gangs:
        group = gang.group
        found = cluster.priority_classes.get(group.priority_class) or cluster.default_priority_class
        by_queue[group.queue].append(
            # Each is taken to have its pods by the time that its nodes come.
            Contender(
                gang,
                group.admitted,
                True,
                found.value if found else 0,
                0,
                timestamp(group.created),
                group.key,
            )
        )
    lines = {
        queue: [(gang, gang.needs) for gang in in_order(each, config)] for queue, each in by_queue.items()
    }
    return across_queues(lines, usage.held, cluster.scheduler)


def as_admitted(line: Sequence[WaitingGang]) -> list[WaitingGang]:
    """The gangs in the order in which the scheduler would admit them while nodes join one by one.

    Of Pending gangs that ask for the same resources, the smaller one fits sooner, whatever its priority. If a
    limit has room for only one, nodes that were bought for the larger would stay empty.
    """
    alike: defaultdict[frozenset[str], list[int]] = defaultdict(list)
    for place, gang in enumerate(line):
        if not gang.group.admitted:
            alike[frozenset(requests_in(gang.needs))].append(place)
    ordered = list(line)
    for resources, places in alike.items():
        most = {name: max(line[place].needs[name] for place in places) for name in resources}
        sizes = {place: sum(line[place].needs[name] / most[name] for name in resources) for place in places}
        for place, taken_by in zip(places, sorted(places, key=sizes.__getitem__), strict=True):
            ordered[place] = line[taken_by]
    return ordered
