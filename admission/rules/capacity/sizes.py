"""The size of each task's pod, which is worked out once for all Jobs that differ only in their counts."""

from collections.abc import Sequence

import msgspec

from admission.cluster import Cluster
from admission.engine import SHAPE, SIZES, Request, once_for
from admission.kube.model import PodSpec
from admission.kube.usage import PodShape, Usage, shape_of
from admission.volcano.job import Job
from admission.volcano.pods import PodBuilder


class TaskPod(msgspec.Struct, frozen=True, gc=False):
    """The pod that each replica of a task will be."""

    # With the RuntimeClass's node selector and tolerations, and without what a plugin mounts or opens.
    pod: PodSpec
    # Its figures as they were written.
    shape: PodShape
    # What it counts for, with a LimitRange's defaults and the RuntimeClass's overhead.
    usage: Usage
    # Whether a plugin gives it an init container.
    has_added_container: bool
    # Another scheduler knows of neither gangs nor queues.
    by_volcano: bool


@once_for(SHAPE)
def builder_of(request: Request[Job], cluster: Cluster) -> PodBuilder:
    """What the controller adds to the Job's pods."""
    return PodBuilder(request.obj.spec, cluster.settings.volcano)


@once_for(SIZES)
def sized_pods(request: Request[Job], cluster: Cluster) -> Sequence[TaskPod]:
    """One entry for each of the Job's tasks, in their order."""
    spec, builder, ours = request.obj.spec, builder_of(request, cluster), cluster.settings.scheduler_names
    default_class = cluster.default_priority_class
    sized: list[TaskPod] = []
    for task in spec.tasks:
        pod = builder.bare_pod(task)
        shape = shape_of(pod, default_class.name if default_class else "")
        if sized and shape == sized[-1].shape:
            shape, usage = sized[-1].shape, sized[-1].usage
        else:
            ((_, usage),) = cluster.usages(request.namespace, [(1, shape)])
        is_added = len(pod.init_containers) > len(task.template.spec.init_containers)
        by_volcano = (pod.scheduler_name or spec.scheduler_name or ours[0]) in ours
        if (runtime_class := cluster.runtime_classes.get(shape.runtime_class)) is not None:
            pod = runtime_class.applied_to(pod)
        sized.append(TaskPod(pod, shape, usage, is_added, by_volcano))
    return sized


def whole_pods(request: Request[Job], cluster: Cluster) -> list[PodSpec]:
    """Each task's pod with all that the controller and its RuntimeClass add."""
    pods = builder_of(request, cluster).pods()
    classes = (cluster.runtime_classes.get(pod.runtime_class_name or "") for pod in pods)
    return [pod if found is None else found.applied_to(pod) for pod, found in zip(pods, classes, strict=True)]
