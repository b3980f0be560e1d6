"""Stand-ins for Volcano's CRDs: open schemas, with Volcano's defaults and status subresources."""

from __future__ import annotations

from pathlib import Path

import yaml

from admission.judge.catalog import KINDS
from admission.kinds import ApiKind
from admission.volcano.schema.description import of_volcano
from admission.volcano.versions import LATEST, Release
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
    """A CRD for each of Volcano's kinds that we review."""
    return [_crd(kind.api) for (api_version, _), kind in KINDS.items() if ".volcano.sh/" in api_version]


def _crd(of: ApiKind) -> Json:
    kind, plural = of.kind, of.plural
    group, version = of.api_version.split("/")
    described = of_volcano(kind, Release(LATEST))["properties"]["spec"]["properties"] if of.since else {}
    defaults = {name: field["default"] for name, field in described.items() if "default" in field}
    anything = {"x-kubernetes-preserve-unknown-fields": True}
    fields = {name: {**anything, "default": value} for name, value in defaults.items()}
    if kind == "Job":
        # The field by which the server tells the release.
        pod = {**anything, "properties": {"workloadRef": anything}}
        task = {**anything, "properties": {"template": {**anything, "properties": {"spec": pod}}}}
        fields["tasks"] = {**anything, "items": task}
    spec = {"type": "object", **anything, "properties": fields}
    schema = {"type": "object", **anything, "properties": {"spec": spec}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced" if of.namespaced else "Cluster",
            "names": {"kind": kind, "plural": plural, "shortNames": of.short_names},
            "versions": [
                {
                    "name": version,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}} if of.has_status_subresource else {},
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }
