"""Jobs that are valid, yet can never start or never succeed."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rules.job.model import Job, JobSpec, Task


def cannot_finish(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec.min_success is not None and spec.min_success > spec.replicas and not _completes_by_policy(spec):
        yield Finding(
            "spec.minSuccess",
            f"{spec.min_success} is more than the tasks' {spec.replicas} replicas, so the Job fails even if"
            " every pod succeeds",
        )
    if not any(task.depends_on for task in spec.tasks):
        return
    # Nothing waits for a task whose minimum is 0.
    awaited = {task.name for task in spec.tasks if _minimum(task) > 0}
    free = sum([task.replicas for task in spec.tasks if not _is_held_back(task, awaited)])
    if 0 < free < spec.min_available <= spec.replicas:
        yield Finding(
            "spec.minAvailable",
            f"the gang needs {spec.min_available} pods, but dependsOn holds back all but {free} until those"
            f" run, so none is scheduled; use {free} or less",
        )


def _completes_by_policy(spec: JobSpec) -> bool:
    lists = (spec.policies, *(task.policies for task in spec.tasks))
    return any(policy.action == "CompleteJob" for policies in lists for policy in policies)


def _minimum(task: Task) -> int:
    return task.replicas if task.min_available is None else task.min_available


def _is_held_back(task: Task, awaited: set[str]) -> bool:
    if task.depends_on is None or not task.depends_on.name:
        return False
    waits = [name in awaited for name in task.depends_on.name]
    return all(waits) if task.depends_on.iteration == "any" else any(waits)
