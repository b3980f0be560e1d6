"""Gangs against the whole cluster: what it may grow to, and what it is today."""

from collections.abc import Iterable, Iterator

from admission import kinds
from admission.cluster import NODES, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import is_reserved
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Stage, Subject, quoted
from admission.kube.quantity import MILLI, figure, show
from admission.kube.resource_names import is_scheduled
from admission.kube.usage import PODS
from admission.names import SCALE_UP
from admission.rules.capacity.capability import exceeded_capabilities
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_of, is_jobs_own, queue_of, smallest_before
from admission.volcano.devices import is_counted_on_nodes


def cluster_ceiling(resource: str, cluster: Cluster) -> int | None:
    """The most of a resource that the cluster may grow to by `--root-capacity`, or None if that is any."""
    ceiling = cluster.settings.root_capacity
    if ceiling.share is None or not is_counted_on_nodes(resource):
        return ceiling.figures.get(resource)
    return int(cluster.node_index.ready.get(resource, 0) * ceiling.share) // MILLI * MILLI


def too_little(resource: str) -> str:
    """The fault of a gang that needs more of a resource than the whole cluster has."""
    return f"too little {resource}"


def _above_ceiling(gang: Gang, cluster: Cluster) -> Iterator[tuple[str, int, int]]:
    """Each resource that the smallest gang needs more of than `--root-capacity`, with need and limit."""
    if cluster.settings.root_capacity.share is not None and cluster.scheduler.nodes is None:
        return
    for resource, needed in gang.smallest.items():
        if (limit := cluster_ceiling(resource, cluster)) is not None and needed > limit:
            yield resource, needed, limit


@rule(
    "fits-cluster",
    WARN,
    reads=[SCHEDULER_CONFIGS],
    best_effort=True,
    applies=lambda settings: bool(settings.root_capacity.figures),
)
def fits_cluster(request: Request[Work], cluster: Cluster) -> Findings:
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
        problem = (
            f"{gang.needs} {figure(resource, needed)}, which is more than the cluster: {has} {show(limit)}"
        )
        yield Finding(
            gang.path, problem, blocks=Stage.NODES, fault=too_little(resource), excess=needed - limit
        )


@fits_cluster.also(
    reads=[SCHEDULER_CONFIGS, NODES],
    best_effort=True,
    applies=lambda settings: bool(settings.root_capacity.share),
)
def fits_share_of_nodes(request: Request[Work], cluster: Cluster) -> Iterable[Finding]:
    """The same check where --root-capacity is a share of the nodes, which are watched only then."""
    return fits_cluster.find(request, cluster)


def scale_up_promise(request: Request[Work], cluster: Cluster) -> str:
    """The clause which says that nodes can be asked for. Empty unless the work's queue has opted in."""
    queue = cluster.queues.get(queue_of(request, cluster))
    if queue is None or not queue.scale_up:
        return ""
    named = (
        "its queue" if is_reserved(queue.name, request.namespace, cluster) else f"queue {quoted(queue.name)}"
    )
    return f"nodes can be asked for, as {named} has {SCALE_UP}"


@rule(
    "gang-needs-scale-up",
    WARN,
    can_enforce=False,
    reads=[SCHEDULER_CONFIGS, NODES, QUEUES],
    best_effort=True,
)
def needs_scale_up(request: Request[Work], cluster: Cluster) -> Findings:
    """A gang above today's nodes, which an autoscaler doesn't see by itself.

    The scheduler keeps its PodGroup Pending, so it gets no pods for an autoscaler to act on. Add nodes, run
    `vc-admission scale-up` and give the Queue the annotation `vc-admission/scale-up: "true"`, or set
    `enableJobEnqueued: false` on the plugins that the message names.
    """
    scheduler = cluster.scheduler
    if scheduler.nodes is None or is_jobs_own(request, cluster):
        return
    # The scheduler counts a node whether or not it is Ready.
    gang, today, queue = gang_of(request, cluster), scheduler.nodes.registered, queue_of(request, cluster)
    if cluster.is_within_all_limits(queue, gang.whole):
        return
    short = {
        resource: gang.enqueued_as[resource]
        for resource, most in gang.whole.items()
        if most > today.get(resource, 0) < gang.enqueued_as.get(resource, 0)
        and is_scheduled(resource)
        and resource != PODS
    }
    if not short or not (plugins := scheduler.gates_against(short)):
        return
    # More nodes would not help such a gang, and another rule says why.
    is_capped = any(
        exceeded_capabilities(queue, needs, cluster) for needs in (gang.smallest, gang.enqueued_as)
    )
    if is_capped or any(_above_ceiling(gang, cluster)):
        return
    if promise := scale_up_promise(request, cluster):
        fate = f"until there are more, and {promise}"
    else:
        has_pods = request.is_for_workload or not isinstance(gang, JobGang)
        fate = "until nodes are added" if has_pods else "with no pods, so no autoscaler sees it"
        fate += (
            f', unless its queue has {SCALE_UP}: "true" or the scheduler has enableJobEnqueued: false on'
            f" {' and '.join(plugins)}"
        )
    resource = next(iter(plugins.values()))
    needed, has = short[resource], today.get(resource, 0)
    yield Finding(
        gang.path,
        f"the gang needs {figure(resource, needed)}, and today's nodes have {show(has)}:"
        f" it stays Pending {fate}",
        subject=Subject(kinds.NODE),
        blocks=Stage.QUEUE,
        fault=too_little(resource),
        excess=needed - has,
    )
