"""Recognises the PodGroups that a controller makes for work which was admitted earlier.

The capacity rules refuse only new work. Refusing such a group would end a running Job at its next restart, or
stall a Deployment's rollout.
"""

from admission.cluster import Cluster
from admission.cluster.work import PLAIN_POD_GROUP, UID_LENGTH, deployment_of, job_key_of
from admission.engine import Request, once
from admission.kube.model import ObjectMeta
from admission.rules.accounts import is_controller, service_account
from admission.volcano.podgroup import PodGroup


@once
def belongs_to_job(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether the controller writes the PodGroup for a Job, or it is an unfinished Job's, in its queue."""
    metadata = request.obj.metadata
    key = f"{request.namespace}/{metadata.name}"
    if cluster.is_jobs_own(key, request.obj.queue):
        return True
    job = cluster.jobs.get(job_key_of(key))
    if request.old is None and job is not None and job.group_key == key:
        return False
    # The cache of Jobs may lag or be missing, and a group may have been moved, so the controller's word is
    # taken too.
    return not metadata.name.startswith(PLAIN_POD_GROUP) and is_from_controller_for_job(
        metadata, request.user, cluster
    )


def is_from_controller_for_job(metadata: ObjectMeta, user: str, cluster: Cluster) -> bool:
    """Whether the controller writes a PodGroup with this metadata for a Job.

    The owners of a plain pod's group are copied from the pod, and can be forged.
    """
    return (
        is_controller(user, cluster)
        and metadata.name != PLAIN_POD_GROUP + metadata.name[-UID_LENGTH:]
        and any(o.kind == "Job" and metadata.name == f"{o.name}-{o.uid}" for o in metadata.owner_references)
    )


def ray_group_name(ray_job: str) -> str:
    """The name of the PodGroup that KubeRay makes for a RayJob, from its release 1.5 on."""
    return f"ray-{ray_job}-pg"


def belongs_to_ray_job(request: Request[PodGroup], cluster: Cluster) -> bool:
    """Whether KubeRay's operator is creating the PodGroup for a RayJob.

    Anyone can write an owner, so the sender has to be a service account that is not a tenant's: one from
    another namespace, or one that is named after KubeRay.
    """
    metadata, (namespace, account) = request.obj.metadata, service_account(request.user)
    return (
        request.old is None
        and bool(account)
        and (namespace != request.namespace or "kuberay" in account)
        and any(
            o.kind == "RayJob" and metadata.name == ray_group_name(o.name) for o in metadata.owner_references
        )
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
