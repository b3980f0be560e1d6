"""What is kept of JobTemplates: only that they exist."""

from __future__ import annotations

from admission.cluster.cache import Cache, Json


def _name(obj: Json) -> str:
    return str(obj["metadata"]["name"])


JOB_TEMPLATES = Cache("flow.volcano.sh/v1alpha1", "JobTemplate", "jobtemplates", _name, metadata_only=True)
