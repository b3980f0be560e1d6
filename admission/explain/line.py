"""The line of a queue: its waiting gangs that can start, in the order in which the scheduler tries them."""

from collections.abc import Iterable

from admission.cluster import PRIORITY_CLASSES, Cluster
from admission.explain.fields import reserved_part
from admission.explain.inquiry import Inquiry
from admission.explain.occupancy import BriefGang, Reference
from admission.explain.result import Cause, Explanation
from admission.explain.workloads import diagnose_gang
from admission.findings import quoted
from admission.volcano.scheduler.order import Contender, in_order, unmodelled_plugin

# The causes that end as other work does, that come only after a gang has its nodes, or that say nothing.
_KEEPING_A_PLACE = frozenset(
    {
        *(
            "queue-full",
            "cluster-full",
            "quota-full",
            "queue-share-used",
            "waits-for-termination",
            "retry-pending",
        ),
        *("preempted", "reclaimed", "evicted", "secret-missing", "configmap-missing"),
        *("held", "unexplained", "scheduler-not-acting", "controller-not-acting"),
    }
)
# The most gangs that `explain` looks into for one place. The rest are taken to be in line.
_MAX_LOOKED_INTO = 300


def can_start(causes: Iterable[Cause]) -> bool:
    """Whether work with these causes starts once its turn has come, with nobody's help."""
    return all(cause.passes or cause.id in _KEEPING_A_PLACE for cause in causes)


async def why_no_line(inquiry: Inquiry) -> str:
    """Why no place in line can be given, or an empty string if one can."""
    config = inquiry.cluster.scheduler.config
    if not (await inquiry.occupancy()).is_whole:
        return "other namespaces' work may not be read"
    if not config.is_known:
        return "the scheduler's configuration is unknown"
    if plugin := unmodelled_plugin(config):
        return f"the order that the plugin {quoted(plugin)} gives is not modelled"
    if "priority" in config.job_order and not inquiry.judge.can_list(PRIORITY_CLASSES):
        return "the PriorityClasses may not be read"
    return ""


def contender(gang: BriefGang, cluster: Cluster) -> Contender[BriefGang]:
    """A waiting gang as the scheduler ranks it."""
    totals = cluster.node_index.registered
    ranked = cluster.priority_classes.get(gang.priority_class) or cluster.default_priority_class
    share = max(
        (n / totals[name] for name, n in reserved_part(gang.allocated).items() if totals.get(name)), default=0
    )
    key = f"{gang.own.namespace}/{gang.own.name}"
    has_pods = len(gang.pods) >= max(gang.members, 1)
    return Contender(
        gang, gang.phase != "Pending", has_pods, ranked.value if ranked else 0, share, gang.created, key
    )


async def places_in(inquiry: Inquiry, queue: str, most: int | None = None) -> dict[Reference, int]:
    """Each PodGroup in the queue's line -> its place, from 1. With `most`, only so many are looked into."""
    if await why_no_line(inquiry):
        return {}
    config = inquiry.cluster.scheduler.config
    waiting = [gang for gang in (await inquiry.occupancy()).in_queues.get(queue, ()) if gang.is_waiting]
    contenders = [contender(gang, inquiry.cluster) for gang in waiting]
    out = {
        gang.own
        for gang in in_order(contenders, config)[:most]
        if not can_start((await diagnose_gang(inquiry, gang)).causes)
    }
    line = in_order([each for each in contenders if each.gang.own not in out], config)
    return {gang.own: place for place, gang in enumerate(line, 1)}


async def with_place(inquiry: Inquiry, explanation: Explanation) -> Explanation:
    """The explanation, with the place in line of work that has one."""
    if explanation.waiting_group is None or not can_start(explanation.causes):
        return explanation
    gang = (await inquiry.occupancy()).gangs.get(
        (explanation.waiting_group.namespace, explanation.waiting_group.name)
    )
    places = {} if gang is None else await places_in(inquiry, gang.queue, _MAX_LOOKED_INTO)
    if gang is None or gang.own not in places:
        return explanation
    place, about = places[gang.own], "about " if len(places) > _MAX_LOOKED_INTO else ""
    told = f"it is {about}number {place:,} of {len(places):,} in the line of queue {quoted(gang.queue)}"
    explanation.place = f"{told}, where a smaller gang may start first" if len(places) > 1 else told
    return explanation
