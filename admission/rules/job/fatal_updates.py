"""The rule for updates after which the API server would refuse a Job's next pods.

A new Job only gets a warning for the same faults, since it has nothing to lose and what it lacks may be on
its way. But when the controller can't create one pod of a Job, it terminates the whole Job.
"""

import dataclasses

from msgspec.structs import replace

from admission.cluster import LIMIT_RANGES, PRIORITY_CLASSES, QUOTAS, RUNTIME_CLASSES, Cluster
from admission.cluster.namespaces import CachedQuota
from admission.cluster.work import JOB_ENDS
from admission.engine import ENFORCE, OFF, Check, Request, rule
from admission.findings import Finding, Findings
from admission.kube.quantity import add_to, figure, show
from admission.kube.scopes import covers
from admission.rules.capacity.gang import JobGang, gang_before, gang_of
from admission.rules.capacity.quotas import quota_in_words
from admission.rules.job import namespace_limits, references
from admission.volcano.job import Job
from admission.volcano.pods import priority_class_of

_ENDS_THE_JOB = "ends the Job"
_ENDING = (*JOB_ENDS, "Completing", "Terminating")
# The phases in which a Job may have no pods for long.
_WAITING = ("Pending", "Aborting", "Aborted")


@rule(
    "job-update-fatal",
    ENFORCE,
    reads=[QUOTAS, LIMIT_RANGES],
    consults=[RUNTIME_CLASSES, PRIORITY_CLASSES],
    best_effort=True,
)
def over_quota(request: Request[Job], cluster: Cluster) -> Findings:
    """An update that gives an unfinished Job pods which the API server would refuse.

    The controller terminates a Job, with its running pods, when it can't create one of them. That covers
    more replicas than a quota has room for, a priority class that doesn't exist, and more pods of a task that
    lacks its account or class, or breaks a LimitRange or Pod Security. Mend that first, or leave the Job as
    it is.
    """
    assert request.old is not None
    if request.old.status.state.phase not in _ENDING:
        for quota in tuple(cluster.quotas.by("namespace", request.namespace)):
            yield from _against_quota(request, quota, cluster)


def _against_quota(request: Request[Job], quota: CachedQuota, cluster: Cluster) -> Findings:
    gang, before = gang_of(request, cluster), gang_before(request, cluster)
    assert request.old is not None
    assert isinstance(gang, JobGang)
    assert isinstance(before, JobGang)
    # A task that shrinks frees nothing in time: the controller makes the new pods before it deletes any.
    added: dict[str, int] = {}
    path = ""
    for index, ((count, usage), (had, old_usage)) in enumerate(zip(gang.pods, before.pods, strict=False)):
        # Another priority class can bring a task's next pods under this quota.
        charged = had if covers(quota.scopes, old_usage.traits) else 0
        if count <= charged or not covers(quota.scopes, usage.traits):
            continue
        add_to(added, usage.amounts, count - charged)
        field = f"spec.tasks[{index}].replicas" if count > had else "spec.priorityClassName"
        path = path or field
        if demanded := [limit.name for limit in quota.limits if limit.key in usage.unset]:
            problem = f"{quota_in_words(quota, cluster)} refuses pods unless every container sets"
            yield _fatal(Finding(field, f"{problem} {' and '.join(demanded)}", "keep the old value"))
    status, whole = request.old.status, gang.all_within(quota.scopes)
    # A Job without pods can wait for room, as a new one can.
    waits = status.state.phase in _WAITING and not (status.pending or status.running)
    for limit in quota.limits:
        more = added.get(limit.key, 0)
        if more and (whole[limit.key] > limit.hard or (not waits and limit.used + more > limit.hard)):
            left = max(0, limit.hard - max(limit.used, whole[limit.key] - more))
            problem = (
                f"its new pods need {figure(limit.name, more)}, and {quota_in_words(quota, cluster)} has"
                f" {show(left)} of its {show(limit.hard)} left"
            )
            yield _fatal(Finding(path, problem, "ask for less, or have the quota raised first"))
            return


def _fatal(found: Finding) -> Finding:
    problem = f"Volcano would terminate the Job after this update: {found.problem}"
    return replace(found, problem=problem, fault=_ENDS_THE_JOB)


def _with_new_pods_only(request: Request[Job], cluster: Cluster, *, by_class: bool) -> Request[Job] | None:
    """A Job of only the pods that the update adds, and if `by_class` of those whose class it changes too."""
    assert request.old is not None
    spec, old, release = request.obj.spec, request.old.spec, cluster.settings.volcano
    tasks = []
    for task, was in zip(spec.tasks, old.tasks, strict=False):
        changes = by_class and priority_class_of(task, spec, release) != priority_class_of(was, old, release)
        tasks.append(replace(task, replicas=task.replicas if changes else task.replicas - was.replicas))
    if request.old.status.state.phase in _ENDING or all(task.replicas <= 0 for task in tasks):
        return None
    # The Job's claims are made once, and not for each pod.
    job = replace(request.obj, spec=replace(spec, tasks=tuple(tasks), volumes=()))
    return Request(job, None, request.namespace, request.user)


def _on_new_pods(check: Check[Job], *, by_class: bool = False) -> Check[Job]:
    """A check of a Job's pods as one of this rule, which sees only the pods that an update brings."""

    def find(request: Request[Job], cluster: Cluster) -> Findings:
        if (job := _with_new_pods_only(request, cluster, by_class=by_class)) is not None:
            found = check.find(job, cluster)
            yield from (_fatal(each) for each in found if not each.advisory)

    return Check(over_quota.rule, find, check.reads, best_effort=True)


CHECKS = (
    over_quota,
    _on_new_pods(references.priority_class, by_class=True),
    *map(_on_new_pods, (references.runtime_class, references.service_account, namespace_limits.limit_range)),
    # A cluster can exempt pods from Pod Security. Turning that rule off is how an operator says so.
    dataclasses.replace(
        _on_new_pods(namespace_limits.security),
        applies=lambda settings: namespace_limits.security.rule.mode_under(settings) is not OFF,
    ),
)


def unless_fatal(*checks: Check[Job]) -> list[Check[Job]]:
    """The checks, with their warnings left out beside a finding of this rule, which says the same."""

    def quieted(check: Check[Job]) -> Check[Job]:
        def find(request: Request[Job], cluster: Cluster) -> Findings:
            found = check.find(request, cluster)
            return (replace(each, repeats=(*each.repeats, _ENDS_THE_JOB)) for each in found)

        return dataclasses.replace(check, find=find)

    return [quieted(check) for check in checks]
