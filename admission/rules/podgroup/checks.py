"""Rules for PodGroups."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from admission.cluster import JOBS, QUEUES, SCHEDULER_CONFIGS, Cluster
from admission.findings import Finding, quoted
from admission.request import Request
from admission.rule import ENFORCE, OFF, WARN, rule
from admission.rules.accounts import is_controller, is_scheduler
from admission.rules.capacity.capability import holds_queues, may_inherit, with_doubt
from admission.rules.capacity.ownership import belongs_to_job
from admission.rules.podgroup.model import PodGroup
from admission.rules.submission import leaf_queue_findings, open_queue_findings
from admission.rules.topology import tier_findings
from admission.rules.updates import spec_unchanged

_STOPS_SCHEDULER = "stops the scheduler"


def needs_no_review(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether this update keeps the spec and the phase, or is the scheduler's write of the status."""
    return request.old is not None and (
        is_scheduler(request.user, cluster)
        or (request.obj.status == request.old.status and spec_unchanged(request, cluster))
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
        for finding in leaf_queue_findings(request.obj.queue, "spec.queue", cluster, request.namespace):
            yield replace(finding, repeats=(_STOPS_SCHEDULER,))


@rule(
    "podgroup-stops-scheduler",
    ENFORCE,
    added=True,
    until={(1, 10): OFF},
    reads=[QUEUES],
    consults=[SCHEDULER_CONFIGS],
    follows=[SCHEDULER_CONFIGS],
    outlasts_work=True,
)
def stops_scheduler(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    """A PodGroup for root, or for a queue with children, with enableHierarchy.

    The scheduler schedules nothing in any queue while one is stored, even a Completed one. So it is refused
    whoever writes it, Volcano's controller included. Use a queue that has no children.
    """
    queue = request.obj.queue
    enters = request.old is None or request.old.queue != queue
    if enters and holds_queues(queue, cluster) and may_inherit(cluster):
        message = (
            f"queue {quoted(queue)} holds other queues, so a PodGroup in it stops scheduling in every queue"
        )
        message = with_doubt(f"{message}; use one that has no children", cluster)
        yield Finding("spec.queue", message, fault=_STOPS_SCHEDULER)


@rule("podgroup-topology", ENFORCE)
def network_topology(request: Request[PodGroup], cluster: Cluster) -> Iterator[Finding]:
    """A networkTopology with both tier fields.

    The scheduler takes a tier by its number or by its name. Keep one of `highestTierAllowed` and
    `highestTierName`.
    """
    spec = request.obj.spec
    # A Job's topology was judged on the Job.
    if is_controller(request.user, cluster):
        return
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, sub_group in enumerate(spec.sub_group_policy):
        yield from tier_findings(sub_group.network_topology, f"spec.subGroupPolicy[{index}]")
