"""The leader's work for one term: it lists everything anew, and releases Jobs one by one, in order."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from admission.cluster import (
    LIMIT_RANGES,
    NAMESPACES,
    POD_GROUPS,
    PRIORITY_CLASSES,
    QUEUES,
    QUOTAS,
    RUNTIME_CLASSES,
    SCHEDULER_CONFIGS,
    Cache,
)
from admission.cluster.stores import Stores, resource_of
from admission.cluster.work import CachedPodGroup
from admission.holding import writes
from admission.holding.caches import CHARGED_PODS, TRACKED_JOBS, ChargedPod, TrackedJob
from admission.holding.turns import DueJob, Turns, queue_fault, turns
from admission.judge.releases import with_releases
from admission.settings import Settings
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.informer import Informer
from informers.sharing import LoopShare
from informers.store import either

log = logging.getLogger(__name__)

_CACHES: tuple[Cache[Any], ...] = (
    *(QUEUES, SCHEDULER_CONFIGS, NAMESPACES, PRIORITY_CLASSES, TRACKED_JOBS, POD_GROUPS),
    *(QUOTAS, LIMIT_RANGES, RUNTIME_CLASSES, CHARGED_PODS),
)
# How long the turns are acted on, once something has changed, before they are worked out again.
_ACTING_SECONDS = 0.25
# How long a Job that has its turn waits for its PodGroup to be made.
_GROUP_SECONDS = 0.5
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8


class _Retry(NamedTuple):
    """When a Job's writes are tried again, and the pause that led to it."""

    at: float
    pause: float


