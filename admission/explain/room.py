"""A queue or a cluster that has no room for the work, by the scheduler's model and what others take now."""

from fractions import Fraction

from admission.explain import holders
from admission.explain.fields import requests_of, reserved_part
from admission.explain.occupancy import BriefGang, queue_reference
from admission.explain.queues import subtree
from admission.explain.result import Cause, WayOut
from admission.explain.verdicts import of_rules, under_rule
from admission.explain.ways_out import (
    adding_nodes,
    figures,
    kubectl,
    operator,
    patching,
    resubmitting,
    submitter,
    to_another_queue,
)
from admission.explain.work import ExaminedWork
from admission.findings import counted, listed, quoted
from admission.kinds import QUEUE
from admission.kube.objects import section
from admission.kube.quantity import Amounts, amounts, figure, show, total
from admission.names import SCALE_UP
from admission.volcano.names import ROOT_QUEUE
from admission.volcano.scheduler.model import Limit, Load, Shortage

# What a queue runs into -> the rules that say so of work which would not fit even an empty one.
_RULES = {
    Limit.CAPABILITY: ("fits-queue",),
    Limit.GUARANTEES: ("fits-beside-guarantees",),
    Limit.NODES: ("gang-needs-scale-up", "fits-cluster"),
}


async def load_on(work: ExaminedWork, *, at_enqueue: bool) -> Load:
    """What is taken of the work's queue, of its ancestors and of the cluster."""
    inquiry, cluster, reported = work.inquiry, work.inquiry.cluster, {}
    # A tenant may be allowed to get its queue, and not to list them.
    if cluster.queues.get(work.queue_name) is None and isinstance(
        own := await inquiry.get(QUEUE, work.queue_name), dict
    ):
        inquiry.judge.stores.add(own)
    if (occupancy := await inquiry.occupancy()).is_whole:
        return inquiry.worked_out(
            ("load", at_enqueue), lambda: occupancy.load(cluster, at_enqueue=at_enqueue)
        )
    for each in cluster.path_to_root(work.queue_name)[: None if cluster.scheduler.inherits else 1]:
        if isinstance(queue := await inquiry.get(QUEUE, each.name), dict):
            reported[each.name] = amounts(section(queue, "status").get("allocated"))
    return Load(reported)


async def without_room(work: ExaminedWork, needed: Amounts, *limits: Limit, at_enqueue: bool) -> list[Cause]:
    """The first of these limits that leaves the work's queue no room for what is needed at this step."""
    load = await load_on(work, at_enqueue=at_enqueue)
    scheduler = work.inquiry.cluster.scheduler
    outlook = (scheduler.enqueue if at_enqueue else scheduler.allocate)(work.queue_name, needed, load)
    found = [short for short in outlook.shortages if short.limit in limits]
    if never := next((short for short in found if needed[short.resource] > short.room), None):
        return [_too_large(work, needed, never, load)]
    if found:
        return [await _full(work, needed, found[0], load, at_enqueue=at_enqueue)]
    if Limit.CAPABILITY in limits and load.total is not None and scheduler.queue_named(work.queue_name):
        work.ruled_out.append("the queue's capability")
    return []


def _limit_in_words(work: ExaminedWork, short: Shortage) -> str:
    above = "" if short.queue == work.queue_name else f", an ancestor of {quoted(work.queue_name)},"
    return f"queue {quoted(short.queue)}{above}"


def _too_large(work: ExaminedWork, needed: Amounts, short: Shortage, load: Load) -> Cause:
    """Work that the queue would have no room for even if it were empty."""
    needs, queue, room = (
        figure(short.resource, needed[short.resource]),
        _limit_in_words(work, short),
        show(short.room),
    )
    summary = {
        Limit.CAPABILITY: f"it needs {needs}, and {queue} allows only {room}",
        Limit.GUARANTEES: f"it needs {needs}, and other queues' guarantees leave {queue} only {room}",
        Limit.NODES: f"it needs {needs}, and all nodes together have only {room}",
    }[short.limit]
    ways = _more_room(work, needed, short, load)
    if short.limit is Limit.NODES and not work.pods:
        ways[0] = ways[0]._replace(
            note=(
                f"No autoscaler sees a gang without pods, unless its Queue has the annotation {SCALE_UP}:"
                ' "true" and vc-admission scale-up runs.'
            )
        )
    if short.room > 0:
        ways.append(
            resubmitting(work, f"with a gang that needs at most `{figure(short.resource, short.room)}`")
        )
    if short.limit is Limit.CAPABILITY:
        ways.append(to_another_queue(work, "that allows that much"))
    cause = Cause("no-node" if short.limit is Limit.NODES else "queue-too-small", summary, ways)
    return under_rule(cause, of_rules(work.findings, *_RULES[short.limit]))


