"""Rules for a Queue's parent. The stored tree may have cycles, so every walk of it guards against them."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import (
    DEFAULT_QUEUE,
    JOBS,
    NAMESPACES,
    POD_GROUPS,
    QUEUE_NAME,
    QUEUES,
    ROOT_QUEUE,
    SCHEDULER_CONFIGS,
    CachedQueue,
    Cluster,
)
from admission.disclosure import is_reserved, shows_all_names
from admission.findings import Finding, listed, quoted
from admission.request import Request
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.rules.capacity.capability import may_inherit, with_doubt
from admission.rules.queue.changes import is_placed_anew, is_placed_or_resized
from admission.rules.queue.model import Queue
from admission.rules.submission import missing_queue
from admission.volcano import versions

_PARENT = "spec.parent"


def _new_ancestors(request: Request[Queue], cluster: Cluster) -> list[CachedQueue]:
    """The ancestors that a created or moved Queue gets, nearest first; empty for any other request."""
    return cluster.lineage(request.obj.parent) if is_placed_anew(request) else []


def _holds_work(queue: CachedQueue, cluster: Cluster) -> bool:
    """Whether the queue has work that stands in the way of a first child."""
    if queue.has_pods or not may_inherit(cluster):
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


@rule("queue-parent", ENFORCE, until={(1, 10): OFF}, reads=[QUEUES])
def parent(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A parent that is missing, being deleted, busy with pods, or too deep.

    The scheduler can't place the queue in its tree, or the parent's pods would be left in a queue that is no
    leaf. Create the parent first, let its work end, or choose one nearer to root.
    """
    name, wanted = request.obj.name, request.obj.parent
    if wanted == ROOT_QUEUE or not is_placed_or_resized(request):
        return
    if wanted == name:
        if is_placed_anew(request):
            yield Finding(_PARENT, "a queue can't be its own parent; name another, or leave this out")
    elif cluster.queues.get(wanted) is None:
        if cluster.complete:
            message = missing_queue(wanted, cluster, lambda other: _can_adopt(other, name, cluster))
            yield Finding(_PARENT, message, fault=f"no queue {wanted}")
    elif ancestors := _new_ancestors(request, cluster):
        if ancestors[0].deleting:
            yield Finding(_PARENT, f"queue {quoted(wanted)} is being deleted; choose another parent")
        if ancestors[0].has_pods and not cluster.children(wanted):
            yield Finding(
                _PARENT, f"queue {quoted(wanted)} has pods, so it can't become a parent until they end"
            )
        top, lax = ancestors[-1].parent, not cluster.settings.volcano.has(versions.WHOLE_TREE_CHECKED)
        if top not in (ROOT_QUEUE, name) and cluster.complete and cluster.queues.get(top) is None:
            gone = f"the ancestor {quoted(top)}" if shows_all_names(cluster) else "an ancestor"
            lister = "" if shows_all_names(cluster) else " (see `kubectl get queues`)"
            yield Finding(_PARENT, f"{gone} does not exist; create it first{lister}", advisory=lax)
        elif top != ROOT_QUEUE and top in (names := [q.name for q in ancestors]) and name not in names:
            yield Finding(_PARENT, f"its ancestors form a cycle ({listed(names, ' -> ')}); mend that first")
        elif (depth := len(ancestors) + 1) > (limit := cluster.settings.max_queue_depth):
            message = f"the queue would be {depth} levels below root, and the limit is {limit}"
            yield Finding(
                _PARENT,
                f"{message}; {_higher_parent_advice(depth - limit)}",
                lax,
                fault="too deep",
                excess=depth - limit,
            )


