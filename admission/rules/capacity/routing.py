"""The warning for work that its namespace sends to another queue than the one it names."""

from typing import Any

from admission.cluster import DEFAULT_QUEUE, NAMESPACES, QUEUE_NAME, QUEUES, Cluster
from admission.cluster.disclosure import routed_queue
from admission.engine import WARN, Request, rule
from admission.findings import Finding, Findings
from admission.rules.accounts import is_controller
from admission.rules.submission import is_missing


@rule(
    "namespace-routing",
    WARN,
    can_enforce=False,
    reads=[NAMESPACES, QUEUES],
    best_effort=True,
    new_work_only=True,
    applies=lambda settings: settings.namespace_queues,
)
def routing(request: Request[Any], cluster: Cluster) -> Findings:
    """Work for the default queue, which its namespace sends to another.

    The Namespace has the annotation `scheduling.volcano.sh/queue-name`, so the work gets that queue's share
    and limits, although a Job still says `default`. Name the queue yourself.
    """
    written, namespace = request.obj.spec.queue, request.namespace
    queue = cluster.queue_for(namespace, written)
    # What the controller makes was submitted by someone who has been told.
    if queue == (written or DEFAULT_QUEUE) or is_controller(request.user, cluster):
        return
    target = routed_queue(queue, namespace, cluster)
    yield Finding(
        "spec.queue",
        f'this runs in {target}, not in "default", as the namespace has the annotation {QUEUE_NAME}',
        "name the queue yourself",
        fault="routed",
        repeats=(is_missing(queue),),
    )
