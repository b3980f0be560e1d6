"""The rule for Commands."""

from admission import kinds
from admission.cluster import JOBS, NAMESPACES, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import own_object
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, about_queues, quoted
from admission.kube.model import Model, OwnerReference
from admission.rules.submission import with_doubt

# The actions after which the controller makes the Job's PodGroup again.
_STARTS_AGAIN = ("ResumeJob", "RestartJob")


class Command(Model):
    action: str = ""
    target: OwnerReference = OwnerReference()


@rule(
    "command-ends-job",
    ENFORCE,
    reads=[QUEUES, JOBS],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS, NAMESPACES],
    new_work_only=True,
)
def resumes_into_unusable_queue(request: Request[Command], cluster: Cluster) -> Findings:
    """Resuming or restarting a Job whose queue is gone or, with enableHierarchy, has children.

    The Job could get no PodGroup, and the controller would terminate it. It stays as it is instead. Have the
    queue created again, or its children moved elsewhere, and then repeat the command.
    """
    target = request.obj.target
    if request.obj.action not in _STARTS_AGAIN or (target.api_version, target.kind) != kinds.JOB.key:
        return
    # The controller goes by the name alone, whatever the target's uid is.
    job = cluster.jobs.get(f"{request.namespace}/{target.name}")
    if job is None or job.finished:
        return
    ended = f"so Volcano would terminate Job {quoted(job.name)}"
    queue = cluster.queue_for(request.namespace, job.queue)
    if cluster.queues.get(job.queue) is None and cluster.complete:
        missing = own_object("queue", job.queue, "kubectl get vcjob -o wide", cluster)
        problem = f"{missing} does not exist, {ended}"
        yield Finding("target.name", problem, "have the queue created first")
    elif cluster.holds_queues(queue) and cluster.scheduler.may_inherit:
        problem = f"queue {quoted(queue)} holds other queues, {ended}"
        way_out = "have those moved to another parent first"
        yield with_doubt(Finding("target.name", problem, way_out, subject=about_queues(queue)), cluster)
