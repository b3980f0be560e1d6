"""The fields that are decoded when all of a cluster's pods or Nodes are listed. The rest is skipped."""

from typing import Any, TypedDict


class _Metadata(TypedDict, total=False):
    name: str
    namespace: str
    uid: str
    creationTimestamp: str | None
    deletionTimestamp: str
    annotations: dict[str, str]
    ownerReferences: list[Any]


class _Container(TypedDict, total=False):
    resources: Any
    restartPolicy: str


class _PodSpec(TypedDict, total=False):
    containers: list[_Container]
    initContainers: list[_Container]
    nodeName: str
    overhead: Any
    resources: Any
    schedulingGates: list[Any]


class _Condition(TypedDict, total=False):
    type: str
    status: str
    lastTransitionTime: str | None


class _Status(TypedDict, total=False):
    allocatable: Any
    conditions: list[_Condition]
    nominatedNodeName: str
    phase: str


class PodFields(TypedDict, total=False):
    metadata: _Metadata
    spec: _PodSpec
    status: _Status


class _NodeMetadata(_Metadata, total=False):
    labels: dict[str, str]


class NodeFields(TypedDict, total=False):
    metadata: _NodeMetadata
    spec: Any
    status: _Status
