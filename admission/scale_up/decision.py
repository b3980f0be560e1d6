"""The decision: from the cluster, the previous decision and the time, to the placeholders that should exist.

It is a pure function. A placeholder beside its real pod buys a node, while one too few only delays a node. So
the number falls at once, and rises only after the gang has stood still for a while.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import quoted
from admission.scale_up.cap import Applicant, granted
from admission.scale_up.clocks import GiveUpClock, remembered
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.line import as_admitted, in_line
from admission.scale_up.prospects import Prospects
from admission.scale_up.room import RoomTally
from admission.scale_up.shortfall import NodeShortfall, shortfall_of
from admission.scale_up.templates import Template
from admission.scale_up.usage import ClusterUsage

# A gang with a pod that the scheduler has not looked at has to stand still for this many times as long.
UNSEEN_FACTOR = 5


@dataclass(frozen=True)
class DecisionBounds:
    """The flags that bound the decision. Times are in seconds."""

    max_placeholders: int = 2000
    give_up_after: float = 900
    retry_after: float = 300
    settle_time: float = 2
    # The autoscaler buys nothing for a pod whose priority is below this.
    priority_cutoff: int = -10


@dataclass(frozen=True)
class Snapshot:
    """What the decision sees. A gang goes by the UID of its PodGroup, and a clock by the group's `work`."""

    cluster: Cluster
    # The waiting gangs of the queues that have opted in, and the admitted ones of any other.
    gangs: Collection[WaitingGang]
    usage: ClusterUsage
    # The `namespace/name` of the PodGroups whose pods have changed since their gangs were worked out.
    changing: Collection[str] = ()
    # The clocks of the gangs that have started since the last decision.
    started: Collection[str] = ()
    # A gang -> when the oldest of its placeholders was made. Only a new leader needs it.
    asked_earlier: Mapping[str, float] = field(default_factory=dict)
    # The gangs whose placeholders can't be written.
    failing: Collection[str] = ()


class GangState(StrEnum):
    # It has changed a moment ago, so nothing is created for it yet.
    SETTLING = "settling"
    ASKING = "asking"
    # It needs no placeholder: it fits on today's nodes, its pods are due, or the autoscaler sees them.
    VISIBLE = "visible"
    # Nodes would not make it start, its tenant may not ask for them, or the cap on placeholders is reached.
    BLOCKED = "blocked"
    GIVEN_UP = "given_up"


class Record(msgspec.Struct, frozen=True, gc=False):
    """What was decided for a gang, and the times that the next decision goes on from."""

    gang: WaitingGang
    shortfall: NodeShortfall = NodeShortfall()
    state: GangState = GangState.SETTLING
    # For a blocked gang, the reason.
    why: str = ""
    # When its placeholders or its progress last changed.
    changed_at: float = 0
    # Until when it has no placeholder at all, because its pods are about to be seen or bound.
    withdrawn_until: float = 0
    clock: GiveUpClock = GiveUpClock()
    # The count of nodes' arrivals that `shortfall` has seen.
    arrivals: int = 0

    @property
    def placeholders(self) -> int:
        """How many it would get."""
        return sum(self.shortfall.templates.values())


class Ask(NamedTuple):
    """The placeholders that a gang may have."""

    templates: Mapping[Template, int]
    # Whether those that are missing are to be created. If not, those that exist only stay.
    create: bool


class Decision(NamedTuple):
    # In the order in which they are served.
    asks: Mapping[str, Ask] = {}
    records: Mapping[str, Record] = {}
    clocks: Mapping[str, GiveUpClock] = {}
    # When to decide again, if nothing changes.
    due_at: float = math.inf

    def at_most(self, now: float) -> dict[str, Ask]:
        """The most that each gang could have under any leader, whatever its clock and its place in line."""
        return {
            uid: Ask(record.shortfall.templates, create=False)
            for uid, record in self.records.items()
            if record.shortfall.templates and now >= record.withdrawn_until
        }


def decide(snapshot: Snapshot, previous: Decision, bounds: DecisionBounds, now: float) -> Decision:
    cluster = snapshot.cluster
    records = {
        gang.group.uid: _carried_over(gang, previous, snapshot, bounds, now)
        for gang in snapshot.gangs
        if (queue := cluster.queues.get(gang.group.queue)) and queue.scale_up and not gang.is_idle
    }
    reasons = _reasons_against(snapshot, records, bounds, now)
    applicants = [
        Applicant(uid, record.placeholders, queue.name, queue.weight, uid in previous.asks)
        for uid, why in reasons.items()
        if not why and (record := records[uid]).placeholders
        if (queue := cluster.queues.get(record.gang.group.queue))
    ]
    chosen = granted(applicants, bounds.max_placeholders)
    for each in applicants:
        if each.gang not in chosen:
            reasons[each.gang] = "other gangs leave its queue too few of --max-placeholders"

    asks = {}
    clocks = remembered(previous.clocks, snapshot.started, now, bounds.give_up_after, bounds.retry_after)
    for uid, record in records.items():
        records[uid] = record = _with_state(record, reasons.get(uid, ""), bounds, now)
        if record.clock != GiveUpClock():
            clocks[record.gang.group.work] = record.clock
    for each in applicants:
        if each.gang in chosen and now >= (record := records[each.gang]).withdrawn_until:
            asks[each.gang] = Ask(record.shortfall.templates, create=record.state is GangState.ASKING)
    due = (at for record in records.values() for at in _deadlines(record, bounds) if at > now)
    return Decision(asks, records, clocks, min(due, default=math.inf))


