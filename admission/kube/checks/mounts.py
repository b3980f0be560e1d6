"""Checks of a container's volume mounts and block devices."""

from collections.abc import Collection, Mapping, Sequence

from admission.findings import Finding, Findings, inside, listed, quoted
from admission.kube.checks.messages import advisory, bad_name, missing, not_among, repeated
from admission.kube.checks.paths import climbs, escapes, escaping
from admission.kube.model import Container, Volume
from admission.kube.model.containers import VolumeMount

_PROPAGATIONS = ("None", "HostToContainer", "Bidirectional")
_RECURSIVE_MODES = ("Disabled", "IfPossible", "Enabled")


def volumes_by_name(volumes: Sequence[Volume]) -> dict[str, Volume]:
    """The pod's volumes by name. Of two with the same name, an image volume wins.

    Where their feature gate is off, Kubernetes drops image volumes together with every mount of that name.
    """
    by_name: dict[str, Volume] = {}
    for volume in volumes:
        if volume.image or volume.name not in by_name:
            by_name[volume.name] = volume
    return by_name


def mount_findings(container: Container, volumes: Mapping[str, Volume]) -> Findings:
    taken = set()
    for i, mount in enumerate(container.volume_mounts):
        if (volume := volumes.get(mount.name)) is None:
            yield _no_volume(f"volumeMounts[{i}].name", mount.name, volumes)
        elif volume.image:
            continue
        if not mount.mount_path:
            yield missing(f"volumeMounts[{i}].mountPath", "a path in the container")
        elif mount.mount_path in taken:
            yield repeated(f"volumeMounts[{i}].mountPath", mount.mount_path, "mount")
        taken.add(mount.mount_path)
        if mount.sub_path and escapes(mount.sub_path):
            yield escaping(f"volumeMounts[{i}].subPath", mount.sub_path)
        if mount.sub_path_expr:
            if mount.sub_path:
                yield Finding(f"volumeMounts[{i}]", "sets subPath and subPathExpr", "keep only one")
            if escapes(mount.sub_path_expr):
                yield escaping(f"volumeMounts[{i}].subPathExpr", mount.sub_path_expr)
        if (propagation := mount.mount_propagation) is not None:
            context = container.security_context
            privileged = context and context.privileged
            if propagation not in _PROPAGATIONS:
                offered = (each for each in _PROPAGATIONS if privileged or each != "Bidirectional")
                yield not_among(f"volumeMounts[{i}].mountPropagation", propagation, offered)
            elif propagation == "Bidirectional" and not privileged:
                yield Finding(
                    f"volumeMounts[{i}].mountPropagation",
                    '"Bidirectional" needs a privileged container',
                    "make it one, or use HostToContainer",
                )
        if mount.recursive_read_only is not None and (finding := _bad_recursive_read_only(mount)):
            yield advisory(inside(f"volumeMounts[{i}]", finding))


def _bad_recursive_read_only(mount: VolumeMount) -> Finding | None:
    mode = mount.recursive_read_only or ""
    can_recurse = mount.read_only and mount.mount_propagation in (None, "None")
    if mode not in _RECURSIVE_MODES:
        return not_among("recursiveReadOnly", mode, _RECURSIVE_MODES if can_recurse else ("Disabled",))
    if mode != "Disabled" and not can_recurse:
        return Finding(
            "recursiveReadOnly",
            f"{quoted(mode)} needs a read-only mount that doesn't propagate",
            "make it one",
        )
    return None


def device_findings(container: Container, volumes: Mapping[str, Volume]) -> Findings:
    mounts = [m for m in container.volume_mounts if not (m.name in volumes and volumes[m.name].image)]
    taken_names = {mount.name for mount in mounts}
    taken_paths = {mount.mount_path for mount in mounts}
    for i, device in enumerate(container.volume_devices):
        name, file = device.name, device.device_path
        if (volume := volumes.get(name)) is None:
            claims = [n for n, v in volumes.items() if v.persistent_volume_claim or v.ephemeral]
            yield _no_volume(f"volumeDevices[{i}].name", name, claims)
        elif not (volume.persistent_volume_claim or volume.ephemeral or volume.image):
            yield Finding(
                f"volumeDevices[{i}].name",
                f"{quoted(name)} can't be a block device",
                "name a persistentVolumeClaim or ephemeral volume",
            )
        elif name in taken_names:
            yield repeated(f"volumeDevices[{i}].name", name, "mount or device")
        if not file:
            yield missing(f"volumeDevices[{i}].devicePath", "a path in the container")
        elif climbs(file):
            yield bad_name(f"volumeDevices[{i}].devicePath", file, "a path without '..'")
        elif file in taken_paths:
            yield repeated(f"volumeDevices[{i}].devicePath", file, "mount or device")
        taken_names.add(name)
        taken_paths.add(file)


def _no_volume(path: str, name: str, volumes: Collection[str]) -> Finding:
    way_out = f"add it, or use one of {listed(volumes)}" if volumes else "add it"
    return Finding(path, f"spec.volumes has no {quoted(name)}", way_out)
