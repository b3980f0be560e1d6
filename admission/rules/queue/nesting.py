"""Rules for resources in the tree of Queues: a Queue must fit in its ancestors, and hold its descendants.

From Volcano 1.14, its webhook enforces these limits. From 1.11 to 1.13 its webhook checks nothing, but a
scheduler with enableHierarchy has stricter rules, and stops scheduling in every queue while one is broken.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from admission.cluster import QUEUES, ROOT_QUEUE, SCHEDULER_CONFIGS, CachedQueue, Cluster
from admission.engine import ENFORCE, OFF, WARN, Request, rule
from admission.findings import Finding, Findings, about_queues, key_path, quoted
from admission.kube.quantity import Amounts, add_to, show
from admission.kube.resource_names import is_scheduled
from admission.rules.queue.changes import ancestors_of, is_placed_or_resized
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.rules.queue.strict_tree import (
    TreeMember,
    capability_findings,
    is_strict,
    resources_of,
    stops_scheduler,
    summed_deserved,
)
from admission.settings import Settings
from admission.volcano import versions


def _positive(amounts: Amounts) -> Amounts:
    return {name: amount for name, amount in amounts.items() if amount > 0 and is_scheduled(name)}


@rule(
    "queue-nested-capability",
    ENFORCE,
    added=False,
    until={(1, 10): OFF, (1, 13): WARN},
    reads=[QUEUES],
    consults=[SCHEDULER_CONFIGS],
)
def nested_capability(request: Request[Queue], cluster: Cluster) -> Findings:
    """A capability above an ancestor's, or below a descendant's.

    A queue never gets more than its ancestors allow. Lower the descendant's capability, or raise the
    ancestor's first.
    """
    queue = request.obj
    if not queue.spec.capability or queue.name == ROOT_QUEUE or not is_placed_or_resized(request):
        return
    if is_strict(cluster):
        # On these versions the rule queue-tree-stops-scheduler reports the same problems, and more.
        return
    volcano = cluster.settings.volcano
    only_adjacent = not volcano.has(versions.WHOLE_TREE_CHECKED)

    def is_advisory(adjacent: bool) -> bool:
        return only_adjacent and not adjacent

    capability = _positive(queue.spec.amounts("capability"))
    yield from _above_ancestors(queue, capability, ancestors_of(request, cluster), is_advisory)
    yield from _below_descendants(queue, capability, cluster, is_advisory)


def _above_ancestors(
    queue: Queue, capability: Amounts, ancestors: list[CachedQueue], is_advisory: Callable[[bool], bool]
) -> Findings:
    unmatched = dict(capability)
    for ancestor in takewhile(lambda _: unmatched, ancestors):
        for name, limit in ancestor.capability.items():
            if limit > 0 and (amount := unmatched.pop(name, 0)) > limit:
                yield Finding(
                    key_path("spec.capability", name),
                    f"{show(amount)} is more than the {show(limit)} of its ancestor {quoted(ancestor.name)}",
                    f"lower it to {show(limit)}, or raise that one first",
                    subject=about_queues(ancestor.name),
                    advisory=is_advisory(ancestor.name == queue.parent),
                    fault=f"above {ancestor.name}",
                    excess=amount - limit,
                )


def _below_descendants(
    queue: Queue, capability: Amounts, cluster: Cluster, is_advisory: Callable[[bool], bool]
) -> Findings:
    # Each descendant is paired with the resources that a queue above it, but below this one, already limits.
    # Those are compared for that queue only.
    pending: list[tuple[CachedQueue, frozenset[str]]] = [
        (q, frozenset()) for q in cluster.children(queue.name)
    ]
    while pending:
        descendant, covered = pending.pop()
        if descendant.name == queue.name:
            continue
        own = [
            n
            for n, limit in descendant.capability.items()
            if limit > 0 and n in capability and n not in covered
        ]
        for name in own:
            if (limit := descendant.capability[name]) > capability[name]:
                below = f"the {show(limit)} of its descendant {quoted(descendant.name)}"
                yield Finding(
                    key_path("spec.capability", name),
                    f"{show(capability[name])} is less than {below}",
                    f"raise it to {show(limit)}, or lower that one first",
                    subject=about_queues(descendant.name),
                    advisory=is_advisory(descendant.parent == queue.name),
                    fault=f"below {descendant.name}",
                    excess=limit - capability[name],
                )
        covered = covered.union(own) if own else covered
        if len(covered) < len(capability):
            pending += [(child, covered) for child in cluster.children(descendant.name)]


@rule(
    "queue-children-sums",
    ENFORCE,
    added=False,
    until={(1, 10): OFF, (1, 13): WARN},
    reads=[QUEUES],
    consults=[SCHEDULER_CONFIGS],
)
def children_sums(request: Request[Queue], cluster: Cluster) -> Findings:
    """Children that together exceed their parent's guarantee or deserved.

    A parent can hand on only what it has. Lower a child's amount, or raise the parent's first.
    """
    return (finding for finding, stops in _all_sum_findings(request, cluster) if not stops)


def tree_can_stop_scheduler(settings: Settings) -> bool:
    """Whether this version's scheduler can be stopped by a badly nested tree."""
    return settings.volcano.lacks(versions.BAD_NESTING_TOLERATED)


