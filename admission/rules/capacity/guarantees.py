"""Work that other queues' guarantees leave no room for. The scheduler holds those back even while idle."""

from admission.cluster import NODES, QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Stage, about_queues, quoted
from admission.kube.quantity import Amounts, figure, show
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_before, gang_of, is_jobs_own, queue_of
from admission.rules.updates import as_before
from admission.volcano.scheduler.model import Limit, Load


def _held_to_queue(gang: Gang | None, cluster: Cluster) -> Amounts:
    is_pinned = isinstance(gang, JobGang) and any(each.pod.node_name for each in gang.sized)
    return {} if gang is None or is_pinned else gang.held_to_queue(cluster.scheduler.config)


@rule(
    "fits-beside-guarantees",
    WARN,
    reads=[SCHEDULER_CONFIGS, NODES, QUEUES],
    best_effort=True,
)
def fits_beside_guarantees(request: Request[Work], cluster: Cluster) -> Findings:
    """A smallest gang above what other queues' guarantees leave for its queue.

    A guarantee is held back from every other queue, even while it is unused. Ask for less, use another
    queue, or have the guarantees lowered.
    """
    if not cluster.guarantees.total or is_jobs_own(request, cluster):
        return
    queue = cluster.queues.get(queue_of(request, cluster))
    if queue is None or queue.name == ROOT_QUEUE:
        return
    gang = gang_of(request, cluster)
    if cluster.is_within_all_limits(queue.name, gang.smallest):
        return
    # A PodGroup that moves is as new to its queue as one that is created there.
    stays = request.old is not None and queue_of(as_before(request), cluster) == queue.name
    before = _held_to_queue(gang_before(request, cluster), cluster) if stays else {}
    needs = {name: n for name, n in _held_to_queue(gang, cluster).items() if name in cluster.guarantees.total}
    for owner, resource, limit, room, _, whole in cluster.scheduler.over_room(queue.name, needs, Load()):
        needed = needs[resource]
        # Another rule says what stands in the way, if it is not the guarantees.
        if (owner, limit) == (queue.name, Limit.GUARANTEES) and needed > before.get(resource, 0):
            yield Finding(
                gang.path,
                f"{gang.needs} {figure(resource, needed)}, and other queues' guarantees leave queue"
                f" {quoted(queue.name)} {show(room)} of today's {show(whole)}, so it can't start",
                "ask for less, or have those guarantees lowered",
                subject=about_queues(queue.name),
                blocks=Stage.QUEUE,
                fault=f"{resource} guaranteed to others",
                excess=needed - room,
            )
