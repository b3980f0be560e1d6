"""Whether a gang has room in its queue, its quotas and --root-capacity, beside what runs or was asked for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from admission.cluster import ROOT_QUEUE, CachedQueue, Cluster
from admission.findings import printable, quoted
from admission.kube.quantity import Amounts, add_to
from admission.kube.scopes import covers
from admission.rule import OFF
from admission.rules.capacity.capability import inherits, root_limits
from admission.rules.capacity.guarantees import fits_beside_guarantees
from admission.scale_up.gangs import Gang
from admission.scale_up.templates import requests_in
from admission.volcano import versions
from admission.volcano.devices import is_counted_on_nodes


class Room:
    """A tally for one decision. `used` is what bound pods hold, by queue; the key for no queue is empty."""

    def __init__(self, cluster: Cluster, used: Mapping[str, Amounts]) -> None:
        self._cluster = cluster
        # A queue -> what it and its descendants take.
        self._within: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._total: dict[str, int] = {}
        self._outside_queues = used.get("", {})
        # A quota's namespace and name -> what gangs that were given room will be charged.
        self._promised: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for queue, amounts in used.items():
            self._take(queue, amounts)

    def reserve(self, gang: Gang) -> None:
        self._take(gang.group.queue, gang.needs)
        for quota in self._cluster.quotas.by("namespace", gang.group.namespace):
            for traits, amounts in gang.uncharged.items():
                if covers(quota.scopes, traits):
                    add_to(self._promised[quota.namespace, quota.name], amounts)

    def _take(self, queue: str, amounts: Amounts) -> None:
        add_to(self._total, amounts)
        for each in self._cluster.path_to_root(queue):
            add_to(self._within[each.name], amounts)

    def shortage(self, gang: Gang) -> str:
        """What has no room for the gang, or an empty string. It has no figures, so it seldom changes."""
        path, needs = self._cluster.path_to_root(gang.group.queue), requests_in(gang.needs)
        for shortages in (
            self._in_capabilities(path, needs),
            self._in_quotas(gang),
            self._in_cluster(gang.needs),
            self._beside_guarantees(path, needs),
        ):
            for limit, resource in shortages:
                short = printable(resource[:120])
                return f"{limit} has too little {short} for it, beside what runs or was asked for"
        return ""

    def _limits(self, queue: CachedQueue) -> Amounts:
        return root_limits(self._cluster) if queue.name == ROOT_QUEUE else queue.limits

    def _in_capabilities(self, path: list[CachedQueue], needs: Amounts) -> Iterator[tuple[str, str]]:
        cluster = self._cluster
        for queue in path:
            if not (limits := self._limits(queue)):
                continue
            # With hierarchy, the scheduler takes a resource that root's capability leaves out for 0.
            is_whole = (
                queue.name == ROOT_QUEUE
                and inherits(cluster)
                and cluster.settings.volcano.has(versions.ROOT_CAPS_SINCE)
            )
            taken = self._within[queue.name]
            for name, amount in needs.items():
                if (is_whole or name in limits) and taken.get(name, 0) + amount > limits.get(name, 0):
                    yield f"the capability of queue {quoted(queue.name)}", name

    def _in_quotas(self, gang: Gang) -> Iterator[tuple[str, str]]:
        for quota in self._cluster.quotas.by("namespace", gang.group.namespace) if gang.uncharged else ():
            covered = [amounts for traits, amounts in gang.uncharged.items() if covers(quota.scopes, traits)]
            promised = self._promised[quota.namespace, quota.name]
            for limit in quota.limits:
                needed = sum(amounts.get(limit.key, 0) for amounts in covered)
                if needed and limit.used + promised.get(limit.key, 0) + needed > limit.hard:
                    yield f"quota {quoted(quota.name)}", limit.name

    def _in_cluster(self, needs: Amounts) -> Iterator[tuple[str, str]]:
        ceiling, ready = self._cluster.settings.root_capacity, self._cluster.ledger.ready
        for name, amount in needs.items():
            limit = ceiling.figures.get(name)
            if ceiling.share is not None and is_counted_on_nodes(name):
                limit = int(ready.get(name, 0) * ceiling.share)
            if amount and limit is not None and self._total.get(name, 0) + amount > limit:
                yield "--root-capacity", name

    def _beside_guarantees(self, path: list[CachedQueue], needs: Amounts) -> Iterator[tuple[str, str]]:
        cluster = self._cluster
        guarantees = cluster.ledger.guarantees
        if not (guarantees.total and path and cluster.scheduler.capability):
            return
        if fits_beside_guarantees.rule.mode_under(cluster.settings) is OFF:
            return
        what = "what other queues' guarantees leave"
        for name, amount in needs.items():
            if inherits(cluster):
                for queue, parent in pairwise(path):
                    with_siblings = guarantees.of_children.get(parent.name, {})
                    others = with_siblings.get(name, 0) - queue.guarantee.get(name, 0)
                    limit = self._limits(parent).get(name)
                    if limit is not None and self._within[queue.name].get(name, 0) + amount > limit - others:
                        yield what, name
                continue
            # The autoscaler packs placeholders into the room of an idle guarantee, which the gang can't have.
            # So it would buy nodes, but too few.
            others = guarantees.total.get(name, 0) - path[0].guarantee.get(name, 0)
            own = self._within[path[0].name].get(name, 0)
            is_idle = others > self._total.get(name, 0) - self._outside_queues.get(name, 0) - own
            if is_idle and own + amount > cluster.ledger.registered.get(name, 0) - others:
                yield what, name
