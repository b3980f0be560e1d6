"""The arithmetic of replicas, minimums and partitions. It holds on create and after every update."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from admission import versions
from admission.cluster import Cluster
from admission.findings import Finding, inside
from admission.request import Request
from admission.rules.job.defaults import task_minimum
from admission.rules.job.model import Job, PartitionPolicy, Task
from admission.rules.job.progress import highest_minimum
from admission.rules.topology import tier_findings


def _negative(path: str, count: int) -> Finding:
    return Finding(path, f"{count} is negative; use 0 or more", fault="negative", excess=-count)


def _above_replicas(path: str, minimum: int, replicas: int, whose: str, advised: int) -> Finding:
    message = f"{minimum} is more than the {whose} {replicas} replicas; write minAvailable: {advised}"
    return Finding(path, message, fault="above the replicas", excess=minimum - replicas)


def counts(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec.min_available < 0:
        yield _negative("spec.minAvailable", spec.min_available)
    elif spec.min_available > (total := spec.replicas):
        advised = max(0, highest_minimum(spec))
        yield _above_replicas("spec.minAvailable", spec.min_available, total, "tasks'", advised)
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, task in enumerate(spec.tasks):
        if task.replicas < 0:
            yield _negative(f"spec.tasks[{index}].replicas", task.replicas)
        minimum = task.min_available or 0
        if minimum < 0:
            yield _negative(f"spec.tasks[{index}].minAvailable", minimum)
        elif minimum > task.replicas >= 0:
            advised = min(task_minimum(replace(task, min_available=None)), task.replicas)
            path = f"spec.tasks[{index}].minAvailable"
            yield _above_replicas(path, minimum, task.replicas, "task's", advised)
        if task.partition_policy is not None:
            for finding in _partition_findings(task, task.partition_policy):
                yield inside(f"spec.tasks[{index}]", finding)


def fixed_counts(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """The counts that no update can change."""
    spec = request.obj.spec
    if spec.max_retry < 0:
        yield _negative("spec.maxRetry", spec.max_retry)
    if (ttl := spec.ttl_seconds_after_finished or 0) < 0:
        yield _negative("spec.ttlSecondsAfterFinished", ttl)
    for index, task in enumerate(spec.tasks):
        if task.max_retry < 0 and cluster.settings.volcano_version >= versions.TASK_RETRIES_NOT_NEGATIVE:
            yield _negative(f"spec.tasks[{index}].maxRetry", task.max_retry)


def _off_target(path: str, message: str, count: int, target: int) -> Finding:
    return Finding(path, message, fault="at odds with the partitions", excess=abs(count - target))


def _partition_findings(task: Task, policy: PartitionPolicy) -> Iterator[Finding]:
    total, size, least = policy.total_partitions, policy.partition_size, policy.min_partitions
    if total < 1:
        yield Finding("partitionPolicy.totalPartitions", f"{total} is too few; use 1 or more")
    if size < 1:
        yield Finding("partitionPolicy.partitionSize", f"{size} is too small; use 1 or more")
    elif total >= 1:
        if task.replicas != total * size:
            message = f"{task.replicas} is not {total} partitions of {size}; use {total * size}"
            yield _off_target("replicas", message, task.replicas, total * size)
        if least > 0 and task.min_available is not None and task.min_available != least * size:
            message = f"{task.min_available} is not minPartitions ({least}) times {size}; use {least * size}"
            yield _off_target("minAvailable", message, task.min_available, least * size)
    yield from tier_findings(policy.network_topology, "partitionPolicy")
