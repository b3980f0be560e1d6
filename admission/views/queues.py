"""The tree of Queues, each with its limits, its use, and the work that runs and waits in it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from heapq import nlargest
from typing import NamedTuple

from admission.cluster import ROOT_QUEUE, Cluster
from admission.cluster.slots import Slots
from admission.explain.entitlements import deserved_amounts
from admission.explain.fields import reserved_part
from admission.explain.held import held_work
from admission.explain.holders import as_submitted
from admission.explain.inquiry import Inquiry
from admission.explain.occupancy import BriefGang, Reference
from admission.holding.turns import Holder, Turns
from admission.kinds import QUEUE
from admission.kube import selectors
from admission.kube.decoding import Json
from admission.kube.model import LabelSelector
from admission.kube.objects import name_of, section
from admission.kube.quantity import MILLI, Amounts, add_to, amounts
from admission.names import PARKING_QUEUE
from admission.volcano.devices import is_accelerator

_MAX_HOLDERS = 3
_MAX_DEPTH_DRAWN = 16


class SlotsInUse(NamedTuple):
    """The slots of one user, of one namespace, or of the whole queue."""

    slots: Slots
    holders: list[Holder]
    # The Jobs that wait for one.
    held: int


@dataclass
class QueueRow:
    """One Queue. Its use, its counts and its holders include its descendants'."""

    stored: Json
    parent: str
    # For each level above it, and then for itself: whether a later sibling follows. Empty at the top.
    branches: tuple[bool, ...]
    allocated: Amounts = field(default_factory=dict)
    # What the scheduler owes it. None if that is unknown.
    deserved: Amounts | None = None
    borrowed: dict[str, int] = field(default_factory=dict)
    lent: dict[str, int] = field(default_factory=dict)
    running: int = 0
    waiting: int = 0
    # When its oldest waiting PodGroup was made, as the API server writes times.
    waiting_since: str = ""
    holders: list[tuple[Reference, Amounts]] = field(default_factory=list)
    # The Jobs that wait for their turn, and each of its limits on running work with what has its slots.
    held: int = 0
    limits: dict[str, int] = field(default_factory=dict)
    slots: list[SlotsInUse] = field(default_factory=list)

    @property
    def name(self) -> str:
        return name_of(self.stored)

    @property
    def capability(self) -> Amounts:
        return amounts(section(self.stored, "spec").get("capability"))

    @property
    def guarantee(self) -> Amounts:
        return amounts(section(section(self.stored, "spec"), "guarantee").get("resource"))


@dataclass(frozen=True)
class QueueTree:
    # Each parent comes before its children.
    rows: list[QueueRow]
    # What all nodes have. Empty if they may not be read.
    totals: Amounts
    # False if only one namespace's work could be counted.
    is_whole: bool


def part_of(tree: QueueTree, names: Collection[str], selector: LabelSelector) -> QueueTree:
    """The Queues that have the labels and, if there are names, are or lie below one of those."""
    below = set(names)
    rows: dict[str, QueueRow] = {}
    for row in tree.rows:
        if not names or row.name in below or row.parent in below:
            below.add(row.name)
            if selectors.selects(selector, row.stored):
                rows[row.name] = row
    last_child = {row.parent: row.name for row in rows.values()}
    for name, row in rows.items():
        above = rows.get(row.parent) if row.branches else None
        branches = (*above.branches[-_MAX_DEPTH_DRAWN:], last_child[row.parent] != name) if above else ()
        rows[name] = replace(row, branches=branches)
    return replace(tree, rows=list(rows.values()))


def resource_order(resource: str) -> tuple[int, str]:
    """The key that puts GPUs first, then CPU and memory."""
    return 0 if is_accelerator(resource) else {"cpu": 1, "memory": 2}.get(resource, 3), resource


