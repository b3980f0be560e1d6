"""Finds the schemas of real CRDs: in their manifests, or in an API server's OpenAPI document."""

from collections.abc import Iterable

from admission.kube.decoding import Json
from admission.kube.objects import section

# Each schema by its `apiVersion` and `kind`.
Schemas = dict[tuple[str, str], Json]


def in_manifests(objects: Iterable[Json]) -> Schemas:
    """The schema of each served version of each CustomResourceDefinition among the objects."""
    schemas = {}
    for crd in (obj for obj in objects if obj["kind"] == "CustomResourceDefinition"):
        spec = section(crd, "spec")
        for version in versions if isinstance(versions := spec.get("versions"), list) else ():
            schema = (
                section(section(version, "schema"), "openAPIV3Schema") if isinstance(version, dict) else {}
            )
            if schema and version.get("served"):
                key = f"{spec.get('group')}/{version.get('name')}", str(section(spec, "names").get("kind"))
                schemas[key] = schema
    return schemas


def in_openapi(document: Json) -> Schemas:
    """The schema of each kind in the OpenAPI v3 document of one group and version."""
    return {
        (f"{name['group']}/{name['version']}", name["kind"]): schema
        for schema in section(section(document, "components"), "schemas").values()
        for name in schema.get("x-kubernetes-group-version-kind", ())
    }
