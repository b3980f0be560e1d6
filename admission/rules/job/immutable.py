"""What an update may change in a Job's spec.

Specs are compared by meaning, because Volcano's controller sends them re-encoded. Decoding has already
made an empty value equal to an absent one, and has dropped the fields that we don't know.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import Finding, key_path
from admission.gosyntax import duration
from admission.kube import quantity
from admission.request import Request
from admission.rules.job.defaults import MAX_RETRY
from admission.rules.job.model import Job, JobSpec

# Fields that hold values with many spellings, or maps of them -> what gives a value's meaning.
_MEANINGS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("limits", "requests", "overhead", "size_limit", "divisor"), quantity.parse),
    **dict.fromkeys(("timeout", "running_estimate"), duration.parse),
}
_WAY_OUT = "only minAvailable, priorityClassName, and tasks' replicas and minAvailable can; create a new Job"


def unchanged(request: Request[Job], cluster: Cluster) -> bool:
    old = request.old
    return old is not None and not any(_differences(_normal(request.obj.spec), _normal(old.spec)))


def immutable_fields(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    assert request.old is not None
    for path in _differences(_fixed_part(request.obj.spec), _fixed_part(request.old.spec)):
        yield Finding(path, f"can't change once the Job exists: {_WAY_OUT}")


def _normal(spec: JobSpec) -> JobSpec:
    """The spec with the defaults that `kubectl apply` and the controller's encoding drop."""
    return replace(
        spec,
        max_retry=spec.max_retry or MAX_RETRY,
        tasks=tuple(replace(task, max_retry=task.max_retry or MAX_RETRY) for task in spec.tasks),
        plugins={name: arguments or () for name, arguments in spec.plugins.items()},
    )


def _fixed_part(spec: JobSpec) -> JobSpec:
    spec = _normal(spec)
    return replace(
        spec,
        min_available=0,
        priority_class_name="",
        tasks=tuple(replace(task, replicas=0, min_available=None) for task in spec.tasks),
        # The controller writes the name of the claim that it made beside the claim's spec.
        volumes=tuple(
            v if v.volume_claim is None else replace(v, volume_claim_name="") for v in spec.volumes
        ),
    )


@cache
def _fields(view: type[msgspec.Struct]) -> list[tuple[str, str]]:
    return [(field.name, field.encode_name) for field in reversed(msgspec.structs.fields(view))]


def _differences(new_spec: JobSpec, old_spec: JobSpec) -> Iterator[str]:
    """The path of each value whose meaning differs, in document order."""
    pending: list[tuple[str, str, Any, Any]] = [("spec", "", new_spec, old_spec)]
    while pending:
        path, field, new, old = pending.pop()
        if new == old:
            continue
        if new is None or old is None:
            yield path
        elif isinstance(new, msgspec.Struct):
            for name, spelled in _fields(type(new)):
                if (part := getattr(new, name)) != (old_part := getattr(old, name)):
                    pending.append((f"{path}.{spelled}", name, part, old_part))
        elif isinstance(new, tuple) and len(new) == len(old):
            changed = (i for i in reversed(range(len(new))) if new[i] != old[i])
            pending += [(f"{path}[{i}]", field, new[i], old[i]) for i in changed]
        elif isinstance(new, dict):
            keys = (key for key in reversed(new | old) if new.get(key) != old.get(key))
            pending += [(key_path(path, key), field, new.get(key), old.get(key)) for key in keys]
        elif (
            (meaning := _MEANINGS.get(field)) is None or meaning(new) is None or meaning(new) != meaning(old)
        ):
            yield path
