"""The table of reviews per CPU second, as a bar chart in SVG."""

from __future__ import annotations

from statistics import median

from loadtests.bench.results import Table

_COLOURS = ("#1f6feb", "#9aa4b2")
_LEFT, _WIDTH, _BAR, _ROW, _TOP = 160, 500, 13, 36, 56


def svg(table: Table) -> str:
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
    size = f'width="{_LEFT + _WIDTH + 70}" height="{_TOP + len(table.rows) * _ROW}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>", ""])
