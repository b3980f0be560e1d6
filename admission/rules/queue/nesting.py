"""Resources across the tree: a Queue must fit in its ancestors, and hold its descendants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from admission import versions
from admission.cluster import ROOT_QUEUE, CachedQueue, Cluster
from admission.findings import Finding, key_path, quoted
from admission.kube.quantity import Amounts, show
from admission.kube.resource_names import is_scheduled
from admission.request import Request
from admission.rules.queue.changes import is_placed_or_resized
from admission.rules.queue.model import RESOURCE_PATHS, Queue
from admission.rules.queue.tree import lineage


def _scheduled(amounts: Amounts) -> Amounts:
    return {name: amount for name, amount in amounts.items() if amount > 0 and is_scheduled(name)}


def _applies(request: Request[Queue]) -> bool:
    return request.obj.name != ROOT_QUEUE and is_placed_or_resized(request)


def nested_capability(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    queue = request.obj
    if not queue.spec.capability or not _applies(request):
        return
    capability = _scheduled(queue.spec.amounts("capability"))
    unmatched = dict(capability)
    nearest_only = cluster.settings.volcano_version < versions.WHOLE_TREE_CHECKED
    for ancestor in lineage(queue.parent, cluster):
        for name, limit in ancestor.capability.items():
            if limit > 0 and (amount := unmatched.pop(name, 0)) > limit:
                message = (
                    f"{show(amount)} is more than the {show(limit)} of its ancestor {quoted(ancestor.name)}"
                )
                lax = nearest_only and ancestor.name != queue.parent
                yield Finding(key_path("spec.capability", name), message, advisory=lax)
    # Each descendant comes with the resources that a queue between it and this one has a limit for.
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
                message = f"{show(capability[name])} is less than {below}"
                lax = nearest_only and descendant.parent != queue.name
                yield Finding(key_path("spec.capability", name), message, advisory=lax)
        covered = covered.union(own) if own else covered
        pending += [(child, covered) for child in cluster.children(descendant.name)]


def children_sums(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    queue = request.obj
    parent = cluster.queues.get(queue.parent) if queue.parent != ROOT_QUEUE else None
    children = cluster.children(queue.name)
    if (parent is None and not children) or not _applies(request):
        return
    for resources in ("guarantee", "deserved"):
        path, own = RESOURCE_PATHS[resources], queue.spec.amounts(resources)
        if parent is not None:
            siblings = (getattr(q, resources) for q in cluster.children(parent.name) if q.name != queue.name)
            for name, excess in _excesses([own, *siblings], getattr(parent, resources)):
                yield Finding(key_path(path, name), f"the children of {quoted(parent.name)} would {excess}")
        if not children:
            continue
        for name, excess in _excesses((getattr(child, resources) for child in children), own):
            yield Finding(key_path(path, name), f"this queue's children {excess}")


def _excesses(parts: Iterable[Amounts], whole: Amounts) -> Iterator[tuple[str, str]]:
    # Volcano always compares these two, so a parent with a negative amount of either takes no child.
    totals = Counter({"cpu": 0, "memory": 0})
    for part in parts:
        for name, amount in part.items():
            totals[name] += amount
    for name, total in totals.items():
        if total > whole.get(name, 0) and is_scheduled(name):
            has = f"its {show(whole[name])}" if name in whole else "its 0 (it sets none, which counts as 0)"
            yield name, f"have {show(total)} together, which is more than {has}"
