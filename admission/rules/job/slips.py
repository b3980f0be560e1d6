"""Slips in a Job that Volcano admits without a word: a mistyped scheduler, no pods, an ignored setting."""

import re
from difflib import SequenceMatcher

from admission.cluster import DEFAULT_QUEUE, QUEUE_NAME, Cluster
from admission.cluster.disclosure import routed_queue
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, Stage, key_path, quoted
from admission.rules.job.defaults import task_minimum
from admission.volcano.job import Job

# A scheduler's name, and the suffix that tells it from its siblings, as in `volcano-gpu` or `volcano2`.
_STEM_AND_SUFFIX = re.compile(r"([^-_.0-9]*)(.*)", re.DOTALL)
# One wrong, missing, extra or swapped letter in `volcano` stays above this.
_MIN_SIMILARITY = 0.85


@rule("job-scheduler-name", WARN, blocks=Stage.PODS)
def scheduler_name(request: Request[Job], cluster: Cluster) -> Findings:
    """A schedulerName that is a near miss of ours.

    No scheduler takes the pods, so they stay Pending. Correct the name. If such a Volcano scheduler does
    exist, add it to `--scheduler-name`. Any other scheduler's name passes.
    """
    spec, ours = request.obj.spec, cluster.settings.scheduler_names
    named = {
        f"spec.tasks[{index}].template.spec.schedulerName": name
        for index, task in enumerate(spec.tasks)
        if (name := task.template.spec.scheduler_name)
    }
    # A template's own scheduler wins over the Job's.
    if len(named) < len(spec.tasks):
        named["spec.schedulerName"] = spec.scheduler_name
    for path, name in named.items():
        if name not in ours and (meant := next((our for our in ours if _is_near(name, our)), None)):
            problem = f"unless a scheduler is named {quoted(name)}, nothing will place the pods"
            yield Finding(path, problem, f"did you mean {quoted(meant)}?")


def _is_near(name: str, ours: str) -> bool:
    # `volcano-scheduler` is the name of the scheduler's Deployment, which it doesn't answer to.
    name, ours = name.strip().lower(), ours.lower()
    if name in (ours, f"{ours}-scheduler"):
        return True
    if abs(len(name) - len(ours)) > 1:
        return False
    (stem, suffix), (our_stem, our_suffix) = (_STEM_AND_SUFFIX.findall(text)[0] for text in (name, ours))
    return suffix == our_suffix and SequenceMatcher(None, stem, our_stem).ratio() >= _MIN_SIMILARITY


@rule("job-no-pods", WARN, new_work_only=True)
def no_pods(request: Request[Job], cluster: Cluster) -> Findings:
    """A new Job whose tasks all have 0 replicas.

    `replicas` defaults to 0, so the Job gets no pod and never ends, unless it is scaled up. Give a task 1 or
    more.
    """
    tasks = request.obj.spec.tasks
    if tasks and not any(task.replicas for task in tasks):
        problem = "is 0 or left out in every task, so the Job has no pod and never ends"
        yield Finding("spec.tasks[0].replicas", problem, "use 1 or more")


@rule("job-ignored-setting", WARN)
def ignored_queue(request: Request[Job], cluster: Cluster) -> Findings:
    """A queue annotation, or a task's minAvailable, that Volcano ignores.

    A Job's queue is `spec.queue`, whatever its annotations say. The scheduler holds tasks to their minimums
    only if the Job's `minAvailable` is at least their sum, so raise it to that.
    """
    job = request.obj
    if job.spec.queue != DEFAULT_QUEUE:
        return
    owner, named = "", job.metadata.annotations.get(QUEUE_NAME)
    for index, task in enumerate(job.spec.tasks):
        if not named and (named := task.template.metadata.annotations.get(QUEUE_NAME)):
            owner = f"spec.tasks[{index}].template."
    if named and named != (used := cluster.queue_for(request.namespace, DEFAULT_QUEUE)):
        yield Finding(
            key_path(f"{owner}metadata.annotations", QUEUE_NAME),
            f"a Job ignores this, and runs in {routed_queue(used, request.namespace, cluster)}",
            f"write spec.queue: {quoted(named)}",
            fault=f"ignores {named}",
        )


@ignored_queue.also()
def ignored_minimums(request: Request[Job], cluster: Cluster) -> Findings:
    """Tasks' minimums that add up to more than the Job's."""
    spec = request.obj.spec
    # Defaulting makes a minimum equal to the replicas, so only a lower one was surely written by the user.
    written = [
        index
        for index, task in enumerate(spec.tasks)
        if 0 < task_minimum(task) < task.replicas and task.partition_policy is None
    ]
    # `dependsOn` reads the tasks' minimums in any case, and needs the Job's to be lower.
    if not written or any(task.depends_on for task in spec.tasks):
        return
    if 0 < spec.min_available < (total := sum(map(task_minimum, spec.tasks))) <= spec.replicas:
        yield Finding(
            "spec.minAvailable",
            f"{spec.min_available} is below the sum of the tasks' minimums, so the scheduler ignores those,"
            f" such as spec.tasks[{written[0]}].minAvailable",
            f"to have them hold, write minAvailable: {total}",
            fault="below the tasks' minimums",
        )
