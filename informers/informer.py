"""Keeps a Store in step with a collection, by a paged list and then a chain of short watches.

The consistency contract:

- Once `synced`, the store holds the projection of every object, as of a moment that trails the API
  server by the delay of a watch, or by `poll_interval` and a list. Informers are not in step with
  one another.
- Changes arrive in the API server's order. A relist is of the newest state and is applied in place, so
  the store serves throughout and an object that still exists is never absent. Until the relist ends,
  newer objects stand beside older ones, and objects deleted in the gap remain.
- While `stale` names a cause, the store may trail by any amount. It is set by the first sign of
  trouble, and cleared only when the gap is closed and a watch (or the poll) is working again. A
  connection that dies silently gives that sign `Timings.watch_grace` after its watch should have ended.
- `lag` is how long the oldest event that has arrived has been waiting to be applied. Above
  `Timings.max_lag`, the store is stale.
- A filled store whose relist is forbidden is only stale at first, because an API server that is starting
  forbids everything. It is `unavailable` once the 403s have lasted for `Timings.forbidden_grace`.
- A watch is resumed only after a clean end or a 429. Any other failure leads to a relist, because the
  API server may have come back with an older etcd. It would accept a watch from a resourceVersion that
  it has not reached, and say nothing.
- If `project` raises, the store keeps what it had for that object.
- `changes` is notified after the store or any of these attributes has changed, except for what
  changes with time alone: `last_contact`, `lag`, and being stale through slowness.
"""

