"""Checks of the downward API: `fieldRef` and `resourceFieldRef`, in environment variables and volumes."""

from collections.abc import Sequence

from admission.findings import Findings
from admission.kube import names, quantity
from admission.kube.checks.messages import bad_name, not_among
from admission.kube.model.env import ObjectFieldSelector, ResourceFieldSelector

_IDENTITY = ("metadata.name", "metadata.namespace", "metadata.uid")
_MAPS = ("metadata.labels", "metadata.annotations")
VOLUME_FIELDS = (*_IDENTITY, *_MAPS)
ENV_FIELDS = (
    *_IDENTITY,
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
)

_RESOURCES = tuple(
    f"{side}.{name}" for side in ("limits", "requests") for name in ("cpu", "memory", "ephemeral-storage")
)
_HUGEPAGES = ("limits.hugepages-", "requests.hugepages-")
_CPU_DIVISORS = frozenset({0, quantity.MILLI, quantity.UNIT})
_SIZE_DIVISORS = frozenset({0, *(base**power * quantity.UNIT for base in (1000, 1024) for power in range(7))})


def field_ref_findings(ref: ObjectFieldSelector, fields: Sequence[str]) -> Findings:
    """The problems of a `fieldRef` that may select one of `fields`, or a single label or annotation."""
    if ref.api_version not in ("", "v1"):
        yield not_among("fieldRef.apiVersion", ref.api_version, ["v1"])
    field = ref.field_path
    # spec.host is the old name of spec.nodeName, and still works.
    if field in fields or (field == "spec.host" and "spec.nodeName" in fields):
        return
    source, bracket, rest = field.partition("['")
    if bracket and source in _MAPS and rest.endswith("']"):
        key = rest[:-2]
        is_key = names.is_qualified_name if source == "metadata.labels" else names.is_annotation_key
        if not is_key(key):
            yield bad_name("fieldRef.fieldPath", key, names.QUALIFIED_NAME)
    else:
        yield not_among("fieldRef.fieldPath", field, [*fields, *(f"{name}['<key>']" for name in _MAPS)])


def resource_ref_findings(ref: ResourceFieldSelector) -> Findings:
    if ref.resource not in _RESOURCES and not ref.resource.startswith(_HUGEPAGES):
        yield not_among(
            "resourceFieldRef.resource", ref.resource, [*_RESOURCES, *(f"{p}<size>" for p in _HUGEPAGES)]
        )
    elif ref.resource.endswith(".cpu") and ref.resource in _RESOURCES:
        if quantity.parse(ref.divisor) not in _CPU_DIVISORS:
            yield bad_name("resourceFieldRef.divisor", str(ref.divisor), "1 or 1m")
    elif quantity.parse(ref.divisor) not in _SIZE_DIVISORS:
        yield bad_name("resourceFieldRef.divisor", str(ref.divisor), "1, or one unit such as 1k, 1Mi or 1Gi")
