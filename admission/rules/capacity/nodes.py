"""Gangs against the whole cluster: what it may grow to, and what it is today."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from admission.cluster import ROOT_QUEUE, Cluster
from admission.findings import Finding
from admission.kube.quantity import MILLI, show
from admission.kube.usage import PODS
from admission.request import Request
from admission.rules.capacity.capability import effective_limits, limits_in
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_of, is_jobs_own, queue_of
from admission.rules.queue.nesting import is_scheduled

UNLIMITED_ROOT_SINCE = (1, 14)


def _knows_nodes(cluster: Cluster) -> bool:
    """With no Node at all, they are somewhere that we can't see, as behind a federation's API server."""
    return cluster.complete and len(cluster.nodes.keys()) > 0


def _above_ceiling(gang: Gang, cluster: Cluster) -> Iterator[tuple[str, int, int]]:
    """Each resource that the smallest gang needs more of than `--root-capacity`, with both figures."""
    ceiling = cluster.settings.root_capacity
    if ceiling.share is not None and not _knows_nodes(cluster):
        return
    for resource, needed in gang.smallest.items():
        if ceiling.share is not None and is_scheduled(resource):
            limit = int(cluster.ledger.allocatable[resource] * ceiling.share) // MILLI * MILLI
        else:
            limit = ceiling.figures.get(resource, needed)
        if needed > limit:
            yield resource, needed, limit


def fits_cluster(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    if is_jobs_own(request, cluster):
        return
    gang, share = gang_of(request, cluster), cluster.settings.root_capacity.share
    for resource, needed, limit in _above_ceiling(gang, cluster):
        has = "its Ready nodes have" if share == 1 else "it may grow to"
        message = (
            f"{gang.needs} {figure(resource, needed)}, which is more than the cluster: {has} {show(limit)}"
        )
        yield Finding(gang.path, message)


def _admitted_share(resource: str, cluster: Cluster) -> dict[str, Fraction]:
    """The plugins that hold a PodGroup back by the size of today's nodes -> the share that each lets in."""
    scheduler, shares = cluster.scheduler, {}
    for plugin in scheduler.gates:
        if plugin == "overcommit":
            shares[plugin] = Fraction(str(scheduler.overcommit_factor))
        elif plugin == "proportion" or (plugin == "capacity" and _root_is_the_nodes(resource, cluster)):
            shares[plugin] = Fraction(1)
    return shares


def _root_is_the_nodes(resource: str, cluster: Cluster) -> bool:
    if not cluster.scheduler.hierarchy:
        return True
    if (root := cluster.queues.get(ROOT_QUEUE)) is not None and limits_in(root.capability):
        return False
    # An unlimited root covers only the resources that some node has.
    return cluster.settings.volcano_version < UNLIMITED_ROOT_SINCE or not cluster.ledger.allocatable[resource]


def needs_scale_up(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    if not (cluster.scheduler.gates and _knows_nodes(cluster)) or is_jobs_own(request, cluster):
        return
    gang, allocatable = gang_of(request, cluster), cluster.ledger.allocatable
    for resource, needed in gang.enqueued_as.items():
        if needed <= (today := allocatable[resource]) or resource == PODS or not is_scheduled(resource):
            continue
        plugins = [
            name for name, share in _admitted_share(resource, cluster).items() if needed > today * share
        ]
        if not plugins:
            continue
        # More nodes would not help such a gang, and another rule says why.
        limits = effective_limits(queue_of(request, cluster), cluster)
        if any(_above_ceiling(gang, cluster)) or any(
            gang.smallest.get(r, 0) > n for r, (n, _) in limits.items()
        ):
            return
        fate = (
            "with no pods, so no autoscaler sees it" if isinstance(gang, JobGang) else "until nodes are added"
        )
        yield Finding(
            gang.path,
            f"the gang needs {figure(resource, needed)}, and Ready nodes have {show(today)}: it stays Pending"
            f" {fate}, unless the scheduler has enableJobEnqueued: false on {' and '.join(plugins)}",
        )
        return
