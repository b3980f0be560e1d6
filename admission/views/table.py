"""Lays rows out in columns that fit a terminal. rich's own tables take seconds for thousands of rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.style import Style

from admission.findings import printable

_GAP = "  "
# The least that is left of a column which is cut to fit.
_MIN_CUT_WIDTH = 16


class Screen(NamedTuple):
    """What the output can show."""

    # None for a pipe, where no line is cut.
    width: int | None
    has_colour: bool
    is_ascii: bool


class Column(NamedTuple):
    heading: str
    is_number: bool = False
    # Where the width is too small, columns are left out from the highest of these down. 0 is never left out.
    spare: int = 0
    # Whether its text may be cut. Such a column gives up its room before one that is never left out would.
    can_cut: bool = False


class Cell(NamedTuple):
    text: str
    # A style of rich.
    style: str = ""


def table_lines(columns: Sequence[Column], rows: Sequence[Sequence[Cell]], screen: Screen) -> Iterator[str]:
    """The heading and the rows. A column that is empty in every row is left out."""
    texts = [[printable(cell.text) for cell in row] for row in rows]
    longest = [max((cell_len(row[n]) for row in texts), default=0) for n in range(len(columns))]
    widths = {
        n: max(longest[n], len(each.heading))
        for n, each in enumerate(columns)
        if longest[n] or not each.spare
    }
    if screen.width is not None:
        _fit(widths, columns, screen.width)
    heading = [Cell(each.heading, "bold") for each in columns]
    for cells, row in zip([heading, *rows], [[each.text for each in heading], *texts], strict=True):
        parts = [_sized(row[n], width, columns[n], screen) for n, width in widths.items()]
        if screen.width is not None and cell_len(line := _GAP.join(parts).rstrip()) > screen.width:
            yield set_cell_size(line, screen.width)
            continue
        if screen.has_colour:
            parts = [_painted(part, cells[n].style) for n, part in zip(widths, parts, strict=True)]
        yield _GAP.join(parts).rstrip()


def _fit(widths: dict[int, int], columns: Sequence[Column], room: int) -> None:
    def excess(*, when_cut: bool) -> int:
        least = (
            min(w, 2 * _MIN_CUT_WIDTH) if when_cut and columns[n].can_cut else w for n, w in widths.items()
        )
        return sum(least) + len(_GAP) * (len(widths) - 1) - room

    for position in sorted((n for n in widths if columns[n].spare), key=lambda n: -columns[n].spare):
        if excess(when_cut=True) > 0:
            del widths[position]
    for least in (2 * _MIN_CUT_WIDTH, _MIN_CUT_WIDTH):
        for position in reversed([n for n in widths if columns[n].can_cut]):
            widths[position] -= max(min(excess(when_cut=False), widths[position] - least), 0)


def _sized(text: str, width: int, column: Column, screen: Screen) -> str:
    if (spare := width - cell_len(text)) < 0:
        end = "..." if screen.is_ascii else "\N{HORIZONTAL ELLIPSIS}"
        return set_cell_size(text, width - len(end)) + end
    return " " * spare + text if column.is_number else text + " " * spare


def _painted(text: str, style: str) -> str:
    return Style.parse(style).render(text) if style and text.strip() else text
