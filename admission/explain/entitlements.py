"""What each queue is owed of each resource, as the scheduler's queue plugin has it."""

from collections import defaultdict

from admission.cluster import Cluster
from admission.explain.fields import reserved_part
from admission.explain.occupancy import Occupancy
from admission.kube.quantity import MILLI, Amounts


def deserved_amounts(cluster: Cluster, occupancy: Occupancy) -> dict[str, Amounts] | None:
    """A queue's name -> its deserved amounts. None if the plugin or its inputs are unknown."""
    scheduler = cluster.scheduler
    if "capacity" in scheduler.config.plugins:
        return {queue.name: scheduler.deserved(queue) for queue in cluster.queues.values()}
    if "proportion" not in scheduler.config.plugins or not occupancy.is_whole or scheduler.nodes is None:
        return None
    owed: dict[str, dict[str, int]] = defaultdict(dict)
    asked = {name for gang in occupancy.gangs.values() for name in reserved_part(gang.asked)}
    for resource in sorted(asked | reserved_part(cluster.guarantees.total).keys()):
        for queue, share in (scheduler.shares(resource, occupancy.asked(resource)) or {}).items():
            # The scheduler counts in thousandths.
            if share := (share + MILLI // 2) // MILLI * MILLI:
                owed[queue][resource] = share
    return dict(owed)
