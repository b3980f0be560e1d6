"""The queues and the work as tables for a terminal, or as JSON. Users' text stays text in both."""

import time
from collections.abc import Iterator

from admission.cluster.slots import Slots
from admission.explain.fields import reserved_part
from admission.explain.messages import duration
from admission.findings import printable
from admission.kube.decoding import Json
from admission.kube.objects import epoch, section
from admission.kube.quantity import UNIT, Amounts, amounts, show
from admission.names import OUR_ANNOTATIONS
from admission.views.jobs import WorkList, WorkRow, WorkState
from admission.views.queues import QueueRow, QueueTree, SlotsInUse, resource_order
from admission.views.table import Cell, Column, Screen, table_lines

_BAR_WIDTH = 12
# From this width on, a cause has its sentence beside its ID.
_WIDE = 140
# A bar's cells: used within the guarantee or what is deserved, used beyond it, unused but guaranteed, unused
# but deserved, and the rest of the room.
_BAR, _ASCII_BAR = tuple("█▓▒░·"), tuple("#+=-.")
_TREE, _ASCII_TREE = ("├─", "└─", "│ "), ("|-", "`-", "| ")
_STYLES = {
    WorkState.RUNNING: "green",
    WorkState.WAITING: "yellow",
    WorkState.HELD: "yellow",
    WorkState.STUCK: "red",
    WorkState.FINISHED: "dim",
}
_QUEUE_COLUMNS = (
    Column("QUEUE", can_cut=True),
    Column("RESOURCE"),
    Column("USE", spare=1),
    Column("USED", is_number=True),
    Column("GUARANTEE", is_number=True, spare=5),
    Column("DESERVED", is_number=True, spare=3),
    Column("CAPABILITY", is_number=True),
    Column("LOAN", spare=4),
    Column("RUN", is_number=True),
    Column("WAIT", is_number=True),
    Column("HELD", is_number=True, spare=1),
    Column("OLDEST", is_number=True, spare=2),
    Column("LARGEST HOLDERS", spare=6, can_cut=True),
)
_LIMIT_COLUMNS = (
    Column("QUEUE", can_cut=True),
    Column("LIMIT"),
    Column("FOR", can_cut=True),
    Column("SLOTS", is_number=True),
    Column("HELD", is_number=True),
    Column("TAKEN BY", spare=1, can_cut=True),
)
_MAX_SLOT_HOLDERS = 3
_WORK_COLUMNS = (
    Column("NAMESPACE", spare=1),
    Column("NAME", can_cut=True),
    Column("KIND", spare=3),
    Column("QUEUE"),
    Column("STATE"),
    Column("PODS", is_number=True, spare=6),
    Column("SIZE", spare=4),
    Column("WAIT", is_number=True, spare=2),
    Column("SUBMITTER", spare=5, can_cut=True),
    Column("PLACE", is_number=True),
    Column("CAUSE", can_cut=True),
)


def _seconds_since(timestamp: str) -> int | None:
    return max(int(time.time() - epoch(timestamp)), 0) if timestamp else None


def _wait(timestamp: str) -> str:
    return "" if (seconds := _seconds_since(timestamp)) is None else duration(seconds)


def _user(name: str) -> str:
    """A user's name for a narrow column, which would else cut all service accounts to one text."""
    return name.replace("system:serviceaccount:", "sa:", 1)


def _short(amount: int) -> str:
    """An amount in a few characters. One that `show` would spell out is rounded."""
    if len(exact := show(amount)) <= 6:
        return exact
    for suffix, power in (("Pi", 50), ("Ti", 40), ("Gi", 30), ("Mi", 20)):
        if amount >= UNIT << power:
            return f"{amount / (UNIT << power):.1f}{suffix}"
    return f"{amount / UNIT:.1f}"


def _brief_name(resource: str) -> str:
    return resource.rpartition("/")[2]


def _size(sizes: Amounts) -> str:
    return " ".join(
        f"{_brief_name(name)}={_short(sizes[name])}" for name in sorted(sizes, key=resource_order)
    )