@rule(
    "queue-tree-stops-scheduler",
    ENFORCE,
    until={(1, 10): OFF},
    reads=[QUEUES],
    consults=[SCHEDULER_CONFIGS],
    applies=tree_can_stop_scheduler,
)
def stopping_tree(request: Request[Queue], cluster: Cluster) -> Findings:
    """A badly nested tree of Queues, on Volcano 1.11 to 1.13 with enableHierarchy.

    Those schedulers schedule nothing in any queue while a capability is above its parent's, or children
    together exceed their parent's guarantee or deserved amount. Lower the child's amount, or raise the
    parent's first.
    """
    if is_strict(cluster) and is_placed_or_resized(request):
        yield from capability_findings(request.obj, ancestors_of(request, cluster), cluster)
        yield from (
            stops_scheduler(found, cluster) for found, stops in _all_sum_findings(request, cluster) if stops
        )


def _all_sum_findings(request: Request[Queue], cluster: Cluster) -> Iterator[tuple[Finding, bool]]:
    """A finding for each parent, this Queue or its own, whose children have too much in total.

    Each comes with whether it stops the scheduler.
    """
    queue = request.obj
    parent = cluster.queues.get(queue.parent) if queue.parent != ROOT_QUEUE else None
    children = cluster.children(queue.name)
    if (parent is None and not children) or queue.name == ROOT_QUEUE or not is_placed_or_resized(request):
        return
    own, cached = resources_of(queue), cluster.queues.get(queue.name)
    if parent is not None:
        replaced = cached if cached is not None and cached.parent == parent.name else None
        yield from children_findings(parent.name, parent, cluster, _Change(own, replaced))
    if children:
        yield from children_findings(queue.name, own, cluster)


class _Change(NamedTuple):
    """The Queue under review as a child, and its cached form if that is a child of the same parent."""

    new: TreeMember
    replaced: CachedQueue | None


def children_findings(
    name: str, parent: TreeMember, cluster: Cluster, change: _Change | None = None
) -> Iterator[tuple[Finding, bool]]:
    """The findings of `_all_sum_findings` for the parent of this name."""
    for resources in ("guarantee", "deserved"):
        yield from _sum_findings(resources, name, parent, change, cluster)


def _sum_findings(
    resources: str, queue: str, parent: TreeMember, change: _Change | None, cluster: Cluster
) -> Iterator[tuple[Finding, bool]]:
    """The findings of `children_findings` for one resource list: "guarantee" or "deserved"."""
    # The Queue under review goes without a name.
    volcano, parent_name = cluster.settings.volcano, queue if change else ""
    limits, source = getattr(parent, resources), "its"
    if (
        not limits
        and volcano.has(versions.NESTING_CHECKED)
        and not volcano.has(versions.UNSET_PARENT_AMOUNT_IS_ZERO)
    ):
        if not parent.capability:
            return
        limits, source = parent.capability, "its capability of"
    strict = is_strict(cluster)
    whose = f"the children of {quoted(parent_name)} would" if parent_name else "this queue's children"
    for name, total in _totals(resources, queue, change, cluster).items():
        limit = limits.get(name, 0)
        if total <= limit or not is_scheduled(name):
            continue
        has = show(limit) if name in limits else "0 (it sets none, which counts as 0)"
        finding = Finding(
            key_path(RESOURCE_PATHS[resources], name),
            f"{whose} have {show(total)} together, which is more than {source} {has}",
            f"take {show(total - limit)} off the children, or raise the parent's",
            subject=about_queues(parent_name),
            fault=f"children of {parent_name}",
            excess=total - limit,
        )
        yield (
            finding,
            strict
            and (
                resources == "guarantee"
                or _deserved_overflows(name, parent, _children(queue, change, cluster), cluster)
            ),
        )


def _deserved_overflows(
    resource: str, parent: TreeMember, children: Sequence[TreeMember], cluster: Cluster
) -> bool:
    """Whether the children's deserved amounts exceed the parent's by the scheduler's own way of summing."""
    ceiling, room = parent.capability.get(resource, 0), parent.deserved.get(resource, 0)
    if cluster.settings.volcano.lacks(versions.DESERVED_SUMMED_AS_WRITTEN):
        room = max(room, parent.guarantee.get(resource, 0))
    return sum(summed_deserved(child, resource, ceiling, cluster) for child in children) > room


def _children(queue: str, change: _Change | None, cluster: Cluster) -> list[TreeMember]:
    if change is None:
        return list(cluster.children(queue))
    return [change.new, *(child for child in cluster.children(queue) if child is not change.replaced)]


def _totals(resources: str, queue: str, change: _Change | None, cluster: Cluster) -> Amounts:
    """What the queue's children have together after the change, from the running totals."""
    running = (
        cluster.guarantees.of_children
        if resources == "guarantee"
        else cluster.guarantees.deserved_by_children
    )
    # Volcano always compares cpu and memory, so a parent with a negative amount of either can have no child.
    totals = {"cpu": 0, "memory": 0}
    add_to(totals, getattr(change.new, resources) if change else {})
    add_to(totals, running.get(queue, {}))
    if change is not None and change.replaced is not None:
        add_to(totals, getattr(change.replaced, resources), -1)
    return totals
