"""What is kept of a JobTemplate: only its `namespace/name`."""

from __future__ import annotations

from admission.cluster.cache import Cache, Json


def _key(obj: Json) -> str:
    return f"{obj['metadata'].get('namespace', '')}/{obj['metadata']['name']}"


JOB_TEMPLATES: Cache[str] = Cache(
    "flow.volcano.sh/v1alpha1",
    "JobTemplate",
    "jobtemplates",
    _key,
    {"namespace": lambda key: (key.partition("/")[0],)},
    metadata_only=True,
)