async def list_queues(inquiry: Inquiry) -> QueueTree | None:
    """The tree of all Queues, with what each one uses. None if the Queues may not be listed."""
    if (stored := await replace(inquiry, namespace="").objects(QUEUE)) is None:
        return None
    occupancy, rows = await inquiry.occupancy(), list(_as_tree(stored))
    by_name, owed = {row.name: row for row in rows}, deserved_amounts(inquiry.cluster, occupancy)
    largest: dict[str, list[BriefGang]] = {row.name: [] for row in rows}
    totals = inquiry.cluster.node_index.registered

    def weight(gang: BriefGang) -> tuple[float, float]:
        """Its part of the cluster's GPUs, and then of any resource."""
        parts = {
            name: n / totals.get(name, n)
            for name, n in reserved_part(gang.allocated).items()
            if totals.get(name, n)
        }
        return max((n for name, n in parts.items() if is_accelerator(name)), default=0), max(
            parts.values(), default=0
        )

    summed: dict[str, dict[str, int]] = {row.name: {} for row in rows}
    for row in reversed(rows):
        gangs = [gang for gang in occupancy.in_queues.get(row.name, ()) if not gang.has_ended]
        waits = [gang.created for gang in gangs if gang.is_waiting]
        row.running += len(gangs) - len(waits)
        row.waiting += len(waits)
        row.waiting_since = min(filter(None, [*waits, row.waiting_since]), default="")
        for gang in gangs:
            add_to(summed[row.name], gang.allocated)
        largest[row.name] = nlargest(
            _MAX_HOLDERS, [*largest[row.name], *(g for g in gangs if g.placed)], key=weight
        )
        # The scheduler writes its own figure, which a tenant can read too.
        row.allocated = reserved_part(
            amounts(section(row.stored, "status").get("allocated"))
        ) or reserved_part(summed[row.name])
        row.deserved = None if owed is None else reserved_part(owed.get(row.name, {}))
        if row.branches:
            above = by_name[row.parent]
            above.running += row.running
            above.waiting += row.waiting
            above.waiting_since = min(filter(None, [above.waiting_since, row.waiting_since]), default="")
            add_to(summed[above.name], summed[row.name])
            largest[above.name] += largest[row.name]
    for row in rows:
        row.holders = [
            (await as_submitted(inquiry, g.owner or g.own), reserved_part(g.allocated))
            for g in largest[row.name]
        ]
    if (
        any(queue.running_limits for queue in inquiry.cluster.queues.values())
        or PARKING_QUEUE in occupancy.in_queues
    ):
        _add_limits(by_name, (await held_work(inquiry)).turns, inquiry.cluster)
    _share_out(rows, totals, inherits=inquiry.cluster.scheduler.inherits)
    return QueueTree(rows, totals, occupancy.is_whole)


def _add_limits(rows: dict[str, QueueRow], turns: Turns, cluster: Cluster) -> None:
    for queue in cluster.queues.values():
        if queue.name in rows:
            rows[queue.name].limits = dict(queue.running_limits)
    for name, count in Counter(hold.queue for hold in turns.holds.values()).items():
        for queue in cluster.path_to_root(name):
            if queue.name in rows:
                rows[queue.name].held += count
    lines = (line for line in turns.holders if isinstance(line, Slots) and line.queue in rows)
    for slots in sorted(lines):
        if turns.holders[slots] or turns.lengths[slots]:
            rows[slots.queue].slots.append(SlotsInUse(slots, turns.holders[slots], turns.lengths[slots]))


def _as_tree(stored: list[Json]) -> Iterator[QueueRow]:
    """The rows from the top down. A queue whose parent is missing, or in a loop, starts a tree too."""
    queues = {name_of(queue): queue for queue in sorted(stored, key=name_of)}
    top = ROOT_QUEUE if ROOT_QUEUE in queues else ""
    parents = {
        name: "" if name == ROOT_QUEUE else section(queue, "spec").get("parent") or top
        for name, queue in queues.items()
    }
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    shown: set[str] = set()
    for first in sorted(queues, key=lambda name: (name != ROOT_QUEUE, parents[name] in queues)):
        due: list[tuple[str, tuple[bool, ...]]] = [(first, ())]
        while due:
            name, branches = due.pop()
            if name not in shown:
                shown.add(name)
                yield QueueRow(queues[name], parents[name], branches)
                below = [child for child in children[name] if child not in shown]
                due += [
                    (child, (*branches[-_MAX_DEPTH_DRAWN:], child != below[-1])) for child in reversed(below)
                ]


def _share_out(rows: list[QueueRow], totals: Amounts, *, inherits: bool) -> None:
    """Fill in what each queue has beyond its deserved amounts, and what others have of those.

    The scheduler keeps no account of who lends. Room that is owed and not free is put down to the queues that
    leave theirs unused, in proportion.
    """
    parents = {row.parent for row in rows}
    leaves = [row for row in rows if row.name not in parents or (not inherits and row.name != ROOT_QUEUE)]
    used: Counter[str] = Counter()
    unused: Counter[str] = Counter()
    for row in leaves:
        used.update(row.allocated if row.name not in parents else {})
        unused.update(
            {name: max(n - row.allocated.get(name, 0), 0) for name, n in (row.deserved or {}).items()}
        )
    borrowed = {
        name for row in leaves for name, n in row.allocated.items() if n > (row.deserved or {}).get(name, 0)
    }
    for row in rows if inherits else leaves:
        if row.deserved is None or row.name == ROOT_QUEUE:
            continue
        for name, owed in (row.deserved or dict.fromkeys(row.allocated, 0)).items():
            spare = owed - row.allocated.get(name, 0)
            taken = (
                min(max(unused[name] - (totals.get(name, 0) - used[name]), 0), unused[name]) if totals else 0
            )
            if spare < 0:
                row.borrowed[name] = -spare
            elif name in borrowed and (lent := spare * taken // max(unused[name], 1) // MILLI * MILLI):
                row.lent[name] = lent
