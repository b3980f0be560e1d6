"""Queue capability. Volcano admits a Job that is larger than its queue, and it waits for ever."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import ROOT_QUEUE, Cluster
from admission.findings import Finding, key_path, listed, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.usage import PODS
from admission.request import Request
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import Gang, JobGang, Work, gang_of, is_jobs_own, queue_of
from admission.rules.queue.model import Queue
from admission.rules.queue.nesting import is_scheduled
from admission.rules.queue.tree import lineage


def limits_in(capability: Amounts) -> Amounts:
    """To the scheduler, 0 of cpu or memory means unset, but 0 of anything else is a limit."""
    return {
        name: amount
        for name, amount in capability.items()
        if (amount > 0 or name not in ("cpu", "memory")) and name != PODS and is_scheduled(name)
    }


def effective_limits(name: str, cluster: Cluster) -> dict[str, tuple[int, str]]:
    """For each resource, the tightest capability that applies to the queue, and whose it is."""
    scheduler = cluster.scheduler
    if scheduler.hierarchy:
        queues = [*lineage(name, cluster), cluster.queues.get(ROOT_QUEUE)]
    else:
        queues = [cluster.queues.get(name)] if scheduler.capability else []
    limits: dict[str, tuple[int, str]] = {}
    for queue in queues:
        if queue is not None and queue.capability:
            for resource, amount in limits_in(queue.capability).items():
                if resource not in limits or amount < limits[resource][0]:
                    limits[resource] = amount, queue.name
    return limits


def fits_queue(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    queue = queue_of(request, cluster)
    if not (limits := effective_limits(queue, cluster)) or is_jobs_own(request, cluster):
        return
    gang = gang_of(request, cluster)
    gated = not {"proportion", "capacity"}.isdisjoint(cluster.scheduler.gates)
    for resource, (limit, owner) in limits.items():
        if (needed := _lower_bound(gang, resource, gated)) > limit:
            problem, advisory = f"{gang.needs} {figure(resource, needed)}", False
        elif gated and (needed := gang.enqueued_as.get(resource, 0)) > limit:
            problem, advisory = f"Volcano sizes this gang at {figure(resource, needed)}", True
        else:
            continue
        source = "" if owner == queue else f" (the capability of its ancestor {quoted(owner)})"
        message = f"{problem}, and queue {quoted(queue)} allows {show(limit)}{source}, so it will never start"
        yield Finding(gang.path, message, advisory)


def _lower_bound(gang: Gang, resource: str, gated: bool) -> int:
    if isinstance(gang, JobGang):
        return gang.smallest.get(resource, 0)
    # What a PodGroup states matters only where the scheduler compares it.
    return gang.enqueued_as.get(resource, 0) if gated else 0


def root_capability(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    if not request.obj.spec.capability or not cluster.scheduler.hierarchy:
        return
    own = limits_in(request.obj.spec.amounts("capability"))
    if request.obj.name == ROOT_QUEUE:
        yield from _root_findings(own, cluster)
    elif (root := cluster.queues.get(ROOT_QUEUE)) is not None and (ceiling := limits_in(root.capability)):
        for resource, amount in own.items():
            if amount > (limit := ceiling.get(resource, 0)):
                message = (
                    f"{show(amount)} is more than root's {show(limit)}, which is all that the queue can get"
                )
                yield Finding(key_path("spec.capability", resource), message)


def _root_findings(own: Amounts, cluster: Cluster) -> Iterator[Finding]:
    if not own:
        return
    wanted = dict.fromkeys(("cpu", "memory"))
    wanted |= {name: None for name, amount in cluster.ledger.allocatable.items() if amount and "/" in name}
    for child in cluster.children(ROOT_QUEUE):
        for resource, amount in limits_in(child.capability).items():
            if amount > 0:
                wanted[resource] = None
            if amount > own.get(resource, amount):
                message = (
                    f"{show(own[resource])} is less than the {show(amount)} of queue {quoted(child.name)}"
                )
                yield Finding(key_path("spec.capability", resource), f"{message}, which can then get no more")
    if missing := [name for name in wanted if name not in own and is_scheduled(name)]:
        message = (
            f"leaves out {listed(missing)}; under root that counts as 0, so no work that asks for it starts"
        )
        yield Finding("spec.capability", message)
