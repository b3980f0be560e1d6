"""Checks of persistentVolumeClaim volumes, and of ephemeral volumes with their claim templates."""

from admission.findings import Finding, Findings, inside, key_path, listed, quoted
from admission.kube import names, quantity
from admission.kube.checks.messages import advisory, bad_name, bad_quantity, missing, not_among
from admission.kube.checks.metadata import annotation_findings, label_findings, selector_findings
from admission.kube.model import PersistentVolumeClaimSpec
from admission.kube.model.claims import TypedLocalObjectReference, TypedObjectReference
from admission.kube.model.volumes import EphemeralVolume, PersistentVolumeClaimVolume

_ACCESS_MODES = ("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
_VOLUME_MODES = ("Filesystem", "Block")


def claim_findings(source: PersistentVolumeClaimVolume) -> Findings:
    if not source.claim_name:
        yield missing("claimName", "the name of a PersistentVolumeClaim")


def ephemeral_findings(source: EphemeralVolume) -> Findings:
    if (template := source.volume_claim_template) is None:
        yield missing("volumeClaimTemplate", "the claim to create for each pod")
        return
    metadata = template.metadata
    yield from label_findings(metadata.labels, "volumeClaimTemplate.metadata.labels")
    yield from annotation_findings(metadata.annotations, "volumeClaimTemplate.metadata.annotations")
    for field, value in (
        ("name", metadata.name),
        ("generateName", metadata.generate_name),
        ("namespace", metadata.namespace),
        ("uid", metadata.uid),
        ("ownerReferences", metadata.owner_references),
        ("finalizers", metadata.finalizers),
    ):
        if value:
            yield Finding(
                f"volumeClaimTemplate.metadata.{field}",
                "is set, but only labels and annotations may be",
                "remove it",
            )
    for finding in _spec_findings(template.spec):
        yield inside("volumeClaimTemplate.spec", finding)


def _spec_findings(spec: PersistentVolumeClaimSpec) -> Findings:
    if not spec.access_modes:
        yield missing("accessModes", "at least one, such as ReadWriteOnce")
    for i, mode in enumerate(spec.access_modes):
        if mode not in _ACCESS_MODES:
            yield not_among(f"accessModes[{i}]", mode, _ACCESS_MODES)
    if "ReadWriteOncePod" in spec.access_modes and len(set(spec.access_modes)) > 1:
        yield Finding("accessModes", f"has {listed(spec.access_modes)}", "use ReadWriteOncePod alone")
    if spec.selector:
        for finding in selector_findings(spec.selector):
            yield inside("selector", finding)
    yield from _size_findings(spec)
    if spec.storage_class_name and not names.is_dns_subdomain(spec.storage_class_name):
        yield bad_name("storageClassName", spec.storage_class_name, names.DNS_SUBDOMAIN)
    if (attributes := spec.volume_attributes_class_name) and not names.is_dns_subdomain(attributes):
        yield advisory(bad_name("volumeAttributesClassName", attributes, names.DNS_SUBDOMAIN))
    if spec.volume_mode is not None and spec.volume_mode not in _VOLUME_MODES:
        yield not_among("volumeMode", spec.volume_mode, _VOLUME_MODES)
    source, ref = spec.data_source, spec.data_source_ref
    if source:
        yield from _data_source_findings("dataSource", source)
    if ref:
        yield from _data_source_findings("dataSourceRef", ref)
        if ref.namespace and not names.is_dns_label(ref.namespace):
            yield bad_name("dataSourceRef.namespace", ref.namespace, names.DNS_LABEL)
    if source and ref and (ref.namespace or _identity(source) != _identity(ref)):
        yield Finding(
            "dataSource", f"{quoted(source.name)} is not the object in dataSourceRef", "keep only one"
        )


def _size_findings(spec: PersistentVolumeClaimSpec) -> Findings:
    for side, amounts in (("limits", spec.resources.limits), ("requests", spec.resources.requests)):
        for name, value in amounts.items():
            if quantity.parse(value) is None:
                yield bad_quantity(key_path(f"resources.{side}", name), value)
    size = spec.resources.requests.get("storage")
    if size is None:
        yield missing('resources.requests["storage"]', "a size such as 10Gi")
    elif (nanos := quantity.parse(size)) is not None and nanos <= 0:
        yield bad_name('resources.requests["storage"]', str(size), "a size above 0")


def _data_source_findings(path: str, source: TypedLocalObjectReference | TypedObjectReference) -> Findings:
    if not source.name:
        yield missing(f"{path}.name", "the name of the object to copy")
    if not source.kind:
        yield missing(f"{path}.kind", "the kind of the object to copy")
    elif not source.api_group and source.kind != "PersistentVolumeClaim":
        yield Finding(
            f"{path}.kind", f"{quoted(source.kind)} needs an apiGroup", "set it, or use PersistentVolumeClaim"
        )
    if source.api_group and not names.is_dns_subdomain(source.api_group):
        yield bad_name(f"{path}.apiGroup", source.api_group, names.DNS_SUBDOMAIN)


def _identity(source: TypedLocalObjectReference | TypedObjectReference) -> tuple[str, str, str]:
    return source.api_group or "", source.kind, source.name
