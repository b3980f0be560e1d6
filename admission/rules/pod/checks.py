"""Rules for a new pod that one of Volcano's schedulers will schedule."""

from msgspec import ValidationError
from msgspec.structs import replace

from admission.cluster import POD_GROUPS, QUEUE_NAME, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import shows_own_names
from admission.documents import numbers
from admission.engine import ENFORCE, OFF, WARN, Request, rule
from admission.findings import Finding, Findings, about_queues, key_path, quoted
from admission.kube.decoding import decode
from admission.kube.quantity import amounts
from admission.names import PLACEHOLDER_GROUP
from admission.rules.accounts import is_controller
from admission.rules.capacity.harmful_amounts import crashing_amount, uncountable
from admission.rules.pod.model import Pod, SizedPod
from admission.rules.submission import is_no_leaf, open_queue_findings
from admission.volcano import versions
from admission.volcano.names import BUDGET_MAX_UNAVAILABLE, BUDGET_MIN_AVAILABLE, GROUP_NAME

_GROUP_PATH = key_path("metadata.annotations", GROUP_NAME)
_QUEUE_PATH = key_path("metadata.annotations", QUEUE_NAME)


def for_another_scheduler(request: Request[Pod], cluster: Cluster) -> bool:
    return request.obj.spec.scheduler_name not in cluster.settings.scheduler_names


@rule("pod-budget", ENFORCE, added=False)
def budget(request: Request[Pod], cluster: Cluster) -> Findings:
    """Bad disruption-budget annotations on a pod that names no PodGroup.

    The scheduler could not tell how many pods it may evict. Set one of the two annotations, to a whole number
    above 0 or a percentage from 1% to 99%.
    """
    annotations = request.obj.metadata.annotations
    return iter(()) if annotations.get(GROUP_NAME) else _budget_findings(annotations)


@rule("pod-budget-in-group", ENFORCE, added=False, until={(1, 11): OFF})
def budget_in_group(request: Request[Pod], cluster: Cluster) -> Findings:
    """Bad disruption-budget annotations on a pod that names a PodGroup.

    This is pod-budget for the pods that Volcano checks only from 1.12 on. Set one of the two annotations, to
    a whole number above 0 or a percentage from 1% to 99%. The pods that Volcano's controller makes for a Job
    pass, since refusing them would end the Job.
    """
    annotations = request.obj.metadata.annotations
    is_judged = annotations.get(GROUP_NAME) and not is_controller(request.user, cluster)
    return _budget_findings(annotations) if is_judged else iter(())


def _budget_findings(annotations: dict[str, str]) -> Findings:
    if BUDGET_MIN_AVAILABLE in annotations and BUDGET_MAX_UNAVAILABLE in annotations:
        both = f"{BUDGET_MIN_AVAILABLE} and {BUDGET_MAX_UNAVAILABLE}"
        yield Finding("metadata.annotations", f"has both {both}", "keep one")
    for key in (BUDGET_MIN_AVAILABLE, BUDGET_MAX_UNAVAILABLE):
        if (text := annotations.get(key)) is not None:
            # Volcano takes any number of percent signs, anywhere.
            highest = 99 if "%" in text else 2**31 - 1
            if not 1 <= (numbers.decimal(text.replace("%", "")) or 0) <= highest:
                problem = f"{quoted(text)} is neither a whole number above 0 nor a percentage from 1% to 99%"
                yield Finding(key_path("metadata.annotations", key), problem)


@rule("pod-group-exists", OFF, until={(1, 11): ENFORCE}, reads=[POD_GROUPS])
def group_exists(request: Request[Pod], cluster: Cluster) -> Findings:
    """A pod that names a PodGroup that doesn't exist.

    The pod waits until the group does. Create the PodGroup first. Up to Volcano 1.11 this is enforced,
    because such a pod could slip into a closed queue.
    """
    name = request.obj.metadata.annotations.get(GROUP_NAME)
    # The controller makes a Job's pods only once it has seen their group, which our cache may not have.
    if not name or is_controller(request.user, cluster):
        return
    # A placeholder of scale-up names this group so that Volcano makes none for it.
    if name == PLACEHOLDER_GROUP:
        return
    if cluster.pod_groups.get(f"{request.namespace}/{name}") is None and cluster.complete:
        problem = f"there is no PodGroup {quoted(name)} in namespace {quoted(request.namespace)}"
        yield Finding(_GROUP_PATH, problem, "create it first")


@rule("pod-queue-open", WARN, until={(1, 11): ENFORCE}, reads=[POD_GROUPS, QUEUES])
def queue_open(request: Request[Pod], cluster: Cluster) -> Findings:
    """A pod whose queue is missing or not open.

    The pod waits until the queue opens. Use another queue, or have this one opened. Up to Volcano 1.11 this
    is enforced, because nothing else keeps plain pods out of a closed queue.
    """
    annotations = request.obj.metadata.annotations
    if name := annotations.get(GROUP_NAME):
        if (group := cluster.pod_groups.get(f"{request.namespace}/{name}")) is not None:
            findings = open_queue_findings(group.queue, _GROUP_PATH, request.namespace, cluster)
            if cluster.queues.get(group.queue) is None and not shows_own_names(cluster):
                problem, way_out = (
                    "its PodGroup's queue does not exist",
                    "`kubectl get podgroups -o wide` shows which",
                )
                findings = (replace(finding, problem=problem, way_out=way_out) for finding in findings)
            # Only warn the controller: its pods belong to a Job that was admitted, and a refusal would end
            # it.
            if is_controller(request.user, cluster):
                return (replace(finding, advisory=True) for finding in findings)
            return findings
    elif queue := annotations.get(QUEUE_NAME):
        return open_queue_findings(queue, _QUEUE_PATH, request.namespace, cluster)
    return iter(())


@rule(
    "pod-leaf-queue",
    WARN,
    until={(1, 10): OFF},
    reads=[QUEUES, SCHEDULER_CONFIGS],
    best_effort=True,
)
def leaf_queue(request: Request[Pod], cluster: Cluster) -> Findings:
    """A pod whose annotation names root, or a queue with children, with enableHierarchy.

    Its PodGroup would stop the scheduler and is refused, so the pod waits for ever. Name a queue that has no
    children.
    """
    annotations = request.obj.metadata.annotations
    if (named := annotations.get(QUEUE_NAME)) and not annotations.get(GROUP_NAME):
        queue = cluster.queue_for(request.namespace, named)
        if cluster.scheduler.inherits and cluster.holds_queues(queue):
            problem = (
                f"queue {quoted(queue)} holds other queues, so this pod gets no PodGroup and never starts"
            )
            yield Finding(
                _QUEUE_PATH,
                problem,
                "use one that has no children",
                subject=about_queues(queue),
                fault=is_no_leaf(queue),
            )


@crashing_amount.also(applies=lambda settings: settings.volcano.lacks(versions.PODS_NOT_HOOKED))
def crashing_request(request: Request[Pod], cluster: Cluster) -> Findings:
    """A container's request that overflows. The scheduler of 1.8 crashes on it, and that of 1.15 does not."""
    try:
        spec = decode(SizedPod, request.json).spec
    except ValidationError:
        # The API server has refused such a pod already.
        return
    for field, containers in (("initContainers", spec.init_containers), ("containers", spec.containers)):
        for index, container in enumerate(containers):
            yield from uncountable(
                amounts(container.resources.requests), f"spec.{field}[{index}].resources.requests"
            )
