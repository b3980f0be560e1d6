"""Bar charts of the benchmark's tables, in SVG."""

from __future__ import annotations

from statistics import median

from loadtests.bench.end_to_end import BOUND, SECONDS
from loadtests.bench.results import Table
from loadtests.bench.servers import OURS

_COLOURS = ("#1f6feb", "#9aa4b2")
_LEFT, _WIDTH, _BAR, _ROW, _TOP = 160, 500, 13, 36, 56
_END_TO_END_NOTE = "Median seconds; less is better. Volcano is 1.15.1, except in the rows that name 1.8.2"


def svg(table: Table) -> str:
    """The table of reviews per CPU second."""
    servers = list(next(iter(table.rows.values())))[:2]
    longest = max(median(cells[server]) for cells in table.rows.values() for server in servers)
    shapes = [f'<text x="12" y="22" font-weight="bold">{table.title} (more is better)</text>']
    for index, (server, colour) in enumerate(zip(servers, _COLOURS, strict=True)):
        x = _LEFT + 150 * index
        shapes.append(f'<rect x="{x}" y="32" width="{_BAR}" height="{_BAR}" fill="{colour}"/>')
        shapes.append(f'<text x="{x + 18}" y="43">{server}</text>')
        for row, cells in enumerate(table.rows.values()):
            value, y = median(cells[server]), _TOP + row * _ROW + index * (_BAR + 1)
            width = round(_WIDTH * value / longest)
            shapes.append(f'<rect x="{_LEFT}" y="{y}" width="{width}" height="{_BAR}" fill="{colour}"/>')
            shapes.append(f'<text x="{_LEFT + width + 5}" y="{y + 11}">{value:,.0f}</text>')
    for row, path in enumerate(table.rows):
        shapes.append(f'<text x="{_LEFT - 8}" y="{_TOP + row * _ROW + 18}" text-anchor="end">{path}</text>')
    return _document(_LEFT + _WIDTH + 70, _TOP + len(table.rows) * _ROW, shapes)


def end_to_end_svg(table: Table, pods: int) -> str:
    """The table of `end_to_end`, in which each run had `pods` pods. A run that was cut off is an outline."""
    left, row_height, bar, top = 250, 28, 18, 52
    longest = max(median(cells[SECONDS]) for cells in table.rows.values())
    shapes = [
        f'<text x="12" y="22" font-weight="bold">{table.title}</text>',
        f'<text x="12" y="39" fill="#57606a">{_END_TO_END_NOTE}</text>',
    ]
    for row, (name, cells) in enumerate(table.rows.items()):
        seconds, bound, y = median(cells[SECONDS]), median(cells[BOUND]), top + row * row_height
        width, colour = round((_WIDTH - 80) * seconds / longest), _COLOURS[OURS not in name]
        box, baseline = f'x="{left}" y="{y}" width="{width}" height="{bar}"', y + 13
        shapes.append(f'<text x="{left - 8}" y="{baseline}" text-anchor="end">{name}</text>')
        if bound == pods:
            shapes.append(f'<rect {box} fill="{colour}"/>')
            shapes.append(f'<text x="{left + width + 5}" y="{baseline}">{seconds:.1f} s</text>')
        else:
            note = f"stopped after {seconds:.0f} s, with {bound:,.0f} of {pods:,} pods bound"
            shapes.append(f'<rect {box} fill="white" stroke="{colour}" stroke-dasharray="4,3"/>')
            shapes.append(f'<text x="{left + 6}" y="{baseline}">{note}</text>')
    return _document(_LEFT + _WIDTH + 70, top + len(table.rows) * row_height + 4, shapes)


def _document(width: int, height: int, shapes: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>", ""])
