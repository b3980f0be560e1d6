"""The rule for the root Queue's capability, which caps every other queue when the hierarchy is on."""

from collections.abc import Iterable

from admission.cluster import QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, Cluster
from admission.cluster.disclosure import shows_all_names
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings, about_queues, key_path, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.resource_names import is_scheduled
from admission.rules.queue import strict_tree
from admission.rules.queue.model import Queue
from admission.volcano import versions
from admission.volcano.scheduler.queues import as_root, limits_in


@rule("queue-root-capability", WARN, reads=[SCHEDULER_CONFIGS, QUEUES], best_effort=True)
def root_capability(request: Request[Queue], cluster: Cluster) -> Findings:
    """A root capability that leaves a resource out, or a child above it.

    With the hierarchy on, root's capability caps every queue, and a resource that it leaves out counts as 0.
    List every resource there, at least as high as any child has it.
    """
    if not cluster.scheduler.inherits:
        return
    volcano, own = cluster.settings.volcano, request.obj.spec.amounts("capability")
    if request.obj.name == ROOT_QUEUE:
        if not (limits := as_root(own)):
            return
        if volcano.has(versions.ROOT_CAPS_SINCE):
            yield from _root_findings(limits, cluster)
        elif volcano.has(versions.ROOT_CAPABILITY_INHERITED):
            yield from _omitted_resource_findings(
                limits, ("cpu", "memory"), "a queue that sets none inherits 0", cluster
            )
    elif volcano.has(versions.ROOT_CAPS_SINCE):
        yield from _above_root(own, cluster)
    elif strict_tree.is_strict(cluster) and cluster.scheduler.nodes is not None:
        yield from strict_tree.node_findings(request.obj, cluster)


def _above_root(capability: Amounts, cluster: Cluster) -> Findings:
    if not (ceiling := cluster.scheduler.root_limits):
        return
    for resource, amount in limits_in(capability).items():
        if amount > (limit := ceiling.get(resource, 0)):
            problem = f"{show(amount)} is more than root's {show(limit)}, which is all that the queue can get"
            path = key_path("spec.capability", resource)
            yield Finding(path, problem, fault="above root", excess=amount - limit)


def _root_findings(own: Amounts, cluster: Cluster) -> Findings:
    """The resources that root's capability leaves out, or sets lower than one of its children does."""
    wanted = dict.fromkeys(("cpu", "memory"))
    wanted |= {name: None for name in cluster.node_index.registered if "/" in name}
    for child in list(cluster.children(ROOT_QUEUE)):
        for resource, amount in child.limits.items():
            if amount > 0:
                wanted[resource] = None
            if amount > (limit := own.get(resource, amount)):
                problem = f"{show(limit)} is less than the {show(amount)} of queue {quoted(child.name)}"
                yield Finding(
                    key_path("spec.capability", resource),
                    f"{problem}, which can then get no more",
                    subject=about_queues(child.name),
                    fault=f"below {child.name}",
                    excess=amount - limit,
                )
    yield from _omitted_resource_findings(own, wanted, "under root that counts as 0", cluster)


def _omitted_resource_findings(
    own: Amounts, wanted: Iterable[str], effect: str, cluster: Cluster
) -> Findings:
    # There is one finding for each resource, so that an update which adds only some of them has no new
    # finding.
    for name in wanted:
        if name in own or not is_scheduled(name):
            continue
        if shows_all_names(cluster) or "/" not in name:
            problem = f"leaves out {quoted(name)}; {effect}, so no work that asks for it starts"
        else:
            problem = f"leaves out a device that `kubectl describe nodes` or a Queue shows; {effect}"
        yield Finding("spec.capability", problem, fault=f"no {name}")
