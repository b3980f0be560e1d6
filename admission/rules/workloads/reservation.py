"""The `minResources` that an operator gives a workload's PodGroup, against the queue and the nodes."""

from collections.abc import Iterator

from admission.cluster import NODES, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.engine import Request
from admission.findings import Finding, Findings, Stage, about_queues, quoted
from admission.kube.quantity import figure, show
from admission.rules.capacity import capability, guarantees, nodes
from admission.rules.workloads.model import WorkloadPlan
from admission.volcano.scheduler.model import Limit, Load, Shortage


def _beyond(
    limit: Limit, request: Request[WorkloadPlan], cluster: Cluster
) -> Iterator[tuple[str, Shortage, str]]:
    """If this kind of limit is the first to keep the PodGroup out: its queue, each shortage, and the need."""
    plan = request.obj
    if plan.reservation is None or plan.queue is None or not cluster.scheduler.config.queue_gates:
        return
    queue, stated = cluster.queue_for(request.namespace, plan.queue.text), plan.reservation.amounts
    tightest: dict[str, Shortage] = {}
    for found in cluster.scheduler.enqueue(queue, stated, Load()).shortages:
        tightest.setdefault(found.resource, found)
    for resource, found in tightest.items():
        if found.limit is limit:
            yield queue, found, f"{plan.reservation.needs} {figure(resource, stated[resource])}"


def _finding(plan: WorkloadPlan, short: Shortage, queue: str, problem: str, *same: str) -> Finding:
    """`same` is the faults with which the checks of the gang's pods say that it doesn't fit."""
    assert plan.reservation is not None
    return Finding(
        plan.reservation.path,
        problem,
        subject=about_queues(queue, short.queue),
        blocks=Stage.QUEUE,
        advisory=True,
        fault=f"reserves too much {short.resource} of {short.queue}",
        excess=plan.reservation.amounts[short.resource] - short.room,
        repeats=same,
    )


@capability.fits_queue.also(reads=[SCHEDULER_CONFIGS, QUEUES], best_effort=True)
def fits_queue(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A reservation above the queue's own or inherited capability."""
    for queue, short, needs in _beyond(Limit.CAPABILITY, request, cluster):
        source = "" if short.queue == queue else f" (the capability of its ancestor {quoted(short.queue)})"
        problem = (
            f"{needs}, and queue {quoted(queue)} allows {show(short.room)}{source}, so it will never start"
        )
        yield _finding(request.obj, short, queue, problem, f"{short.resource} above {short.queue}")


@guarantees.fits_beside_guarantees.also(reads=[SCHEDULER_CONFIGS, QUEUES, NODES], best_effort=True)
def fits_beside_guarantees(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A reservation above what other queues' guarantees leave."""
    for queue, short, needs in _beyond(Limit.GUARANTEES, request, cluster):
        problem = (
            f"{needs}, and other queues' guarantees leave queue {quoted(queue)} {show(short.room)}, so it"
            " can't"
            " start"
        )
        yield _finding(request.obj, short, queue, problem, f"{short.resource} guaranteed to others")


@nodes.needs_scale_up.also(reads=[SCHEDULER_CONFIGS, QUEUES, NODES], best_effort=True)
def fits_nodes(request: Request[WorkloadPlan], cluster: Cluster) -> Findings:
    """A reservation above today's nodes."""
    for queue, short, needs in _beyond(Limit.NODES, request, cluster):
        has = show(cluster.node_index.registered.get(short.resource, 0))
        problem = f"{needs}, and today's nodes have {has}: it stays Pending until nodes are added"
        yield _finding(request.obj, short, queue, problem, nodes.too_little(short.resource))
