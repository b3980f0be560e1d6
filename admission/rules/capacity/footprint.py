"""Which writes of Queues a Job's or a PodGroup's write can race with."""

from admission.cluster import Cluster
from admission.cluster.bounds import MAX_NAME_LENGTH
from admission.engine import Request
from admission.engine.footprint import HAS_WORK, TAKES_WORK, Footprint
from admission.names import PARKING_QUEUE
from admission.rules.capacity.gang import Work, queue_of, submission


def footprint(operation: str, request: Request[Work], cluster: Cluster) -> Footprint | None:
    """The footprint of work that enters a queue, which may be about to be deleted or to get a child."""
    if request.old is not None and request.old.spec.queue == request.obj.spec.queue:
        return None
    queue, (kind, key) = queue_of(request, cluster), submission(request)
    if queue == PARKING_QUEUE or len(queue) > MAX_NAME_LENGTH or len(key) > 2 * MAX_NAME_LENGTH:
        return None

    def is_seen(cluster: Cluster) -> bool:
        if kind == "Job":
            return cluster.jobs.get(key) is not None
        return (group := cluster.pod_groups.get(key)) is not None and group.queue == queue

    return Footprint((kind, key), ((HAS_WORK, queue),), ((TAKES_WORK, queue),), is_seen)
