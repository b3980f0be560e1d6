"""The rule for Commands."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import JOBS, NAMESPACES, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.disclosure import own_object
from admission.findings import Finding, quoted
from admission.kube.model import Model, OwnerReference
from admission.request import Request
from admission.rule import ENFORCE, rule
from admission.rules.capacity.capability import holds_queues, may_inherit, with_doubt

# The actions after which the controller makes the Job's PodGroup again.
_STARTS_AGAIN = ("ResumeJob", "RestartJob")


class Command(Model):
    action: str = ""
    target: OwnerReference = OwnerReference()


@rule(
    "command-ends-job",
    ENFORCE,
    added=True,
    reads=[QUEUES, JOBS],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS, NAMESPACES],
    new_work_only=True,
)
def resumes_into_unusable_queue(request: Request[Command], cluster: Cluster) -> Iterator[Finding]:
    """Resuming or restarting a Job whose queue is gone or, with enableHierarchy, has children.

    The Job could get no PodGroup, and the controller would terminate it. It stays as it is instead. Have the
    queue created again, or its children moved elsewhere, and then repeat the command.
    """
    target = request.obj.target
    if request.obj.action not in _STARTS_AGAIN or (target.api_version, target.kind) != (
        JOBS.api_version,
        JOBS.kind,
    ):
        return
    # The controller goes by the name alone, whatever the target's uid is.
    job = cluster.jobs.get(f"{request.namespace}/{target.name}")
    if job is None or job.finished:
        return
    ended = f"so Volcano would terminate Job {quoted(job.name)}"
    queue = cluster.queue_for(request.namespace, job.queue)
    if cluster.queues.get(job.queue) is None and cluster.complete:
        missing = own_object("queue", job.queue, "kubectl get vcjob -o wide", cluster)
        message = f"{missing} does not exist, {ended}; have the queue created first"
        yield Finding("target.name", message)
    elif holds_queues(queue, cluster) and may_inherit(cluster):
        message = (
            f"queue {quoted(queue)} holds other queues, {ended}; have those moved to another parent first"
        )
        yield Finding("target.name", with_doubt(message, cluster))
