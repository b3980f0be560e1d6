"""Lifecycle policies: the Job's list and each task's."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from admission import versions
from admission.cluster import Cluster
from admission.findings import Finding, inside, quoted
from admission.gosyntax import duration
from admission.request import Request
from admission.rules.job.model import Job, JobSpec, Policy

_ANY = "*"


@cache
def _known(version: versions.Version) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The events and the actions of that release."""
    events = tuple(event for event, since in versions.EVENTS.items() if since <= version)
    return events, tuple(action for action, since in versions.ACTIONS.items() if since <= version)


def _none_of(value: str, known: tuple[str, ...]) -> str:
    return f"{quoted(value)} is none of {', '.join(known)}"


def _policy_lists(spec: JobSpec) -> list[tuple[str, tuple[Policy, ...]]]:
    lists = [
        (f"spec.tasks[{i}].policies", task.policies) for i, task in enumerate(spec.tasks) if task.policies
    ]
    return [("spec.policies", spec.policies), *lists] if spec.policies else lists


def policies(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec.running_estimate is not None:
        yield from _duration_findings("spec.runningEstimate", spec.running_estimate)
    for path, entries in _policy_lists(spec):
        for finding in _list_findings(entries, cluster.settings.volcano_version):
            yield inside(path, finding)


def _duration_findings(path: str, text: str) -> Iterator[Finding]:
    if duration.parse(text) is None:
        yield Finding(path, f"{quoted(text)} is not a duration such as 30s, 10m or 1h30m")


def _list_findings(entries: tuple[Policy, ...], version: versions.Version) -> Iterator[Finding]:
    known_events, actions = _known(version)
    # An event or exit code -> the first entry that handles it.
    events: dict[str, int] = {}
    codes: dict[int, int] = {}
    for index, policy in enumerate(entries):
        if policy.timeout is not None:
            yield from _duration_findings(f"[{index}].timeout", policy.timeout)
        code = policy.exit_code
        if policy.event or policy.events:
            if code is not None:
                yield Finding(
                    f"[{index}]", "has both an event and an exitCode; give each an entry of its own"
                )
            if policy.action not in actions:
                yield Finding(f"[{index}].action", _none_of(policy.action, actions))
            for event in (policy.event, *policy.events) if policy.event else policy.events:
                if event not in known_events:
                    problem = _none_of(event, known_events)
                elif (first := events.setdefault(event, index)) != index:
                    problem = f"{quoted(event)} is already handled by entry {first}; keep one"
                else:
                    continue
                yield Finding(f"[{index}].event" if event == policy.event else f"[{index}].events", problem)
        elif code is None:
            yield Finding(f"[{index}]", "has neither an event nor an exitCode; add one")
        elif code == 0:
            yield Finding(f"[{index}].exitCode", "0 is success; to act on that, use the event TaskCompleted")
        elif (first := codes.setdefault(code, index)) != index:
            yield Finding(f"[{index}].exitCode", f"{code} is already handled by entry {first}; keep one")
    if _ANY in events and len(events) > 1:
        yield Finding(f"[{events[_ANY]}]", '"*" covers every event, so the list can name no other')


def exit_code_action(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    _, actions = _known(cluster.settings.volcano_version)
    for path, entries in _policy_lists(request.obj.spec):
        for index, policy in enumerate(entries):
            if policy.exit_code and not (policy.event or policy.events) and policy.action not in actions:
                message = f"{_none_of(policy.action, actions)}, so this policy does nothing"
                yield Finding(f"{path}[{index}].action", message)
