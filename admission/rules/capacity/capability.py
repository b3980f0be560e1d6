"""Queue capability. Volcano admits a Job that is larger than its queue, and it waits for ever."""

from admission.cluster import QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Stage, about_queues, quoted
from admission.kube.quantity import Amounts, figure, show
from admission.rules.capacity.gang import Work, gang_of, is_jobs_own, queue_of, smallest_before
from admission.rules.updates import as_before
from admission.volcano.scheduler.model import Load, Shortage


def exceeded_capabilities(queue: str, needs: Amounts, cluster: Cluster) -> dict[str, Shortage]:
    """For each resource of which the queue can never have this much, the tightest capability."""
    tightest: dict[str, Shortage] = {}
    for found in cluster.scheduler.over_capability(queue, needs, Load()):
        if found.room < tightest.setdefault(found.resource, found).room:
            tightest[found.resource] = found
    return tightest


@rule("fits-queue", WARN, reads=[SCHEDULER_CONFIGS, QUEUES], best_effort=True)
def fits_queue(request: Request[Work], cluster: Cluster) -> Findings:
    """A smallest gang above its queue's own or inherited capability.

    Volcano admits it, and it waits for ever. Ask for less, lower `minAvailable`, or use a larger queue.
    """
    queue, gang = queue_of(request, cluster), gang_of(request, cluster)
    if cluster.is_within_all_limits(queue, gang.whole):
        return
    if not (exceeded := exceeded_capabilities(queue, gang.whole, cluster)) or is_jobs_own(request, cluster):
        return
    # A PodGroup that moves is as new to its queue as one that is created there.
    stays = request.old is not None and queue_of(as_before(request), cluster) == queue
    before = smallest_before(request, cluster) if stays else {}
    # The scheduler checks the capability twice: against the PodGroup's minResources when it enqueues the
    # work, and against the pods when it places them. An updated Job may already be enqueued.
    gated = cluster.scheduler.config.queue_gates and request.old is None
    least = gang.held_to_queue(cluster.scheduler.config)
    fate = "it will never start" if request.old is None else "it will never start at that size"
    for owner, resource, _, limit, _, _ in exceeded.values():
        if (needed := least.get(resource, 0)) > max(limit, before.get(resource, 0)):
            problem, advisory = f"{gang.needs} {figure(resource, needed)}", False
        elif gated and (needed := gang.enqueued_as.get(resource, 0)) > limit:
            problem, advisory = f"Volcano sizes this gang at {figure(resource, needed)}", True
        else:
            continue
        source = "" if owner == queue else f" (the capability of its ancestor {quoted(owner)})"
        yield Finding(
            gang.path,
            f"{problem}, and queue {quoted(queue)} allows {show(limit)}{source}, so {fate}",
            subject=about_queues(queue, owner),
            blocks=Stage.QUEUE,
            advisory=advisory,
            fault=f"{resource} above {owner}{' as Volcano sizes it' if advisory else ''}",
            excess=needed - limit,
        )
