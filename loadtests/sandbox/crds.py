"""Stand-ins for Volcano's CRDs: open schemas, with Volcano's defaults and status subresources."""

from __future__ import annotations

from pathlib import Path

import yaml

from loadtests.sandbox.api import Json
from loadtests.sandbox.processes import SandboxError


def read_manifests(path: Path) -> list[Json]:
    return [document for document in yaml.load_all(path.read_bytes(), yaml.CSafeLoader) if document]


def crds_in(folder: Path) -> list[Json]:
    documents = [document for path in sorted(folder.glob("*.yaml")) for document in read_manifests(path)]
    crds = [document for document in documents if document.get("kind") == "CustomResourceDefinition"]
    if not crds:
        raise SandboxError(f"{folder} holds no *.yaml file with a CustomResourceDefinition")
    return crds


def stand_in_crds() -> list[Json]:
    job_defaults = {"queue": "default", "maxRetry": 3}
    return [
        _crd("Job", "batch.volcano.sh/v1alpha1", "vcjob", job_defaults),
        _crd("CronJob", "batch.volcano.sh/v1alpha1", "cronvcjob", {"concurrencyPolicy": "Allow"}),
        _crd("JobFlow", "flow.volcano.sh/v1alpha1", "jf", {}),
        _crd("PodGroup", "scheduling.volcano.sh/v1beta1", "pg", {"queue": "default"}, status=False),
        _crd("Queue", "scheduling.volcano.sh/v1beta1", "q", {"weight": 1}, scope="Cluster"),
        _crd("HyperNode", "topology.volcano.sh/v1alpha1", "hn", {}, scope="Cluster"),
    ]


def _crd(
    kind: str, api_version: str, short: str, defaults: Json, *, scope: str = "Namespaced", status: bool = True
) -> Json:
    group, version = api_version.split("/")
    plural = f"{kind.lower()}s"
    anything = {"x-kubernetes-preserve-unknown-fields": True}
    fields = {name: {**anything, "default": value} for name, value in defaults.items()}
    spec = {"type": "object", **anything, "properties": fields}
    schema = {"type": "object", **anything, "properties": {"spec": spec}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural, "shortNames": [short]},
            "versions": [
                {
                    "name": version,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}} if status else {},
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }
