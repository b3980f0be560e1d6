"""Counts the gangs that wait, by queue and by a coarse cause, from the caches that the reviews use anyway."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable

from admission.cluster import NODES, POD_GROUPS, QUEUES, Cluster
from admission.cluster.disclosure import is_reserved
from admission.cluster.work import CachedPodGroup, job_key_of
from admission.kube.objects import epoch
from admission.names import PARKING_QUEUE
from admission.volcano import versions
from admission.volcano.scheduler.model import Answer, Limit, Load

# The label for the queues beyond the busiest, for those that are reserved, and for those that don't exist.
OTHER_QUEUES = "(other)"
_MAX_QUEUES = 50
# After this many gangs, reviews get their turn.
_STEP = 50


class WaitingWork:
    """The figures behind the metrics of waiting gangs, which `look` brings up to date.

    `are_current` says whether some caches can be trusted.
    """

    def __init__(self, cluster: Cluster, are_current: Callable[..., bool]) -> None:
        self._cluster, self._are_current = cluster, are_current
        # A queue's label and a cause -> the number of gangs.
        self.gangs: dict[tuple[str, str], int] = {}
        self._oldest: dict[str, float] = {}

    def oldest_waits(self) -> dict[str, float]:
        return {queue: max(time.time() - since, 0) for queue, since in self._oldest.items()}

    async def look(self) -> None:
        if not self._are_current(QUEUES, POD_GROUPS):
            self.gangs, self._oldest = {}, {}
            return
        counts: Counter[tuple[str, str]] = Counter()
        oldest: dict[str, str] = {}
        for done, group in enumerate(list(self._cluster.pod_groups.by("waits", "true"))):
            if not done % _STEP:
                await asyncio.sleep(0)
            # Anyone can read the metrics, and can write any text as a PodGroup's queue.
            queue = self._queue_of(group)
            if self._cluster.queues.get(queue) is None or is_reserved(queue, "", self._cluster):
                queue = OTHER_QUEUES
            counts[queue, self._cause(group)] += 1
            oldest[queue] = min(oldest.get(queue, group.waiting_since), group.waiting_since)
        self._keep_busiest(counts, oldest)

    def _keep_busiest(self, counts: Counter[tuple[str, str]], oldest: dict[str, str]) -> None:
        by_queue: Counter[str] = Counter()
        for (queue, _), count in counts.items():
            by_queue[queue] += count
        labels = {queue: queue for queue, _ in by_queue.most_common(_MAX_QUEUES)}
        gangs: Counter[tuple[str, str]] = Counter()
        for (queue, cause), count in counts.items():
            gangs[labels.get(queue, OTHER_QUEUES), cause] += count
        # The oldest of the queues that share a label comes last.
        newest_first = sorted(oldest.items(), key=lambda item: item[1], reverse=True)
        self.gangs = dict(gangs)
        self._oldest = {labels.get(queue, OTHER_QUEUES): epoch(since) for queue, since in newest_first}

    def _queue_of(self, group: CachedPodGroup) -> str:
        """The group's queue or, if it is parked, that of its Job."""
        job = self._cluster.jobs.get(job_key_of(group.key)) if group.queue == PARKING_QUEUE else None
        return group.queue if job is None else self._cluster.queue_for(job.namespace, job.queue)

    def _cause(self, group: CachedPodGroup) -> str:
        cluster = self._cluster
        if group.queue == PARKING_QUEUE:
            return "held"
        if (queue := cluster.queues.get(group.queue)) is None:
            return "queue-missing"
        if queue.state in ("Closed", "Closing") and cluster.settings.volcano.has(
            versions.SCHEDULER_NEEDS_OPEN_QUEUE
        ):
            return "queue-not-open"
        if group.enqueued:
            return "not-placed"
        outlook = cluster.scheduler.enqueue(queue.name, dict(group.minimum), Load())
        limits = {short.limit for short in outlook.shortages} if outlook.answer is Answer.NO else set()
        if Limit.CAPABILITY in limits:
            return "queue-too-small"
        return "too-few-nodes" if limits and self._are_current(NODES) else "not-admitted"
