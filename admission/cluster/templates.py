"""What is kept of a JobTemplate: its name, and the queue of its Jobs."""

from __future__ import annotations

import msgspec

from admission.cluster.bounds import bounded_name
from admission.cluster.cache import Cache, Json
from admission.volcano.names import DEFAULT_QUEUE


class CachedJobTemplate(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    queue: str


def _project(obj: Json) -> CachedJobTemplate:
    metadata, spec = obj["metadata"], obj.get("spec")
    queue = spec.get("queue") if isinstance(spec, dict) else None
    named = bounded_name(queue) if isinstance(queue, str) else ""
    return CachedJobTemplate(metadata.get("namespace", ""), metadata["name"], named or DEFAULT_QUEUE)


JOB_TEMPLATES: Cache[CachedJobTemplate] = Cache(
    "flow.volcano.sh/v1alpha1",
    "JobTemplate",
    "jobtemplates",
    _project,
    {"namespace": lambda found: (found.namespace,)},
)
