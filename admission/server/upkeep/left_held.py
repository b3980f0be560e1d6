"""Frees the work that is still held when the dispatcher has been turned off."""

import logging
from collections.abc import Callable

from admission.cluster import JOBS, NAMESPACES, POD_GROUPS, QUEUES, Cluster
from admission.holding.release_all import release_all
from informers.client import ApiClient

log = logging.getLogger(__name__)


class LeftHeld:
    """For a server without --dispatcher. Every replica makes the same writes, which do no harm twice."""

    def __init__(self, client: ApiClient, cluster: Cluster, are_current: Callable[..., bool]) -> None:
        self._client, self._cluster, self._are_current = client, cluster, are_current
        self._reported: set[str] = set()

    async def look(self) -> None:
        routes = (NAMESPACES,) if self._cluster.settings.namespace_queues else ()
        if not self._are_current(QUEUES, JOBS, POD_GROUPS, *routes):
            return
        left = set()
        async for job, problem in release_all(self._client, self._cluster):
            if not problem:
                log.info("no dispatcher is named, so the Job %s is no longer held", job.key)
                continue
            if job.uid not in self._reported:
                log.warning("no dispatcher is named, but the Job %s is still held: %s", job.key, problem)
            left.add(job.uid)
        self._reported = left
