"""Parks a held Job's PodGroup in a queue that doesn't exist, from which only the dispatcher can move it.

The scheduler passes such a PodGroup by, so it stays Pending, and the controller makes no pod for it.
"""

import re

from admission.cluster import JOBS, QUEUES, Cluster
from admission.cluster.slots import is_limited
from admission.cluster.work import PLAIN_POD_GROUP, job_key_of
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, about_queues, quoted
from admission.names import HELD, PARKING_QUEUE
from admission.rules.accounts import is_controller
from admission.rules.capacity.ownership import is_from_controller_for_job
from admission.volcano.podgroup import PodGroup, PodGroupDraft

_ENDS_IN_UID = re.compile(r".+-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def must_park(request: Request[PodGroupDraft], cluster: Cluster) -> bool:
    """Whether a new PodGroup is that of a Job which has yet to get its turn."""
    metadata, settings = request.obj.metadata, cluster.settings
    if not settings.dispatcher or settings.cannot_hold or cluster.queues.get(PARKING_QUEUE) is not None:
        return False
    key = f"{request.namespace}/{metadata.name}"
    if cluster.ledger.has_slipped_in(key):
        return False
    if is_from_controller_for_job(metadata, request.user, cluster):
        # The controller's copy of the Job is newer than any pod that it has made. Our cache need not be.
        return HELD in metadata.annotations
    # Whoever else makes a PodGroup under this name, the controller takes it for the Job's.
    job = cluster.jobs.get(job_key_of(key))
    return job is not None and job.group_key == key and job.is_held


def job_may_be_unseen(request: Request[PodGroupDraft], cluster: Cluster) -> bool:
    """Whether a new PodGroup has the name of a Job's, and only the cache of Jobs can tell if that is held."""
    metadata = request.obj.metadata
    if not cluster.settings.dispatcher or is_from_controller_for_job(metadata, request.user, cluster):
        return False
    job = cluster.jobs.get(job_key_of(f"{request.namespace}/{metadata.name}"))
    is_unseen = job is None or not metadata.name.endswith(job.uid)
    # Most of these are for plain pods, and only a Job that is called "podgroup" could share such a name.
    is_plain = is_controller(request.user, cluster) and metadata.name.startswith(PLAIN_POD_GROUP)
    return (
        is_unseen
        and bool(_ENDS_IN_UID.fullmatch(metadata.name))
        and (not is_plain or HELD in metadata.annotations)
    )


@rule(
    "held-work",
    ENFORCE,
    reads=[QUEUES],
    consults=[JOBS],
    new_work_only=True,
    applies=lambda settings: bool(settings.dispatcher),
)
def held_work(request: Request[PodGroup], cluster: Cluster) -> Findings:
    """A write to a PodGroup that would let held work start, or bring work in past a Queue's running limits.

    Only the dispatcher releases a held Job, and a PodGroup that is moved would not wait for a slot. Leave its
    queue and its phase alone. To use a queue that has limits, submit the work to it.
    """
    group, old = request.obj, request.old
    if request.user == cluster.settings.dispatcher:
        return
    is_held = (old or group).queue == PARKING_QUEUE
    if is_held and group.status.phase not in ("", "Pending", old.status.phase if old else ""):
        yield Finding("status.phase", "its Job is held, so it stays Pending", "leave the phase out")
    before = old.queue if old is not None else _queue_of_its_job(request, cluster)
    if before in ("", group.queue):
        return
    if old is not None and PARKING_QUEUE in (before, group.queue):
        yield Finding("spec.queue", "only the dispatcher holds and releases work", f"write {quoted(before)}")
    elif is_limited(group.queue, cluster) and not is_held:
        problem = f"queue {quoted(group.queue)} limits the work that runs, so none can be moved into it"
        yield Finding(
            "spec.queue", problem, f"write {quoted(before)}", subject=about_queues(group.queue, before)
        )


def _queue_of_its_job(request: Request[PodGroup], cluster: Cluster) -> str:
    """For a PodGroup that someone makes in the controller's place, its Job's queue. Otherwise empty."""
    key = f"{request.namespace}/{request.obj.metadata.name}"
    job = cluster.jobs.get(job_key_of(key))
    if job is None or job.group_key != key or is_controller(request.user, cluster):
        return ""
    return cluster.queue_for(job.namespace, job.queue)
