"""Queue capability. Volcano admits a Job that is larger than its queue, and it waits for ever."""

from __future__ import annotations

from collections.abc import Iterator

from admission import versions
from admission.cluster import ROOT_QUEUE, Cluster
from admission.cluster.queues import limits_in
from admission.cluster.scheduler import QUEUE_PLUGINS
from admission.findings import Finding, key_path, listed, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.resource_names import is_scheduled
from admission.request import Request
from admission.rules.capacity.figures import figure
from admission.rules.capacity.gang import JobGang, Work, gang_of, is_jobs_own, queue_of, smallest_before
from admission.rules.queue.model import Queue
from admission.rules.queue.tree import lineage


def _as_root(capability: Amounts) -> Amounts:
    """A root with nothing but zeros counts as one without a capability."""
    limits = limits_in(capability)
    return limits if any(limits.values()) else {}


def root_limits(cluster: Cluster) -> Amounts:
    root = cluster.queues.get(ROOT_QUEUE)
    return _as_root(root.capability) if root is not None and root.capability else {}


def inherits(cluster: Cluster) -> bool:
    return cluster.scheduler.hierarchy and cluster.settings.volcano_version >= versions.ROOT_IS_BUILT_IN


def effective_limits(name: str, cluster: Cluster) -> dict[str, tuple[int, str]]:
    """For each resource, the tightest capability that applies to the queue, and whose it is."""
    if not inherits(cluster):
        queue = cluster.queues.get(name)
        return {resource: (amount, name) for resource, amount in queue.limits.items()} if queue else {}
    chain = [(queue.name, queue.limits) for queue in lineage(name, cluster)]
    if cluster.settings.volcano_version >= versions.ROOT_CAPS_SINCE:
        chain.append((ROOT_QUEUE, root_limits(cluster)))
    limits: dict[str, tuple[int, str]] = {}
    for owner, capability in chain:
        for resource, amount in capability.items():
            if resource not in limits or amount < limits[resource][0]:
                limits[resource] = amount, owner
    return limits


def fits_queue(request: Request[Work], cluster: Cluster) -> Iterator[Finding]:
    queue = queue_of(request, cluster)
    if not (limits := effective_limits(queue, cluster)) or is_jobs_own(request, cluster):
        return
    gang = gang_of(request, cluster)
    if not (exceeded := [item for item in limits.items() if gang.whole.get(item[0], 0) > item[1][0]]):
        return
    before = smallest_before(request, cluster)
    # Pods are held to the capability when they are placed. What a PodGroup states counts only at the
    # gate, which an updated Job may be past.
    gated = request.old is None and not QUEUE_PLUGINS.isdisjoint(cluster.scheduler.gates)
    if isinstance(gang, JobGang):
        least = gang.smallest if gang.by_volcano and cluster.scheduler.capability else {}
    else:
        least = gang.enqueued_as if gated else {}
    for resource, (limit, owner) in exceeded:
        if (needed := least.get(resource, 0)) > max(limit, before.get(resource, 0)):
            problem, advisory = f"{gang.needs} {figure(resource, needed)}", False
        elif gated and (needed := gang.enqueued_as.get(resource, 0)) > limit:
            problem, advisory = f"Volcano sizes this gang at {figure(resource, needed)}", True
        else:
            continue
        source = "" if owner == queue else f" (the capability of its ancestor {quoted(owner)})"
        message = f"{problem}, and queue {quoted(queue)} allows {show(limit)}{source}, so it will never start"
        yield Finding(gang.path, message, advisory)


def root_capability(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    if not (cluster.scheduler.hierarchy and cluster.settings.volcano_version >= versions.ROOT_CAPS_SINCE):
        return
    own = request.obj.spec.amounts("capability")
    if request.obj.name == ROOT_QUEUE:
        yield from _root_findings(_as_root(own), cluster)
    elif ceiling := root_limits(cluster):
        for resource, amount in limits_in(own).items():
            if amount > (limit := ceiling.get(resource, 0)):
                message = (
                    f"{show(amount)} is more than root's {show(limit)}, which is all that the queue can get"
                )
                yield Finding(key_path("spec.capability", resource), message)


def _root_findings(own: Amounts, cluster: Cluster) -> Iterator[Finding]:
    if not own:
        return
    wanted = dict.fromkeys(("cpu", "memory"))
    wanted |= {name: None for name in cluster.ledger.registered if "/" in name}
    for child in cluster.children(ROOT_QUEUE):
        for resource, amount in child.limits.items():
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
