"""Gangs against the whole cluster: what it may grow to, and what it is today."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction

from admission.cluster import NODES, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.queues import SCALE_UP
from admission.disclosure import is_reserved
from admission.findings import Finding, quoted
from admission.kube.quantity import MILLI, show
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.pacing import paced
from admission.request import Request
from admission.rule import WARN, rule
from admission.rules.capacity.capability import effective_limits, inherits, knows_nodes, root_limits
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_of, is_jobs_own, queue_of, smallest_before
from admission.volcano import versions
from admission.volcano.devices import is_counted_on_nodes


def _above_ceiling(gang: Gang, cluster: Cluster) -> Iterator[tuple[str, int, int]]:
    """Each resource that the smallest gang needs more of than `--root-capacity`, with need and limit."""
    ceiling = cluster.settings.root_capacity
    if ceiling.share is not None and not knows_nodes(cluster):
        return
    for resource, needed in paced(gang.smallest.items()):
        if ceiling.share is not None and is_counted_on_nodes(resource):
            share, ready = ceiling.share, cluster.ledger.ready.get(resource, 0)
            limit = ready * share.numerator // share.denominator // MILLI * MILLI
        else:
            limit = ceiling.figures.get(resource, needed)
        if needed > limit:
            yield resource, needed, limit


@rule(
    "fits-cluster",
    WARN,
    added=True,
    reads=[SCHEDULER_CONFIGS],
    best_effort=True,
    applies=lambda settings: bool(settings.root_capacity.figures),
)
def fits_cluster(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    """A smallest gang above --root-capacity.

    The cluster will never grow large enough for it. Ask for less, or lower `minAvailable`.
    """
    if is_jobs_own(request, cluster):
        return
    gang, share = gang_of(request, cluster), cluster.settings.root_capacity.share
    for resource, needed, limit in _above_ceiling(gang, cluster):
        if needed <= smallest_before(request, cluster).get(resource, 0):
            continue
        has = "its Ready nodes have" if share == 1 else "it may grow to"
        message = (
            f"{gang.needs} {figure(resource, needed)}, which is more than the cluster: {has} {show(limit)}"
        )
        yield Finding(gang.path, message, fault=f"{resource} above the cluster", excess=needed - limit)


@fits_cluster.also(
    reads=[SCHEDULER_CONFIGS, NODES],
    best_effort=True,
    applies=lambda settings: bool(settings.root_capacity.share),
)
def fits_share_of_nodes(request: Request[Work], cluster: Cluster) -> Iterable[Finding]:
    """The same check where --root-capacity is a share of the nodes, which are watched only then."""
    return fits_cluster.find(request, cluster)


def _root_is_the_nodes(resource: str, cluster: Cluster) -> bool:
    """Whether the capacity plugin limits every queue to the nodes' total of the resource."""
    if not inherits(cluster) or cluster.settings.volcano.lacks(versions.UNLIMITED_ROOT_SINCE):
        return True
    # An unlimited root covers only the resources that some node has.
    return not root_limits(cluster) and _no_node_has(resource, cluster)


def _no_node_has(resource: str, cluster: Cluster) -> bool:
    return resource not in ("cpu", "memory") and resource not in cluster.ledger.registered


def _holds_back(plugin: str, resource: str, needed: int, today: int, cluster: Cluster) -> bool:
    """Whether the plugin keeps a PodGroup that needs more than today's nodes Pending."""
    if plugin == "overcommit":
        return needed > today * Fraction(str(cluster.scheduler.overcommit_factor))
    if _no_node_has(resource, cluster) and not cluster.settings.volcano.has(
        versions.ABSENT_RESOURCE_BLOCKS_ENQUEUE
    ):
        return False
    return plugin == "proportion" or (plugin == "capacity" and _root_is_the_nodes(resource, cluster))


def _in_the_way(short: list[tuple[str, int, int]], cluster: Cluster) -> list[str]:
    """The plugins that would hold the gang back. A later tier counts once all before it are switched off."""
    plugins = []
    for tier in cluster.scheduler.voters:
        holding = [
            name for name in tier if any(_holds_back(name, *figures, cluster) for figures in paced(short))
        ]
        plugins += holding
        if len(holding) < len(tier):
            break
    return plugins


def scale_up_promise(request: Request[Work], cluster: Cluster) -> str:
    """The clause which says that nodes will be asked for. Empty unless the work's queue has opted in."""
    queue = cluster.queues.get(queue_of(request, cluster))
    if queue is None or not queue.scale_up:
        return ""
    named = (
        "its queue" if is_reserved(queue.name, request.namespace, cluster) else f"queue {quoted(queue.name)}"
    )
    return f"nodes will be asked for, as {named} has {SCALE_UP}"


@rule(
    "gang-needs-scale-up",
    WARN,
    added=True,
    can_enforce=False,
    reads=[SCHEDULER_CONFIGS, NODES, QUEUES],
    best_effort=True,
)
def needs_scale_up(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    """A gang above today's nodes, which an autoscaler doesn't see by itself.

    The scheduler keeps its PodGroup Pending, so it gets no pods for an autoscaler to act on. Add nodes, run
    `vc-admission scale-up` and give the Queue the annotation `vc-admission/scale-up: "true"`, or set
    `enableJobEnqueued: false` on the plugins that the message names.
    """
    if not (cluster.scheduler.voters and knows_nodes(cluster)) or is_jobs_own(request, cluster):
        return
    # The scheduler counts a node whether or not it is Ready.
    gang, nodes = gang_of(request, cluster), cluster.ledger.registered
    short = [
        (resource, gang.enqueued_as[resource], today)
        for resource, most in paced(gang.whole.items())
        if most > (today := nodes.get(resource, 0))
        and is_scheduled(resource)
        and resource != PODS
        and gang.enqueued_as.get(resource, 0) > today
    ]
    if not short or not (plugins := _in_the_way(short, cluster)):
        return
    # More nodes would not help such a gang, and another rule says why.
    limits = effective_limits(queue_of(request, cluster), cluster)
    if any(_above_ceiling(gang, cluster)) or any(
        max(gang.smallest.get(name, 0), gang.enqueued_as.get(name, 0)) > limit
        for name, (limit, _) in limits.items()
    ):
        return
    resource, needed, today = next(found for found in short if _holds_back(plugins[0], *found, cluster))
    if promise := scale_up_promise(request, cluster):
        fate = f"until there are more, and {promise}"
    else:
        fate = (
            "with no pods, so no autoscaler sees it" if isinstance(gang, JobGang) else "until nodes are added"
        )
        fate += (
            f', unless its queue has {SCALE_UP}: "true" or the scheduler has enableJobEnqueued: false on'
            f" {' and '.join(plugins)}"
        )
    yield Finding(
        gang.path,
        f"the gang needs {figure(resource, needed)}, and today's nodes have {show(today)}: it stays Pending"
        f" {fate}",
        fault=f"{resource} above today's nodes",
        excess=needed - today,
    )
