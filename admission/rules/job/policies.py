"""Lifecycle policies: the Job's list and each task's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from admission.cluster import Cluster
from admission.findings import Finding, inside, quoted
from admission.request import Request
from admission.rule import ENFORCE, WARN, rule
from admission.rules.job.model import Job, JobSpec, Policy, Task
from admission.volcano import versions
from admission.volcano.gosyntax import duration
from admission.volcano.schema.go_values import duration_problem

_ANY = "*"


class _Names(NamedTuple):
    """The events, or the actions, that a release accepts in a policy."""

    known: tuple[str, ...]
    internal: frozenset[str]
    # Whether other names pass too, because the release is newer than any that we know.
    open_ended: bool
    # Names that are accepted but never suggested, because the controller does nothing for them.
    inert: tuple[str, ...] = ()

    def accepts(self, name: str) -> bool:
        return name in self.known or (self.open_ended and name != "" and name not in self.internal)

    def none_of(self, name: str) -> str:
        """The message for a name that is not accepted."""
        offered = (known for known in self.known if known not in self.inert)
        return f"{quoted(name)} is none of {', '.join(offered)}"


@cache
def _events_and_actions(release: versions.Release) -> tuple[_Names, _Names]:
    def names(table: Mapping[str, versions.Since], internal: frozenset[str]) -> _Names:
        known = tuple(name for name, since in table.items() if not release.lacks(since))
        inert = (
            ("JobUpdated", "RestartTask") if release.lacks(versions.RESTART_TASK_WORKS) else ("JobUpdated",)
        )
        return _Names(known, internal, release.is_newer, inert)

    return (
        names(versions.EVENTS, versions.INTERNAL_EVENTS),
        names(versions.ACTIONS, versions.INTERNAL_ACTIONS),
    )


def policy_lists(spec: JobSpec) -> list[tuple[str, tuple[Policy, ...], tuple[Task, ...]]]:
    """Each list of policies that has entries: its path, its entries, and the tasks that it covers."""
    lists: list[tuple[str, tuple[Policy, ...], tuple[Task, ...]]] = [
        (f"spec.tasks[{i}].policies", task.policies, (task,))
        for i, task in enumerate(spec.tasks)
        if task.policies
    ]
    return [("spec.policies", spec.policies, spec.tasks), *lists] if spec.policies else lists


@rule("job-policies", ENFORCE)
def policies(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """A lifecycle policy that is incomplete, unknown or repeated; a bad duration.

    The controller would ignore the policy, or be unable to read the Job. Give each entry one action, and
    either events or an exit code that no other entry has.
    """
    spec = request.obj.spec
    if spec.running_estimate is not None:
        yield from _duration_findings("spec.runningEstimate", spec.running_estimate)
    for path, entries, _ in policy_lists(spec):
        for finding in _list_findings(entries, cluster.settings.volcano):
            yield inside(path, finding)


def _duration_findings(path: str, text: str) -> Iterator[Finding]:
    if problem := duration_problem(text):
        yield Finding(path, f"{quoted(text)} {problem}")


def _ignored_parts(policy: Policy, release: versions.Release) -> Iterator[Finding]:
    """Warnings for what an older release admits, but its controller doesn't act on."""
    if policy.action == "RestartTask" and release.lacks(versions.RESTART_TASK_WORKS):
        message = f"Volcano {release} does nothing for RestartTask; use RestartJob"
        yield Finding("action", message, advisory=True)
    if policy.timeout and release.lacks(versions.POLICY_TIMEOUT_WORKS) and duration.parse(policy.timeout):
        yield Finding("timeout", f"Volcano {release} ignores this, and acts at once", advisory=True)


def _list_findings(entries: tuple[Policy, ...], release: versions.Release) -> Iterator[Finding]:
    known_events, actions = _events_and_actions(release)
    # An event or exit code -> the first entry that handles it.
    events: dict[str, int] = {}
    codes: dict[int, int] = {}
    for index, policy in enumerate(entries):
        if policy.timeout is not None:
            yield from _duration_findings(f"[{index}].timeout", policy.timeout)
        for finding in _ignored_parts(policy, release):
            yield inside(f"[{index}]", finding)
        code = policy.exit_code
        if policy.event or policy.events:
            if code is not None:
                yield Finding(
                    f"[{index}]", "has both an event and an exitCode; give each an entry of its own"
                )
            if not actions.accepts(policy.action):
                yield Finding(f"[{index}].action", actions.none_of(policy.action))
            for event in (policy.event, *policy.events) if policy.event else policy.events:
                if not known_events.accepts(event):
                    problem, fault = known_events.none_of(event), f"unknown {event}"
                elif (first := events.setdefault(event, index)) != index:
                    problem = f"{quoted(event)} is already handled by entry {first}; keep one"
                    fault = f"repeats {event}"
                else:
                    continue
                field = "event" if event == policy.event else "events"
                yield Finding(f"[{index}].{field}", problem, fault=fault)
        elif code is None:
            yield Finding(f"[{index}]", "has neither an event nor an exitCode; add one")
        elif code == 0:
            yield Finding(f"[{index}].exitCode", "0 is success; to act on that, use the event TaskCompleted")
        elif (first := codes.setdefault(code, index)) != index:
            message = f"{code} is already handled by entry {first}; keep one"
            yield Finding(f"[{index}].exitCode", message, fault=f"repeats {code}")
    if _ANY in events and len(events) > 1:
        yield Finding(
            f"[{events[_ANY]}]",
            '"*" covers every event, so the list can name no other; remove it, or the others',
        )


@rule("job-exit-code-action", WARN, added=True)
def exit_code_action(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """An internal or unknown action on an exitCode policy.

    Volcano admits it, and the policy then does nothing. Use one of the actions that the message lists.
    """
    _, actions = _events_and_actions(cluster.settings.volcano)
    for path, entries, _ in policy_lists(request.obj.spec):
        for index, policy in enumerate(entries):
            if (
                policy.exit_code
                and not (policy.event or policy.events)
                and not actions.accepts(policy.action)
            ):
                message = f"{actions.none_of(policy.action)}, so this policy does nothing"
                yield Finding(f"{path}[{index}].action", message)
