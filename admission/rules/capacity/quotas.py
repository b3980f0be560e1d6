"""ResourceQuotas. Volcano admits a Job that is over one, and its pods are refused only later."""

from collections.abc import Collection

from admission import kinds
from admission.cluster import (
    JOBS,
    LIMIT_RANGES,
    NODES,
    PRIORITY_CLASSES,
    QUEUES,
    QUOTAS,
    RUNTIME_CLASSES,
    SCHEDULER_CONFIGS,
    Cluster,
)
from admission.cluster.disclosure import own_object
from admission.cluster.namespaces import CachedQuota, QuotaLimit
from admission.cluster.work import PLAIN_POD_GROUP
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Stage, Subject
from admission.kube.quantity import figure, show
from admission.kube.scopes import covers
from admission.names import HELD
from admission.rules.capacity.gang import (
    Gang,
    JobGang,
    Work,
    gang_before,
    gang_of,
    is_jobs_own,
    queue_of,
    submission,
)
from admission.volcano.devices import is_reserved_on_nodes
from admission.volcano.pods import WAIT_CONTAINER, WITHOUT_WAIT_CONTAINER

_WAIT_CONTAINER_SETS_NONE = f', and the pytorch plugin\'s "{WAIT_CONTAINER}" sets nothing'
_QUOTAS = Subject(kinds.QUOTA)
_TERMINATED = "pods that don't fit are refused, and if that lasts the controller terminates the Job"


def quota_in_words(quota: CachedQuota, cluster: Cluster) -> str:
    return own_object("quota", quota.name, "kubectl describe quota", cluster)


def _quotas(request: Request[Work], cluster: Cluster) -> Collection[CachedQuota]:
    quotas = cluster.quotas.by("namespace", request.namespace)
    return () if not quotas or is_jobs_own(request, cluster) else tuple(quotas)


@rule(
    "fits-quota",
    WARN,
    reads=[SCHEDULER_CONFIGS, QUOTAS],
    best_effort=True,
    blocks=Stage.PODS,
)
def fits_quota(request: Request[Work], cluster: Cluster) -> Findings:
    """A smallest gang above a ResourceQuota, or without a value that one demands.

    The API server refuses its pods, and the controller then terminates the Job. Ask for less, set the missing
    value in every container, or have the quota raised.
    """
    for quota in _quotas(request, cluster):
        gang, before = gang_of(request, cluster), gang_before(request, cluster)
        smallest, had = (
            gang.smallest_within(quota.scopes),
            {} if before is None else before.smallest_within(quota.scopes),
        )
        for limit in quota.limits:
            if (needed := smallest.get(limit.key, 0)) > max(limit.hard, had.get(limit.key, 0)):
                problem = (
                    f"{gang.needs} {figure(limit.name, needed)}, and {quota_in_words(quota, cluster)}"
                    f" allows {show(limit.hard)}"
                )
                # Spark states a minResources that is no lower bound.
                advisory = not isinstance(gang, JobGang)
                fault = f"{limit.name} above {quota.name}"
                yield Finding(
                    gang.path,
                    problem,
                    "ask for less, or have the quota raised",
                    subject=_QUOTAS,
                    advisory=advisory,
                    fault=fault,
                    excess=needed - limit.hard,
                )
        if isinstance(gang, JobGang):
            yield from _unset_values(gang, before, quota, cluster)


def _unset_values(gang: JobGang, before: Gang | None, quota: CachedQuota, cluster: Cluster) -> Findings:
    """Tasks that lack a value which the quota demands.

    The findings only warn where a LimitRange that we haven't been shown could fill the value in.
    """
    # An update can't change a template, so it brings this in only by giving a task its first pods.
    had_pods = {i for i, (count, _) in enumerate(before.pods) if count} if isinstance(before, JobGang) else ()
    for index, (replicas, usage) in enumerate(gang.pods):
        if index in had_pods or not (replicas and usage.unset and covers(quota.scopes, usage.traits)):
            continue
        if demanded := [limit.name for limit in quota.limits if limit.key in usage.unset]:
            plugins_part = _WAIT_CONTAINER_SETS_NONE if gang.sized[index].has_added_container else ""
            yield Finding(
                f"spec.tasks[{index}].template.spec",
                f"{quota_in_words(quota, cluster)} refuses pods unless every container, init ones too, sets"
                f" {' and '.join(demanded)}{plugins_part}",
                WITHOUT_WAIT_CONTAINER if plugins_part else "",
                subject=_QUOTAS,
                advisory=not cluster.complete or gang.replicas - replicas >= gang.members,
            )


