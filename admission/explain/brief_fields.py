"""Decodes only the needed fields of a cluster's many pods and Nodes, which is several times faster."""

from typing import Any, TypedDict

import msgspec

from admission.explain.fields import is_leaving
from admission.kube.decoding import Json


class _Metadata(TypedDict, total=False):
    name: str
    namespace: str
    uid: str
    creationTimestamp: str | None
    deletionTimestamp: str
    annotations: dict[str, str]
    labels: dict[str, str]
    ownerReferences: list[Any]


class _Container(TypedDict, total=False):
    name: str
    ports: list[Any]
    resources: Any
    restartPolicy: str


class _PodSpec(TypedDict, total=False):
    activeDeadlineSeconds: int
    affinity: Any
    containers: list[_Container]
    initContainers: list[_Container]
    nodeName: str
    overhead: Any
    priorityClassName: str
    resources: Any
    schedulerName: str
    schedulingGates: list[Any]


class _Condition(TypedDict, total=False):
    type: str
    status: str
    lastTransitionTime: str | None


class _ContainerStatus(TypedDict, total=False):
    name: str
    state: Any


class _Status(TypedDict, total=False):
    containerStatuses: list[_ContainerStatus]
    allocatable: Any
    conditions: list[_Condition]
    nominatedNodeName: str
    phase: str


class _Pod(TypedDict, total=False):
    metadata: _Metadata
    spec: _PodSpec
    status: _Status


class _Node(TypedDict, total=False):
    metadata: _Metadata
    spec: Any
    status: _Status


WHOLE_JSON = "wholeJson"
_POD, _NODE = msgspec.json.Decoder(_Pod), msgspec.json.Decoder(_Node)


def decode_node(raw: msgspec.Raw) -> Json:
    return dict(_NODE.decode(raw))


def decode_pod(raw: msgspec.Raw) -> Json:
    """A pod that waits or is in trouble also keeps its whole JSON, since any field of it may say why."""
    pod: Json = dict(_POD.decode(raw))
    if not _is_untroubled(pod):
        pod[WHOLE_JSON] = bytes(raw)
    return pod


def _is_untroubled(pod: Json) -> bool:
    """Whether a pod has succeeded, or runs with no container waiting and is not being deleted."""
    status = pod.get("status", {})
    if status.get("phase") != "Running" or is_leaving(pod):
        return bool(status.get("phase") == "Succeeded")
    return not any("waiting" in (each.get("state") or ()) for each in status.get("containerStatuses", ()))
