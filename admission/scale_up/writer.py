"""Makes the placeholders that exist those that were decided on. Deletes go first.

A placeholder takes two writes, because the API server drops the status of a new pod. All of a gang's are
created before any gets the condition that shows it to the autoscaler, so a gang of which one is refused buys
nothing.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice
from typing import NamedTuple, Protocol

from cachetools import TTLCache

from admission import kinds
from admission.kube.objects import timestamp
from admission.names import GANG_LABEL
from admission.scale_up.caches import Placeholder, project_placeholder
from admission.scale_up.decision import Ask
from admission.scale_up.standing import RECENT_SECONDS, Standing
from admission.scale_up.templates import Template, pod_of
from informers.changes import Changes
from informers.client import ApiClient, ApiError
from informers.store import Store

# How many gangs are written at a time.
_CREATORS, _DELETERS = 4, 8
# With more to delete than this, one call deletes all of the gang's. Any that should stay are made again.
_MAX_SINGLE_DELETES = 8
_FIRST_PAUSE, _LONGEST_CREATE_PAUSE, _LONGEST_DELETE_PAUSE = 0.5, 60, 4
_FAILURE_MEMORY_SECONDS = 600
_NOT_FOUND, _CONFLICT = 404, 409


class WriteObserver(Protocol):
    """Is told how the writes for a gang went. A gang goes by the UID of its PodGroup."""

    def completed(self, gang: str) -> None: ...
    def failed(self, gang: str, error: ApiError) -> None: ...


class _Failure(NamedTuple):
    times: int
    retry_at: float


class _Backlog:
    """The gangs that may need one kind of write, with those that are being written or have failed."""

    def __init__(self, longest_pause: float) -> None:
        self.gangs: set[str] = set()
        self.in_flight: set[str] = set()
        self.failures: TTLCache[str, _Failure] = TTLCache(2**20, _FAILURE_MEMORY_SECONDS)
        self._longest_pause = longest_pause

    def is_due(self, gang: str) -> bool:
        if gang not in self.gangs or gang in self.in_flight:
            return False
        return (failure := self.failures.get(gang)) is None or time.monotonic() >= failure.retry_at

    def back_off(self, gang: str) -> None:
        """Put off the gang's next write, for twice as long as the last time."""
        times = self.failures.get(gang, _Failure(0, 0)).times
        pause = min(_FIRST_PAUSE * 2 ** min(times, 10), self._longest_pause)
        self.failures[gang] = _Failure(times + 1, time.monotonic() + pause)


