"""Checks of the `dependsOn` graph of a Job's tasks or a JobFlow's flows."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from admission.findings import Finding, Findings, listed, quoted


def _other_targets_advice(name: str, indexes: Mapping[str, int], noun: str) -> str:
    """The advice for a target that doesn't exist: the names that `name` could depend on."""
    others = listed(other for other in indexes if other != name)
    return f"the other {noun}s are {others}" if others else "remove this entry"


def _a_cycle(graph: Mapping[str, Sequence[str]]) -> list[str]:
    """The members of one cycle, each waiting for the next; empty if there is none."""
    # To graphlib, a name's targets come after it here, so that it follows them in the order of the spec.
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(graph, ()))
    for name, targets in graph.items():
        for target in targets:
            sorter.add(target, name)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1][:-1])
    return []


def dependency_findings(
    graph: Mapping[str, Sequence[str]], indexes: Mapping[str, int], noun: str, field: str
) -> Findings:
    """A finding for each dependency that doesn't exist, and one for a cycle.

    `graph` maps each name to its `dependsOn.<field>`, and `indexes` maps it to its index in `spec.<noun>s`.
    """
    for name, targets in graph.items():
        for position, target in enumerate(targets):
            if target not in indexes:
                problem = f"there is no {noun} {quoted(target)}"
                path = f"spec.{noun}s[{indexes[name]}].dependsOn.{field}[{position}]"
                yield Finding(path, problem, _other_targets_advice(name, indexes, noun), fault=f"no {target}")
    # Mostly, each name depends only on earlier ones, and that rules a cycle out.
    looks_ahead = any(indexes.get(target, -1) >= indexes[name] for name in graph for target in graph[name])
    if looks_ahead and (members := _a_cycle(graph)):
        # Start at the member that the spec lists first, wherever the search entered the cycle.
        start = members.index(min(members, key=indexes.__getitem__))
        cycle = [*members[start:], *members[: start + 1]]
        problem = f"these {noun}s wait for each other in a cycle: {listed(cycle, ' -> ')}"
        yield Finding(
            f"spec.{noun}s[{indexes[cycle[0]]}].dependsOn",
            problem,
            "remove one link",
            fault=f"cycle {sorted(members)}",
        )