def _carried_over(
    gang: WaitingGang, previous: Decision, snapshot: Snapshot, bounds: DecisionBounds, now: float
) -> Record:
    """The gang's record, brought up to date with its changes, with the nodes and with the time."""
    group, usage = gang.group, snapshot.usage
    before = previous.records.get(group.uid) or Record(gang, changed_at=now, arrivals=usage.arrivals)
    is_changing = group.key in snapshot.changing
    shortfall = before.shortfall if is_changing else shortfall_of(gang, usage, before.shortfall)
    clock = (
        GiveUpClock() if group.work in snapshot.started else previous.clocks.get(group.work, GiveUpClock())
    )
    if clock.asked_at is None and now >= clock.retry_at and group.uid in snapshot.asked_earlier:
        clock = clock._replace(asked_at=min(snapshot.asked_earlier[group.uid], now))
    if shortfall.templates:
        clock = clock.at(now, bounds.give_up_after, bounds.retry_after)
    record = replace(before, gang=gang, shortfall=shortfall, clock=clock, arrivals=usage.arrivals)
    has_advanced = any(new > old for new, old in zip(gang.progress, before.gang.progress, strict=True))
    # The scheduler binds such a gang in its next cycle. Its pods then take the room that its placeholders
    # were packed into, and an autoscaler that looked at that moment would buy nodes for those a second time.
    has_new_room = shortfall.fits and (bool(before.shortfall.lacking) or before.arrivals != usage.arrivals)
    if is_changing or has_advanced or (has_new_room and shortfall.templates):
        # It ends before creating resumes, so that a copy which stands by deletes none of the new ones.
        return replace(record, changed_at=now, withdrawn_until=now + bounds.settle_time * 0.75)
    if (shortfall.templates, gang.progress) != (before.shortfall.templates, before.gang.progress):
        return replace(record, changed_at=now)
    return record


def _reasons_against(
    snapshot: Snapshot, records: Mapping[str, Record], bounds: DecisionBounds, now: float
) -> dict[str, str]:
    """The gangs that are not given up, in the order in which they are served, each with why it isn't."""
    cluster, usage = snapshot.cluster, snapshot.usage
    given_up = {uid for uid, record in records.items() if now < record.clock.retry_at}
    served = {uid for uid, record in records.items() if record.placeholders} - given_up
    prospects = Prospects(
        cluster,
        usage,
        (gang for gang in snapshot.gangs if gang.group.uid in served),
        (gang for gang in snapshot.gangs if gang.group.uid not in served),
    )
    line = in_line(snapshot.gangs, cluster, usage)
    # A gang that gets no nodes for now comes last, so that it holds up no other.
    last = {*given_up, *snapshot.failing}
    line.sort(key=lambda gang: gang.group.uid in last)
    room, shortages = RoomTally(cluster, usage.held), {}
    # The scheduler keeps room for the gangs that it has admitted, whatever the priority of the others.
    for gang in line:
        if gang.group.admitted:
            shortages[gang.group.uid] = why = _closed(gang, cluster) or room.shortage(gang)
            if not why:
                room.reserve(gang)
    reasons = {}
    for gang in sorted(as_admitted(line), key=lambda gang: gang.group.uid in last):
        if (record := records.get(uid := gang.group.uid)) is None or uid in given_up:
            continue
        why = _closed(gang, cluster) or gang.obstacle
        why = why or (shortages[uid] if gang.group.admitted else room.shortage(gang))
        if not why and record.placeholders > bounds.max_placeholders:
            why = (
                f"it needs {record.placeholders} placeholders, and --max-placeholders is"
                f" {bounds.max_placeholders}"
            )
        if not why and uid in served:
            why = prospects.obstacle(gang, record.shortfall.lacking)
        if not (why or gang.group.admitted):
            room.reserve(gang)
        reasons[uid] = why
    return {uid: reasons[uid] for gang in line if (uid := gang.group.uid) in reasons}


def _closed(gang: WaitingGang, cluster: Cluster) -> str:
    queue = cluster.queues.get(gang.group.queue)
    is_open = queue is not None and queue.state == "Open" and not queue.deleting
    return "" if is_open else f"queue {quoted(gang.group.queue)} is not open"


def _with_state(record: Record, why: str, bounds: DecisionBounds, now: float) -> Record:
    if now < record.clock.retry_at:
        return replace(record, state=GangState.GIVEN_UP, why="")
    if why and not (record.shortfall.fits and not record.placeholders):
        return replace(record, state=GangState.BLOCKED, why=why)
    if not record.placeholders:
        return replace(record, state=GangState.VISIBLE, why="")
    if not is_settled(record, bounds, now):
        return replace(record, state=GangState.SETTLING, why="")
    clock = record.clock._replace(asked_at=now) if record.clock.asked_at is None else record.clock
    return replace(record, state=GangState.ASKING, why="", clock=clock)


def _settled_at(record: Record, bounds: DecisionBounds) -> float:
    return record.changed_at + bounds.settle_time * (UNSEEN_FACTOR if record.gang.progress.unseen else 1)


def is_settled(record: Record, bounds: DecisionBounds, now: float) -> bool:
    """Whether the gang has stood still for long enough to get placeholders, or to be reported on."""
    return now >= _settled_at(record, bounds)


def _deadlines(record: Record, bounds: DecisionBounds) -> tuple[float, ...]:
    asked_at = record.clock.asked_at
    gives_up_at = 0 if asked_at is None else asked_at + bounds.give_up_after
    return _settled_at(record, bounds), record.withdrawn_until, record.clock.retry_at, gives_up_at
