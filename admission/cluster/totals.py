"""Adding to and taking from running totals."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def add_all(totals: dict[T, int], amounts: Mapping[T, int], sign: int) -> dict[T, int]:
    """Add amounts to totals, in place. A total of zero is removed, so that what is gone takes no memory."""
    for key, amount in amounts.items():
        if total := totals.get(key, 0) + sign * amount:
            totals[key] = total
        else:
            totals.pop(key, None)
    return totals
