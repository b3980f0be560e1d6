"""Rules that only workloads have: slips in how they name their queue and their gang."""

from admission.cluster import QUEUE_NAME, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import routed_queue
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, quoted
from admission.rules.workloads.builtin import min_member
from admission.rules.workloads.model import WorkloadPlan
from admission.volcano.names import MIN_MEMBER
from admission.volcano.versions import MIN_MEMBER_SINCE


@rule("workload-gang", WARN, can_enforce=False, reads=[SCHEDULER_CONFIGS])
def gang(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A workload whose gang is larger than the pods that it has at one time.

    The scheduler waits for pods that never come, so none starts. Lower the gang or raise the replicas. A
    StatefulSet with a gang also needs `podManagementPolicy: Parallel`, and a Deployment a rollout that makes
    the whole gang at once. An MPIJob's launcher can't both wait for the workers and be in their gang.
    """
    plan = request.obj
    if plan.gang < 2 or not cluster.scheduler.config.gang:
        return
    if plan.gang > (total := sum(pods.replicas for pods in plan.pods)):
        yield Finding(
            plan.gang_path,
            f"the gang needs {plan.gang} pods, and the workload makes {total} at a time, so none is"
            " scheduled",
            f"use {total}",
            fault="above the replicas",
            excess=plan.gang - total,
        )
    elif (short := plan.shortfall) is not None:
        yield Finding(short.path, short.problem, short.way_out, fault="made in parts")


@rule("workload-ignored-annotation", WARN, can_enforce=False)
def ignored(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A queue or gang annotation that Volcano doesn't read, on a Deployment or the like.

    The pods then run in another queue, or without a gang. `queue-name` belongs on the pod template, and
    `group-min-member` on the workload itself, as a whole number. The latter needs Volcano 1.12. Neither
    counts unless the pods name Volcano's scheduler.
    """
    plan, release = request.obj, cluster.settings.volcano
    if plan.queue is None or plan.owner_annotations is None:
        return
    own = plan.owner_annotations
    queue, asked = own.entry(QUEUE_NAME), own.entry(MIN_MEMBER)
    if (
        queue.text
        and not plan.queue.text
        and queue.text != (used := cluster.queue_for(request.namespace, ""))
    ):
        yield Finding(
            queue.path,
            "Volcano reads this only on pods, so they go to"
            f" {routed_queue(used, request.namespace, cluster)}, not {quoted(queue.text)}",
            "move it to the pod template",
        )
    misplaced = plan.pods[0].template["metadata.annotations"].entry(MIN_MEMBER)
    if release.lacks(MIN_MEMBER_SINCE):
        if (min_member(asked.text) or 0) > 1:
            yield Finding(asked.path, f"Volcano {release} ignores this, so the pods start one by one")
    elif asked.text and min_member(asked.text) is None:
        yield Finding(
            asked.path, f"{quoted(asked.text)} is not a count, so there is no gang", "use 1 or more"
        )
    elif not asked.text and (min_member(misplaced.text) or 0) > 1:
        yield Finding(
            misplaced.path, "Volcano doesn't read this on pods, so there is no gang", f"move it to {own.path}"
        )
