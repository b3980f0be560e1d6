"""What a namespace demands of each pod: its Pod Security level and its LimitRanges."""

from collections.abc import Iterable

from msgspec.structs import replace

from admission.cluster import LIMIT_RANGES, NAMESPACES, Cluster
from admission.cluster.disclosure import shows_own_names
from admission.cluster.namespaces import CachedLimitRange
from admission.engine import SHAPE, WARN, Request, once_for, rule
from admission.findings import Finding, Findings, Stage, inside
from admission.kube import limit_ranges, pod_security
from admission.rules.capacity.sizes import builder_of, sized_pods
from admission.volcano.job import Job, Task
from admission.volcano.pods import WAIT_CONTAINER, WITHOUT_WAIT_CONTAINER


@rule("pod-security", WARN, reads=[NAMESPACES], best_effort=True, blocks=Stage.PODS)
def security(request: Request[Job], cluster: Cluster) -> Iterable[Finding]:
    """A pod that its namespace's Pod Security level forbids.

    The API server refuses the pod, unless the cluster exempts it, which can't be seen from here. Change the
    field that the message names, or use a namespace with a laxer `pod-security.kubernetes.io/enforce` label.
    """
    namespace = cluster.namespaces.get(request.namespace)
    if namespace is None:
        return ()
    standard = pod_security.enforced_standard(namespace.labels, cluster.settings.kubernetes_version)
    if standard is None:
        return ()
    pods = builder_of(request, cluster).pods()
    return (
        _in_task(finding, index, task)
        for index, task in enumerate(request.obj.spec.tasks)
        if task.replicas > 0
        for finding in pod_security.violations(pods[index], task.template.metadata.annotations, standard)
    )


@rule("limit-range", WARN, reads=[LIMIT_RANGES], best_effort=True, blocks=Stage.PODS)
def limit_range(request: Request[Job], cluster: Cluster) -> Findings:
    """A container, pod or new claim outside a LimitRange's minimum, maximum or ratio.

    The API server refuses it, and the controller then terminates the Job. Set requests and limits within the
    bounds that the message gives, or have the LimitRange changed.
    """
    if not (ranges := _limit_ranges(request, cluster)):
        return
    all_ranges, pod_level = cluster.complete, cluster.settings.pods_keep_pod_resources
    passed = None
    for index, (task, sized) in enumerate(
        zip(request.obj.spec.tasks, sized_pods(request, cluster), strict=True)
    ):
        if task.replicas > 0 and sized.shape is not passed:
            passed = sized.shape
            for finding in limit_ranges.pod_violations(
                passed, ranges, all_ranges=all_ranges, pod_level=pod_level
            ):
                passed = None
                yield _in_task(finding, index, task)
    # Claims that the controller has made already are not judged again.
    for index, volume in enumerate(() if request.obj.status.claims else request.obj.spec.volumes):
        if volume.volume_claim is not None and not volume.volume_claim_name:
            for finding in limit_ranges.claim_violations(volume.volume_claim, ranges):
                yield inside(f"spec.volumes[{index}].volumeClaim", finding)


@once_for(SHAPE)
def _limit_ranges(request: Request[Job], cluster: Cluster) -> list[CachedLimitRange]:
    """The namespace's LimitRanges, without their names where those may not be shown."""
    ranges = cluster.limit_ranges.by("namespace", request.namespace)
    return [each if shows_own_names(cluster) else replace(each, name="") for each in ranges]


def _in_task(finding: Finding, index: int, task: Task) -> Finding:
    """A finding in the pod of a task, at its path in the Job."""
    # The place of the one container that a plugin can add.
    added = f"spec.initContainers[{len(task.template.spec.init_containers)}]"
    placed = _in_wait_container(finding) if finding.path.startswith(added) else finding
    return inside(f"spec.tasks[{index}].template", placed)


def _in_wait_container(finding: Finding) -> Finding:
    """A finding about the pytorch plugin's init container, with a way out that the user can take."""
    problem = f'the pytorch plugin adds "{WAIT_CONTAINER}", and {finding.problem}'
    return replace(finding, path="spec.initContainers", problem=problem, way_out=WITHOUT_WAIT_CONTAINER)
