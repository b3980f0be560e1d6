"""Rules that enforce the allowed-namespaces and max-jobs annotations of a Queue and its ancestors."""

from collections.abc import Iterator
from typing import cast

from admission.cluster import JOBS, POD_GROUPS, QUEUES, ROOT_QUEUE, CachedQueue, Cluster
from admission.cluster.bounds import MAX_JOB_PARTS
from admission.cluster.disclosure import shows_all_names
from admission.cluster.ledger import AdmittedWork, Submission
from admission.cluster.queues import is_barred
from admission.cluster.slots import Origin
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, Stage, about_queues, listed, quoted
from admission.names import HELD, SUBMITTED_BY
from admission.rules.accounts import is_controller
from admission.rules.capacity.gang import JobGang, Work, gang_of, queue_of, submission
from admission.rules.capacity.ownership import belongs_to_ray_job, continues_earlier_work, revisions_beside
from admission.rules.submission import submissions
from admission.volcano.podgroup import PodGroup


def _guards(request: Request[Work], cluster: Cluster) -> list[CachedQueue]:
    """The queues whose allowed-namespaces or max-jobs apply to the work."""
    return cluster.guards_of(queue_of(request, cluster))


def _is_new_work(request: Request[Work], cluster: Cluster) -> bool:
    return request.obj.KIND != "PodGroup" or not continues_earlier_work(_as_group(request), cluster)


def _as_group(request: Request[Work]) -> Request[PodGroup]:
    return cast("Request[PodGroup]", request)


def _queue_phrase(guard: CachedQueue, queue: str) -> str:
    """The start of a message, which names the queue whose annotation refuses work for `queue`."""
    above = "" if guard.name == queue else f", an ancestor of {quoted(queue)},"
    return f"queue {quoted(guard.name)}{above}"


def _other_queue_advice(guard: CachedQueue, cluster: Cluster) -> str:
    """The end of a message, which suggests another queue. Empty if it is root that refuses the work."""
    if not cluster.children(guard.name):
        return ", or use another queue"
    return "" if guard.name == ROOT_QUEUE else ", or use a queue outside it"


@rule("queue-access", ENFORCE, reads=[QUEUES], blocks=Stage.ENTRY)
def access(request: Request[Work], cluster: Cluster) -> Findings:
    """Work from a namespace that the Queue's allowed-namespaces doesn't list.

    An administrator has reserved the queue, or one of its ancestors, with the annotation
    `vc-admission/allowed-namespaces`. Use another queue, or ask to be listed. The rule also checks that
    annotation on a Queue.
    """
    namespace = request.namespace
    for guard in _guards(request, cluster):
        if is_barred(namespace, guard) and _is_new_work(request, cluster):
            queue = queue_of(request, cluster)
            if shows_all_names(cluster):
                takes, note = f"takes work from {listed(guard.allowed_namespaces)} only, not", ""
                named = _queue_phrase(guard, queue)
            else:
                takes, note = "takes no work", "`kubectl describe queues` shows who may use it"
                named = (
                    f"queue {quoted(queue)}"
                    if queue == request.obj.spec.queue
                    else "the queue that this goes to"
                )
            problem = f"{named} {takes} from {quoted(namespace)}"
            way_out = f"ask its administrator{_other_queue_advice(guard, cluster)}"
            yield Finding(
                "spec.queue", problem, way_out, note, about_queues(), fault=f"barred from {guard.name}"
            )


@rule(
    "queue-max-jobs",
    ENFORCE,
    reads=[QUEUES, JOBS, POD_GROUPS],
    best_effort=True,
    new_work_only=True,
)
def max_jobs(request: Request[Work], cluster: Cluster) -> Findings:
    """Work for a Queue that has reached its max-jobs.

    An administrator has capped the unfinished work in the queue, or in one of its ancestors, with the
    annotation `vc-admission/max-jobs`. Wait for some to end, or use another queue. A new JobFlow, CronJob or
    RayJob is judged once, and what is then made for it always passes. The rule also checks that annotation on
    a Queue.
    """
    if all(guard.max_jobs is None for guard in _guards(request, cluster)):
        return
    if _is_new_work(request, cluster) and not _was_judged_with_its_owner(request, cluster):
        # Anyone can name a ReplicaSet as owner, so each revision counts when a user creates the PodGroup.
        revisions = revisions_beside(_as_group(request), cluster) if request.obj.KIND == "PodGroup" else 0
        queue = queue_of(request, cluster)
        yield from cap_findings(queue, "spec.queue", submission(request), cluster, max(0, revisions - 1))


def _was_judged_with_its_owner(request: Request[Work], cluster: Cluster) -> bool:
    if request.obj.KIND == "PodGroup":
        return belongs_to_ray_job(_as_group(request), cluster)
    # The controller creates Jobs only for JobFlows and CronJobs, and drops one that is refused.
    return is_controller(request.user, cluster)


def cap_findings(queue: str, path: str, own: Submission, cluster: Cluster, uncounted: int = 0) -> Findings:
    """A finding at `path` for the queue, and for each ancestor, that has no room for one more submission.

    `own` is that submission, in case it is counted already. `uncounted` are others that the totals lack.
    """
    for guard in cluster.guards_of(queue):
        if guard.max_jobs is None:
            continue
        unfinished = cluster.ledger.unfinished_within(guard.name, besides=own) + uncounted
        if unfinished >= guard.max_jobs:
            way_out = _make_room_advice(unfinished, guard.max_jobs)
            yield Finding(
                path,
                f"{_queue_phrase(guard, queue)} has {submissions(unfinished)}, and takes {guard.max_jobs}",
                f"{way_out}{_other_queue_advice(guard, cluster)}",
                subject=about_queues(guard.name, queue),
                fault=f"{guard.name} is full",
                is_provisional=unfinished - cluster.ledger.unseen_within(guard.name, own) < guard.max_jobs,
            )


def _make_room_advice(unfinished: int, cap: int) -> str:
    """The advice on how to get below a queue's max-jobs."""
    if cap == 0:
        return "ask to raise that"
    return f"wait for {'one' if unfinished == cap else unfinished - cap + 1} to end, ask to raise that"


def expected(own: Submission, queue: str, namespace: str, cluster: Cluster) -> Iterator[AdmittedWork]:
    """What will be made for an admitted JobFlow or RayJob, if a cap has to count it."""
    if any(guard.max_jobs is not None for guard in cluster.guards_of(queue)):
        yield AdmittedWork(own, namespace, queue)


def tally(request: Request[Work], cluster: Cluster) -> Iterator[AdmittedWork]:
    """The admitted work itself, if a limit or a quota has to count it before the watch shows it."""
    under_quota = bool(cluster.quotas.by("namespace", request.namespace))
    counted = under_quota or any(guard.max_jobs is not None for guard in _guards(request, cluster))
    annotations = request.obj.metadata.annotations
    is_held = request.obj.KIND == "Job" and HELD in annotations
    if (counted or is_held) and _is_new_work(request, cluster):
        gang = gang_of(request, cluster) if under_quota else None
        demand = gang.demand if isinstance(gang, JobGang) else {}
        if sum(map(len, demand.values())) > MAX_JOB_PARTS:
            demand = {}
        uid, queue = request.obj.metadata.uid, queue_of(request, cluster)
        origin = Origin(queue, request.namespace, annotations.get(SUBMITTED_BY, "")) if is_held else None
        yield AdmittedWork(submission(request), request.namespace, queue, uid, demand, origin)
