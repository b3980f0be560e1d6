"""Checks of the `dependsOn` graph of a Job's tasks or a JobFlow's flows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from admission.findings import Finding, listed, quoted
from admission.pacing import paced, pause


def _other_targets_advice(name: str, indexes: Mapping[str, int], noun: str) -> str:
    """The advice for a target that doesn't exist: the names that `name` could depend on."""
    others = listed(other for other in indexes if other != name)
    return f"the other {noun}s are {others}" if others else "remove this entry"


def _a_cycle(graph: Mapping[str, Sequence[str]]) -> list[str]:
    """The members of one cycle, each waiting for the next; empty if there is none.

    graphlib can't be paused, and holds the event loop for 0.2 s on the largest graph that the limits allow.
    """
    cleared: set[str] = set()
    for start in paced(graph):
        # The names on the way from `start`, each with the targets that are left to visit.
        path = {} if start in cleared else {start: iter(graph[start])}
        while path:
            pause()
            name, targets = path.popitem()
            target = next((each for each in targets if each in graph and each not in cleared), None)
            if target is None:
                cleared.add(name)
                continue
            path[name] = targets
            if target in path:
                names = list(path)
                return names[names.index(target) :]
            path[target] = iter(graph[target])
    return []


def dependency_findings(
    graph: Mapping[str, Sequence[str]], indexes: Mapping[str, int], noun: str, field: str
) -> Iterator[Finding]:
    """A finding for each dependency that doesn't exist, and one for a cycle.

    `graph` maps each name to its `dependsOn.<field>`, and `indexes` maps it to its index in `spec.<noun>s`.
    """
    for name, targets in paced(graph.items()):
        for position, target in enumerate(targets):
            if target not in indexes:
                message = f"there is no {noun} {quoted(target)}; {_other_targets_advice(name, indexes, noun)}"
                path = f"spec.{noun}s[{indexes[name]}].dependsOn.{field}[{position}]"
                yield Finding(path, message, fault=f"no {target}")
    if members := _a_cycle(graph):
        # Start at the member that the spec lists first, wherever the search entered the cycle.
        start = members.index(min(members, key=indexes.__getitem__))
        cycle = [*members[start:], *members[: start + 1]]
        message = f"these {noun}s wait for each other in a cycle: {listed(cycle, ' -> ')}; remove one link"
        yield Finding(
            f"spec.{noun}s[{indexes[cycle[0]]}].dependsOn", message, fault=f"cycle {sorted(members)}"
        )
