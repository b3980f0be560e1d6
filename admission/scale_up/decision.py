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
from admission.kube.quantity import Amounts
from admission.scale_up.arrivals import Arrivals
from admission.scale_up.gangs import WaitingGang
from admission.scale_up.room import RoomTally
from admission.scale_up.templates import Template

# A gang with a pod that the scheduler has not looked at has to stand still for this many times as long.
UNSEEN_FACTOR = 5
# The pause after giving up doubles at most this often.
_MAX_DOUBLINGS = 4


@dataclass(frozen=True)
class DecisionBounds:
    """The flags that bound the decision. Times are in seconds."""

    max_placeholders: int = 2000
    give_up_after: float = 900
    retry_after: float = 300
    settle_time: float = 2


@dataclass(frozen=True)
class Snapshot:
    """What the decision sees. A gang goes by the UID of its PodGroup."""

    cluster: Cluster
    # The waiting gangs of the queues that have opted in, and the admitted ones of any other.
    gangs: Collection[WaitingGang]
    # A queue -> what its bound pods hold.
    used: Mapping[str, Amounts] = field(default_factory=dict)
    # The names of the nodes that have become usable within the settle time.
    new_nodes: Collection[str] = ()
    # A gang -> when the oldest of its placeholders was made. Only the first decision needs it.
    asked_earlier: Mapping[str, float] = field(default_factory=dict)
    # The gangs whose placeholders can't be written.
    failing: Collection[str] = ()


class GangState(StrEnum):
    # It has changed a moment ago, so nothing is created for it yet.
    SETTLING = "settling"
    ASKING = "asking"
    # It needs no placeholder: its pods are due, or the autoscaler sees them.
    VISIBLE = "visible"
    # Nodes would not make it start, or the cap on placeholders is reached.
    BLOCKED = "blocked"
    GIVEN_UP = "given_up"


class Record(msgspec.Struct, frozen=True, gc=False):
    """What was decided for a gang, and the times that the next decision goes on from."""

    gang: WaitingGang
    state: GangState = GangState.SETTLING
    # For a blocked gang, the reason.
    why: str = ""
    # When its placeholders or its progress last changed.
    changed_at: float = 0
    # Until when it has no placeholder at all, because its pods are about to be seen or bound.
    withdrawn_until: float = 0
    # When the present attempt began, if one has.
    asked_at: float | None = None
    times_given_up: int = 0
    retry_at: float = 0


class Ask(NamedTuple):
    """The placeholders that a gang may have."""

    templates: Mapping[Template, int]
    # Whether those that are missing are to be created. If not, those that exist only stay.
    create: bool


class Decision(NamedTuple):
    # In the order in which they are served.
    asks: dict[str, Ask]
    records: dict[str, Record]
    # When to decide again, if nothing changes.
    due_at: float


def decide(
    snapshot: Snapshot, previous: Mapping[str, Record], bounds: DecisionBounds, now: float
) -> Decision:
    cluster = snapshot.cluster
    records = [
        _carried_over(gang, previous.get(gang.group.uid), snapshot, bounds, now) for gang in snapshot.gangs
    ]
    records.sort(key=lambda record: _rank(record, snapshot, now))
    room, arrivals = RoomTally(cluster, snapshot.used), Arrivals(cluster, snapshot.new_nodes)
    # The scheduler keeps room for the gangs that it has admitted, whatever the priority of the others.
    admitted = {}
    for record in records:
        if record.gang.group.admitted:
            admitted[record.gang.group.uid] = why = _why_not(record.gang, cluster, room)
            if not why:
                room.reserve(record.gang)

    asks, decided, left = {}, {}, bounds.max_placeholders
    for record in records:
        gang, uid = record.gang, record.gang.group.uid
        if (queue := cluster.queues.get(gang.group.queue)) is None or not queue.scale_up:
            continue
        if now < record.retry_at:
            decided[uid] = replace(record, state=GangState.GIVEN_UP, why="")
            continue
        count = sum(gang.templates.values())
        why = admitted[uid] if uid in admitted else _why_not(gang, cluster, room)
        if why := why or _over_the_cap(count, left, bounds):
            decided[uid] = replace(record, state=GangState.BLOCKED, why=why, asked_at=None)
            continue
        left -= count
        if uid not in admitted:
            room.reserve(gang)
        if count and arrivals.complete(gang):
            record = _withdrawn(record, bounds, now)
        decided[uid] = record = _served(record, bounds, now)
        if count and now >= record.withdrawn_until:
            asks[uid] = Ask(gang.templates, create=record.state is GangState.ASKING)
    due = (at for record in decided.values() for at in _deadlines(record, bounds) if at > now)
    return Decision(asks, decided, min(due, default=math.inf))