async def _full(
    work: ExaminedWork, needed: Amounts, short: Shortage, load: Load, *, at_enqueue: bool
) -> Cause:
    resource, more, queues = short.resource, needed[short.resource], subtree(work.inquiry, short.queue)

    def held(gang: BriefGang) -> Amounts:
        return {} if gang.queue not in queues else gang.at_enqueue if at_enqueue else gang.allocated

    holding, lacks = await holders.among_gangs(work, resource, held), short.used + more - short.room
    used, room, queue = show(short.used), figure(resource, short.room), _limit_in_words(work, short)
    summary = {
        Limit.CAPABILITY: f"{queue} is full: {used} of its {room} is in use",
        Limit.GUARANTEES: (
            f"{queue} is full: other queues' guarantees leave it {room}, of which {used} is in use"
        ),
        Limit.NODES: (
            f"the cluster is full: the work in {queue.rstrip(',')} takes {used} of all nodes' {room}"
        ),
    }[short.limit]
    ways, evidence = [*holding.ways_out(lacks), *_more_room(work, needed, short, load)], holding.evidence
    if work.placed:
        evidence.append(
            f"The {counted(len(work.placed), 'pod')} that it has on nodes count against the queue too"
        )
    if at_enqueue and work.placed and work.job is not None:
        # A gang that has lost a pod is admitted anew, with its whole minimum on top of what it still has.
        own = held(gang) if (gang := await work.brief()) else {}
        if own.get(resource, 0) >= lacks:
            action = (
                "delete the pods that it has left, so that the gang starts anew:"
                f" {kubectl('delete', work.placed)}"
            )
            ways.append(submitter(action, "What they have done so far is lost."))
    if short.limit is Limit.CAPABILITY and not work.placed:
        ways.append(to_another_queue(work, "that has room"))
    return Cause(
        "cluster-full" if short.limit is Limit.NODES else "queue-full",
        f"{summary}, and this needs {show(more)}{holding.in_vain(lacks)}",
        ways,
        evidence,
    )


def _more_room(work: ExaminedWork, needed: Amounts, short: Shortage, load: Load) -> list[WayOut]:
    """What the operator can do about the limit."""
    lacks = short.used + needed[short.resource] - short.room
    if short.limit is Limit.CAPABILITY:
        return [_raising(work, needed, load)]
    if short.limit is Limit.GUARANTEES:
        return [_lowering_guarantees(work, short, lacks)]
    return [more_nodes(work, needed)]


def more_nodes(work: ExaminedWork, needed: Amounts) -> WayOut:
    if work.unplaced:
        return adding_nodes(work, work.unplaced[0])
    return operator(f"add nodes that its pods may use, with `{figures(reserved_part(needed))}` in all")


def _raising(work: ExaminedWork, needed: Amounts, load: Load) -> WayOut:
    """The patches that give room. Ancestors come first, since no queue may have more than its parent."""
    scheduler, waits = (
        work.inquiry.cluster.scheduler,
        total([(1, requests_of(pod)) for pod in work.wanting_nodes]),
    )
    needed = {name: max(amount, waits.get(name, 0)) for name, amount in needed.items()}
    raised: dict[str, dict[str, str]] = {}
    highest: dict[str, int] = {}
    for queue, resource, _, _, used, _ in scheduler.over_capability(
        work.queue_name, needed, load, of_all_ancestors=True
    ):
        highest[resource] = max(highest.get(resource, 0), used + needed[resource])
        raised.setdefault(queue, {})[resource] = show(highest[resource])
    commands = (
        patching([queue_reference(name)], {"spec": {"capability": new}})
        for name, new in reversed(raised.items())
    )
    return operator(f"raise the capability: {', then '.join(commands)}")


def _lowering_guarantees(work: ExaminedWork, short: Shortage, lacks: int) -> WayOut:
    cluster, resource = work.inquiry.cluster, short.resource
    own = {queue.name for queue in cluster.path_to_root(work.queue_name)}
    others = [q for q in cluster.queues.values() if q.name not in own and q.guarantee.get(resource, 0) > 0]
    largest = max(others, key=lambda queue: queue.guarantee[resource], default=None)
    # In a tree, a guarantee is tied to those above and below it.
    is_alone = largest is not None and largest.parent == ROOT_QUEUE and not cluster.children(largest.name)
    if largest is None or not is_alone or largest.guarantee[resource] < lacks:
        named = listed(queue.name for queue in others)
        return operator(f"lower the guarantees of the queues {named} by `{figure(resource, lacks)}` in all")
    change = {"spec": {"guarantee": {"resource": {resource: show(largest.guarantee[resource] - lacks)}}}}
    return operator(
        f"lower the guarantee of queue {quoted(largest.name)}:"
        f" {patching([queue_reference(largest.name)], change)}"
    )


async def overcommitted(work: ExaminedWork, needed: Amounts) -> list[Cause]:
    """A cluster for which the overcommit plugin has admitted all the work that it will."""
    scheduler, load = work.inquiry.cluster.scheduler, await load_on(work, at_enqueue=True)
    if "overcommit" not in scheduler.config.gates or load.total is None or scheduler.nodes is None:
        return []
    for resource, amount in reserved_part(needed).items():
        if scheduler.overcommits(resource, taken := load.total.get(resource, 0) + amount):
            most = int(
                scheduler.nodes.registered.get(resource, 0)
                * Fraction(str(scheduler.config.overcommit_factor))
            )
            holding, lacks = await holders.in_cluster(work, resource), taken - most
            report = (
                f"The scheduler's overcommit plugin admits work up to {figure(resource, most)}, and"
                f" {show(taken - amount)} is in use or promised"
            )
            summary = f"the cluster has no room for {figure(resource, amount)}{holding.in_vain(lacks)}"
            cause = Cause(
                "cluster-full",
                summary,
                [*holding.ways_out(lacks), more_nodes(work, needed)],
                [*holding.evidence, report],
            )
            return [under_rule(cause, of_rules(work.findings, *_RULES[Limit.NODES]))]
    work.ruled_out.append("the cluster's total")
    return []


async def is_known(work: ExaminedWork) -> bool:
    """Whether all that decides a queue's room could be read."""
    scheduler = work.inquiry.cluster.scheduler
    return (
        (await work.inquiry.occupancy()).is_whole
        and scheduler.config.is_known
        and scheduler.nodes is not None
    )
