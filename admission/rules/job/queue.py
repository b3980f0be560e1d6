"""The Queue that a Job is submitted to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from admission.cluster import DEFAULT_QUEUE, QUEUE_NAME, Cluster
from admission.findings import Finding, quoted
from admission.request import Request
from admission.rules.job.model import Job
from admission.rules.submission import leaf_queue_findings, open_queue_findings


def queue_open(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    written = request.obj.spec.queue
    routed = _routed_queue(request, cluster)
    # The controller needs the queue that the Job names to exist, wherever its PodGroup goes.
    if not routed or cluster.queues.get(written) is None:
        yield from open_queue_findings(written, "spec.queue", request.namespace, cluster)
    if routed:
        findings = open_queue_findings(routed, "spec.queue", request.namespace, cluster)
        yield from _explain_routing(findings, request, routed)


def leaf_queue(request: Request[Job], cluster: Cluster) -> Iterator[Finding]:
    if routed := _routed_queue(request, cluster):
        return _explain_routing(leaf_queue_findings(routed, "spec.queue", cluster), request, routed)
    return leaf_queue_findings(request.obj.spec.queue, "spec.queue", cluster)


def _routed_queue(request: Request[Job], cluster: Cluster) -> str:
    """The queue that the Job's namespace sends it to; empty if it runs in the one that it names."""
    written = request.obj.spec.queue
    queue = cluster.queue_for(request.namespace, written)
    return "" if queue == (written or DEFAULT_QUEUE) else queue


def _explain_routing(findings: Iterable[Finding], request: Request[Job], queue: str) -> Iterator[Finding]:
    for finding in findings:
        routing = f"the annotation {QUEUE_NAME} of namespace {quoted(request.namespace)}"
        yield replace(finding, message=f"{routing} sends this Job to {quoted(queue)}, and {finding.message}")
