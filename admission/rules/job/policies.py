"""Lifecycle policies: the Job's list and each task's."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, inside, quoted
from admission.volcano import versions
from admission.volcano.gosyntax import duration
from admission.volcano.job import Job, JobSpec, LifecyclePolicy, Task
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
def events_and_actions(release: versions.Release) -> tuple[_Names, _Names]:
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


def policy_lists(spec: JobSpec) -> list[tuple[str, tuple[LifecyclePolicy, ...], tuple[Task, ...]]]:
    """Each list of policies that has entries: its path, its entries, and the tasks that it covers."""
    lists: list[tuple[str, tuple[LifecyclePolicy, ...], tuple[Task, ...]]] = [
        (f"spec.tasks[{i}].policies", task.policies, (task,))
        for i, task in enumerate(spec.tasks)
        if task.policies
    ]
    return [("spec.policies", spec.policies, spec.tasks), *lists] if spec.policies else lists


@rule("job-policies", ENFORCE, added=False)
def policies(request: Request[Job], cluster: Cluster) -> Findings:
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


def _duration_findings(path: str, text: str) -> Findings:
    if problem := duration_problem(text):
        yield Finding(path, f"{quoted(text)} {problem[0]}", problem[1])


def _ignored_parts(policy: LifecyclePolicy, release: versions.Release) -> Findings:
    """Warnings for what an older release admits, but its controller doesn't act on."""
    if policy.action == "RestartTask" and release.lacks(versions.RESTART_TASK_WORKS):
        problem = f"Volcano {release} does nothing for RestartTask"
        yield Finding("action", problem, "use RestartJob", advisory=True)
    if policy.timeout and release.lacks(versions.POLICY_TIMEOUT_WORKS) and duration.parse(policy.timeout):
        yield Finding("timeout", f"Volcano {release} ignores this, and acts at once", advisory=True)


def _list_findings(entries: tuple[LifecyclePolicy, ...], release: versions.Release) -> Findings:
    known_events, actions = events_and_actions(release)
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
                    f"[{index}]", "has both an event and an exitCode", "give each an entry of its own"
                )
            if not actions.accepts(policy.action):
                yield Finding(f"[{index}].action", actions.none_of(policy.action))
            for event in (policy.event, *policy.events) if policy.event else policy.events:
                path = f"[{index}].{'event' if event == policy.event else 'events'}"
                if not known_events.accepts(event):
                    yield Finding(path, known_events.none_of(event), fault=f"unknown {event}")
                elif (first := events.setdefault(event, index)) != index:
                    problem = f"{quoted(event)} is already handled by entry {first}"
                    yield Finding(path, problem, "keep one", fault=f"repeats {event}")
        elif code is None:
            yield Finding(f"[{index}]", "has neither an event nor an exitCode", "add one")
        elif code == 0:
            yield Finding(
                f"[{index}].exitCode", "0 is success", "to act on that, use the event TaskCompleted"
            )
        elif (first := codes.setdefault(code, index)) != index:
            problem = f"{code} is already handled by entry {first}"
            yield Finding(f"[{index}].exitCode", problem, "keep one", fault=f"repeats {code}")
    if _ANY in events and len(events) > 1:
        yield Finding(
            f"[{events[_ANY]}]",
            '"*" covers every event, so the list can name no other',
            "remove it, or the others",
        )
