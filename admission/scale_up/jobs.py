"""The members that will be made from templates: by Volcano's controller for a Job, or by another operator."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.engine import Request
from admission.kube.decoding import decode
from admission.kube.model import Affinity, PodSpec, Toleration
from admission.rules.capacity.gang import JobGang
from admission.rules.capacity.pod_needs import resource_group_of
from admission.rules.capacity.sizes import whole_pods
from admission.scale_up import namespace_policy
from admission.scale_up.caches import MAX_JOB_BYTES, Group, StoredJob, is_within_reach
from admission.scale_up.members import Member, member_of
from admission.scale_up.obstacles import Obstacles
from admission.scale_up.owners import SUBMITTER, StoredOwner
from admission.volcano.job import Job, JobMeta, JobSpec, Task
from admission.volcano.names import JOB_NAME, TASK_NAME
from admission.volcano.resource_groups import ResourceGroup


class JobTask(NamedTuple):
    name: str
    replicas: int
    minimum: int
    # None if Volcano's scheduler can't place its pods, because of a scheduling gate.
    member: Member | None
    # Whether its pods name their node, and so need no scheduler and no new node.
    pinned: bool


class JobPlan(NamedTuple):
    """The gang that a Pending Job, or another operator's workload, describes."""

    minimum: int = 0
    # In the order in which the smallest gang draws on them.
    tasks: Sequence[JobTask] = ()
    # Why nodes would not make it start, if they wouldn't.
    obstacle: str = ""
    # A pod that comes once the gang runs, and that the PodGroup reserves room for.
    follower: Member | None = None


def job_plan(stored: StoredJob, cluster: Cluster, obstacles: Obstacles) -> JobPlan:
    request = _request(JobMeta(stored.name, namespace=stored.namespace, uid=stored.uid), stored.spec, "Job")
    if isinstance(request, str):
        return JobPlan(obstacle=request)
    plan = _plan(request, cluster)
    return plan._replace(obstacle=plan.obstacle or obstacles.of_job(request))


def owner_plan(group: Group, owner: StoredOwner, cluster: Cluster, obstacles: Obstacles) -> JobPlan:
    """The plan for the templates of a PodGroup's owner. Its tasks have no names, and no minimums."""
    if owner.pods_are_refused:
        return JobPlan(obstacle=f"its {group.owner.kind} reports that its pods can't be created")
    request = _request(JobMeta(namespace=group.namespace), owner.spec, group.owner.kind)
    if isinstance(request, str):
        return JobPlan(obstacle=request)
    plan = _plan(replace(request, is_for_workload=True), cluster)
    return JobPlan(
        group.min_member,
        [task for task in plan.tasks if task.name != SUBMITTER],
        plan.obstacle or obstacles.of_templates(replace(request, is_for_workload=True)),
        next((task.member for task in plan.tasks if task.name == SUBMITTER), None),
    )


def _request(metadata: JobMeta, spec: bytes, kind: str) -> Request[Job] | str:
    """The request that would create a Job with this packed spec, or else why it can't be read."""
    if not spec:
        return f"the {kind}'s spec is larger than {MAX_JOB_BYTES // 2**10} KiB"
    try:
        return Request(Job(metadata, decode(JobSpec, zlib.decompress(spec))), None, metadata.namespace)
    except msgspec.ValidationError:
        return f"a field of the {kind} has the wrong type [field-types]"


def _plan(request: Request[Job], cluster: Cluster) -> JobPlan:
    job, gang, settings = request.obj, JobGang(request, cluster), cluster.settings
    namespace = cluster.namespaces.get(request.namespace)
    ranked = []
    for position, (task, built) in enumerate(zip(job.spec.tasks, whole_pods(request, cluster), strict=True)):
        replicas, usage = gang.pods[position]
        if not replicas:
            continue
        found = cluster.priority_classes.get(built.priority_class_name) or cluster.default_priority_class
        pod = replace(
            built,
            scheduler_name=built.scheduler_name or job.spec.scheduler_name or settings.scheduler_names[0],
            priority_class_name=found.name if found else "",
            priority=found.value if found else 0,
        )
        if (resource_group := resource_group_of(request, position, cluster)) is not None:
            pod = _in_resource_group(pod, resource_group)
        if pod.scheduler_name not in settings.scheduler_names:
            return JobPlan(obstacle="its pods go to a scheduler that is not in --scheduler-name")
        if refusal := namespace_policy.refusal(pod, namespace):
            return JobPlan(obstacle=refusal)
        pod = namespace_policy.applied(pod, namespace)
        labels = task.template.metadata.labels if request.is_for_workload else _labels(job, task)
        member = member_of(pod, usage, request.namespace, labels) if is_within_reach(pod, settings) else None
        # The controller sizes the PodGroup by the tasks with the highest priority, and the scheduler places
        # those first. A task that depends on another has no pods at the start.
        own_class = cluster.priority_classes.get(task.template.spec.priority_class_name)
        rank = (bool(task.depends_on and task.depends_on.name), -own_class.value if own_class else 0)
        ranked.append(
            (rank, JobTask(task.name, replicas, gang.minimums[position], member, bool(pod.node_name)))
        )
    return JobPlan(gang.minimum, [task for _, task in sorted(ranked, key=lambda item: item[0])])


def _in_resource_group(pod: PodSpec, group: ResourceGroup) -> PodSpec:
    """The pod as /pods/mutate leaves it."""
    return replace(
        pod,
        node_selector={**pod.node_selector, **group.labels},
        affinity=pod.affinity
        or (decode(Affinity, msgspec.json.encode(group.affinity)) if group.affinity else None),
        tolerations=(*pod.tolerations, *msgspec.convert(group.tolerations, tuple[Toleration, ...])),
        scheduler_name=group.scheduler_name or pod.scheduler_name,
    )


def _labels(job: Job, task: Task) -> dict[str, str]:
    """The labels of the task's pods, apart from each one's index."""
    return {
        **task.template.metadata.labels,
        JOB_NAME: job.metadata.name,
        "volcano.sh/job-namespace": job.metadata.namespace,
        "volcano.sh/queue-name": job.spec.queue,
        TASK_NAME: task.name,
    }
