"""Builders of valid objects and of the AdmissionReviews that carry them."""

from __future__ import annotations

import uuid

from loadtests.sandbox.api import Json


def _object(api_version: str, kind: str, name: str, metadata: Json | None, spec: Json) -> Json:
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, **(metadata or {})},
        "spec": spec,
    }


def container(name: str = "main", **fields: object) -> Json:
    return {"name": name, "image": "busybox:1.36", **fields}


def template(**spec: object) -> Json:
    return {"spec": {"restartPolicy": "Never", "containers": [container()], **spec}}


def task(name: str = "worker", replicas: int = 1, **fields: object) -> Json:
    return {"name": name, "replicas": replicas, "template": template(), **fields}


def job(name: str = "train", metadata: Json | None = None, **spec: object) -> Json:
    return _object("batch.volcano.sh/v1alpha1", "Job", name, metadata, {"tasks": [task()], **spec})


def queue(name: str, metadata: Json | None = None, **spec: object) -> Json:
    return _object("scheduling.volcano.sh/v1beta1", "Queue", name, metadata, {"weight": 1, **spec})


def pod_group(name: str = "gang", metadata: Json | None = None, **spec: object) -> Json:
    return _object("scheduling.volcano.sh/v1beta1", "PodGroup", name, metadata, {"minMember": 1, **spec})


def pod(name: str = "worker-0", metadata: Json | None = None, **spec: object) -> Json:
    return _object("v1", "Pod", name, metadata, template(**{"schedulerName": "volcano", **spec})["spec"])


def metadata_of(obj: Json) -> Json:
    return obj.get("metadata") or {}


def review(obj: Json | None, old: Json | None = None, *, user: str = "admin", dry_run: bool = False) -> Json:
    """What the API server sends for a create, an update (both objects) or a delete (only `old`)."""
    subject = obj or old or {}
    group, _, version = subject["apiVersion"].rpartition("/")
    kind, metadata = subject["kind"], metadata_of(subject)
    namespace = "" if kind in ("Queue", "HyperNode") else metadata.get("namespace", "default")
    if namespace:
        obj, old = (o and o | {"metadata": metadata_of(o) | {"namespace": namespace}} for o in (obj, old))
    return {
        "kind": "AdmissionReview",
        "apiVersion": "admission.k8s.io/v1",
        "request": {
            "uid": str(uuid.uuid4()),
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": f"{kind.lower()}s"},
            "name": metadata.get("name", ""),
            "namespace": namespace,
            "operation": "CREATE" if old is None else "DELETE" if obj is None else "UPDATE",
            "userInfo": {"username": user, "groups": ["system:authenticated"]},
            "object": obj,
            "oldObject": old,
            "dryRun": dry_run,
        },
    }
