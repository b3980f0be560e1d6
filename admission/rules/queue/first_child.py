"""Rules for giving a Queue its first child, after which any PodGroup in it stops the scheduler."""

from admission.cluster import (
    DEFAULT_QUEUE,
    JOBS,
    NAMESPACES,
    POD_GROUPS,
    QUEUE_NAME,
    QUEUES,
    ROOT_QUEUE,
    SCHEDULER_CONFIGS,
    Cluster,
)
from admission.engine import ENFORCE, OFF, Request, rule
from admission.findings import Finding, Findings, about_queues, quoted
from admission.rules.queue.changes import is_placed_anew
from admission.rules.queue.model import Queue
from admission.rules.submission import with_doubt


@rule(
    "queue-parent-has-work",
    ENFORCE,
    until={(1, 10): OFF},
    reads=[QUEUES, POD_GROUPS],
    consults=[SCHEDULER_CONFIGS, JOBS],
    follows=[SCHEDULER_CONFIGS, JOBS, NAMESPACES],
    new_work_only=True,
)
def parent_has_work(request: Request[Queue], cluster: Cluster) -> Findings:
    """The first child of a queue that holds a PodGroup or an unfinished Job, with enableHierarchy.

    The scheduler schedules nothing in any queue while a PodGroup, even a Completed one, is in a queue that
    has children. Choose another parent, or empty this one first. Deleting a Job deletes its claims.
    `default` gets no child while a namespace routes work, since that work lands there during an outage.
    """
    wanted = request.obj.parent
    if wanted in (ROOT_QUEUE, request.obj.name) or not (
        is_placed_anew(request) and cluster.scheduler.may_inherit
    ):
        return
    if cluster.queues.get(wanted) is None or cluster.children(wanted):
        return
    jobs = {job.group_key for job in (*cluster.jobs.by("queue", wanted), *cluster.jobs_in(wanted))}
    groups = [group for group in cluster.pod_groups.by("queue", wanted) if group.key not in jobs]
    counts = ((len(jobs), "unfinished Job"), (len(groups), "PodGroup"))
    if held := " and ".join(f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count):
        claims = " (deleting a Job deletes its claims)" if jobs else ""
        problem = (
            f"queue {quoted(wanted)} holds {held}, so giving it a child would stop scheduling in every queue"
        )
        way_out = f"choose another parent, or first move or delete that work{claims}"
        yield with_doubt(Finding("spec.parent", problem, way_out, subject=about_queues(wanted)), cluster)


@parent_has_work.also(
    reads=[QUEUES, NAMESPACES],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS],
    new_work_only=True,
    applies=lambda settings: settings.namespace_queues,
)
def default_stays_leaf(request: Request[Queue], cluster: Cluster) -> Findings:
    """The first child of `default` while a namespace routes work, which lands there when no hook answers."""
    if request.obj.parent != DEFAULT_QUEUE or not is_placed_anew(request) or cluster.children(DEFAULT_QUEUE):
        return
    routes = (each.queue not in ("", DEFAULT_QUEUE) for each in cluster.namespaces.values())
    if cluster.scheduler.may_inherit and cluster.follows_namespace(DEFAULT_QUEUE) and any(routes):
        problem = (
            f"a namespace routes its work with {QUEUE_NAME}. During an outage of this webhook that work goes"
            ' to "default", and with a child there it would stop scheduling in every queue'
        )
        yield with_doubt(Finding("spec.parent", problem, "choose another parent"), cluster)
