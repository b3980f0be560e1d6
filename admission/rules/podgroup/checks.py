"""Rules for a new PodGroup."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rules.podgroup.model import PodGroup
from admission.rules.submission import leaf_queue_findings, open_queue_findings
from admission.rules.topology import tier_findings


def queue_open(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    if request.obj.spec.queue:
        yield from open_queue_findings(request.obj.spec.queue, "spec.queue", cluster)


def leaf_queue(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    return leaf_queue_findings(request.obj.queue, "spec.queue", cluster)


def network_topology(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    spec = request.obj.spec
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, sub_group in enumerate(spec.sub_group_policy):
        yield from tier_findings(sub_group.network_topology, f"spec.subGroupPolicy[{index}]")
