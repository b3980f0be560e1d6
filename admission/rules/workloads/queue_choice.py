"""A workload's choice of queue that has no effect: its pods skip Volcano, or its PodGroup stays put."""

from admission.cluster import Cluster
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, quoted
from admission.rules.workloads.checks import ignored
from admission.rules.workloads.model import DEFAULT_SCHEDULER_NAME, WorkloadPlan


@ignored.also()
def without_our_scheduler(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A queue annotation on a workload whose pods are left to Kubernetes' own scheduler."""
    plan, settings = request.obj, cluster.settings
    if plan.scheduler in settings.scheduler_names:
        return
    # A resource group may give the pods another scheduler.
    if plan.ignored_queue and not any(group.scheduler_name for group in settings.resource_groups):
        yield Finding(
            plan.pods[0].template["spec.schedulerName"].path,
            f"the pods go to {DEFAULT_SCHEDULER_NAME} and not to Volcano, so the annotation's queue,"
            f" {quoted(plan.ignored_queue)}, doesn't apply to them",
            f"write {quoted(settings.scheduler_names[0])}",
        )


@rule("workload-queue-fixed", WARN, can_enforce=False)
def queue_fixed(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A new queue for a Kubeflow job or for Ray, whose operator has made the PodGroup already.

    The training operator and KubeRay leave a PodGroup in the queue that it was made in, so the edit moves
    nothing. Write the old queue back. To move the work, submit it anew.
    """
    new, old = request.obj, request.old
    if old is None or not new.keeps_queue or new.queue is None or old.queue is None:
        return
    queue, before = (cluster.queue_for(request.namespace, each.text) for each in (new.queue, old.queue))
    if queue != before:
        yield Finding(
            new.queue.path,
            "the operator leaves the PodGroup in the queue that it has, so this edit moves nothing",
            "write the old queue back, and submit new work to the other",
        )