def _quantities(amounts: Amounts) -> dict[str, str]:
    return {printable(name): show(amount) for name, amount in amounts.items()}


def _bar(row: QueueRow, resource: str, totals: Amounts, cells: tuple[str, ...]) -> str:
    used, guarantee = row.allocated.get(resource, 0), row.guarantee.get(resource, 0)
    deserved = (row.deserved or {}).get(resource, 0)
    whole = max(row.capability.get(resource) or totals.get(resource, 0), used, deserved, guarantee, 1)
    own = used - row.borrowed.get(resource, 0)
    # Any amount at all gets a cell.
    ends = [-(-amount * _BAR_WIDTH // whole) for amount in (own, used, guarantee, deserved, whole)]
    return "".join(
        next(cell for cell, end in zip(cells, ends, strict=True) if at < end) for at in range(_BAR_WIDTH)
    )


def _queue_rows(
    row: QueueRow, tree: QueueTree, screen: Screen, *, has_children: bool
) -> Iterator[list[Cell]]:
    """A line for each resource that the queue has or is limited in."""
    more, last, through = _ASCII_TREE if screen.is_ascii else _TREE
    stems = [through if follows else "  " for follows in row.branches]
    state = section(row.stored, "status").get("state")
    first = "".join([*stems[:-1], *(more if follows else last for follows in row.branches[-1:]), row.name])
    label = Cell(f"{first} ({state})", "red") if state not in (None, "Open") else Cell(first)
    named = {*row.allocated, *row.guarantee, *(row.deserved or ()), *reserved_part(row.capability)}
    holders = ", ".join(
        f"{work.namespace}/{work.name} ({_size(dict([_main(held)]))})" for work, held in row.holders if held
    )
    counts = [
        Cell(str(row.running)),
        Cell(str(row.waiting), "yellow" if row.waiting else ""),
        Cell(str(row.held or ""), "yellow"),
        Cell(_wait(row.waiting_since)),
        Cell(holders),
    ]
    for position, name in enumerate(sorted(named, key=resource_order) or [""]):
        loan = (
            Cell(f"borrows {_short(row.borrowed[name])}", "yellow")
            if name in row.borrowed
            else Cell(f"lends {_short(row.lent[name])}" if name in row.lent else "")
        )
        limits = (row.guarantee, row.deserved or {}, row.capability)
        yield [
            Cell("".join([*stems, through if has_children else ""])) if position else label,
            Cell(_brief_name(name)),
            Cell(
                _bar(row, name, tree.totals, _ASCII_BAR if screen.is_ascii else _BAR) if name else "", "cyan"
            ),
            Cell(_short(row.allocated.get(name, 0)) if name else ""),
            *(Cell(_short(each[name]) if name in each else "") for each in limits),
            loan,
            *([Cell("")] * len(counts) if position else counts),
        ]


def _main(amounts: Amounts) -> tuple[str, int]:
    return min(amounts.items(), key=lambda item: resource_order(item[0]))


def queue_lines(tree: QueueTree, screen: Screen) -> Iterator[str]:
    parents = {row.parent for row in tree.rows if row.branches}
    rows = [
        cells
        for row in tree.rows
        for cells in _queue_rows(row, tree, screen, has_children=row.name in parents)
    ]
    yield from table_lines(_QUEUE_COLUMNS, rows, screen)
    used, borrowed, guaranteed, deserved, rest = _ASCII_BAR if screen.is_ascii else _BAR
    yield ""
    legend = (
        f"{used} used  {borrowed} borrowed  {guaranteed} guaranteed  {deserved} deserved  {rest} up to the"
        " capability"
    )
    yield legend[: screen.width]
    if limits := [cells for row in tree.rows for cells in _limit_rows(row)]:
        yield ""
        yield from table_lines(_LIMIT_COLUMNS, limits, screen)


def _limit_rows(row: QueueRow) -> Iterator[list[Cell]]:
    """A line for each user or namespace that has or wants a slot, or for a limit that nobody is under."""
    for annotation, limit in row.limits.items():
        unused = SlotsInUse(Slots(row.name, annotation, "", limit), [], 0)
        for slots, holders, held in [each for each in row.slots if each.slots.annotation == annotation] or [
            unused
        ]:
            named = [each.key for each in holders[:_MAX_SLOT_HOLDERS]] + ["..."] * (
                len(holders) > _MAX_SLOT_HOLDERS
            )
            yield [
                *map(Cell, (row.name, annotation.removeprefix(OUR_ANNOTATIONS), _user(slots.whose))),
                Cell(f"{len(holders)}/{limit}"),
                Cell(str(held), "yellow" if held else ""),
                Cell(", ".join(named)),
            ]


def queue_fields(row: QueueRow) -> Json:
    spec = section(row.stored, "spec")

    def written(quantities: Json) -> dict[str, str]:
        return {printable(name): printable(str(value)) for name, value in quantities.items()}

    reported = section(section(row.stored, "status"), "allocated")
    return {
        "name": row.name,
        "parent": printable(row.parent) or None,
        "state": section(row.stored, "status").get("state"),
        "weight": spec.get("weight"),
        "capability": written(section(spec, "capability")),
        "guarantee": written(section(section(spec, "guarantee"), "resource")),
        "deserved": written(section(spec, "deserved")),
        "share": None if row.deserved is None else _quantities(row.deserved),
        "allocated": written(reported)
        if reserved_part(amounts(reported))
        else written(reported) | _quantities(row.allocated),
        "borrowed": _quantities(row.borrowed),
        "lent": _quantities(row.lent),
        "running": row.running,
        "waiting": row.waiting,
        "held": row.held,
        "limits": row.limits,
        "slots": [
            {
                "limit": slots.annotation,
                "for": printable(slots.whose) or None,
                "takenBy": [printable(each.key) for each in holders],
                "held": held,
            }
            for slots, holders, held in row.slots
        ],
        "oldestWaitSeconds": _seconds_since(row.waiting_since),
        "holders": [
            {
                "kind": printable(work.kind),
                "namespace": work.namespace,
                "name": printable(work.name),
                "allocated": _quantities(held),
            }
            for work, held in row.holders
        ],
    }


def _cause(row: WorkRow, screen: Screen) -> str:
    if row.cause is None:
        return ""
    ids = row.cause.id if row.obstacle is None else f"{row.cause.id}, {row.obstacle.id}"
    return (
        f"{ids}: {(row.obstacle or row.cause).summary}"
        if screen.width is None or screen.width >= _WIDE
        else ids
    )


def work_lines(found: WorkList, screen: Screen, *, with_namespaces: bool) -> Iterator[str]:
    rows = [
        [
            Cell(row.work.namespace if with_namespaces else ""),
            *map(Cell, (row.work.name, row.work.kind, row.queue)),
            Cell(row.state, _STYLES.get(row.state, "")),
            *map(Cell, (str(row.pods), _size(row.size), _wait(row.waiting_since), _user(row.submitter))),
            *map(Cell, (str(row.position or ""), _cause(row, screen))),
        ]
        for row in found.rows
    ]
    yield from table_lines(_WORK_COLUMNS, rows, screen)
    placed = {row.state for row in found.rows if row.position}
    yield from [""] if placed else []
    if WorkState.WAITING in placed:
        yield "PLACE is the order in which gangs are tried. A smaller one may start first."[: screen.width]
    if WorkState.HELD in placed:
        yield "For held work, PLACE is that in the line for its limit or quota."[: screen.width]


def work_fields(row: WorkRow) -> Json:
    return {
        "kind": printable(row.work.kind),
        "namespace": row.work.namespace,
        "name": printable(row.work.name),
        "queue": printable(row.queue),
        "state": row.state,
        "position": row.position,
        "cause": row.cause and row.cause.id,
        "summary": row.cause and printable(row.cause.summary),
        "submitter": printable(row.submitter) or None,
        "pods": row.pods,
        "size": _quantities(row.size),
        "waitSeconds": _seconds_since(row.waiting_since),
    }
