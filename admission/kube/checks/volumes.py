"""Checks of a pod's volumes: unique names, one source each, and emptyDir, hostPath and gitRepo."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from msgspec.structs import astuple

from admission.findings import Finding, Findings, inside, quoted
from admission.kube import names, quantity
from admission.kube.checks import claims, projections, storage
from admission.kube.checks.messages import bad_name, bad_quantity, missing, not_among, not_one, repeated
from admission.kube.checks.paths import climbs, escapes, escaping
from admission.kube.model import Volume
from admission.kube.model.volumes import EmptyDirVolume, GitRepoVolume, HostPathVolume

_HOST_PATH_TYPES = (
    "",
    "DirectoryOrCreate",
    "Directory",
    "FileOrCreate",
    "File",
    "Socket",
    "CharDevice",
    "BlockDevice",
)


def volume_findings(volumes: Sequence[Volume]) -> Findings:
    taken = set()
    for i, volume in enumerate(volumes):
        # Where the feature gate for image volumes is off, Kubernetes drops the whole entry unchecked.
        if volume.image:
            continue
        if not names.is_dns_label(volume.name):
            yield bad_name(f"spec.volumes[{i}].name", volume.name, names.DNS_LABEL)
        elif volume.name in taken:
            yield repeated(f"spec.volumes[{i}].name", volume.name, "volume")
        taken.add(volume.name)
        sources = astuple(volume)[1:]
        # A volume with no source is valid: it defaults to emptyDir.
        chosen = [*compress(_POSITIONS, sources)]
        if len(chosen) > 1:
            yield not_one(f"spec.volumes[{i}]", dict(zip(_KINDS, sources, strict=True)))
        elif chosen:
            kind, source = _KINDS[chosen[0]], sources[chosen[0]]
            for finding in _CHECKS[kind](source):
                yield inside(f"spec.volumes[{i}].{kind}", finding)


def _empty_dir_findings(source: EmptyDirVolume) -> Findings:
    if source.size_limit is not None:
        nanos = quantity.parse(source.size_limit)
        if nanos is None:
            yield bad_quantity("sizeLimit", source.size_limit)
        elif nanos < 0:
            yield Finding("sizeLimit", f"{quoted(source.size_limit)} is negative", "use 0 or more")


def _host_path_findings(source: HostPathVolume) -> Findings:
    if not source.path or climbs(source.path):
        yield bad_name("path", source.path, "a path on the node, without '..'")
    if source.type and source.type not in _HOST_PATH_TYPES:
        yield not_among("type", source.type, _HOST_PATH_TYPES)


def _git_repo_findings(source: GitRepoVolume) -> Findings:
    if not source.repository:
        yield missing("repository", "the repository's URL")
    if escapes(source.directory):
        yield escaping("directory", source.directory)


_CHECKS: dict[str, Callable[[Any], Findings]] = {
    "emptyDir": _empty_dir_findings,
    "hostPath": _host_path_findings,
    "gitRepo": _git_repo_findings,
    "persistentVolumeClaim": claims.claim_findings,
    "ephemeral": claims.ephemeral_findings,
    "configMap": projections.config_map_findings,
    "secret": projections.secret_findings,
    "downwardAPI": projections.downward_api_findings,
    "projected": projections.projected_findings,
    **storage.CHECKS,
}
# Every field after the name is a kind of source.
_KINDS = Volume.__struct_encode_fields__[1:]
_POSITIONS = range(len(_KINDS))
