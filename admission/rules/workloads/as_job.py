"""Runs a Job's checks on a workload: its plan becomes a Job, and the findings go back to its own fields."""

import re
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from admission.cluster import QUEUES, Cluster
from admission.engine import Check, Request
from admission.findings import Findings
from admission.kube.decoding import Json
from admission.rules.job.embedded import job_request
from admission.rules.updates import as_before
from admission.rules.workloads.ending import ending_of
from admission.rules.workloads.model import Field, PlanReader, Workload, WorkloadPlan
from admission.volcano.job import Job

_TASK_PATH = re.compile(r"spec\.tasks\[([0-9]+)\](?:\.template(.*))?")


def _any_plan(read: PlanReader, request: Request[Workload], cluster: Cluster) -> WorkloadPlan | None:
    """The workload's plan, whichever scheduler it is for, or None if it has no pods."""
    if read not in request.derived:
        root = Field.root(request.obj)
        plan = read(root, cluster.settings)
        has_pods = any(pods.replicas for pods in plan.pods) and not ending_of(root["status"])
        request.derived[read] = plan if has_pods else None
    found: WorkloadPlan | None = request.derived[read]
    return found


def plan_of(read: PlanReader, request: Request[Workload], cluster: Cluster) -> WorkloadPlan | None:
    """The workload's plan, or None if it has no pods for one of our schedulers."""
    plan = _any_plan(read, request, cluster)
    return plan if plan is not None and _is_ours(plan, request, cluster) else None


def _is_ours(plan: WorkloadPlan, request: Request[Workload], cluster: Cluster) -> bool:
    if plan.scheduler:
        return plan.scheduler in cluster.settings.scheduler_names
    # It depends on a flag of the operator. A user's request comes through a hook that the administrator added
    # to say that the flag is set. `check` and `audit` have no user, and take a queue's name as the sign.
    return bool(request.user or (plan.queue and plan.queue.text))


def needs_no_review(read: PlanReader, request: Request[Workload], cluster: Cluster) -> bool:
    """Whether the workload is not meant for our schedulers, or an update leaves its plan as it was."""
    plan = _any_plan(read, request, cluster)
    if plan is None or not (_is_ours(plan, request, cluster) or plan.ignored_queue):
        return True
    return request.old is not None and plan == _any_plan(read, as_before(request), cluster)


def on_workload(read: PlanReader, job_check: Check[Job]) -> Check[Workload]:
    """A Job's check as a workload's. It keeps its rule, but only warns and never waits for a first list."""
    return job_check.with_find(partial(_findings, read, job_check), best_effort=True)


def on_plan(
    read: PlanReader, plan_check: Check[WorkloadPlan], *, for_any_scheduler: bool = False
) -> Check[Workload]:
    """A check of a plan as a workload's."""
    plan_in = partial(_any_plan if for_any_scheduler else plan_of, read)

    def find(request: Request[Workload], cluster: Cluster) -> Findings:
        if (plan := plan_in(request, cluster)) is not None:
            old = None if request.old is None else plan_in(as_before(request), cluster)
            yield from plan_check.find(Request(plan, old, request.namespace, request.user), cluster)

    return plan_check.with_find(find)


def unless_queue_stays(read: PlanReader, check: Check[Workload]) -> Check[Workload]:
    """The check for updates. One that reads Queues is left out if the edit names a queue in vain."""

    def find(request: Request[Workload], cluster: Cluster) -> Findings:
        new, old = (plan_of(read, each, cluster) for each in (request, as_before(request)))
        if not (new and old and new.keeps_queue and new.queue != old.queue):
            yield from check.find(request, cluster)

    return check.with_find(find) if QUEUES in check.reads else check


def _findings(
    read: PlanReader, job_check: Check[Job], request: Request[Workload], cluster: Cluster
) -> Findings:
    plan = plan_of(read, request, cluster)
    if plan is None or (plan.queue is None and QUEUES in job_check.reads):
        return
    if job_check.new_work_only and plan.counted_with_owner:
        return
    if (job := _job(plan, request, cluster)) is not None:
        for finding in job_check.find(job, cluster):
            yield replace(finding, path=_own_path(finding.path, plan), advisory=True)


def job_spec_of(plan: WorkloadPlan) -> Json:
    """The spec of the Volcano Job that asks for the same."""
    return {
        "queue": plan.queue.text if plan.queue else "",
        "minAvailable": max(1, min(plan.gang, sum(pods.replicas for pods in plan.pods))),
        "priorityClassName": plan.priority_class,
        "networkTopology": plan.topology.value,
        "tasks": [
            {"replicas": pods.replicas, "minAvailable": pods.minimum, "template": pods.template.mapping}
            for pods in plan.pods
        ],
    }


def _job(plan: WorkloadPlan, request: Request[Workload], cluster: Cluster) -> Request[Job] | None:
    """The Job that asks for the same, or None if a template is malformed, which is not ours to report."""
    if _job not in request.derived:
        request.derived[_job] = None
        with suppress(msgspec.ValidationError, RecursionError):
            made = job_request(request, Field(request.obj.metadata.name).text, job_spec_of(plan), cluster)
            request.derived[_job] = replace(made, is_for_workload=True)
    job: Request[Job] | None = request.derived[_job]
    return job


def _own_path(job_path: str, plan: WorkloadPlan) -> str:
    """The workload's field that a field of its Job came from."""
    if in_task := _TASK_PATH.match(job_path):
        pods = plan.pods[int(in_task[1])]
        return pods.template.path + ((in_task[2] or "") if pods.as_written else "")
    if job_path.startswith("spec.networkTopology"):
        return plan.topology.path
    return plan.queue.path if plan.queue and job_path == "spec.queue" else plan.gang_path
