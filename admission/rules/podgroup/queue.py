"""Rules for the Queue that a PodGroup is in."""

from msgspec.structs import replace

from admission.cluster import JOBS, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.engine import ENFORCE, OFF, WARN, Request, rule
from admission.findings import Finding, Findings, Stage, about_queues, quoted
from admission.rules.accounts import is_scheduler
from admission.rules.capacity.ownership import belongs_to_job
from admission.rules.submission import leaf_queue_findings, open_queue_findings, with_doubt
from admission.rules.updates import spec_unchanged
from admission.volcano.podgroup import PodGroup

_STOPS_SCHEDULER = "stops the scheduler"


def needs_no_review(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether this update keeps the spec and the phase, or is the scheduler's write of the status."""
    return request.old is not None and (
        is_scheduler(request.user, cluster)
        or (request.obj.status == request.old.status and spec_unchanged(request, cluster))
    )


@rule("podgroup-queue-open", ENFORCE, added=False, until={(1, 11): WARN}, reads=[QUEUES], follows=[JOBS])
def queue_open(request: Request[PodGroup], cluster: Cluster) -> Findings:
    """A queue that is missing or not open.

    The group's pods would never be scheduled. Use an open queue, or have this one created or opened. A Job's
    own PodGroup always passes, so that the Job survives a restart.
    """
    group, old = request.obj, request.old
    # A new group without a queue passes, as it does with Volcano's webhook. An update that drops the queue
    # counts as a move to the default queue.
    enters = bool(group.spec.queue) if old is None else old.queue != group.queue
    if enters and not belongs_to_job(request, cluster):
        yield from open_queue_findings(request.obj.queue, "spec.queue", request.namespace, cluster)


@rule(
    "podgroup-leaf-queue",
    WARN,
    until={(1, 10): OFF},
    reads=[QUEUES],
    follows=[JOBS],
    blocks=Stage.ENTRY,
)
def leaf_queue(request: Request[PodGroup], cluster: Cluster) -> Findings:
    """A PodGroup for root, or for a queue with children.

    A scheduler with the hierarchy on gives resources only to leaves. Use a queue that has no children.
    """
    if not belongs_to_job(request, cluster):
        for finding in leaf_queue_findings(request.obj.queue, "spec.queue", cluster, request.namespace):
            yield replace(finding, repeats=(_STOPS_SCHEDULER,))


@rule(
    "podgroup-stops-scheduler",
    ENFORCE,
    until={(1, 10): OFF},
    reads=[QUEUES],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS],
    outlasts_work=True,
)
def stops_scheduler(request: Request[PodGroup], cluster: Cluster) -> Findings:
    """A PodGroup for root, or for a queue with children, with enableHierarchy.

    The scheduler schedules nothing in any queue while one is stored, even a Completed one. So it is refused
    whoever writes it, Volcano's controller included. Use a queue that has no children.
    """
    queue = request.obj.queue
    enters = request.old is None or request.old.queue != queue
    if enters and cluster.holds_queues(queue) and cluster.scheduler.may_inherit:
        problem = (
            f"queue {quoted(queue)} holds other queues, so a PodGroup in it stops scheduling in every queue"
        )
        way_out, subject = "use one that has no children", about_queues(queue)
        yield with_doubt(
            Finding("spec.queue", problem, way_out, subject=subject, fault=_STOPS_SCHEDULER), cluster
        )
