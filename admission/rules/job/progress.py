"""Rules for valid Jobs that can never start or never succeed."""

from admission.cluster import Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Stage
from admission.rules.job.defaults import task_minimum
from admission.volcano.job import Job, JobSpec, Task


@rule("job-cannot-finish", WARN)
def cannot_finish(request: Request[Job], cluster: Cluster) -> Findings:
    """A minSuccess above the total, or a gang that dependsOn holds back.

    The first fails even if every pod succeeds, and the second never starts. Lower `minSuccess` to the
    replicas, or `minAvailable` to the pods that wait for no other task.
    """
    spec = request.obj.spec
    if spec.min_success is not None and spec.min_success > spec.replicas and not _completes_by_policy(spec):
        yield Finding(
            "spec.minSuccess",
            f"{spec.min_success} is more than the tasks' {spec.replicas} replicas, so the Job fails even if"
            " every pod succeeds",
            fault="above the replicas",
        )


@cannot_finish.also(blocks=Stage.PODS)
def cannot_start(request: Request[Job], cluster: Cluster) -> Findings:
    """A minimum above the pods that wait for no other task."""
    spec = request.obj.spec
    if not any(task.depends_on for task in spec.tasks):
        return
    if (free := highest_minimum(spec)) < spec.min_available <= spec.replicas:
        # 0 is no way out: it counts as unset, and becomes the sum of the tasks' minimums.
        yield Finding(
            "spec.minAvailable",
            f"the gang needs {spec.min_available} pods, but dependsOn holds back all but {free} until those"
            " run, so none is scheduled",
            f"use {'1' if free == 1 else f'1 to {free}'}",
            fault="held back by dependsOn",
        )


def highest_minimum(spec: JobSpec) -> int:
    """The highest `minAvailable` with which the Job can start: its pods that wait for no other task."""
    # Nothing waits for a task whose minimum is 0.
    awaited = {task.name for task in spec.tasks if task_minimum(task) > 0}
    return sum([task.replicas for task in spec.tasks if not _is_held_back(task, awaited)]) or spec.replicas


def _completes_by_policy(spec: JobSpec) -> bool:
    lists = (spec.policies, *(task.policies for task in spec.tasks))
    return any(policy.action == "CompleteJob" for policies in lists for policy in policies)


def _is_held_back(task: Task, awaited: set[str]) -> bool:
    if task.depends_on is None or not task.depends_on.name:
        return False
    waits = [name in awaited for name in task.depends_on.name]
    return all(waits) if task.depends_on.iteration == "any" else any(waits)