class Term:
    """The dispatcher's caches and release loop, for one unbroken spell as the leader.

    It writes only while `is_leader`. Each term begins with lists, which show the last one's writes.
    """

    def __init__(
        self, client: ApiClient, settings: Settings, is_leader: Callable[[], bool], outcomes: Counter[str]
    ) -> None:
        self._client, self._is_leader, self._outcomes = client, is_leader, outcomes
        self._stores, self._changes, share = Stores(settings, is_live=True), Changes(), LoopShare()
        self.informers = {
            cache.kind.plural: Informer(
                client,
                resource_of(cache, settings),
                self._stores[cache],
                cache.project,
                self._changes,
                share=share,
            )
            for cache in _CACHES
        }
        self.turns = Turns()
        self._is_outdated = True
        self._writing = asyncio.Lock()
        # The uid of each Job that counts as released while the cache has it as held -> whether the write is
        # known to have arrived.
        self._released: dict[str, bool] = {}
        # The keys of the PodGroups that have been written, until the watch shows them.
        self._unparked: set[str] = set()
        # By the uid of a Job for which a write has failed.
        self.retries: dict[str, _Retry] = {}
        self._stores[TRACKED_JOBS].observe(self._job_changed)
        self._stores[POD_GROUPS].observe(self._group_changed)
        for cache in _CACHES:
            self._stores[cache].observe(self._pod_changed if cache is CHARGED_PODS else self._outdate)

    @property
    def stale(self) -> str:
        """Why nothing is released for now, or an empty string."""
        return "; ".join(reason for informer in self.informers.values() if (reason := informer.stale))

    def _outdate(self, old: object, new: object) -> None:
        self._is_outdated = True

    def _pod_changed(self, old: ChargedPod | None, new: ChargedPod | None) -> None:
        has_quota = self._stores.cluster.quotas.by("namespace", either(old, new).namespace)
        self._is_outdated |= bool(has_quota and self.turns.holds)

    def _job_changed(self, old: TrackedJob | None, new: TrackedJob | None) -> None:
        if old is not None and not (new is not None and new.uid == old.uid and new.is_held):
            self._released.pop(old.uid, None)

    def _group_changed(self, old: CachedPodGroup | None, new: CachedPodGroup | None) -> None:
        self._unparked.discard(either(old, new).key)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for informer in self.informers.values():
                group.create_task(informer.run())
            await self._changes.wait_until(lambda: self.informers[QUEUES.kind.plural].synced)
            cluster = self._stores.cluster
            cluster.settings = await with_releases(cluster.settings, self._client)
            due_at = math.inf
            while True:
                if self.stale or not (self._is_outdated or time.monotonic() >= due_at):
                    await self._changes.wait(1 if self.stale else min(due_at - time.monotonic(), 5))
                    continue
                started = time.monotonic()
                self._work_out_turns(started)
                spent = time.monotonic() - started
                await self._act(deadline=time.monotonic() + max(_ACTING_SECONDS, 2 * spent))
                due_at = min(
                    (retry.at for retry in self.retries.values() if retry.at > started), default=math.inf
                )
                # However busy the cluster is, the watches get two thirds of the time.
                await asyncio.sleep(started + 3 * spent - time.monotonic())

    def _work_out_turns(self, now: float) -> None:
        stores, self._is_outdated = self._stores, False
        self.turns = turns(
            stores[TRACKED_JOBS].values(),
            stores[POD_GROUPS].values(),
            partial(stores[CHARGED_PODS].by, "namespace"),
            stores.cluster,
            released=self._released,
            passed_over={uid for uid, retry in self.retries.items() if now < retry.at},
        )
        due = {job.uid for job in (*self.turns.to_hold, *(each.job for each in self.turns.releases))}
        self.retries = {uid: retry for uid, retry in self.retries.items() if uid in due or now < retry.at}

    async def _act(self, deadline: float) -> None:
        steps = [
            *((job, partial(self._hold, job)) for job in self.turns.to_hold),
            *((each.job, partial(self._release, each)) for each in self.turns.releases),
        ]
        for job, step in steps:
            if not self._is_leader() or (self._is_outdated and time.monotonic() > deadline):
                return
            if job.uid not in self.retries or time.monotonic() >= self.retries[job.uid].at:
                async with self._writing:
                    await self._attempt(job, step)

    async def finish_writing(self) -> None:
        """Wait for the write that is under way, and make no other. The next leader's lists then show it."""
        await self._writing.acquire()

    async def _attempt(self, job: TrackedJob, step: Callable[[], Awaitable[None]]) -> None:
        try:
            await step()
        except ApiError as error:
            self._outcomes["failed"] += 1
            if (last := self.retries.get(job.uid)) is None:
                log.warning("a write for the Job %s failed, and will be tried again: %s", job.key, error)
            pause = _FIRST_PAUSE if last is None else min(2 * last.pause, _LONGEST_PAUSE)
            self.retries[job.uid], self._is_outdated = _Retry(time.monotonic() + pause, pause), True
        else:
            self.retries.pop(job.uid, None)

    async def _hold(self, job: TrackedJob) -> None:
        if not job.is_held:
            await writes.take_turn_away(self._client, job.namespace, job.name, job.suspended_at)

    async def _release(self, release: DueJob) -> None:
        job, queue, is_parked, has_group = release
        if job.is_held and not self._released.get(job.uid):
            # The controller is still setting a new Job up, and would report a conflict with our write.
            groups = self._stores[POD_GROUPS]
            await self._changes.wait_until(lambda: has_group or groups.get(job.group_key), _GROUP_SECONDS)
            if not self._is_leader():
                return
            await self._give_turn(job)
        if is_parked and job.group_key not in self._unparked and not queue_fault(queue, self._stores.cluster):
            self._unparked.add(job.group_key)
            try:
                await writes.unpark(self._client, job.group_key, queue)
            except ApiError:
                self._unparked.discard(job.group_key)
                raise

    async def _give_turn(self, job: TrackedJob) -> None:
        current = self._stores[TRACKED_JOBS].get(job.key)
        if current is None or current.uid != job.uid or not current.is_held:
            return
        # A write that gets no answer may have arrived, so the Job has its slot from now on.
        was_in_doubt, self._released[job.uid] = job.uid in self._released, False
        try:
            await writes.give_turn(self._client, job.namespace, job.name, job.uid)
        except ApiError as error:
            if 400 <= error.status < 500 and not was_in_doubt:
                self._released.pop(job.uid, None)
            raise
        if job.uid in self._released:
            self._released[job.uid] = True
        self._outcomes["released"] += 1
        log.info("released", extra={"fields": {"namespace": job.namespace, "name": job.name}})
