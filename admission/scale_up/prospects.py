"""Asks the model of the scheduler whether a gang would start once the autoscaler has bought its nodes.

The size of a new node is unknown, so the cluster is taken to grow by no more than the gang lacks.
"""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import printable, quoted
from admission.kube.quantity import Amounts, add_to, total
from admission.rules.capacity.guarantees import fits_beside_guarantees
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.members import requests_in
from admission.scale_up.usage import ClusterUsage
from admission.settings import OFF
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.scheduler.model import Answer, Limit, Load, Scheduler
from admission.volcano.scheduler.queues import Guarantees

_EVEN_THEN = "even with nodes for its pods"


class Prospects:
    """The scheduler's view for one decision.

    The `served` gangs are left out of it, since each brings its own nodes. The `others` that wait bring none.
    """

    def __init__(
        self,
        cluster: Cluster,
        usage: ClusterUsage,
        served: Iterable[WaitingGang],
        others: Iterable[WaitingGang],
    ) -> None:
        self._cluster, self._held, self._scheduler = cluster, usage.held, cluster.scheduler
        if fits_beside_guarantees.rule.mode_under(cluster.settings) is OFF:
            self._scheduler = replace(self._scheduler, guarantees=Guarantees())
        promised = [(gang.group.queue, gang.promised) for gang in others if gang.group.admitted]
        self._running = self._load(usage.held.items())
        self._enqueued = self._load([*usage.held.items(), *promised])
        # A queue -> what its bound and its waiting pods ask for.
        self._asked: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for queue, amounts in (*usage.held.items(), *usage.waiting.items()):
            add_to(self._asked[queue], amounts)
        for gang in served:
            add_to(self._asked[gang.group.queue], gang.waiting, -1)
        self._all_asked = total([(1, amounts) for amounts in self._asked.values()])
        self._shares: dict[tuple[str, str, int, int], int | None] = {}

    def _load(self, taken: Iterable[tuple[str, Amounts]]) -> Load:
        by_queue: defaultdict[str, dict[str, int]] = defaultdict(dict)
        everything: dict[str, int] = {}
        for queue, amounts in taken:
            add_to(everything, amounts)
            for each in self._cluster.path_to_root(queue)[: None if self._scheduler.inherits else 1]:
                add_to(by_queue[each.name], amounts)
        return Load(by_queue, everything)

    def obstacle(self, gang: WaitingGang, lacking: Amounts) -> str:
        """Why one of the served gangs would go on waiting, or an empty string."""
        queue, index = gang.group.queue, self._cluster.node_index
        needs = requests_in(total([(part.pods.number, part.pods.needs.requests) for part in gang.parts]))
        size = total([(1, index.registered), (1, lacking)])
        held = self._running.total or {}
        size |= {name: max(size.get(name, 0), held.get(name, 0) + amount) for name, amount in needs.items()}
        scheduler = replace(self._scheduler, nodes=index.with_total(size))
        outlooks = [scheduler.allocate(queue, needs, self._running)]
        if not gang.group.admitted:
            outlooks.append(scheduler.enqueue(queue, gang.group.min_resources, self._enqueued))
        for outlook in outlooks:
            if outlook.answer is not Answer.NO:
                continue
            if short := next((each for each in outlook.shortages if each.limit is Limit.GUARANTEES), None):
                return f"what other queues' guarantees leave has too little {_named(short.resource)} for it"
            if any(amount > needs.get(name, 0) for name, amount in gang.promised.items()):
                return (
                    "its PodGroup's minResources is more than its pods ask for, so it would wait"
                    f" {_EVEN_THEN}"
                )
            return f"gangs that were admitted and still wait would keep it out of its queue, {_EVEN_THEN}"
        for name, amount in needs.items():
            share = self._share(scheduler, queue, name, amount, size[name])
            if share is not None and share < self._held.get(queue, {}).get(name, 0) + amount:
                return (
                    f"other queues' pods wait too, so the fair share of queue {quoted(queue)} would have too"
                    f" little {_named(name)} {_EVEN_THEN}"
                )
        return ""

    def _share(self, scheduler: Scheduler, queue: str, resource: str, needed: int, size: int) -> int | None:
        """The queue's fair share of a cluster of this size, or None if shares don't come into it."""
        if not is_reserved_on_nodes(resource) or self._all_asked.get(resource, 0) + needed <= size:
            return None
        if (key := (queue, resource, needed, size)) not in self._shares:
            asked = {name: amounts.get(resource, 0) for name, amounts in self._asked.items()}
            asked[queue] = asked.get(queue, 0) + needed
            self._shares[key] = (scheduler.shares(resource, asked) or {}).get(queue)
        return self._shares[key]


def _named(resource: str) -> str:
    return printable(resource[:120])