class Writer:
    """Writes in `run` what `want` was last given. `may_create` says whether this copy may add any."""

    def __init__(
        self,
        client: ApiClient,
        store: Store[Placeholder],
        listener: WriteObserver,
        may_create: Callable[[], bool],
        *,
        namespace: str,
        image: str,
        max_placeholders: int,
    ) -> None:
        self._client, self._store, self._listener, self._may_create = client, store, listener, may_create
        self._path, self._image, self._max = kinds.POD.within(namespace).path, image, max_placeholders
        self._standing = Standing(store, namespace)
        # None until the first decision, so that nothing is taken for a leftover before then.
        self._asks: Mapping[str, Ask] | None = None
        self._is_leading = False
        self._creates, self._deletes = _Backlog(_LONGEST_CREATE_PAUSE), _Backlog(_LONGEST_DELETE_PAUSE)
        # A gang -> its placeholder whose name was found taken.
        self._taken: TTLCache[str, str] = TTLCache(2**20, _FAILURE_MEMORY_SECONDS)
        self._wake = Changes()
        # The gangs whose placeholders the API server did not take, until it does.
        self.failing: TTLCache[str, None] = TTLCache(2**20, _FAILURE_MEMORY_SECONDS)
        self.failed_writes: Counter[str] = Counter(create=0, delete=0)
        # The gangs whose placeholders have changed. A burst of events costs one check of each.
        self._unchecked: set[str] = set()
        store.observe(self._placeholder_changed)

    def _placeholder_changed(self, old: Placeholder | None, new: Placeholder | None) -> None:
        self._unchecked.update(pod.gang for pod in (old, new) if pod is not None)
        self._wake.notify()

    def want(self, asks: Mapping[str, Ask] | None, *, is_leading: bool = True) -> None:
        """Set what should exist. With None, nothing is written.

        A copy that isn't leading deletes only what a gang has above its number, whatever the names.
        """
        before, self._asks = self._asks, asks
        is_same_role, self._is_leading = is_leading == self._is_leading, is_leading
        if asks is None:
            self._creates.gangs.clear()
            self._deletes.gangs.clear()
            return
        if before is not None and is_same_role:
            changed = {gang for gang in before.keys() | asks.keys() if before.get(gang) != asks.get(gang)}
        else:
            changed = {*asks, *self._standing.gangs()}
        for gang in changed:
            self._standing.want(gang, asks[gang].templates if gang in asks else {})
        self._check(changed)

    def stuck_gangs(self) -> Collection[str]:
        """The gangs with a write that has failed, and is still needed."""
        return (self._creates.gangs & self.failing.keys()) | (
            self._deletes.gangs & self._deletes.failures.keys()
        )

    async def withdraw_all(self) -> None:
        """Delete every placeholder, and return once they are gone. `run` has to be running."""
        self.want({})
        while self._deletes.gangs or self._creates.in_flight:
            await self._wake.wait(_FIRST_PAUSE)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for work in (*[self._keep_deleting] * _DELETERS, *[self._keep_creating] * _CREATORS):
                group.create_task(work())
            while True:
                await asyncio.sleep(RECENT_SECONDS)
                self._standing.recount()
                self._check(self._standing.gangs())

    def _check(self, gangs: Iterable[str]) -> None:
        """Put each gang into the backlogs that it belongs in."""
        if self._asks is None:
            return
        for gang in gangs:
            if self._surplus(gang):
                self._deletes.gangs.add(gang)
            else:
                self._deletes.gangs.discard(gang)
                self._deletes.failures.pop(gang, None)
            if gang in self._asks and self._asks[gang].create:
                self._creates.gangs.add(gang)
            else:
                self._creates.gangs.discard(gang)
        self._wake.notify()

    def _surplus(self, gang: str) -> list[Placeholder]:
        """The gang's placeholders that have to go. Of many, it gives one more than are deleted singly."""
        difference = self._standing.of(gang)
        too_many = len(difference.surplus if self._is_leading else difference.present)
        too_many -= 0 if self._is_leading else len(difference.wanted)
        return list(islice(difference.surplus.values(), max(0, min(too_many, _MAX_SINGLE_DELETES + 1))))

    async def _idle(self, backlog: _Backlog) -> None:
        """Wait for work. A pause or a stale cache ends without a signal."""
        await self._wake.wait(_FIRST_PAUSE / 2 if backlog.gangs else 60)

    def _next_to_delete(self) -> str | None:
        if self._unchecked:
            unchecked, self._unchecked = self._unchecked, set()
            self._check(unchecked)
        return next(filter(self._deletes.is_due, self._deletes.gangs), None)

    async def _keep_deleting(self) -> None:
        while True:
            if (gang := self._next_to_delete()) is None:
                await self._idle(self._deletes)
                continue
            self._deletes.in_flight.add(gang)
            if len(surplus := self._surplus(gang)) > _MAX_SINGLE_DELETES:
                error = await self._delete_all(gang)
            else:
                error = await self._delete_each(surplus)
            self._deletes.in_flight.remove(gang)
            if error is not None:
                self.failed_writes["delete"] += 1
                self._deletes.back_off(gang)
                self._listener.failed(gang, error)
            self._check([gang])

    async def _delete_each(self, pods: list[Placeholder]) -> ApiError | None:
        return next(filter(None, await asyncio.gather(*map(self._delete, pods))), None)

    async def _delete(self, pod: Placeholder) -> ApiError | None:
        # With the UID, a pod that has taken the name since is safe.
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid}}
        try:
            await self._client.request("DELETE", f"{self._path}/{pod.name}", options)
        except ApiError as error:
            if error.status not in (_NOT_FOUND, _CONFLICT):
                return error
        self._standing.deleted(pod)
        return None

    async def _delete_all(self, gang: str) -> ApiError | None:
        # With this resourceVersion, the API server finds the pods in its cache, which is several times faster
        # in a full namespace. Any that the cache lacks are deleted next.
        query = {"labelSelector": f"{GANG_LABEL}={gang}", "resourceVersion": "0"}
        try:
            answer = await self._client.request("DELETE", self._path, {"gracePeriodSeconds": 0}, query=query)
        except ApiError as error:
            return error
        deleted = [pod for item in answer.get("items") or () if (pod := project_placeholder(item))]
        for pod in deleted:
            self._standing.deleted(pod)
        return None if deleted else await self._delete_each(self._surplus(gang)[:_MAX_SINGLE_DELETES])

    def _next_to_create(self) -> tuple[str, str, Template | Placeholder] | None:
        """The next write: a gang and a name, with the template to create or the pod to mark."""
        if self._next_to_delete() is not None or not self._creates.gangs or not self._may_create():
            return None
        for gang in self._asks or ():
            if (
                not self._creates.is_due(gang)
                or gang in self._deletes.gangs
                or gang in self._deletes.in_flight
            ):
                continue
            difference = self._standing.of(gang)
            if difference.missing:
                # The decision keeps to the cap, but placeholders that can't be deleted count too.
                if len(self._store) < self._max:
                    return gang, *next(iter(difference.missing.items()))
            elif difference.unmarked:
                return gang, *next(iter(difference.unmarked.items()))
            else:
                self._creates.gangs.remove(gang)
                self._creates.failures.pop(gang, None)
                self.failing.pop(gang, None)
                self._listener.completed(gang)
        return None

    async def _keep_creating(self) -> None:
        while True:
            await self._client.wait_for_spare_token()
            # The write is chosen only now that it can be sent at once, so it is never out of date.
            if (write := self._next_to_create()) is None:
                await self._idle(self._creates)
                continue
            gang, name, source = write
            self._creates.in_flight.add(gang)
            try:
                await (self._mark(source) if isinstance(source, Placeholder) else self._create(name, source))
            except ApiError as error:
                self._create_failed(gang, name, error)
            self._creates.in_flight.remove(gang)
            self._check([gang])

    def _create_failed(self, gang: str, name: str, error: ApiError) -> None:
        # The last leader may have made the pod a moment ago. If so, the watch will show it before the next
        # try.
        if error.status == _CONFLICT and self._taken.get(gang) != name:
            self._taken[gang] = name
            self._creates.failures.pop(gang, None)
            self._creates.back_off(gang)
            return
        self._creates.back_off(gang)
        self.failed_writes["create"] += 1
        self.failing[gang] = None
        self._listener.failed(gang, error)

    async def _create(self, name: str, template: Template) -> None:
        created = await self._client.request("POST", self._path, pod_of(template, name, self._image))
        self._standing.written(_placeholder_in(created, marked=False))

    async def _mark(self, pod: Placeholder) -> None:
        condition = {
            "type": "PodScheduled",
            "status": "False",
            "reason": "Unschedulable",
            "message": "This pod stands for a member of a gang that waits for nodes. It is never bound.",
            "lastTransitionTime": timestamp(time.time()),
        }
        # The API server refuses a change of the UID, so a pod that has taken the name since is safe.
        change = {"metadata": {"uid": pod.uid}, "status": {"conditions": [condition]}}
        try:
            patched = await self._client.request("PATCH", f"{self._path}/{pod.name}/status", change)
        except ApiError as error:
            if error.status != _NOT_FOUND:
                raise
            self._standing.deleted(pod)
        else:
            self._standing.written(_placeholder_in(patched, marked=True))


def _placeholder_in(answer: dict[str, object], *, marked: bool) -> Placeholder:
    """The pod that a write has stored. Raises ApiError if a mutating webhook has undone the write."""
    pod = project_placeholder(answer)
    if pod is None or (marked and not pod.marked):
        raise ApiError(0, "a placeholder was stored without its label or its condition")
    return pod
