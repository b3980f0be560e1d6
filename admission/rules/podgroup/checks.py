"""Rules for PodGroups."""

from __future__ import annotations

from collections.abc import Iterator

from admission.cluster import JOBS, QUEUES, Cluster
from admission.findings import Finding
from admission.request import Request
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.rules.accounts import is_scheduler
from admission.rules.capacity.ownership import belongs_to_job
from admission.rules.podgroup.model import PodGroup
from admission.rules.submission import leaf_queue_findings, open_queue_findings
from admission.rules.topology import tier_findings
from admission.rules.updates import spec_unchanged


def needs_no_review(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether this update keeps the spec, or comes from the scheduler, which only writes the status."""
    return request.old is not None and (
        is_scheduler(request.user, cluster) or spec_unchanged(request, cluster)
    )


@rule("podgroup-queue-open", ENFORCE, until={(1, 11): WARN}, reads=[QUEUES], follows=[JOBS])
def queue_open(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    """A queue that is missing or not open.

    The group's pods would never be scheduled. Use an open queue, or have this one created or opened. A Job's
    own PodGroup always passes, so that the Job survives a restart.
    """
    group, old = request.obj, request.old
    # A new group without a queue passes, as it does with Volcano's webhook. An update that drops the queue
    # counts as a move to the default queue.
    enters = bool(group.spec.queue) if old is None else old.queue != group.queue
    if enters and not belongs_to_job(request, cluster):
        yield from open_queue_findings(request.obj.queue, "spec.queue", request.namespace, cluster)


@rule("podgroup-leaf-queue", WARN, added=True, until={(1, 10): OFF}, reads=[QUEUES], follows=[JOBS])
def leaf_queue(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    """A PodGroup for root, or for a queue with children.

    A scheduler with the hierarchy on gives resources only to leaves. Use a queue that has no children.
    """
    if not belongs_to_job(request, cluster):
        yield from leaf_queue_findings(request.obj.queue, "spec.queue", cluster)


@rule("podgroup-topology", ENFORCE)
def network_topology(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    """A networkTopology with both tier fields.

    The scheduler takes a tier by its number or by its name. Keep one of `highestTierAllowed` and
    `highestTierName`.
    """
    spec = request.obj.spec
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, sub_group in enumerate(spec.sub_group_policy):
        yield from tier_findings(sub_group.network_topology, f"spec.subGroupPolicy[{index}]")
