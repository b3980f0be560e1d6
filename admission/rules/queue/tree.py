"""Rules for a Queue's parent. The stored tree may have cycles, so every walk of it guards against them."""

from admission.cluster import QUEUES, ROOT_QUEUE, CachedQueue, Cluster
from admission.cluster.disclosure import is_reserved, shows_all_names
from admission.engine import ENFORCE, OFF, WARN, Request, rule
from admission.findings import Finding, Findings, about_queues, listed, quoted
from admission.rules.queue.changes import ancestors_of, is_placed_anew, is_placed_or_resized
from admission.rules.queue.model import Queue
from admission.rules.submission import missing_queue
from admission.volcano import versions

_PARENT = "spec.parent"


def _new_ancestors(request: Request[Queue], cluster: Cluster) -> list[CachedQueue]:
    """The ancestors that a created or moved Queue gets, nearest first; empty for any other request."""
    return ancestors_of(request, cluster) if is_placed_anew(request) else []


def _holds_work(queue: CachedQueue, cluster: Cluster) -> bool:
    """Whether the queue has work that stands in the way of a first child."""
    if queue.has_pods or not cluster.scheduler.may_inherit:
        return queue.has_pods
    name = queue.name
    return bool(
        cluster.pod_groups.by("queue", name) or cluster.jobs.by("queue", name) or cluster.jobs_in(name)
    )


def _can_adopt(candidate: str, name: str, cluster: Cluster) -> bool:
    """Whether the candidate could become the parent of the queue called `name`."""
    if candidate == ROOT_QUEUE:
        return True
    ancestors = cluster.lineage(candidate)
    return (
        ancestors[-1].parent == ROOT_QUEUE
        and len(ancestors) < cluster.settings.max_queue_depth
        and all(ancestor.name != name for ancestor in ancestors)
        and not (ancestors[0].deleting or is_reserved(candidate, "", cluster))
        and not (_holds_work(ancestors[0], cluster) and not cluster.children(candidate))
    )


@rule("queue-parent", ENFORCE, added=False, until={(1, 10): OFF}, reads=[QUEUES])
def parent(request: Request[Queue], cluster: Cluster) -> Findings:
    """A parent that is missing, being deleted, busy with pods, or too deep.

    The scheduler can't place the queue in its tree, or the parent's pods would be left in a queue that is no
    leaf. Create the parent first, let its work end, or choose one nearer to root.
    """
    name, wanted = request.obj.name, request.obj.parent
    if wanted == ROOT_QUEUE or not is_placed_or_resized(request):
        return
    if wanted == name:
        if is_placed_anew(request):
            yield Finding(_PARENT, "a queue can't be its own parent", "name another, or leave this out")
    elif cluster.queues.get(wanted) is None:
        if cluster.complete:
            yield missing_queue(_PARENT, wanted, cluster, lambda other: _can_adopt(other, name, cluster))
    elif ancestors := _new_ancestors(request, cluster):
        if ancestors[0].deleting:
            yield Finding(
                _PARENT,
                f"queue {quoted(wanted)} is being deleted",
                "choose another parent",
                subject=about_queues(wanted),
            )
        if ancestors[0].has_pods and not cluster.children(wanted):
            yield Finding(
                _PARENT,
                f"queue {quoted(wanted)} has pods, so it can't become a parent until they end",
                subject=about_queues(wanted),
            )
        top, lax = ancestors[-1].parent, not cluster.settings.volcano.has(versions.WHOLE_TREE_CHECKED)
        if top not in (ROOT_QUEUE, name) and cluster.complete and cluster.queues.get(top) is None:
            gone = f"the ancestor {quoted(top)}" if shows_all_names(cluster) else "an ancestor"
            lister = "" if shows_all_names(cluster) else " (see `kubectl get queues`)"
            yield Finding(_PARENT, f"{gone} does not exist", f"create it first{lister}", advisory=lax)
        elif top != ROOT_QUEUE and top in (names := [q.name for q in ancestors]) and name not in names:
            yield Finding(
                _PARENT,
                f"its ancestors form a cycle ({listed(names, ' -> ')})",
                "mend that first",
                subject=about_queues(*names),
            )
        elif (depth := len(ancestors) + 1) > (limit := cluster.settings.max_queue_depth):
            problem = f"the queue would be {depth} levels below root, and the limit is {limit}"
            yield Finding(
                _PARENT,
                problem,
                _higher_parent_advice(depth - limit),
                advisory=lax,
                fault="too deep",
                excess=depth - limit,
            )


def _higher_parent_advice(levels: int) -> str:
    return f"choose a parent {levels} {'level' if levels == 1 else 'levels'} higher"


@rule("queue-cycle", ENFORCE, until={(1, 10): OFF}, reads=[QUEUES])
def cycle(request: Request[Queue], cluster: Cluster) -> Findings:
    """A new parent that is the queue's own descendant.

    The parents would form a loop, in which nothing is scheduled. Move the descendant out first.
    """
    name = request.obj.name
    chain = [name]
    for ancestor in _new_ancestors(request, cluster):
        if ancestor.name == name:
            return
        chain.append(ancestor.name)
        if ancestor.parent == name:
            stops_all = cluster.settings.volcano.has(versions.QUEUE_CYCLE_STOPS_SCHEDULER)
            effect = "stops the scheduler" if stops_all else "stops the work in them"
            loop = f"parents would loop, which {effect}: {listed([*chain, name], ' -> ')}"
            yield Finding(
                _PARENT,
                f"{quoted(chain[1])} lies below this queue, so {loop}",
                "move that one out first",
                subject=about_queues(*chain),
            )
            return


@rule("queue-subtree-depth", WARN, until={(1, 10): OFF}, reads=[QUEUES])
def subtree_depth(request: Request[Queue], cluster: Cluster) -> Findings:
    """A move that puts descendants past the depth limit.

    Volcano measures only the queue that moves, so its descendants end up deeper than `--max-queue-depth`.
    Choose a parent nearer to root.
    """
    name, limit = request.obj.name, cluster.settings.max_queue_depth
    if not is_placed_anew(request) or name == ROOT_QUEUE or not cluster.children(name):
        return
    ancestors = ancestors_of(request, cluster)
    depth = len(ancestors) + 1
    if depth > limit or any(name in (ancestor.name, ancestor.parent) for ancestor in ancestors):
        return
    level, problem, subject = [name], "", None
    while level := [child.name for q in level for child in cluster.children(q) if child.name != name]:
        depth += 1
        if depth == limit + 1:
            problem = f"this puts {listed(level)} {depth} levels below root; the limit is {limit}"
            subject = about_queues(*level)
    if depth > limit:
        yield Finding(
            _PARENT,
            problem,
            _higher_parent_advice(depth - limit),
            subject=subject,
            fault="descendants too deep",
            excess=depth - limit,
        )
