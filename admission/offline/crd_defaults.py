"""The defaults in Volcano's CRDs, which the API server applies before any webhook sees an object."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from admission.cluster import DEFAULT_QUEUE, Json
from admission.rules.job.defaults import MAX_RETRY
from admission.versions import OLDEST, Version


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


def defaults_of(kind: str, version: Version) -> dict[str, object]:
    return {default.path: default.value for default in _BY_KIND.get(kind, ()) if default.since <= version}


@cache
def _tree(kind: str, version: Version) -> Json:
    tree: Json = {}
    for path, value in defaults_of(kind, version).items():
        *parents, last = path.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[last] = value
    return tree


def apply_crd_defaults(obj: Json, version: Version) -> None:
    """In place. A default applies only where the object that holds it is written."""
    pending: list[tuple[Any, Json]] = [(obj.get("spec"), _tree(obj["kind"], version))]
    while pending:
        value, tree = pending.pop()
        if "*" in tree:
            pending += [(item, tree["*"]) for item in value] if isinstance(value, list) else ()
        elif isinstance(value, dict):
            for name, default in tree.items():
                if not isinstance(default, dict):
                    value.setdefault(name, default)
                elif name in value:
                    pending.append((value[name], default))
