"""What Volcano's scheduler will hold a task's pod to, given its configuration and the resource groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from admission.cluster import Cluster
from admission.kube.model import Toleration
from admission.kube.usage import PODS
from admission.pacing import paced
from admission.request import Request
from admission.rules.capacity.gang import GangTask
from admission.rules.capacity.node_filters import PodNeeds
from admission.volcano.devices import is_counted_on_nodes

if TYPE_CHECKING:
    from admission.config.resource_groups import ResourceGroup
    from admission.rules.job.model import Job

# The annotation in which the controller gives each pod its Job's name.
JOB_NAME = "volcano.sh/job-name"


def needs_of(request: Request[Job], position: int, task: GangTask, cluster: Cluster) -> PodNeeds | None:
    """The needs of the task's pod, or None if it names its node or goes to another scheduler."""
    pod, ours = task.pod, cluster.settings.scheduler_names
    selector, tolerations = pod.node_selector, pod.tolerations
    scheduler_name = pod.scheduler_name or request.obj.spec.scheduler_name or ours[0]
    if cluster.resource_groups and (group := resource_group_of(request, position, cluster)) is not None:
        # We can't see whether /pods/mutate is called, so only what lets the pod onto more nodes counts.
        selector = {key: value for key, value in selector.items() if group.labels.get(key, value) == value}
        tolerations = (*tolerations, *msgspec.convert(group.tolerations, tuple[Toleration, ...]))
        scheduler_name = group.scheduler_name or scheduler_name
    if pod.node_name or scheduler_name not in ours:
        return None
    scheduler = cluster.scheduler
    requests = {
        resource: amount
        for resource, amount in paced(task.usage.amounts.items())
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
    annotations = {
        **task.template.metadata.annotations,
        JOB_NAME: job.metadata.name,
        "volcano.sh/queue-name": job.spec.queue,
        "volcano.sh/task-spec": task.name,
    }
    return next((g for g in cluster.resource_groups if g.matches(request.namespace, annotations)), None)
