"""Rules for what an update may change in a Job's spec, what it may not drop, and what splits its gang."""

import re

from msgspec.structs import replace

from admission.cluster import Cluster
from admission.engine import ENFORCE, WARN, Request, once, rule
from admission.findings import Finding, Findings, key_path, listed, quoted
from admission.kube import names
from admission.rules.accounts import is_controller
from admission.rules.job.progress import highest_minimum
from admission.rules.job.restoring import JOB_MINIMUM, SpecValue, added_defaults, dropped_fields
from admission.rules.updates import differences, spec_unchanged
from admission.volcano.job import Job, JobSpec
from admission.volcano.names import MAX_RETRY

_FIXED = (
    "can't change once the Job exists:"
    " only minAvailable, priorityClassName, and tasks' replicas and minAvailable can"
)


def needs_no_review(request: Request[Job], cluster: Cluster) -> bool:
    """Whether this update keeps the spec, or comes from the controller, which only fills in claim names."""
    return request.old is not None and (
        is_controller(request.user, cluster) or spec_unchanged(request, cluster)
    )


@rule("job-immutable", ENFORCE, added=False)
def immutable_fields(request: Request[Job], cluster: Cluster) -> Findings:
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
    way_out = "create a new Job"
    if has_claims:
        way_out += " under another name, since deleting this one deletes its claims"
    for path in differences(_immutable_part(new), _immutable_part(old)):
        if path in dropped:
            yield _dropped_finding(dropped[path])
        elif path not in repaired:
            yield Finding(path, _FIXED, way_out)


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


@rule("job-update-loss", ENFORCE)
def lost_fields(request: Request[Job], cluster: Cluster) -> Findings:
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
def renamed_claims(request: Request[Job], cluster: Cluster) -> Findings:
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
            yield Finding(
                path, f"{quoted(name)} was never a claim of this Job", f"keep {quoted(was)}{earlier}"
            )
        elif not names.is_dns_subdomain(name):
            yield Finding(path, f"{quoted(name)} must be {names.DNS_SUBDOMAIN}")


@once
def _dropped(request: Request[Job], cluster: Cluster) -> list[SpecValue]:
    """The fields that this update drops."""
    assert request.old is not None
    return dropped_fields(request.obj.spec, request.old.spec, cluster)


def _path(dropped: SpecValue) -> str:
    """The field's JSON pointer as a finding's path, such as `spec.tasks[0].maxRetry`."""
    if dropped.pointer.startswith("/spec/plugins/"):
        return key_path("spec.plugins", dropped.field)
    return re.sub(r"/([0-9]+)", r"[\1]", dropped.pointer)[1:].replace("/", ".")


def _dropped_finding(dropped: SpecValue, harm: str = "") -> Finding:
    value = dropped.value
    written = "[]" if value == () else quoted(value) if isinstance(value, str) else value
    return Finding(_path(dropped), f"this update would drop it{harm}", f"write {dropped.field}: {written}")


@rule("job-partial-gang", WARN)
def partial_gang(request: Request[Job], cluster: Cluster) -> Findings:
    """A scale-up that turns a whole gang into a partial one.

    A minimum never moves by itself, so the Job may now run with only some of its pods. To keep the gang
    whole, raise `minAvailable` together with the replicas.
    """
    assert request.old is not None
    spec, old = request.obj.spec, request.old.spec
    if old.replicas == old.min_available == spec.min_available < (whole := highest_minimum(spec)):
        yield Finding(
            "spec.minAvailable",
            f"stays {spec.min_available} while the replicas grow to {spec.replicas}, so the Job may run with"
            " only some of its pods",
            f"to keep a whole gang, write minAvailable: {whole}",
        )
    awaited = {name for task in spec.tasks if task.depends_on for name in task.depends_on.name}
    for index, (task, was) in enumerate(zip(spec.tasks, old.tasks, strict=False)):
        was_whole = was.replicas == was.min_available == task.min_available
        if task.name in awaited and was_whole and was.replicas < task.replicas:
            yield Finding(
                f"spec.tasks[{index}].minAvailable",
                f"stays {was.replicas} while the replicas grow to {task.replicas}, so tasks that depend"
                " on this one may start early",
                f"to wait for all, write minAvailable: {task.replicas}",
            )
