"""Cycles in `dependsOn` graphs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter


def find_cycle(dependencies: Mapping[str, Iterable[str]]) -> list[str]:
    """One cycle, as names that each depend on the next and end with the first; empty if there is none."""
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
