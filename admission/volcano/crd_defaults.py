"""What the API server does by Volcano's CRDs before any webhook sees an object: defaults and pruning."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from admission.volcano.names import DEFAULT_QUEUE, MAX_RETRY
from admission.volcano.versions import CRD_KEEPS_POD_RESOURCES, OLDEST, QUEUE_HAS_DESERVED, Version

Json = dict[str, Any]


class Default(NamedTuple):
    # The first release whose CRD has it.
    since: Version
    # From `spec` down, where `*` stands for each item of a list.
    path: str
    value: object


def _under(prefix: str, *defaults: Default) -> Iterator[Default]:
    return (default._replace(path=f"{prefix}.{default.path}") for default in defaults)


def _references(*paths: str) -> Iterator[Default]:
    return (Default((1, 10), f"{path}.name", "") for path in paths)


_CONTAINER = (
    Default(OLDEST, "ports.*.protocol", "TCP"),
    *_references("env.*.valueFrom.configMapKeyRef", "env.*.valueFrom.secretKeyRef"),
    *_references("envFrom.*.configMapRef", "envFrom.*.secretRef"),
    *(Default((1, 11), f"{probe}Probe.grpc.service", "") for probe in ("liveness", "readiness", "startup")),
    Default((1, 14), "env.*.valueFrom.fileKeyRef.optional", False),
)
_WITH_SECRET = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")
_VOLUME = (
    *_references(*(f"{source}.secretRef" for source in _WITH_SECRET), "csi.nodePublishSecretRef"),
    *_references("configMap", "projected.sources.*.configMap", "projected.sources.*.secret"),
    Default((1, 11), "azureDisk.fsType", "ext4"),
    Default((1, 11), "azureDisk.readOnly", False),
    Default((1, 11), "iscsi.iscsiInterface", "default"),
    Default((1, 11), "rbd.keyring", "/etc/ceph/keyring"),
    Default((1, 11), "rbd.pool", "rbd"),
    Default((1, 11), "rbd.user", "admin"),
    Default((1, 11), "scaleIO.fsType", "xfs"),
    Default((1, 11), "scaleIO.storageMode", "ThinProvisioned"),
)
_POD = (
    *_under("containers.*", *_CONTAINER),
    *_under("initContainers.*", *_CONTAINER),
    *_under("ephemeralContainers.*", *_CONTAINER),
    *_under("volumes.*", *_VOLUME),
    *_references("imagePullSecrets.*"),
)
# 1.12 and 1.13 also set highestTierAllowed. That is left out, as it would clash with a highestTierName,
# which those CRDs prune.
_TOPOLOGY = Default((1, 12), "networkTopology.mode", "hard")
_JOB = (
    Default((1, 11), "maxRetry", MAX_RETRY),
    Default((1, 14), "queue", DEFAULT_QUEUE),
    _TOPOLOGY,
    Default((1, 14), "tasks.*.partitionPolicy.minPartitions", 0),
    Default((1, 14), "tasks.*.partitionPolicy.networkTopology.mode", "hard"),
    *_under("tasks.*.template.spec", *_POD),
)
_BY_KIND = {
    "Job": _JOB,
    "CronJob": (
        Default((1, 13), "concurrencyPolicy", "Allow"),
        Default((1, 13), "suspend", False),
        Default((1, 13), "successfulJobsHistoryLimit", 3),
        Default((1, 13), "failedJobsHistoryLimit", 1),
        *_under("jobTemplate.spec", *_JOB),
    ),
    "JobFlow": tuple(_under("flows.*.patch.jobSpec", *_JOB)),
    "PodGroup": (
        Default((1, 12), "queue", DEFAULT_QUEUE),
        _TOPOLOGY,
        Default((1, 14), "subGroupPolicy.*.minSubGroups", 0),
        Default((1, 14), "subGroupPolicy.*.subGroupSize", 1),
        Default((1, 14), "subGroupPolicy.*.networkTopology.mode", "hard"),
    ),
    "Queue": (Default((1, 12), "weight", 1), Default((1, 14), "dequeueStrategy", "traverse")),
}


# The fields that rules read and older CRDs prune: a path from `spec` down -> the first release that has it.
_LATER_JOB_FIELDS = {
    "networkTopology": (1, 12),
    "networkTopology.highestTierName": (1, 14),
    "tasks.*.partitionPolicy": (1, 14),
    "tasks.*.template.spec.initContainers.*.restartPolicy": (1, 9),
    "tasks.*.template.spec.resources": CRD_KEEPS_POD_RESOURCES,
}
_LATER_FIELDS: dict[str, dict[str, Version]] = {
    "Job": _LATER_JOB_FIELDS,
    "CronJob": {f"jobTemplate.spec.{path}": since for path, since in _LATER_JOB_FIELDS.items()},
    "PodGroup": {
        "networkTopology": (1, 12),
        "networkTopology.highestTierName": (1, 14),
        "subGroupPolicy": (1, 14),
    },
    "Queue": {"deserved": QUEUE_HAS_DESERVED, "parent": (1, 9)},
}
# Stands in a tree of defaults for a field to remove.
_PRUNED = object()


def pruned_fields(kind: str, version: Version) -> list[str]:
    later = [path for path, since in _LATER_FIELDS.get(kind, {}).items() if version < since]
    return [path for path in later if path.rpartition(".")[0] not in later]


def defaults_of(kind: str, version: Version) -> dict[str, object]:
    return {default.path: default.value for default in _BY_KIND.get(kind, ()) if default.since <= version}


@cache
def _tree(kind: str, version: Version) -> Json:
    tree: Json = {}
    for path, value in (
        defaults_of(kind, version) | dict.fromkeys(pruned_fields(kind, version), _PRUNED)
    ).items():
        *parents, last = path.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[last] = value
    return tree


def apply_crd_defaults(obj: Json, version: Version) -> None:
    """Prune and default, in place. A default applies only where the object that holds it is written."""
    pending: list[tuple[Any, Json]] = [(obj.get("spec"), _tree(obj["kind"], version))]
    while pending:
        value, tree = pending.pop()
        if "*" in tree:
            pending += [(item, tree["*"]) for item in value] if isinstance(value, list) else ()
        elif isinstance(value, dict):
            for name, default in tree.items():
                if default is _PRUNED:
                    value.pop(name, None)
                elif not isinstance(default, dict):
                    value.setdefault(name, default)
                elif name in value:
                    pending.append((value[name], default))
