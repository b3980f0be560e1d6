"""A queue whose fair share has no room for the work. The scheduler then tries no node, and doesn't say so."""

from collections import Counter
from functools import partial

from admission.explain import holders
from admission.explain.fields import reserved_part
from admission.explain.occupancy import queue_reference
from admission.explain.result import Cause
from admission.explain.room import load_on, more_nodes
from admission.explain.ways_out import operator, patching
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.kube.quantity import Amounts, figure, show

_MAX_REMOVED = 5


async def beyond_share(work: ExaminedWork, needed: Amounts) -> list[Cause]:
    """The cause if the share, under the proportion plugin, is too small for pods that need this much."""
    occupancy, scheduler, queue = (
        await work.inquiry.occupancy(),
        work.inquiry.cluster.scheduler,
        work.queue_name,
    )
    load = await load_on(work, at_enqueue=False)
    if load.total is None or scheduler.nodes is None or not scheduler.config.is_known:
        return []
    for resource, amount in reserved_part(needed).items():
        asked = work.inquiry.worked_out(("asked", resource), partial(occupancy.asked, resource))
        shares = (
            work.inquiry.worked_out(("shares", resource), partial(scheduler.shares, resource, asked)) or {}
        )
        wanted = load.by_queue.get(queue, {}).get(resource, 0) + amount
        if (share := shares.get(queue)) is None or share >= wanted:
            continue
        free = scheduler.nodes.registered.get(resource, 0) - load.total.get(resource, 0)
        if free < amount:
            return [await _nodes_full(work, needed, resource, amount - free)]
        return [await _share_used(work, resource, asked, share, wanted)]
    work.ruled_out.append("the queue's fair share")
    return []


async def _nodes_full(work: ExaminedWork, needed: Amounts, resource: str, lacks: int) -> Cause:
    holding = await holders.on_nodes(work, resource, (await work.inquiry.occupancy()).on_nodes)
    summary = f"the cluster has no room for {figure(resource, needed[resource])}"
    report = f"All nodes together lack {figure(resource, lacks)} for it, so the scheduler tries none"
    return Cause(
        "cluster-full",
        summary,
        [*holding.ways_out(lacks), more_nodes(work, needed)],
        [*holding.evidence, report],
    )


async def _share_used(
    work: ExaminedWork, resource: str, asked: Counter[str], share: int, wanted: int
) -> Cause:
    """A share that is too small although the nodes have room, because other queues' pods wait for theirs."""
    scheduler, queue = work.inquiry.cluster.scheduler, work.queue_name
    others = await holders.among_gangs(work, resource, lambda gang: {} if gang.queue == queue else gang.asked)
    own = await holders.among_gangs(
        work, resource, lambda gang: gang.allocated if gang.queue == queue else {}
    )
    ways, in_vain = own.ways_out(wanted - share), ""
    without_idle = asked.copy()
    for count, holder in enumerate(others.idle[:_MAX_REMOVED], 1):
        without_idle[holder.queue] -= holder.amount
        if (scheduler.shares(resource, without_idle) or {}).get(queue, 0) >= wanted:
            ways.append(holders.removing(others.idle[:count]))
            in_vain = (
                f"; {holder.work}, which runs nothing, claims {figure(resource, holder.amount)} for its queue"
            )
            break
    # With room to spare, since the scheduler's own sums round differently.
    weights = (2**power for power in range(1, 0 if work.inquiry.is_brief else 16))
    if weight := next(
        (
            w
            for w in weights
            if (scheduler.shares(resource, asked, {queue: w // 2}) or {}).get(queue, 0) >= wanted
        ),
        0,
    ):
        ways.append(
            operator(
                "raise the queue's weight:"
                f" {patching([queue_reference(queue)], {'spec': {'weight': weight}})}"
            )
        )
    summary = (
        f"the fair share of queue {quoted(queue)} is {figure(resource, share)}, and with these pods it would"
        " take"
        f" {show(wanted)}{in_vain}"
    )
    evidence = [
        *own.evidence,
        *others.evidence_as("The rest is claimed"),
        "Queues share by weight, and pods that wait claim a share as those that run do",
    ]
    return Cause(
        "queue-share-used", summary, ways or [more_nodes(work, {resource: wanted - share})], evidence
    )
