"""Our annotations on a Job: who submitted it, and whether it has yet to get its turn.

The controller copies both to the Job's PodGroup, which is parked if it has the second. The dispatcher removes
that before it lets the Job start, so the PodGroup that a restart makes is never parked.
"""

from typing import Any

from admission import kinds
from admission.cluster import (
    CRON_JOB_STAMPS,
    JOB_FLOW_STAMPS,
    JOBS,
    NAMESPACES,
    POD_GROUPS,
    QUEUES,
    QUOTAS,
    Cache,
    Cluster,
)
from admission.cluster.references import CachedStamp
from admission.cluster.slots import Origin, needs_a_turn, slots_for
from admission.engine import WARN, Operation, Request, rule
from admission.findings import Finding, Findings, about_queues
from admission.kube.objects import micro_timestamp
from admission.names import HELD, SUBMITTED_BY
from admission.rules.accounts import is_controller
from admission.rules.job import defaults, restoring
from admission.rules.job.defaults import JobDraft
from admission.rules.stamps import annotating, stamp
from admission.settings import Settings
from admission.volcano.job import Job


def caches_read(settings: Settings) -> tuple[Cache[Any], ...]:
    """The caches that the patch for a new Job needs. An owner's is watched only if its own path is served."""
    return (QUEUES, NAMESPACES, QUOTAS) if settings.dispatcher else ()


def on_create(request: Request[JobDraft], cluster: Cluster) -> list[Operation]:
    """The whole patch for a create: the defaults, and then the annotations."""
    wanted, settings = stamp(request, cluster), cluster.settings
    if wanted and (owner := _owner(request, cluster)[1]) is not None and owner.user:
        wanted[SUBMITTED_BY] = owner.user
    if settings.dispatcher:
        queue = cluster.queue_for(request.namespace, request.obj.spec.queue if request.obj.spec else "")
        is_held = not settings.cannot_hold and needs_a_turn(queue, request.namespace, cluster)
        wanted[HELD] = micro_timestamp(cluster.now()) if is_held else None
    return [*defaults.defaults(request, cluster), *annotating(request.obj, wanted)]


def on_update(request: Request[JobDraft], cluster: Cluster) -> list[Operation]:
    """The whole patch for an update, which puts back what it drops or changes."""
    assert request.old is not None
    wanted = stamp(request, cluster)
    if cluster.settings.dispatcher not in ("", request.user):
        wanted[HELD] = request.old.annotations.get(HELD)
    return [*restoring.restore(request, cluster), *annotating(request.obj, wanted)]


def _owner(request: Request[JobDraft], cluster: Cluster) -> tuple[Cache[Any] | None, CachedStamp | None]:
    """For a Job that the controller makes for a JobFlow or a CronJob: their cache, and the owner in it."""
    references = request.obj.metadata.owner_references
    for owner in references if isinstance(references, list) and is_controller(request.user, cluster) else ():
        for cache, stamps in ((JOB_FLOW_STAMPS, cluster.job_flows), (CRON_JOB_STAMPS, cluster.cron_jobs)):
            if isinstance(owner, dict) and owner.get("kind") == cache.kind.kind:
                found = stamps.get(f"{request.namespace}/{owner.get('name')}")
                return cache, found if found is not None and found.uid == owner.get("uid") else None
    return None, None


def awaited(request: Request[JobDraft], cluster: Cluster) -> tuple[Cache[Any], ...]:
    """The cache that lacks an object on which a new Job's annotations depend, if one does."""
    if request.old is not None:
        return ()
    cache, owner = _owner(request, cluster)
    if cache is not None and owner is None:
        return (cache,)
    if not cluster.settings.dispatcher:
        return ()
    if cluster.namespaces.get(request.namespace) is None:
        return (NAMESPACES,)
    queue = cluster.queue_for(request.namespace, request.obj.spec.queue if request.obj.spec else "")
    return (QUEUES,) if cluster.queues.get(queue) is None else ()


@rule(
    "job-held",
    WARN,
    can_enforce=False,
    reads=[QUEUES, JOBS, POD_GROUPS],
    best_effort=True,
    new_work_only=True,
    applies=lambda settings: bool(settings.dispatcher),
)
def held(request: Request[Job], cluster: Cluster) -> Findings:
    """A Job over a Queue's limit on running work, which is held until its turn comes.

    It is accepted, has no pods meanwhile, and starts by itself. The limits are the Queue's annotations
    `vc-admission/max-running-jobs`, and the same with `-per-user` or `-per-namespace`.
    """
    annotations, namespace = request.obj.metadata.annotations, request.namespace
    if HELD not in annotations:
        return
    queue = cluster.queue_for(namespace, request.obj.spec.queue)
    origin, own = Origin(queue, namespace, annotations.get(SUBMITTED_BY, "")), request.obj.metadata.name
    # Other held Jobs may wait for a limit that this one is not under.
    ahead = cluster.ledger.held_like(origin, besides=(kinds.JOB.kind, f"{namespace}/{own}"))
    for slots in slots_for(origin, cluster):
        if (taken := cluster.ledger.slots.taken(slots)) + ahead >= slots.limit:
            yield Finding(
                "spec.queue",
                f"it is held until its turn comes, as {slots}, and {taken + ahead:,} run or are ahead of it",
                note="`kubectl vc-admission jobs` shows its place in line",
                subject=about_queues(slots.queue, queue),
            )
            return