@rule(
    "quota-headroom",
    WARN,
    can_enforce=False,
    reads=[SCHEDULER_CONFIGS, QUOTAS, JOBS],
    consults=[LIMIT_RANGES, RUNTIME_CLASSES, PRIORITY_CLASSES, QUEUES, NODES],
    best_effort=True,
    new_work_only=True,
)
def headroom(request: Request[Work], cluster: Cluster) -> Findings:
    """Work that fits a quota, but not beside what is used and waiting.

    Pods that don't fit are refused, and if that lasts the controller terminates the Job. Submit it when there
    is room, or run the dispatcher, which holds a Job until it fits. Without that, the rule is silent where
    the queue lets too little run at once for the quota to be reached.
    """
    work = request.obj
    # The controller makes such a group for pods that exist, and that the quota has counted already.
    if (
        work.metadata.owner_references
        and work.KIND == "PodGroup"
        and work.metadata.name.startswith(PLAIN_POD_GROUP)
    ):
        return
    is_held = work.KIND == "Job" and bool(cluster.settings.dispatcher) and HELD in work.metadata.annotations
    for quota in _quotas(request, cluster):
        gang, before = gang_of(request, cluster), gang_before(request, cluster)
        whole = gang.all_within(quota.scopes)
        # What an update keeps is among the used or the waiting already.
        held = {} if before is None else before.all_within(quota.scopes)
        besides = submission(request) if before is None else None
        ahead = cluster.ledger.waiting(
            request.namespace, quota.scopes, besides, [each.key for each in quota.limits]
        )
        for limit in quota.limits:
            needed, queued = whole.get(limit.key, 0), ahead.get(limit.key, 0)
            if (more := needed - held.get(limit.key, 0)) <= 0 or limit.used + queued + more <= limit.hard:
                continue
            smallest = gang.smallest_within(quota.scopes)
            if any(smallest.get(each.key, 0) > each.hard for each in quota.limits):
                break
            if isinstance(gang, JobGang) and needed > limit.hard:
                yield Finding(
                    "spec.tasks",
                    f"all {gang.replicas} replicas need {figure(limit.name, needed)}, and"
                    f" {quota_in_words(quota, cluster)} allows {show(limit.hard)}",
                    "the controller tries to create them all, and may terminate the Job when it can't",
                    fault=f"all replicas' {limit.name} above {quota.name}",
                    excess=needed - limit.hard,
                )
            elif (
                request.old is None
                and not is_held
                and _waits_in_queue(request, limit, needed, queued, cluster)
            ):
                continue
            else:
                outcome = _outcome(gang, quota, cluster) if request.old is None else _TERMINATED
                outcome = "it is held until all its pods fit" if is_held else outcome
                unseen = cluster.ledger.unseen_waiting(request.namespace, quota.scopes, besides)
                yield Finding(
                    "spec.tasks" if isinstance(gang, JobGang) else gang.path,
                    f"needs {figure(limit.name, more)}, and of the {show(limit.hard)} in"
                    f" {quota_in_words(quota, cluster)}, {show(limit.used)} is used and Jobs are waiting for"
                    f" {show(queued)}",
                    outcome,
                    # An update is judged on what it adds, which the old object's findings say nothing of.
                    fault=f"no room for {'the' if before is None else 'more'} {limit.name} in {quota.name}",
                    excess=limit.used + queued + more - limit.hard,
                    is_provisional=limit.used + queued - unseen.get(limit.key, 0) + more <= limit.hard,
                )
            break


def _waits_in_queue(
    request: Request[Work], limit: QuotaLimit, needed: int, queued: int, cluster: Cluster
) -> bool:
    """Whether the queue may hold the work back until it fits the quota, so that no pod is refused.

    How much of the quota's use is this queue's is not known, nor the size of the other work in it. So both
    are taken at their most harmless: the queue's work is all in this namespace, and is like this work.
    """
    scheduler, queue = cluster.scheduler, queue_of(request, cluster)
    ahead = limit.used + queued
    if not scheduler.config.queue_gates:
        return False
    for resource, reserved in gang_of(request, cluster).enqueued_as.items():
        for room in (
            scheduler.rooms(queue, resource) if reserved > 0 and is_reserved_on_nodes(resource) else ()
        ):
            # What the quota is charged for a full queue, and for as many such gangs as it admits at once.
            full, at_once = room.left * needed // reserved, room.left // reserved * needed
            has_others = cluster.ledger.unfinished_within(room.queue, submission(request)) > 0
            outside = max(limit.used - full, 0) if has_others else ahead
            if ahead - outside + needed > full and outside + at_once <= limit.hard:
                return True
    return False


def _outcome(gang: Gang, quota: CachedQuota, cluster: Cluster) -> str:
    if not isinstance(gang, JobGang):
        return "its pods may be refused until there is room"
    if not cluster.scheduler.config.is_known:
        return f"unless the scheduler holds it back, {_TERMINATED}"
    # The resourcequota plugin counts only the minimum, without defaults. The rest can still end the Job.
    whole = gang.all_within(quota.scopes)
    if "resourcequota" in cluster.scheduler.config.gates and all(
        gang.seen_by_quota_plugin.get(limit.key, 0) >= whole.get(limit.key, 0) for limit in quota.limits
    ):
        return "the scheduler's resourcequota plugin should hold it back until there is room"
    return _TERMINATED
