"""The room in a ResourceQuota for held Jobs, beside all the pods of the Jobs that have had their turn."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from admission.cluster import Cluster
from admission.cluster.namespaces import CachedQuota, QuotaLimit
from admission.holding.caches import ChargedPod, TrackedJob
from admission.kube.quantity import Amounts, add_to, cheapest, total
from admission.kube.scopes import covers


class QuotaWait(NamedTuple):
    """The line for one quota."""

    namespace: str
    name: str


class QuotaShortage(NamedTuple):
    """Why a Job waits for a quota."""

    limit: QuotaLimit
    needed: int
    # What pods use, and what released Jobs will.
    taken: int
    # The Job that the room is kept for, if this one would fit.
    kept_for: TrackedJob | None = None

    @property
    def is_hopeless(self) -> bool:
        return self.needed > self.limit.hard


class QuotaRoom:
    """One quota, while held Jobs are given their turns in order."""

    def __init__(
        self, quota: CachedQuota, released: Iterable[TrackedJob], pods: Iterable[ChargedPod], cluster: Cluster
    ) -> None:
        self._quota, self._cluster = quota, cluster
        self.line = QuotaWait(quota.namespace, quota.name)
        # What no Job gives back by ending.
        self._lasting: dict[str, int] = {}
        # The first Job in line that lacks room.
        self._first: TrackedJob | None = None
        self._wanted: dict[str, Amounts] = {}
        of_jobs: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for pod in pods:
            if covers(quota.scopes, pod.usage.traits):
                add_to(of_jobs[pod.job], pod.usage.amounts)
                add_to(self._lasting, {} if pod.job or pod.is_leaving else pod.usage.amounts)
        # The quota's own count and the pods come by different watches, so the higher of the two counts.
        seen = total([(1, amounts) for amounts in of_jobs.values()])
        self._taken = {limit.key: max(limit.used, seen.get(limit.key, 0)) for limit in quota.limits}
        # The Jobs that had their turn before, and take some of it.
        self.holders = [
            job
            for job in released
            if self._fits_when_empty(self._wanted_by(job)) and self.take(job, of_jobs[job.uid])
        ]

    def _fits_when_empty(self, wanted: Amounts) -> bool:
        return all(wanted.get(limit.key, 0) <= limit.hard for limit in self._quota.limits)

    def _wanted_by(self, job: TrackedJob) -> Amounts:
        """What all its pods are charged or, if the quota could never hold that, what its smallest gang is."""
        if job.uid not in self._wanted:
            pods = [
                (count, usage.amounts if covers(self._quota.scopes, usage.traits) else {})
                for count, usage in self._cluster.usages(job.namespace, job.pods)
            ]
            whole: Amounts = total(pods)
            self._wanted[job.uid] = (
                whole if self._fits_when_empty(whole) else cheapest(pods, max(job.minimum, 1))
            )
        return self._wanted[job.uid]

    def shortage(self, job: TrackedJob) -> QuotaShortage | None:
        """What keeps the Job waiting, if anything does. Ask in the order of the line."""
        wanted, limits = self._wanted_by(job), self._quota.limits
        short = [
            QuotaShortage(limit, needed, self._taken[limit.key])
            for limit in limits
            if (needed := wanted.get(limit.key, 0)) > 0 and self._taken[limit.key] + needed > limit.hard
        ]
        if short:
            # Room is kept for it only if that will come, as Jobs end.
            will_fit = all(
                self._lasting.get(each.limit.key, 0) + each.needed <= each.limit.hard for each in short
            )
            if will_fit and self._first is None:
                self._first = job
            return max(short, key=lambda each: each.is_hopeless)
        if self._first is None:
            return None
        first = self._first
        # It may go ahead only with what the first Job will not need.
        for limit in limits:
            needed, taken = wanted.get(limit.key, 0), self._taken[limit.key]
            if needed > 0 and taken + needed + self._wanted_by(first).get(limit.key, 0) > limit.hard:
                return QuotaShortage(limit, needed, taken, first)
        return None

    def take(self, job: TrackedJob, charged: Amounts) -> bool:
        """Charge a Job that has its turn, beyond what its pods are `charged`, and say if it needs room."""
        wanted = self._wanted_by(job)
        for key in self._taken:
            self._taken[key] += max(wanted.get(key, 0) - charged.get(key, 0), 0)
        return any(map(wanted.get, self._taken))
