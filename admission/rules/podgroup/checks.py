"""Rules for PodGroups."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rules.accounts import is_scheduler
from admission.rules.podgroup.model import PodGroup
from admission.rules.podgroup.ownership import belongs_to_job
from admission.rules.submission import leaf_queue_findings, open_queue_findings
from admission.rules.topology import tier_findings
from admission.rules.updates import spec_unchanged


def needs_no_review(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether it is an update that keeps the spec, or the scheduler's, which only writes the status."""
    return request.old is not None and (
        is_scheduler(request.user, cluster) or spec_unchanged(request, cluster)
    )


def queue_open(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    group, old = request.obj, request.old
    # A new group without a queue passes, as with Volcano. Leaving the queue out doesn't hide a move.
    enters = bool(group.spec.queue) if old is None else old.queue != group.queue
    if enters and not belongs_to_job(request, cluster):
        yield from open_queue_findings(request.obj.queue, "spec.queue", request.namespace, cluster)


def leaf_queue(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    if not belongs_to_job(request, cluster):
        yield from leaf_queue_findings(request.obj.queue, "spec.queue", cluster)


def network_topology(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, sub_group in enumerate(spec.sub_group_policy):
        yield from tier_findings(sub_group.network_topology, f"spec.subGroupPolicy[{index}]")
