"""Jobs that are valid, yet can never start or never succeed."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rules.job.model import Job


def cannot_finish(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec.min_success is not None and spec.min_success > spec.replicas:
        message = (
            f"{spec.min_success} is more than the tasks' {spec.replicas} replicas, so it is never reached"
        )
        yield Finding("spec.minSuccess", message)
    held_back = sum([task.replicas for task in spec.tasks if task.depends_on and task.depends_on.name])
    if held_back and 0 < (free := spec.replicas - held_back) < spec.min_available <= spec.replicas:
        yield Finding(
            "spec.minAvailable",
            f"the gang needs {spec.min_available} pods, but dependsOn holds back all but {free} until those"
            f" run, so none is scheduled; use {free} or less",
        )
