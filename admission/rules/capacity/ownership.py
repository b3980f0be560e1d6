"""Recognises the PodGroups that Volcano's controller makes for work which was admitted earlier.

The capacity rules refuse only new work. Refusing such a group would end a running Job at its next restart, or
stall a Deployment's rollout.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from admission.cluster import JOBS, Cluster
from admission.cluster.work import PLAIN_POD_GROUP, deployment_of
from admission.request import Request
from admission.rules.accounts import is_controller

if TYPE_CHECKING:
    from admission.rules.podgroup.model import PodGroup


def belongs_to_job(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether the PodGroup belongs to an unfinished Job, and is in that Job's queue."""
    belongs: bool | None = request.derived.get("belongs to a Job")
    if belongs is None:
        belongs = request.derived["belongs to a Job"] = _belongs_to_job(request, cluster)
    return belongs


def _belongs_to_job(request: Request[PodGroup], cluster: Cluster) -> bool:
    metadata = request.obj.metadata
    if cluster.can_list(JOBS):
        return cluster.is_jobs_own(f"{request.namespace}/{metadata.name}", request.obj.queue)
    # Without the cache of Jobs, trust the owner in the controller's requests. The exception is a plain pod's
    # group, `podgroup-<uid>`: the controller copies its owners from the pod, where anyone can write them.
    return (
        is_controller(request.user, cluster)
        and not PLAIN_POD_GROUP.fullmatch(metadata.name)
        and any(o.kind == "Job" and metadata.name == f"{o.name}-{o.uid}" for o in metadata.owner_references)
    )


def revisions_beside(request: Request[PodGroup], cluster: Cluster) -> int:
    """The number of PodGroups that this group's Deployment already has in the queue; 0 without one."""
    metadata = request.obj.metadata
    deployment = deployment_of(request.namespace, metadata.name, metadata.owner_references)
    return cluster.ledger.revisions(request.obj.queue, deployment) if deployment else 0


def continues_earlier_work(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether the PodGroup is a Job's own, or the controller made it for a Deployment's next revision."""
    return belongs_to_job(request, cluster) or (
        is_controller(request.user, cluster) and revisions_beside(request, cluster) > 0
    )
