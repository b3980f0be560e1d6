"""The rule for the names of a Job and of its tasks."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, Stage, quoted
from admission.kube import names
from admission.volcano.job import Job


@rule("job-names", ENFORCE, added=False, blocks=Stage.PODS)
def task_names(request: Request[Job], cluster: Cluster) -> Findings:
    """No task, two tasks with one name, or a name that pods can't carry.

    Pods are named `<job>-<task>-<index>`, and carry both names as labels. Give each task a short name of its
    own, of lower-case letters, digits and '-'.
    """
    job, tasks = request.obj.metadata.name, request.obj.spec.tasks
    job_is_valid = names.is_qualified_name(job)
    if not job_is_valid:
        yield Finding("metadata.name", f"{quoted(job)} must be {names.LABEL_VALUE}")
    if not tasks:
        yield Finding("spec.tasks", "there is no task", "add at least one")
    first_use: dict[str, int] = {}
    prefix = job.rpartition("/")[2]
    for index, task in enumerate(tasks):
        if (first := first_use.setdefault(task.name, index)) != index:
            problem = f"{quoted(task.name)} is also the name of spec.tasks[{first}]"
            yield Finding(_path(index), problem, "rename one", fault=f"repeats {task.name}")
        elif task.name and not names.is_dns_label(task.name):
            yield Finding(_path(index), f"{quoted(task.name)} must be {names.DNS_LABEL}")
        elif job_is_valid and len(pod := f"{prefix}-{task.name}-{index}") > 63:
            # Volcano checks the length with the task's index, although pods are numbered by replica.
            problem = f"pod names like {quoted(pod)} are over 63 characters"
            yield Finding(
                _path(index),
                problem,
                "shorten the Job's or task's name",
                fault="too long",
                excess=len(pod) - 63,
            )


def _path(index: int) -> str:
    return f"spec.tasks[{index}].name"
