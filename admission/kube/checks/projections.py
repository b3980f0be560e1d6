"""Checks of configMap, secret, downwardAPI and projected volumes."""

from collections.abc import Sequence

from admission.findings import Finding, Findings, inside
from admission.kube.checks.downward import VOLUME_FIELDS, field_ref_findings, resource_ref_findings
from admission.kube.checks.messages import advisory, missing, not_one, out_of_range, repeated
from admission.kube.checks.paths import file_findings
from admission.kube.model.projections import (
    ConfigMapVolume,
    DownwardAPIVolume,
    DownwardAPIVolumeFile,
    KeyToPath,
    ProjectedVolume,
    SecretVolume,
    VolumeProjection,
)

_MAX_FILE_MODE = 0o777
_MIN_TOKEN_SECONDS = 600
_MAX_TOKEN_SECONDS = 2**32


def config_map_findings(source: ConfigMapVolume) -> Findings:
    if not source.name:
        yield missing("name", "the name of a ConfigMap")
    if source.default_mode and not 0 <= source.default_mode <= _MAX_FILE_MODE:
        yield _bad_mode("defaultMode", source.default_mode)
    if source.items:
        yield from _item_findings(source.items)


def secret_findings(source: SecretVolume) -> Findings:
    if not source.secret_name:
        yield missing("secretName", "the name of a Secret")
    if source.default_mode and not 0 <= source.default_mode <= _MAX_FILE_MODE:
        yield _bad_mode("defaultMode", source.default_mode)
    if source.items:
        yield from _item_findings(source.items)


def downward_api_findings(source: DownwardAPIVolume) -> Findings:
    if source.default_mode and not 0 <= source.default_mode <= _MAX_FILE_MODE:
        yield _bad_mode("defaultMode", source.default_mode)
    yield from _item_findings(source.items)


def projected_findings(source: ProjectedVolume) -> Findings:
    if source.default_mode and not 0 <= source.default_mode <= _MAX_FILE_MODE:
        yield _bad_mode("defaultMode", source.default_mode)
    taken: set[str] = set()
    for i, projection in enumerate(source.sources):
        for finding in _projection_findings(projection, taken):
            yield inside(f"sources[{i}]", finding)


def _projection_findings(projection: VolumeProjection, taken: set[str]) -> Findings:
    with_items = {
        "secret": projection.secret,
        "configMap": projection.config_map,
        "downwardAPI": projection.downward_api,
    }
    token = projection.service_account_token
    if sum(map(bool, (*with_items.values(), token))) > 1:
        yield not_one("", {**with_items, "serviceAccountToken": token})
    for kind, keys in (("secret", projection.secret), ("configMap", projection.config_map)):
        if keys and not keys.name:
            yield missing(f"{kind}.name", "the name of the object to project")
    for kind, part in with_items.items():
        if part:
            items: Sequence[KeyToPath | DownwardAPIVolumeFile] = part.items
            for finding in _item_findings(items):
                yield inside(kind, finding)
            for i, item in enumerate(items):
                if item.path and item.path in taken:
                    yield repeated(f"{kind}.items[{i}].path", item.path, "file")
                taken.add(item.path)
    if token:
        for finding in file_findings("serviceAccountToken.path", token.path):
            yield advisory(finding) if token.path else finding
        seconds = token.expiration_seconds
        if seconds is not None and not _MIN_TOKEN_SECONDS <= seconds <= _MAX_TOKEN_SECONDS:
            yield out_of_range(
                "serviceAccountToken.expirationSeconds",
                seconds,
                _MIN_TOKEN_SECONDS,
                _MAX_TOKEN_SECONDS,
            )


def _item_findings(items: Sequence[KeyToPath | DownwardAPIVolumeFile]) -> Findings:
    for i, item in enumerate(items):
        for finding in file_findings("path", item.path):
            yield inside(f"items[{i}]", finding)
        if item.mode and not 0 <= item.mode <= _MAX_FILE_MODE:
            yield _bad_mode(f"items[{i}].mode", item.mode)
        if isinstance(item, DownwardAPIVolumeFile):
            for finding in _reference_findings(item):
                yield inside(f"items[{i}]", finding)
        elif not item.key:
            yield missing(f"items[{i}].key", "the key to put in the file")


def _reference_findings(item: DownwardAPIVolumeFile) -> Findings:
    field, resource = item.field_ref, item.resource_field_ref
    if field and not resource:
        yield from field_ref_findings(field, VOLUME_FIELDS)
    elif resource and not field:
        if not resource.container_name:
            yield missing("resourceFieldRef.containerName", "the container whose resource it is")
        yield from resource_ref_findings(resource)
    else:
        yield not_one("", {"fieldRef": field, "resourceFieldRef": resource})


def _bad_mode(path: str, mode: int) -> Finding:
    return Finding(path, f"{mode} is not a file mode", "use 0 to 511, which is 0777 in octal")
