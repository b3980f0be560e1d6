"""ResourceQuotas. Volcano admits a Job that is over one, and its pods are refused only later."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.cluster.namespaces import CachedQuota
from admission.findings import Finding, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.scopes import covers
from admission.request import Request
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_before, gang_of, is_jobs_own, submission

_TERMINATED = "pods that don't fit are refused, and if that lasts the controller terminates the Job"


def _quotas(request: Request[Work], cluster: Cluster) -> Iterator[tuple[CachedQuota, Gang]]:
    for quota in cluster.quotas.by("namespace", request.namespace):
        gang = gang_of(request, cluster)
        # Without templates there is no telling whether a scope covers the pods.
        if isinstance(gang, JobGang) or not (quota.scopes or is_jobs_own(request, cluster)):
            yield quota, gang


def _smallest(gang: Gang, quota: CachedQuota) -> Amounts:
    return gang.smallest_within(quota.scopes) if isinstance(gang, JobGang) else gang.smallest


def _whole(gang: Gang, quota: CachedQuota) -> Amounts:
    return gang.all_within(quota.scopes) if isinstance(gang, JobGang) else gang.smallest


def fits_quota(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    for quota, gang in _quotas(request, cluster):
        before = gang_before(request, cluster)
        smallest, had = _smallest(gang, quota), {} if before is None else _smallest(before, quota)
        for limit in quota.limits:
            if (needed := smallest.get(limit.key, 0)) > max(limit.hard, had.get(limit.key, 0)):
                message = (
                    f"{gang.needs} {figure(limit.name, needed)}, and quota {quoted(quota.name)} allows"
                    f" {show(limit.hard)}; ask for less, or have the quota raised"
                )
                # Spark states a minResources that is no lower bound.
                yield Finding(gang.path, message, advisory=not isinstance(gang, JobGang))
        if isinstance(gang, JobGang):
            yield from _unset_values(gang, before, quota)


def _unset_values(gang: JobGang, before: Gang | None, quota: CachedQuota) -> Iterator[Finding]:
    # An update can't change a template, so it brings this in only by giving a task its first pods.
    had_pods = {i for i, (count, _) in enumerate(before.pods) if count} if isinstance(before, JobGang) else ()
    for index, (replicas, usage) in enumerate(gang.pods):
        if index in had_pods or not (replicas and usage.unset and covers(quota.scopes, usage.traits)):
            continue
        if demanded := [limit.name for limit in quota.limits if limit.key in usage.unset]:
            yield Finding(
                f"spec.tasks[{index}].template.spec",
                f"quota {quoted(quota.name)} refuses pods unless every container, init ones too, sets"
                f" {' and '.join(demanded)}",
                advisory=gang.replicas - replicas >= gang.members,
            )


def headroom(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    metadata = request.obj.metadata
    for quota, gang in _quotas(request, cluster):
        # The controller makes such a group for pods that exist, and that the quota has counted already.
        if (
            not isinstance(gang, JobGang)
            and metadata.name.startswith("podgroup-")
            and metadata.owner_references
        ):
            return
        smallest, whole = _smallest(gang, quota), _whole(gang, quota)
        if any(smallest.get(limit.key, 0) > limit.hard for limit in quota.limits):
            continue
        # What an update keeps is among the used or the waiting already.
        before = gang_before(request, cluster)
        held = {} if before is None else _whole(before, quota)
        waiting = cluster.ledger.waiting(
            request.namespace, submission(request) if request.old is None else None
        )
        ahead = [amounts for traits, amounts in waiting.items() if covers(quota.scopes, traits)]
        for limit in quota.limits:
            needed = whole.get(limit.key, 0)
            queued = sum([amounts.get(limit.key, 0) for amounts in ahead])
            if (more := needed - held.get(limit.key, 0)) <= 0 or limit.used + queued + more <= limit.hard:
                continue
            if isinstance(gang, JobGang) and needed > limit.hard:
                yield Finding(
                    "spec.tasks",
                    f"all {gang.replicas} replicas need {figure(limit.name, needed)}, and quota"
                    f" {quoted(quota.name)} allows {show(limit.hard)}; the controller tries to create"
                    " them all, and may terminate the Job when it can't",
                )
            else:
                outcome = _outcome(gang, quota, cluster) if request.old is None else _TERMINATED
                yield Finding(
                    "spec.tasks" if isinstance(gang, JobGang) else gang.path,
                    f"needs {figure(limit.name, more)}, and of the {show(limit.hard)} in quota"
                    f" {quoted(quota.name)}, {show(limit.used)} is used and Jobs are waiting for"
                    f" {show(queued)}; {outcome}",
                )
            break


def _outcome(gang: Gang, quota: CachedQuota, cluster: Cluster) -> str:
    if not isinstance(gang, JobGang):
        return "its pods may be refused until there is room"
    # The plugin sees only the minimum, as it was written. What it misses can still end the Job.
    whole = gang.all_within(quota.scopes)
    if "resourcequota" in cluster.scheduler.gates and all(
        gang.seen_by_quota_plugin.get(limit.key, 0) >= whole.get(limit.key, 0) for limit in quota.limits
    ):
        return "the scheduler's resourcequota plugin should hold it back until there is room"
    return _TERMINATED