def _carried_over(
    gang: WaitingGang, record: Record | None, snapshot: Snapshot, bounds: DecisionBounds, now: float
) -> Record:
    """The gang's record, brought up to date with its changes and with the time."""
    if record is None:
        asked_at = snapshot.asked_earlier.get(gang.group.uid)
        record = Record(gang, changed_at=now, asked_at=None if asked_at is None else min(asked_at, now))
    elif (before := record.gang) is not gang:
        record = replace(record, gang=gang)
        if any(new > old for new, old in zip(gang.progress, before.progress, strict=True)):
            record = _withdrawn(record, bounds, now)
        elif (gang.templates, gang.progress) != (before.templates, before.progress):
            record = replace(record, changed_at=now)
    if gang.templates and record.asked_at is not None and now >= record.asked_at + bounds.give_up_after:
        pause = bounds.retry_after * 2 ** min(record.times_given_up, _MAX_DOUBLINGS)
        record = replace(
            record, asked_at=None, times_given_up=record.times_given_up + 1, retry_at=now + pause
        )
    return record


def _withdrawn(record: Record, bounds: DecisionBounds, now: float) -> Record:
    # It ends before creating resumes, so that a second copy of the controller deletes none of the new ones.
    return replace(record, changed_at=now, withdrawn_until=now + bounds.settle_time * 0.75)


def _rank(record: Record, snapshot: Snapshot, now: float) -> tuple[bool, int, float, str]:
    """By priority, then age. A gang that gets no nodes for now comes last, so that it holds up no other."""
    group, cluster = record.gang.group, snapshot.cluster
    found = cluster.priority_classes.get(group.priority_class) or cluster.default_priority_class
    steps_aside = now < record.retry_at or group.uid in snapshot.failing
    return steps_aside, -found.value if found else 0, group.created, group.key


def _why_not(gang: WaitingGang, cluster: Cluster, room: RoomTally) -> str:
    """Why the gang would not start even with more nodes, or an empty string."""
    queue = cluster.queues.get(gang.group.queue)
    if queue is None or queue.state != "Open":
        return f"queue {quoted(gang.group.queue)} is not open"
    return gang.obstacle or room.shortage(gang)


def _over_the_cap(count: int, left: int, bounds: DecisionBounds) -> str:
    if count > bounds.max_placeholders:
        return f"it needs {count} placeholders, and --max-placeholders is {bounds.max_placeholders}"
    return "the gangs ahead of it leave too few of --max-placeholders" if count > left else ""


def _served(record: Record, bounds: DecisionBounds, now: float) -> Record:
    """The record of a gang that has room."""
    if not record.gang.templates:
        return replace(record, state=GangState.VISIBLE, why="")
    if now < _settled_at(record, bounds):
        return replace(record, state=GangState.SETTLING, why="")
    return replace(
        record, state=GangState.ASKING, why="", asked_at=now if record.asked_at is None else record.asked_at
    )


def _settled_at(record: Record, bounds: DecisionBounds) -> float:
    return record.changed_at + bounds.settle_time * (UNSEEN_FACTOR if record.gang.progress.unseen else 1)


def is_settled(record: Record, bounds: DecisionBounds, now: float) -> bool:
    """Whether the gang has stood still for long enough to be reported on."""
    return now >= _settled_at(record, bounds)


def _deadlines(record: Record, bounds: DecisionBounds) -> tuple[float, ...]:
    gives_up_at = 0 if record.asked_at is None else record.asked_at + bounds.give_up_after
    return _settled_at(record, bounds), record.retry_at, gives_up_at
