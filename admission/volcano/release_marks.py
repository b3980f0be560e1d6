"""Tells Volcano's minor release from its CRDs. Patch releases of one minor have the same marks."""

from collections.abc import Mapping
from typing import Any

from admission import kinds
from admission.volcano.versions import OLDEST, Version

# The API versions whose schemas hold the marks.
API_VERSIONS = (kinds.JOB.api_version, kinds.QUEUE.api_version)

_POD = ("spec", "tasks", "template", "spec")
# A minor release, a kind, and the path of a field that its CRD first has in that release. Newest first.
_MARKS: tuple[tuple[Version, str, tuple[str, ...]], ...] = (
    ((1, 16), "Job", (*_POD, "schedulingGroup")),
    ((1, 15), "Job", (*_POD, "workloadRef")),
    ((1, 14), "Queue", ("spec", "dequeueStrategy")),
    ((1, 13), "CronJob", ("spec",)),
    ((1, 12), "Job", ("spec", "networkTopology")),
    ((1, 11), "Job", ("spec", "maxRetry", "default")),
    ((1, 10), "Queue", ("spec", "priority")),
    ((1, 9), "Queue", ("spec", "deserved")),
)


def release_of(schemas: Mapping[str, Mapping[str, Any]]) -> Version | None:
    """The release that has these schemas, which are given by kind. None if they are not Volcano's own."""
    if "Queue" not in schemas or not _has(schemas.get("Job", {}), _POD):
        return None
    return next((release for release, kind, path in _MARKS if _has(schemas.get(kind, {}), path)), OLDEST)


def _has(schema: Mapping[str, Any], path: tuple[str, ...]) -> bool:
    """Whether the schema has the field. A path goes through lists, and may end in a keyword of the field."""
    for name in path:
        schema = schema.get("items", schema)
        if name not in schema.get("properties", {}):
            return name == path[-1] and name in schema
        schema = schema["properties"][name]
    return True
