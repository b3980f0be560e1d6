"""Whether a gang has room in its queue, its quotas and --root-capacity, beside what runs or was asked for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import printable, quoted
from admission.kube.quantity import Amounts, add_to
from admission.kube.scopes import covers
from admission.rules.capacity.guarantees import fits_beside_guarantees
from admission.rules.capacity.nodes import cluster_ceiling
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.members import requests_in
from admission.settings import OFF
from admission.volcano.scheduler.model import Load


class RoomTally:
    """A tally for one decision. `used` is what bound pods hold, by queue; the key for no queue is empty."""

    def __init__(self, cluster: Cluster, used: Mapping[str, Amounts]) -> None:
        self._cluster, self._scheduler = cluster, cluster.scheduler
        # A queue -> what it and its descendants take.
        self._within: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._total: dict[str, int] = {}
        # A quota's namespace and name -> what gangs that were given room will be charged.
        self._promised: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for queue, amounts in used.items():
            self._take(queue, amounts)

    def reserve(self, gang: WaitingGang) -> None:
        self._take(gang.group.queue, gang.needs)
        for quota in self._cluster.quotas.by("namespace", gang.group.namespace):
            for traits, amounts in gang.uncharged.items():
                if covers(quota.scopes, traits):
                    add_to(self._promised[quota.namespace, quota.name], amounts)

    def _take(self, queue: str, amounts: Amounts) -> None:
        add_to(self._total, amounts)
        for each in self._cluster.path_to_root(queue):
            add_to(self._within[each.name], amounts)

    def shortage(self, gang: WaitingGang) -> str:
        """What has no room for the gang, or an empty string. It has no figures, so it seldom changes."""
        queue, needs = gang.group.queue, requests_in(gang.needs)
        for shortages in (
            self._in_capabilities(queue, needs),
            self._in_quotas(gang),
            self._in_cluster(gang.needs),
            self._beside_guarantees(queue, needs),
        ):
            for limit, resource in shortages:
                short = printable(resource[:120])
                return f"{limit} has too little {short} for it, beside what runs or was asked for"
        return ""

    def _in_capabilities(self, queue: str, needs: Amounts) -> Iterator[tuple[str, str]]:
        # Each ancestor's capability bounds what is bought, even if the scheduler would go past it.
        for short in self._scheduler.over_capability(queue, needs, Load(self._within), of_all_ancestors=True):
            yield f"the capability of queue {quoted(short.queue)}", short.resource

    def _in_quotas(self, gang: WaitingGang) -> Iterator[tuple[str, str]]:
        for quota in self._cluster.quotas.by("namespace", gang.group.namespace) if gang.uncharged else ():
            covered = [amounts for traits, amounts in gang.uncharged.items() if covers(quota.scopes, traits)]
            promised = self._promised[quota.namespace, quota.name]
            for limit in quota.limits:
                needed = sum(amounts.get(limit.key, 0) for amounts in covered)
                if needed and limit.used + promised.get(limit.key, 0) + needed > limit.hard:
                    yield f"quota {quoted(quota.name)}", limit.name

    def _in_cluster(self, needs: Amounts) -> Iterator[tuple[str, str]]:
        for name, amount in needs.items():
            limit = cluster_ceiling(name, self._cluster)
            if amount and limit is not None and self._total.get(name, 0) + amount > limit:
                yield "--root-capacity", name

    def _beside_guarantees(self, queue: str, needs: Amounts) -> Iterator[tuple[str, str]]:
        """In a tree, guarantees come off a parent's capability, however many nodes are bought."""
        scheduler = self._scheduler
        if not (scheduler.guarantees.total and scheduler.config.capability and scheduler.inherits):
            return
        if fits_beside_guarantees.rule.mode_under(self._cluster.settings) is not OFF:
            for short in replace(scheduler, nodes=None).over_room(queue, needs, Load(self._within)):
                yield "what other queues' guarantees leave", short.resource
