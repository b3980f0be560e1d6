"""Rules for valid Jobs that can never start or never succeed, and for scale-ups that split a gang."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rule import WARN, rule
from admission.rules.job.defaults import task_minimum
from admission.rules.job.model import Job, JobSpec, Task


@rule("job-cannot-finish", WARN, added=True)
def cannot_finish(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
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
    if not any(task.depends_on for task in spec.tasks):
        return
    if (free := highest_minimum(spec)) < spec.min_available <= spec.replicas:
        # 0 is no way out: it counts as unset, and becomes the sum of the tasks' minimums.
        yield Finding(
            "spec.minAvailable",
            f"the gang needs {spec.min_available} pods, but dependsOn holds back all but {free} until those"
            f" run, so none is scheduled; use {'1' if free == 1 else f'1 to {free}'}",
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


@rule("job-partial-gang", WARN, added=True)
def partial_gang(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """A scale-up that turns a whole gang into a partial one.

    A minimum never moves by itself, so the Job may now run with only some of its pods. To keep the gang
    whole, raise `minAvailable` together with the replicas.
    """
    assert request.old is not None
    spec, old = request.obj.spec, request.old.spec
    if old.replicas == old.min_available == spec.min_available < (whole := highest_minimum(spec)):
        yield Finding(
            "spec.minAvailable",
            f"stays {spec.min_available} while the replicas grow to {spec.replicas}, so the Job may run with"
            f" only some of its pods; to keep a whole gang, write minAvailable: {whole}",
        )
    awaited = {name for task in spec.tasks if task.depends_on for name in task.depends_on.name}
    for index, (task, was) in enumerate(zip(spec.tasks, old.tasks, strict=False)):
        was_whole = was.replicas == was.min_available == task.min_available
        if task.name in awaited and was_whole and was.replicas < task.replicas:
            yield Finding(
                f"spec.tasks[{index}].minAvailable",
                f"stays {was.replicas} while the replicas grow to {task.replicas}, so tasks that depend"
                f" on this one may start early; to wait for all, write minAvailable: {task.replicas}",
            )
