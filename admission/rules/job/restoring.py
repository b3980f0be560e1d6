"""Restores the fields that an update drops from a Job, if defaulting or Volcano's controller set them.

`spec.tasks` and `spec.volumes` are atomic lists, so sending a file again replaces them whole. /jobs/mutate
puts the dropped values back. Where it isn't called on updates, /jobs/validate refuses to lose them.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec

from admission.cluster import Cluster
from admission.engine import Add, Request
from admission.findings import Finding, Findings
from admission.rules.accounts import is_controller
from admission.rules.job.defaults import (
    LOWEST_THAT_HOLDS,
    DraftSpec,
    DraftTask,
    DraftVolume,
    JobDraft,
    missing_defaults,
    task_minimum,
    task_name,
    zero_replaced,
)
from admission.volcano.job import JobSpec, JobVolume, Task

T = TypeVar("T")
Spec = DraftSpec | JobSpec

JOB_MINIMUM = "/spec/minAvailable"
# The scheduler that Volcano's own webhook defaults a Job to, unless it is told otherwise.
_VOLCANO_DEFAULT_SCHEDULER = "volcano"


class SpecValue(NamedTuple):
    """A field that an update left out or filled in, by its JSON pointer, and the value that belongs there."""

    pointer: str
    value: Any

    @property
    def field(self) -> str:
        return self.pointer.rpartition("/")[2]


def restore(request: Request[JobDraft], cluster: Cluster) -> list[Add]:
    """The patch for an update."""
    assert request.old is not None
    spec, old = request.obj.spec, request.old.spec
    if spec is None or old is None or is_controller(request.user, cluster):
        return []
    return [Add(*dropped) for dropped in dropped_fields(spec, old, cluster)]


def dropped_fields(spec: Spec, old: Spec, cluster: Cluster) -> list[SpecValue]:
    """The fields that the update leaves out: the defaults that the old Job had, and its claims' names."""
    before = _old_entries(_tasks(spec), _tasks(old), task_name)
    dropped = []
    for default in missing_defaults(spec, cluster):
        _, _, *names = default.path.split("/")
        had = _lookup(before[int(names[1])], names[2:]) if names[0] == "tasks" else _lookup(old, names)
        if default.path == JOB_MINIMUM:
            had = _job_minimum(spec, old, before)
        if had is not None and _could_be_default(default, had, cluster):
            dropped.append(SpecValue(default.path, had))
    old_volumes = _old_entries(_volumes(spec), _volumes(old), lambda volume, _: volume.mount_path)
    for index, (volume, was) in enumerate(zip(_volumes(spec), old_volumes, strict=True)):
        had_claim = was is not None and was.volume_claim and was.volume_claim_name
        if had_claim and volume.volume_claim and not volume.volume_claim_name:
            dropped.append(SpecValue(f"/spec/volumes/{index}/volumeClaimName", had_claim))
    return dropped


def added_defaults(spec: JobSpec, old: JobSpec, cluster: Cluster) -> list[SpecValue]:
    """The defaults that the old Job lacked and the update fills in, as defaulting would have."""
    if len(spec.tasks) != len(old.tasks):
        return []
    added = []
    for default in missing_defaults(old, cluster):
        _, _, *names = default.path.split("/")
        value = _lookup(spec.tasks[int(names[1])], names[2:]) if names[0] == "tasks" else _lookup(spec, names)
        if value is not None and _could_be_default(default, value, cluster):
            added.append(SpecValue(default.path, value))
    return added


def _old_entries(new: Sequence[T], old: Sequence[T], key: Callable[[T, int], str]) -> list[T | None]:
    """For each entry of a list, the old entry with its key, or None.

    A Job that was stored unchecked can have a key twice, so the entry in the same place goes first.
    """
    keys = [key(entry, index) for index, entry in enumerate(old)]
    by_key = dict(zip(keys, old, strict=True))
    wanted = (key(entry, index) for index, entry in enumerate(new))
    return [old[i] if i < len(old) and keys[i] == each else by_key.get(each) for i, each in enumerate(wanted)]


def _tasks(spec: Spec) -> tuple[DraftTask | Task, ...]:
    """The spec's tasks, under a type that lets mypy iterate over either kind of spec."""
    return spec.tasks


def _volumes(spec: Spec) -> tuple[DraftVolume | JobVolume, ...]:
    return spec.volumes


@cache
def _attributes(view: type[msgspec.Struct]) -> dict[str, str]:
    """A map from each field's name in JSON to its name in Python."""
    return {field.encode_name: field.name for field in msgspec.structs.fields(view)}


def _lookup(value: Any, names: list[str]) -> Any:
    """The value at these JSON names in a view, or None if there is none."""
    for name in names:
        if isinstance(value, dict):
            value = (value[name] or ()) if name in value else None
        elif value is not None:
            value = getattr(value, _attributes(value.__class__)[name])
    return value


def _could_be_default(default: Add, had: object, cluster: Cluster) -> bool:
    """Whether defaulting may have written the old value. If not, a user did, and dropping it is an edit."""
    if default.path.endswith("/minAvailable"):
        # The default of minAvailable depends on the Job's original replicas, which we no longer know.
        return True
    if default.path == "/spec/schedulerName":
        return had in (*cluster.settings.scheduler_names, _VOLCANO_DEFAULT_SCHEDULER)
    return had == default.value


def _job_minimum(spec: Spec, old: Spec, before: list[DraftTask | Task | None]) -> int | None:
    """The `minAvailable` to restore when an update has none or 0, or None if it may stay unset.

    `before` has the old version of each task in `spec`, or None for a new task.
    """
    tasks = _tasks(spec)
    tasks_minimum = sum(
        task_minimum(was if task.min_available is None and was is not None else task)
        for task, was in zip(tasks, before, strict=True)
    )
    if not old.min_available:
        # Defaulting leaves 0 only if every task's minimum is 0. Any other stored 0 is earlier damage, which
        # this update did not cause.
        was_sound = not any(task_minimum(task) for task in old.tasks)
        return tasks_minimum if was_sound and tasks_minimum > 0 else None
    # Go clients can't write a 0 here, so a Job with no replicas left needs none.
    scaled_to_zero = not any(task.replicas for task in tasks)
    return None if scaled_to_zero or (spec.min_available == 0 and tasks_minimum == 0) else old.min_available


@zero_replaced.also()
def zero_restored(request: Request[JobDraft], cluster: Cluster) -> Findings:
    """An update's explicit `minAvailable: 0`, which the patch replaces."""
    if request.obj.spec is not None and request.obj.spec.min_available == 0:
        for restored in restore(request, cluster):
            if restored.path == JOB_MINIMUM:
                problem = f"0 counts as unset, so the Job gets {restored.value}"
                yield Finding("spec.minAvailable", problem, LOWEST_THAT_HOLDS)
