"""Checks of the `dependsOn` graph of a Job's tasks or a JobFlow's flows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from admission.findings import Finding, listed, quoted
from admission.pacing import paced


def _other_targets_advice(name: str, indexes: Mapping[str, int], noun: str) -> str:
    """The advice for a target that doesn't exist: the names that `name` could depend on."""
    others = listed(other for other in indexes if other != name)
    return f"the other {noun}s are {others}" if others else "remove this entry"


def dependency_findings(
    graph: Mapping[str, Sequence[str]], indexes: Mapping[str, int], noun: str, field: str
) -> Iterator[Finding]:
    """A finding for each dependency that doesn't exist, and one for a cycle.

    `graph` maps each name to its `dependsOn.<field>`, and `indexes` maps it to its index in `spec.<noun>s`.
    """
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for name, targets in paced(graph.items()):
        sorter.add(name, *targets)
        for position, target in enumerate(targets):
            if target not in indexes:
                message = f"there is no {noun} {quoted(target)}; {_other_targets_advice(name, indexes, noun)}"
                path = f"spec.{noun}s[{indexes[name]}].dependsOn.{field}[{position}]"
                yield Finding(path, message, fault=f"no {target}")
    try:
        sorter.prepare()
    except CycleError as error:
        # graphlib repeats the cycle's first member at the end. Start at the member that the spec lists first,
        # so that the message doesn't depend on where the search entered the cycle.
        members = error.args[1][:0:-1]
        start = members.index(min(members, key=indexes.__getitem__))
        cycle = [*members[start:], *members[: start + 1]]
        message = f"these {noun}s wait for each other in a cycle: {listed(cycle, ' -> ')}; remove one link"
        yield Finding(
            f"spec.{noun}s[{indexes[cycle[0]]}].dependsOn", message, fault=f"cycle {sorted(members)}"
        )
