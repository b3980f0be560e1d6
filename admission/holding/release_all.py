"""Frees every held Job, whatever the limits say."""

from collections.abc import AsyncIterator

from admission.cluster import Cluster
from admission.cluster.work import CachedJob, job_key_of
from admission.holding import writes
from admission.holding.turns import queue_fault
from admission.names import PARKING_QUEUE
from informers.client import ApiClient, ApiError


async def release_all(client: ApiClient, cluster: Cluster) -> AsyncIterator[tuple[CachedJob, str]]:
    """Each Job that was held, with why it still is, or else an empty string."""
    parked = {group.key for group in cluster.pod_groups.by("queue", PARKING_QUEUE)}
    jobs = {job.key: job for job in cluster.jobs.by("held", "true")}
    for key in parked:
        if (
            (job := cluster.jobs.get(job_key_of(key))) is not None
            and job.group_key == key
            and not job.finished
        ):
            jobs[job.key] = job
    for job in jobs.values():
        queue = cluster.queue_for(job.namespace, job.queue)
        problem = queue_fault(queue, cluster) if job.group_key in parked else ""
        try:
            if job.is_held and not problem:
                await writes.give_turn(client, job.namespace, job.name, job.uid)
            if job.group_key in parked and not problem:
                await writes.unpark(client, job.group_key, queue)
        except ApiError as error:
            problem = str(error)
        yield job, problem
