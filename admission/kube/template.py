"""What the API server would say against a pod template."""

from __future__ import annotations

from collections.abc import Iterator

from admission.findings import Finding
from admission.kube.model import PodTemplate


def template_findings(template: PodTemplate) -> Iterator[Finding]:
    """Every problem, lazily, with paths relative to the template."""
    if not template.spec.containers:
        yield Finding("spec.containers", "is empty; a pod needs at least one container")
