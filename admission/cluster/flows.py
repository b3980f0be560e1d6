"""What is kept of an unfinished JobFlow, and which of its steps should have a Job and have none."""

from typing import NamedTuple

import msgspec

from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.cluster.cache import Table
from admission.cluster.work import CachedJob
from admission.kube.decoding import Json

# A flow with more steps and dependencies than this is left alone.
_MAX_PARTS = 1000


class CachedFlow(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    uid: str
    created: str
    # Each step -> the steps that it waits for.
    steps: dict[str, tuple[str, ...]]
    # The steps whose Jobs the controller has seen.
    started: frozenset[str]


class DueStep(NamedTuple):
    """A step that the controller should have made a Job for."""

    name: str
    # Since when, as the API server writes times.
    since: str
    # A Job that the flow has already, if any.
    sibling: CachedJob | None


def project_flow(obj: Json) -> CachedFlow | None:
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    phase = (status.get("state") or {}).get("phase") or "Pending"
    if phase not in ("Pending", "Running") or "deletionTimestamp" in metadata:
        return None
    steps = {
        flow["name"]: tuple((flow.get("dependsOn") or {}).get("targets") or ())
        for flow in spec.get("flows") or ()
    }
    names = [*steps, *(target for targets in steps.values() for target in targets)]
    if len(names) > _MAX_PARTS or any(len(name) > MAX_NAME_LENGTH for name in names):
        return None
    name, seen = metadata["name"], status.get("conditions") or {}
    started = frozenset(step for step in steps if f"{name}-{step}" in seen)
    return CachedFlow(
        metadata["namespace"], name, metadata["uid"], metadata["creationTimestamp"], steps, started
    )


def due_step(flow: CachedFlow, jobs: Table[CachedJob]) -> DueStep | None:
    """The first step that is due and never had a Job.

    None if someone has deleted one of the flow's Jobs, since waking the controller would run it again.
    """
    made = {step: job for step in flow.steps if (job := jobs.get(f"{flow.namespace}/{flow.name}-{step}"))}
    if not flow.started <= made.keys():
        return None
    for step, targets in flow.steps.items():
        ends = [made[target].completed if target in made else "" for target in targets]
        if step not in made and all(ends):
            return DueStep(step, max([flow.created, *ends]), next(iter(made.values()), None))
    return None
