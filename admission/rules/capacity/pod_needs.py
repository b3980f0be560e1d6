"""What Volcano's scheduler will hold a task's pod to, given its configuration and the resource groups."""

import msgspec

from admission.cluster import Cluster
from admission.engine import SIZES, Request, once_for
from admission.kube.model import Toleration
from admission.kube.usage import PODS
from admission.rules.capacity.sizes import TaskPod, sized_pods
from admission.settings import Settings
from admission.volcano.devices import is_counted_on_nodes
from admission.volcano.job import Job
from admission.volcano.names import JOB_NAME, TASK_NAME
from admission.volcano.resource_groups import ResourceGroup
from admission.volcano.scheduler.node_filters import PodNeeds, nodes_for
from admission.volcano.scheduler.node_index import NodeSet


@once_for(SIZES)
def placements(request: Request[Job], cluster: Cluster) -> list[tuple[PodNeeds | None, NodeSet]]:
    """For each task, the needs of its pod and the nodes that could run it. Without needs, all could."""
    index = cluster.node_index
    found: list[tuple[PodNeeds | None, NodeSet]] = []
    for position, task in enumerate(sized_pods(request, cluster)):
        needs = _needs_of(request, position, task, cluster)
        if found and needs == found[-1][0]:
            found.append(found[-1])
        else:
            found.append((needs, index.all if needs is None else nodes_for(needs, index)))
    return found


def _needs_of(request: Request[Job], position: int, task: TaskPod, cluster: Cluster) -> PodNeeds | None:
    """The needs of the task's pod, or None if it names its node or goes to another scheduler."""
    pod, ours = task.pod, cluster.settings.scheduler_names
    selector, tolerations = pod.node_selector, pod.tolerations
    scheduler_name = pod.scheduler_name or request.obj.spec.scheduler_name or ours[0]
    if (
        cluster.settings.resource_groups
        and (group := resource_group_of(request, position, cluster)) is not None
    ):
        # We can't see whether /pods/mutate is called, so only what lets the pod onto more nodes counts.
        selector = {key: value for key, value in selector.items() if group.labels.get(key, value) == value}
        tolerations = (*tolerations, *msgspec.convert(group.tolerations, tuple[Toleration, ...]))
        scheduler_name = group.scheduler_name or scheduler_name
    if pod.node_name or scheduler_name not in ours:
        return None
    scheduler = cluster.scheduler.config
    requests = {
        resource: amount
        for resource, amount in task.usage.amounts.items()
        if amount > 0 and is_counted_on_nodes(resource) and (resource != PODS or scheduler.predicates)
    }
    affinity = pod.affinity.node_affinity if pod.affinity is not None and scheduler.node_affinity else None
    required = affinity.required_during_scheduling_ignored_during_execution if affinity is not None else None
    # A RuntimeClass that we haven't seen may bring tolerations.
    unknown_class = pod.runtime_class_name and cluster.runtime_classes.get(pod.runtime_class_name) is None
    return PodNeeds(
        selector if scheduler.node_affinity else {},
        required.node_selector_terms if required is not None else (),
        requests,
        tolerations if scheduler.taints and not unknown_class else None,
    )


def resource_group_of(request: Request[Job], position: int, cluster: Cluster) -> ResourceGroup | None:
    """The resource group that applies to the pods of the Job's task at `position`, if any.

    It is the first that matches them, with the annotations that the controller gives them.
    """
    job, task = request.obj, request.obj.spec.tasks[position]
    # Unless a group asks for it, the Job's name is not read, so that a shape is enough.
    name = job.metadata.name if groups_name_jobs(cluster.settings) else ""
    annotations = {
        **task.template.metadata.annotations,
        JOB_NAME: name,
        "volcano.sh/queue-name": job.spec.queue,
        TASK_NAME: task.name,
    }
    return next(
        (g for g in cluster.settings.resource_groups if g.matches(request.namespace, annotations)), None
    )


def groups_name_jobs(settings: Settings) -> bool:
    """Whether a resource group makes a Job's name decide where its pods may run."""
    return any(key == JOB_NAME for group in settings.resource_groups for key, _ in group.annotations)
