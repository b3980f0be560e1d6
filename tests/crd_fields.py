"""The defaults and the pruning of Volcano's CRDs, by kind and release, as our description has them."""

from collections.abc import Iterator

from admission import kinds
from admission.kube.decoding import Json
from admission.volcano.schema.description import of_volcano
from admission.volcano.schema.structure import apply_defaults, prune
from admission.volcano.versions import LATEST, Release, Version

_KINDS = {kind for _, kind in kinds.DESCRIBED}


def _fields(schema: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    parts = schema.get("properties", {}) | ({"*": schema["items"]} if "items" in schema else {})
    for name, part in parts.items():
        yield prefix + name, part
        yield from _fields(part, f"{prefix}{name}.")


def _spec_fields(kind: str, version: Version) -> dict[str, Json]:
    """The schema of every field by its path from `spec` down, where `*` stands for each item of a list."""
    return dict(_fields(of_volcano(kind, Release(version))["properties"]["spec"])) if kind in _KINDS else {}


def pruned_fields(kind: str, version: Version) -> list[str]:
    """The paths from `spec` down that the latest CRD has and this release's lacks, without their children."""
    later = _spec_fields(kind, LATEST).keys() - _spec_fields(kind, version).keys()
    return sorted(path for path in later if path.rpartition(".")[0] not in later)


def apply_crd_defaults(obj: Json, version: Version) -> None:
    """Prune and default the `spec` of one of Volcano's objects, in place."""
    if obj["kind"] in _KINDS and isinstance(spec := obj.get("spec"), dict):
        schema = of_volcano(obj["kind"], Release(version))["properties"]["spec"]
        prune(spec, schema)
        apply_defaults(spec, schema)
