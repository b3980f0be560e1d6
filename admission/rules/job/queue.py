"""The Queue that a Job is submitted to."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rules.job.model import Job
from admission.rules.submission import leaf_queue_findings, open_queue_findings


def queue_open(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    return open_queue_findings(request.obj.spec.queue, "spec.queue", cluster)


def leaf_queue(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    return leaf_queue_findings(request.obj.spec.queue, "spec.queue", cluster)
