"""The members that Volcano's controller will make for a Job."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from admission.cluster import Cluster
from admission.engine import Request
from admission.kube.decoding import decode
from admission.rules.capacity.gang import JobGang
from admission.scale_up.caches import MAX_JOB_BYTES, StoredJob
from admission.scale_up.members import Member, member_of
from admission.scale_up.obstacles import Obstacles
from admission.volcano.job import Job, JobMeta, JobSpec, Task
from admission.volcano.names import JOB_NAME, TASK_NAME


class JobTask(NamedTuple):
    name: str
    replicas: int
    minimum: int
    member: Member
    # Whether its pods name their node, and so need no scheduler and no new node.
    pinned: bool


class JobPlan(NamedTuple):
    """A Pending Job's gang."""

    minimum: int = 0
    # In the order in which the smallest gang draws on them.
    tasks: Sequence[JobTask] = ()
    # Why nodes would not make it start, if they wouldn't.
    obstacle: str = ""


def job_plan(stored: StoredJob, cluster: Cluster, obstacles: Obstacles) -> JobPlan:
    if not stored.spec:
        return JobPlan(obstacle=f"the Job's spec is larger than {MAX_JOB_BYTES // 2**10} KiB")
    try:
        spec = decode(JobSpec, zlib.decompress(stored.spec))
    except msgspec.ValidationError:
        return JobPlan(obstacle="a field of the Job has the wrong type [field-types]")
    job = Job(JobMeta(stored.name, namespace=stored.namespace, uid=stored.uid), spec)
    request = Request(job, None, stored.namespace)
    gang = JobGang(request, cluster)
    if not gang.by_volcano:
        return JobPlan(obstacle="its pods go to a scheduler that is not in --scheduler-name")
    ranked = []
    for task, sized in zip(spec.tasks, gang.tasks, strict=True):
        member = member_of(sized.pod, sized.usage, stored.namespace, _labels(job, task))
        # The controller sizes the PodGroup by the tasks with the highest priority, and the scheduler places
        # those first. A task that depends on another has no pods at the start.
        found = cluster.priority_classes.get(task.template.spec.priority_class_name)
        rank = (bool(task.depends_on and task.depends_on.name), -found.value if found else 0)
        ranked.append(
            (rank, JobTask(task.name, sized.replicas, sized.minimum, member, bool(sized.pod.node_name)))
        )
    tasks = [task for _, task in sorted(ranked, key=lambda item: item[0])]
    return JobPlan(gang.minimum, tasks, obstacles.of_job(request))


def _labels(job: Job, task: Task) -> dict[str, str]:
    """The labels of the task's pods, apart from each one's index."""
    return {
        **task.template.metadata.labels,
        JOB_NAME: job.metadata.name,
        "volcano.sh/job-namespace": job.metadata.namespace,
        "volcano.sh/queue-name": job.spec.queue,
        TASK_NAME: task.name,
    }