@rule(
    "queue-parent-has-work",
    ENFORCE,
    added=True,
    until={(1, 10): OFF},
    reads=[QUEUES, POD_GROUPS],
    consults=[SCHEDULER_CONFIGS, JOBS],
    follows=[SCHEDULER_CONFIGS, JOBS, NAMESPACES],
    new_work_only=True,
)
def parent_has_work(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """The first child of a queue that holds a PodGroup or an unfinished Job, with enableHierarchy.

    The scheduler schedules nothing in any queue while a PodGroup, even a Completed one, is in a queue that
    has children. Choose another parent, or empty this one first. Deleting a Job deletes its claims.
    `default` gets no child while a namespace routes work, since that work lands there during an outage.
    """
    wanted = request.obj.parent
    if wanted in (ROOT_QUEUE, request.obj.name) or not (is_placed_anew(request) and may_inherit(cluster)):
        return
    if cluster.queues.get(wanted) is None or cluster.children(wanted):
        return
    jobs = {job.group_key for job in (*cluster.jobs.by("queue", wanted), *cluster.jobs_in(wanted))}
    groups = [group for group in cluster.pod_groups.by("queue", wanted) if group.key not in jobs]
    counts = ((len(jobs), "unfinished Job"), (len(groups), "PodGroup"))
    if held := " and ".join(f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count):
        claims = " (deleting a Job deletes its claims)" if jobs else ""
        message = (
            f"queue {quoted(wanted)} holds {held}, so giving it a child would stop scheduling in every queue;"
            f" choose another parent, or first move or delete that work{claims}"
        )
        yield Finding(_PARENT, with_doubt(message, cluster))


@parent_has_work.also(
    reads=[QUEUES, NAMESPACES],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS],
    new_work_only=True,
    applies=lambda settings: settings.namespace_queues,
)
def default_stays_leaf(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """The first child of `default` while a namespace routes work, which lands there when no hook answers."""
    if request.obj.parent != DEFAULT_QUEUE or not is_placed_anew(request) or cluster.children(DEFAULT_QUEUE):
        return
    routes = (each.queue not in ("", DEFAULT_QUEUE) for each in cluster.namespaces.values())
    if may_inherit(cluster) and cluster.follows_namespace(DEFAULT_QUEUE) and any(routes):
        message = (
            f"a namespace routes its work with {QUEUE_NAME}. During an outage of this webhook that work goes"
            ' to "default", and with a child there it would stop scheduling in every queue; choose another'
            " parent"
        )
        yield Finding(_PARENT, with_doubt(message, cluster), is_screened=True)


def _higher_parent_advice(levels: int) -> str:
    return f"choose a parent {levels} {'level' if levels == 1 else 'levels'} higher"


@rule("queue-cycle", ENFORCE, added=True, until={(1, 10): OFF}, reads=[QUEUES])
def cycle(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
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
                _PARENT, f"{quoted(chain[1])} lies below this queue, so {loop}; move that one out first"
            )
            return


@rule("queue-subtree-depth", WARN, added=True, until={(1, 10): OFF}, reads=[QUEUES])
def subtree_depth(request: Request[Queue], cluster: Cluster) -> Iterator[Finding]:
    """A move that puts descendants past the depth limit.

    Volcano measures only the queue that moves, so its descendants end up deeper than `--max-queue-depth`.
    Choose a parent nearer to root.
    """
    name, limit = request.obj.name, cluster.settings.max_queue_depth
    if not is_placed_anew(request) or name == ROOT_QUEUE or not cluster.children(name):
        return
    ancestors = cluster.lineage(request.obj.parent)
    depth = len(ancestors) + 1
    if depth > limit or any(name in (ancestor.name, ancestor.parent) for ancestor in ancestors):
        return
    level, message = [name], ""
    while level := [child.name for q in level for child in cluster.children(q) if child.name != name]:
        depth += 1
        if depth == limit + 1:
            message = f"this puts {listed(level)} {depth} levels below root; the limit is {limit}"
    if depth > limit:
        yield Finding(
            _PARENT,
            f"{message}; {_higher_parent_advice(depth - limit)}",
            fault="descendants too deep",
            excess=depth - limit,
        )
