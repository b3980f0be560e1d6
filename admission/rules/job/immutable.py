"""Rules for what an update may change in a Job's spec, and what it may not drop."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.findings import Finding, key_path, listed, quoted
from admission.kube import names
from admission.request import Request
from admission.rule import ENFORCE, rule
from admission.rules.accounts import is_controller
from admission.rules.job.model import Job, JobSpec
from admission.rules.job.restoring import JOB_MINIMUM, SpecValue, added_defaults, dropped_fields
from admission.rules.updates import differences, spec_unchanged
from admission.volcano.names import MAX_RETRY

_WAY_OUT = "only minAvailable, priorityClassName, and tasks' replicas and minAvailable can; create a new Job"


def needs_no_review(request: Request[Job], cluster: Cluster) -> bool:
    """Whether this update keeps the spec, or comes from the controller, which only fills in claim names."""
    return request.old is not None and (
        is_controller(request.user, cluster) or spec_unchanged(request, cluster)
    )


@rule("job-immutable", ENFORCE)
def immutable_fields(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """An update to more than the replicas, the minimums and the priority class.

    The controller doesn't apply other changes to pods that exist, so the Job would run a mix. Create a new
    Job instead, and mind that deleting a Job deletes its claims. If the update only drops a default, write
    the value that the message gives. Adding a default that the Job lacks is allowed.
    """
    assert request.old is not None
    new, old = request.obj.spec, request.old.spec
    dropped = {_path(field): field for field in _dropped(request, cluster)}
    repaired = {_path(field) for field in added_defaults(new, old, cluster)}
    has_claims = any(volume.volume_claim is not None for volume in old.volumes)
    way_out = (
        f"{_WAY_OUT} under another name, since deleting this one deletes its claims"
        if has_claims
        else _WAY_OUT
    )
    for path in differences(_immutable_part(new), _immutable_part(old)):
        if path in dropped:
            yield _dropped_finding(dropped[path])
        elif path not in repaired:
            yield Finding(path, f"can't change once the Job exists: {way_out}")


def _immutable_part(spec: JobSpec) -> JobSpec:
    """The immutable part of the spec: without the fields that may change, or that `lost_fields` checks."""
    return replace(
        spec,
        min_available=0,
        priority_class_name="",
        max_retry=spec.max_retry or MAX_RETRY,
        tasks=tuple(
            replace(task, replicas=0, min_available=None, max_retry=task.max_retry or MAX_RETRY)
            for task in spec.tasks
        ),
        volumes=tuple(
            v if v.volume_claim is None else replace(v, volume_claim_name="") for v in spec.volumes
        ),
    )


@rule("job-update-loss", ENFORCE, added=True)
def lost_fields(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """An update that drops a minimum, maxRetry or the name of a claim.

    The Job would stop being a gang, start dependent tasks early, or get a new, empty volume. Write the value
    that the message gives, or have /jobs/mutate called on updates, which puts it back.
    """
    spec = request.obj.spec
    for dropped in _dropped(request, cluster):
        if dropped.pointer == JOB_MINIMUM:
            yield _dropped_finding(
                dropped._replace(value=min(dropped.value, spec.replicas)), ", and with it the gang"
            )
        elif dropped.field == "minAvailable":
            replicas = spec.tasks[int(dropped.pointer.split("/")[3])].replicas
            yield _dropped_finding(dropped._replace(value=max(0, min(dropped.value, replicas))))
        elif dropped.field == "volumeClaimName":
            yield _dropped_finding(dropped, ", and the Job would get a new, empty volume")
        elif dropped.field == "maxRetry":
            yield _dropped_finding(dropped)


@lost_fields.also()
def renamed_claims(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    """A generated claim's name that is invalid, or is changed to a claim that the Job never had."""
    assert request.old is not None
    before = {volume.mount_path: volume.volume_claim_name for volume in request.old.spec.volumes}
    own_claims = request.old.status.claims
    for index, volume in enumerate(request.obj.spec.volumes):
        name, was = volume.volume_claim_name, before.get(volume.mount_path, "")
        if volume.volume_claim is None or name in ("", was):
            continue
        path = f"spec.volumes[{index}].volumeClaimName"
        if was and name not in own_claims:
            others = [claim for claim in own_claims if claim != was]
            earlier = f", or go back to one of {listed(others)}" if others else ""
            yield Finding(path, f"{quoted(name)} was never a claim of this Job; keep {quoted(was)}{earlier}")
        elif not names.is_dns_subdomain(name):
            yield Finding(path, f"{quoted(name)} must be {names.DNS_SUBDOMAIN}")


def _dropped(request: Request[Job], cluster: Cluster) -> list[SpecValue]:
    """The fields that this update drops, computed once for each request."""
    assert request.old is not None
    dropped: list[SpecValue] | None = request.derived.get("dropped")
    if dropped is None:
        dropped = request.derived["dropped"] = dropped_fields(request.obj.spec, request.old.spec, cluster)
    return dropped


def _path(dropped: SpecValue) -> str:
    """The field's JSON pointer as a finding's path, such as `spec.tasks[0].maxRetry`."""
    if dropped.pointer.startswith("/spec/plugins/"):
        return key_path("spec.plugins", dropped.field)
    return re.sub(r"/([0-9]+)", r"[\1]", dropped.pointer)[1:].replace("/", ".")


def _dropped_finding(dropped: SpecValue, harm: str = "") -> Finding:
    value = dropped.value
    written = "[]" if value == () else quoted(value) if isinstance(value, str) else value
    return Finding(_path(dropped), f"this update would drop it{harm}; write {dropped.field}: {written}")