import asyncio
import logging
import math
import random
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from informers.backlog import Backlog
from informers.changes import Changes
from informers.client import ApiClient
from informers.decoding import decode_paced
from informers.errors import ApiError, one_line
from informers.events import event_of, line_batches
from informers.listing import EXPIRED, LARGE_PAGES, SMALL_PAGES, USUAL_PAGES, raw_pages
from informers.resource import Resource
from informers.sharing import LoopShare
from informers.store import Store, object_key
from informers.timings import Timings

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Informer(Generic[T]):
    """A background task that fills `store` with the result of `project` for each object of a resource.

    An object for which `project` returns None is left out. Informers on one event loop should get the same
    `share`.
    """

    def __init__(
        self,
        client: ApiClient,
        resource: Resource,
        store: Store[T],
        project: Callable[[dict[str, Any]], T | None],
        changes: Changes,
        timings: Timings | None = None,
        share: LoopShare | None = None,
    ) -> None:
        self.resource = resource
        self.store = store
        # Whether a first list has succeeded.
        self.synced = False
        # Why callers have to do without this resource, such as a missing permission. Empty if they don't.
        self.unavailable = ""
        # The seconds between lists while watching is forbidden; otherwise 0.
        self.poll_interval = 0.0
        self.last_contact = time.monotonic()
        self._client = client
        self._project = project
        self._changes = changes
        self._timings = timings or client.timings
        # The resourceVersion at which the next watch starts. Empty when a list must come first.
        self._resource_version = ""
        self._stale_reason = ""
        self._answer_deadline = math.inf
        self._next_watch_at = 0.0
        self._share = share or LoopShare()
        self._backlog = Backlog()
        self._page_size = USUAL_PAGES
        # The time of the first 403 in the current run of forbidden lists.
        self._forbidden_since: float | None = None
        # The keys of the objects for which `project` raised, so that each is logged only once.
        self._unreadable: set[str] = set()
        self._store_changed = False
        store.observe(self._note_change)

    @property
    def lag(self) -> float:
        """The seconds for which the oldest event that has arrived has been waiting to be applied."""
        return self._backlog.seconds

    @property
    def stale(self) -> str:
        """The reason why the store may be out of date, or an empty string if it is current."""
        if self.unavailable or self._stale_reason:
            return self.unavailable or self._stale_reason
        if not self.synced:
            return f"{self.resource} have not been listed yet"
        if time.monotonic() > self._answer_deadline:
            return f"the API server is slow to answer for {self.resource}"
        return self._lag_reason()

    def _lag_reason(self) -> str:
        if self.lag > self._timings.max_lag:
            return f"changes to {self.resource} arrive faster than they can be applied"
        return ""

    def do_without(self) -> None:
        """Mark the resource `unavailable` until a first list succeeds. The informer keeps trying."""
        if not self.synced and not self.unavailable:
            self.unavailable = self.stale
            logger.warning("going on without %s for now: %s", self.resource, self.unavailable)
            self._changes.notify()

    async def run(self) -> None:
        """Run until cancelled. No fault of the API server ends it, and it may be started again."""
        retrying = AsyncRetrying(retry=retry_if_exception_type(ApiError), wait=self._retry_delay)
        try:
            while True:
                await retrying(self._list_and_watch)
        finally:
            self._resource_version = ""
            self._stale_reason = f"{self.resource} are no longer watched"

    def _retry_delay(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        slower = {403: self._timings.forbidden_pause, 404: self._timings.unserved_pause}
        status = error.status if isinstance(error, ApiError) else 0
        return self._timings.pause(state, slower.get(status, self._timings.longest_pause))

    async def _list_and_watch(self) -> None:
        """List if that is needed, and then run one watch, or sleep until the next poll."""
        listing = not self._resource_version
        if listing:
            await self._list()
        if time.monotonic() >= self._next_watch_at:
            try:
                await self._watch()
                return
            except ApiError as error:
                if error.status != 429:
                    self._resource_version = ""
                # An API server that is starting forbids everything. So a 403 shows that the permission to
                # watch is missing only if a list has just been allowed.
                if error.status != 403 or not listing:
                    self._mark_stale(error)
                    raise
                self._start_polling()
        self._resource_version = ""
        self._answer_deadline = math.inf
        self._mark_current()
        await asyncio.sleep(self.poll_interval)

    async def _list(self) -> None:
        gone = set(self.store.keys()) | self._unreadable
        source, version = f"list {self.resource.path}", ""
        self._expect_answer()
        try:
            async for page in raw_pages(self._client, self.resource, self._share, self._page_size):
                self.last_contact = time.monotonic()
                version = page.metadata.resource_version
                async for raw in self._share.paced(page.items or ()):
                    obj = await decode_paced(bytes(raw), source, self._share)
                    gone.discard(key := _key(obj))
                    self._put(key, obj)
                self._publish()
                self._expect_answer()
        except ApiError as error:
            timed_out = error.status == 504 or time.monotonic() - self.last_contact >= self._timings.answer
            if version and timed_out:
                # Earlier pages arrived, so this one may be too large to build in time. Ask for smaller ones.
                self._page_size = SMALL_PAGES
            elif error.status == EXPIRED:
                self._page_size = LARGE_PAGES
            self._record_list_failure(error)
            raise
        self._forbidden_since, self._page_size = None, USUAL_PAGES
        async for key in self._share.paced(gone):
            self._remove(key)
        self._resource_version = version
        self._publish()
        if not self.synced or self.unavailable:
            logger.info("listed %s: %d in the cache", self.resource, len(self.store))
            if not self.synced:
                self._stale_reason = ""
            self.synced, self.unavailable = True, ""
            self._changes.notify()

    async def _watch(self) -> None:
        source = f"watch {self.resource.path}"
        # The jitter keeps replicas and informers from renewing in step.
        seconds = self._timings.watch + random.randint(0, self._timings.watch * 3 // 10)
        query = {
            "watch": "true",
            "resourceVersion": self._resource_version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
        }
        self._expect_answer()
        async with self._client.watch(self.resource, query, seconds + self._timings.watch_grace) as stream:
            opened = self.last_contact = time.monotonic()
            self._answer_deadline = math.inf
            settled = asyncio.get_running_loop().call_later(self._timings.settle, self._on_watch_established)
            try:
                async for lines in line_batches(self._backlog.chunks(stream)):
                    self.last_contact = time.monotonic()
                    await self._apply(lines, source)
                if reason := self._lag_reason():
                    # The API server ends a watch that is behind. The store stays stale until the next one
                    # catches up.
                    self._mark_stale(ApiError(0, reason))
            finally:
                settled.cancel()
                self._backlog.clear()
                self._publish()
        self.last_contact = time.monotonic()
        if self.last_contact - opened < self._timings.settle:
            if self._resource_version == query["resourceVersion"]:
                raise ApiError(0, f"{source}: it ended at once")
            # The API server ends a watch that is behind. Resume it after a pause, to avoid a busy loop.
            await asyncio.sleep(self._timings.first_pause / 2)

    async def _apply(self, lines: list[bytes], source: str) -> None:
        async for line in self._share.paced(lines):
            event = event_of(await decode_paced(line, source, self._share), source)
            if event.type == "DELETED":
                self._remove(_key(event.object))
            elif event.type in ("ADDED", "MODIFIED"):
                self._put(_key(event.object), event.object)
            self._resource_version = event.resource_version
            self._publish()

    def _put(self, key: str, obj: dict[str, Any]) -> None:
        try:
            item = self._project(obj)
        except Exception as error:  # one odd object must not cost the whole cache
            if key not in self._unreadable:
                self._unreadable.add(key)
                cause = one_line(f"{type(error).__name__}: {error}")[:120]
                logger.warning("skipping %s of %s: %s", key, self.resource, cause)
            return
        if item is None:
            self._remove(key)
        else:
            self._unreadable.discard(key)
            self.store.put(key, item)

    def _remove(self, key: str) -> None:
        self._unreadable.discard(key)
        self.store.remove(key)

    def _note_change(self, _old: T | None, _new: T | None) -> None:
        self._store_changed = True

    def _publish(self) -> None:
        """Notify waiters if the store has changed since the last notification."""
        if self._store_changed:
            self._store_changed = False
            self._changes.notify()

    def _expect_answer(self) -> None:
        """Set the deadline after which waiting for the API server makes the store stale."""
        self._answer_deadline = time.monotonic() + self._timings.overdue

    def _record_list_failure(self, error: ApiError) -> None:
        """Record a failed list. A 404 or a lasting 403 makes the resource unavailable, not just stale."""
        causes = {
            403: f"no permission to list {self.resource}",
            404: f"the API server does not serve {self.resource}",
        }
        now = time.monotonic()
        self._forbidden_since = (self._forbidden_since or now) if error.status == 403 else None
        in_grace = self._forbidden_since and now - self._forbidden_since < self._timings.forbidden_grace
        if (cause := causes.get(error.status)) is None:
            self._mark_stale(error)
        elif in_grace and self.synced and not self.unavailable:
            self._mark_stale(ApiError(error.status, cause))
        elif cause != self.unavailable:
            logger.warning("%s; will keep trying", cause)
            self.unavailable = self._stale_reason = cause
            self._changes.notify()

    def _mark_stale(self, error: ApiError) -> None:
        if not self._stale_reason:
            logger.warning("the cache of %s is not current: %s", self.resource, error)
        if self._stale_reason != str(error):
            self._stale_reason = str(error)
            self._changes.notify()

    def _mark_current(self) -> None:
        if self._stale_reason:
            logger.info("the cache of %s has caught up", self.resource)
            self._stale_reason = ""
            self._changes.notify()

    def _start_polling(self) -> None:
        self._next_watch_at = time.monotonic() + self._timings.watch_again
        if not self.poll_interval:
            self.poll_interval = self._timings.poll
            logger.warning("no permission to watch %s; listing every %g s", self.resource, self.poll_interval)
            self._changes.notify()

    def _on_watch_established(self) -> None:
        """Record that a watch has stayed open long enough to count as working."""
        if self.poll_interval:
            logger.info("watching %s is now permitted", self.resource)
            self.poll_interval = 0
            self._changes.notify()
        self._mark_current()


def _key(obj: dict[str, Any]) -> str:
    match obj:
        case {"metadata": {"namespace": str(namespace), "name": str(name)}}:
            return object_key(namespace, name)
        case {"metadata": {"name": str(name)}}:
            return name
    return ""
