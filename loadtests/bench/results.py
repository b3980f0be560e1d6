"""Samples by section, row and column, shown as medians with their spread."""

from __future__ import annotations

from collections import defaultdict
from statistics import median


class Table:
    def __init__(self, title: str, corner: str) -> None:
        self.title, self.corner = title, corner
        self.rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, column: str, sample: float) -> None:
        self.rows[row][column].append(sample)

    def add_ratio(self, row: str, column: str, above: list[float], below: list[float]) -> None:
        """One for each round, so that the machine's drift between rounds cancels out."""
        self.rows[row][column] = [a / b for a, b in zip(above, below, strict=True)]

    def samples(self) -> dict[str, object]:
        """The table with every sample, for saving as JSON."""
        return {"title": self.title, "corner": self.corner, "rows": self.rows}

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for cells in self.rows.values() for column in cells))
        lines = [[self.corner, *columns], ["---", *["---:"] * len(columns)]]
        lines += [[row, *(_summary(cells.get(c, [])) for c in columns)] for row, cells in self.rows.items()]
        return "\n".join([f"### {self.title}", "", *(f"| {' | '.join(line)} |" for line in lines), ""])


def _summary(samples: list[float]) -> str:
    if not samples:
        return ""
    middle = median(samples)
    whole = middle >= 100 or all(sample == int(sample) for sample in samples)
    low, mid, high = (
        f"{x:,.{0 if whole else 1 if middle >= 10 else 2}f}" for x in (min(samples), middle, max(samples))
    )
    return mid if low == high else f"{mid} ({low}\N{EN DASH}{high})"
