"""The rule that a Job's replicas, minimums and partitions add up, on create and after every update."""

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, Stage, inside
from admission.rules.job.defaults import task_minimum
from admission.rules.job.progress import highest_minimum
from admission.rules.topology import tier_findings
from admission.volcano import versions
from admission.volcano.job import Job, PartitionPolicy, Task

# A `maxRetry` of 0 counts as unset, and defaulting replaces it.
_ALLOWED_RETRIES = "1 or more"
# The most pods that Kubernetes supports in one cluster.
_MAX_PODS = 150_000


def _negative(path: str, count: int, allowed: str = "0 or more") -> Finding:
    return Finding(path, f"{count} is negative", f"use {allowed}", fault="negative", excess=-count)


def _valid_partition_policy(task: Task) -> PartitionPolicy | None:
    """The task's partition policy, if it has one whose size and count are valid."""
    policy = task.partition_policy
    return policy if policy and policy.total_partitions > 0 and policy.partition_size > 0 else None


def _allowed_replicas(task: Task) -> str:
    """The valid values of the task's `replicas`, as text for a message."""
    if policy := _valid_partition_policy(task):
        return str(policy.total_partitions * policy.partition_size)
    # A negative minAvailable was either defaulted from these replicas, or gets a finding of its own.
    return f"{max(0, task.min_available or 0)} or more"


def _allowed_minimum(task: Task) -> str:
    """The valid values of the task's `minAvailable`, as text for a message."""
    if (policy := _valid_partition_policy(task)) and policy.min_partitions > 0:
        return str(policy.min_partitions * policy.partition_size)
    return f"0 to {task.replicas}" if task.replicas > 0 else "0"


def _fewer_partitions_advice(task: Task) -> str:
    """The advice for a `minPartitions` above `totalPartitions`, which no minimum can fix; otherwise empty."""
    policy = _valid_partition_policy(task)
    if policy and policy.min_partitions > (total := policy.total_partitions):
        return f"lower partitionPolicy.minPartitions to {total}, and leave minAvailable out"
    return ""


def _above_replicas(path: str, minimum: int, replicas: int, whose: str, way_out: str) -> Finding:
    problem = f"{minimum} is more than the {whose} {replicas} replicas"
    return Finding(
        path, problem, way_out, blocks=Stage.PODS, fault="above the replicas", excess=minimum - replicas
    )


@rule("job-counts", ENFORCE, added=False)
def counts(request: Request[Job], cluster: Cluster) -> Findings:
    """A negative count, a minimum above its replicas, or partitions that don't add up.

    Such a gang can never be complete, so none of its pods is scheduled. Write the number that the message
    gives.
    """
    spec = request.obj.spec
    # If a task's replicas are negative, a negative minAvailable was defaulted from them: report only those.
    if spec.min_available < 0 and all(task.replicas >= 0 for task in spec.tasks):
        # 0 counts as unset, so it is offered only to a Job that has no pods.
        highest = max(0, highest_minimum(spec))
        allowed = f"1 to {highest}" if highest > 1 else str(highest)
        yield _negative("spec.minAvailable", spec.min_available, allowed)
    elif spec.min_available > max(-1, total := spec.replicas):
        way_out = f"write minAvailable: {max(0, highest_minimum(spec))}"
        yield _above_replicas("spec.minAvailable", spec.min_available, total, "tasks'", way_out)
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, task in enumerate(spec.tasks):
        if task.replicas < 0:
            yield _negative(f"spec.tasks[{index}].replicas", task.replicas, _allowed_replicas(task))
        minimum = task.min_available or 0
        if minimum < 0 <= task.replicas:
            yield _negative(f"spec.tasks[{index}].minAvailable", minimum, _allowed_minimum(task))
        elif minimum > task.replicas >= 0:
            advised = min(task_minimum(replace(task, min_available=None)), task.replicas)
            path = f"spec.tasks[{index}].minAvailable"
            way_out = _fewer_partitions_advice(task) or f"write minAvailable: {advised}"
            yield _above_replicas(path, minimum, task.replicas, "task's", way_out)
        if task.partition_policy is not None:
            for finding in _partition_findings(task, task.partition_policy):
                yield inside(f"spec.tasks[{index}]", finding)


@counts.also()
def fixed_counts(request: Request[Job], cluster: Cluster) -> Findings:
    """Negative values in `maxRetry` and `ttlSecondsAfterFinished`, which no update can change."""
    spec = request.obj.spec
    if spec.max_retry < 0:
        yield _negative("spec.maxRetry", spec.max_retry, _ALLOWED_RETRIES)
    if (ttl := spec.ttl_seconds_after_finished or 0) < 0:
        yield _negative("spec.ttlSecondsAfterFinished", ttl)
    for index, task in enumerate(spec.tasks):
        if task.max_retry < 0 and cluster.settings.volcano.has(versions.TASK_RETRIES_NOT_NEGATIVE):
            yield _negative(f"spec.tasks[{index}].maxRetry", task.max_retry, _ALLOWED_RETRIES)


@rule("job-too-many-pods", ENFORCE)
def too_many_pods(request: Request[Job], cluster: Cluster) -> Findings:
    """More replicas than any Kubernetes cluster holds pods, which is 150,000.

    The controller builds all of a Job's pods in memory at once, whatever its `minAvailable`. So it would run
    out of memory at each start, and no Job would be processed. Split the work into several Jobs.
    """
    if (total := request.obj.spec.replicas) > _MAX_PODS:
        problem = f"have {total} replicas in all, which could exhaust Volcano's controller"
        yield Finding(
            "spec.tasks", problem, f"keep to {_MAX_PODS}", fault="too many", excess=total - _MAX_PODS
        )


def _partition_mismatch(path: str, problem: str, way_out: str, count: int, target: int) -> Finding:
    return Finding(path, problem, way_out, fault="at odds with the partitions", excess=abs(count - target))


def _factor_advice(task: Task, other: int) -> str:
    """The advice for `totalPartitions` or `partitionSize`, given the other. Their product is the replicas."""
    if 0 < other <= task.replicas and task.replicas % other == 0:
        return f"use {task.replicas // other}"
    return "use 1 or more, such that totalPartitions times partitionSize is the task's replicas"


def _partition_findings(task: Task, policy: PartitionPolicy) -> Findings:
    total, size, least = policy.total_partitions, policy.partition_size, policy.min_partitions
    if total < 1:
        yield Finding("partitionPolicy.totalPartitions", f"{total} is too few", _factor_advice(task, size))
    if size < 1:
        yield Finding("partitionPolicy.partitionSize", f"{size} is too small", _factor_advice(task, total))
    elif total >= 1:
        if task.replicas != total * size:
            problem = f"{task.replicas} is not {total} partitions of {size}"
            yield _partition_mismatch("replicas", problem, f"use {total * size}", task.replicas, total * size)
        if least > 0 and task.min_available is not None and task.min_available != least * size:
            way_out = _fewer_partitions_advice(task) or f"use {least * size}"
            problem = f"{task.min_available} is not minPartitions ({least}) times {size}"
            yield _partition_mismatch("minAvailable", problem, way_out, task.min_available, least * size)
    yield from tier_findings(policy.network_topology, "partitionPolicy")
