"""The rules that only `check` runs. In a cluster, kubectl and the API server do this work."""

from dataclasses import dataclass

import msgspec

from admission.cluster import Cluster
from admission.documents.places import Place
from admission.engine import CREATE, ENFORCE, WARN, Request, Webhook, rule
from admission.findings import Finding, Findings
from admission.kinds import ApiKind
from admission.kube import names
from admission.kube.checks.messages import bad_name, missing
from admission.kube.checks.metadata import annotation_findings, label_findings
from admission.kube.controllers import pod_findings
from admission.kube.decoding import Json
from admission.kube.model import ObjectMeta
from admission.volcano.schema import Schema
from admission.volcano.schema.paths import path_of
from admission.volcano.schema.structure import Unknown
from admission.volcano.schema.unknown import unknown_finding
from admission.volcano.versions import show


@dataclass(frozen=True, slots=True)
class SentManifest:
    """A manifest on its way through the API server."""

    schema: Schema
    # Where its fields are written.
    place: Place
    # The fields that were pruned from it.
    unknown: list[Unknown]
    # The object as the API server validates it: pruned, defaulted and mutated.
    obj: Json
    # The object that the cluster holds already, if there is one.
    stored: Json | None = None


@rule("unknown-field", ENFORCE)
def unknown_field(request: Request[SentManifest], cluster: Cluster) -> Findings:
    """In `check` only: a field that is misspelt, misplaced, or newer than the cluster's Volcano.

    kubectl refuses the object, and clients that don't ask for strict validation lose the field in silence.
    Rename it or move it as the message says. For a field that is newer than vc-admission, pass `--crds` or
    `--cluster`.
    """
    for field in request.obj.unknown:
        yield unknown_finding(field, request.obj.schema)


@rule("duplicate-key", WARN)
def duplicate_key(request: Request[SentManifest], cluster: Cluster) -> Findings:
    """In `check` only: a key that is written twice in one map.

    kubectl takes the last value and drops the first in silence. Remove one, or add the `- ` that is missing
    between two items of a list.
    """
    for steps, line in request.obj.place.repeated_keys():
        yield Finding(path_of(steps), f"is also written on line {line}, whose value is lost", "keep one")


@rule("field-schema", ENFORCE)
def field_schema(request: Request[SentManifest], cluster: Cluster) -> Findings:
    """In `check` only: a value that breaks the CRD's schema, or a kind that the cluster's Volcano lacks.

    The API server refuses a wrong type, a missing required field, a repeated list key, and a value outside
    its bounds, pattern or choices. Write what the message asks for.
    """
    schema, stored = request.obj.schema, request.obj.stored
    if schema.kind_since:
        yield Finding(
            "kind",
            f"{schema.kind} came with Volcano {show(schema.kind_since)}, and {schema.release} lacks it",
        )
    # The API server lets an update keep an invalid value that is stored already.
    kept = set(schema.validate(stored, schema.root)) if stored is not None else set()
    for finding in schema.validate(request.obj.obj, schema.root):
        if finding not in kept:
            # A newer release may have widened a bound or added a choice.
            uncertain = schema.is_outdated and finding.fault != "type"
            yield msgspec.structs.replace(finding, advisory=True) if uncertain else finding


@rule("object-metadata", ENFORCE)
def object_metadata(request: Request[SentManifest], cluster: Cluster) -> Findings:
    """In `check` only: an invalid namespace, label, annotation, finalizer or owner of an object.

    The API server refuses the object. Write the form that the message names.
    """
    try:
        metadata = msgspec.convert(request.obj.obj.get("metadata"), ObjectMeta)
    except msgspec.ValidationError:
        # `field-schema` reports a wrong type.
        return
    if metadata.namespace and not names.is_dns_label(metadata.namespace):
        yield bad_name("metadata.namespace", metadata.namespace, names.DNS_LABEL)
    yield from label_findings(metadata.labels, "metadata.labels")
    yield from annotation_findings(metadata.annotations, "metadata.annotations")
    for index, finalizer in enumerate(metadata.finalizers):
        if not names.is_qualified_name(finalizer):
            yield bad_name(f"metadata.finalizers[{index}]", finalizer, names.QUALIFIED_NAME)
    for index, owner in enumerate(metadata.owner_references):
        parts = {"apiVersion": owner.api_version, "kind": owner.kind, "name": owner.name, "uid": owner.uid}
        for field in (field for field, value in parts.items() if not value):
            yield missing(f"metadata.ownerReferences[{index}].{field}", f"the owner's {field}")


@rule("pod-spec", ENFORCE)
def pod_spec(request: Request[SentManifest], cluster: Cluster) -> Findings:
    """In `check` only: a new Pod, Deployment or batch/v1 Job or CronJob whose pods Kubernetes would refuse.

    These are the checks that `job-pod-template` makes of a task's template, with a workload's restart policy
    and selector. Mend the field that the message names. Turn this off if a mutating webhook completes
    such objects.
    """
    if request.obj.stored is None:
        yield from pod_findings(request.obj.obj)


# No server serves this. It lets `check` run the rules through the evaluator, which applies their modes.
MANIFESTS = Webhook(
    ApiKind("", "", "manifests"),
    SentManifest,
    {CREATE: (unknown_field, duplicate_key, field_schema, object_metadata, pod_spec)},
)
