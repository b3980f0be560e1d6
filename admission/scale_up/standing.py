"""The placeholders that exist: those in the cache, corrected by writes that the watch has yet to show."""

from cachetools import TTLCache

from admission.scale_up.caches import Placeholder
from informers.store import Store

# How long a write is remembered, in case a relist skips over it.
RECENT_SECONDS = 30


class Standing:
    def __init__(self, store: Store[Placeholder]) -> None:
        self._store = store
        # A gang -> its placeholders that we have written, by name.
        self._written: TTLCache[str, dict[str, Placeholder]] = TTLCache(2**20, RECENT_SECONDS)
        # The UIDs of deleted placeholders. An answer or an event about one may still arrive.
        self._gone: TTLCache[str, None] = TTLCache(2**20, RECENT_SECONDS)
        store.observe(self._changed)

    def of(self, gang: str) -> dict[str, Placeholder]:
        """The gang's placeholders, by name."""
        found = {pod.name: pod for pod in self._store.by("gang", gang) if pod.uid not in self._gone}
        return found | self._written.get(gang, {})

    def written(self, pod: Placeholder) -> None:
        cached = next((each for each in self._store.by("gang", pod.gang) if each.uid == pod.uid), None)
        if pod.uid not in self._gone and (cached is None or cached.marked < pod.marked):
            self._written[pod.gang] = self._written.get(pod.gang, {}) | {pod.name: pod}

    def deleted(self, pod: Placeholder) -> None:
        self._gone[pod.uid] = None
        self._forget(pod)

    def _changed(self, old: Placeholder | None, new: Placeholder | None) -> None:
        if old is not None and (new is None or new.uid != old.uid):
            self.deleted(old)
        if new is not None:
            written = self._written.get(new.gang, {}).get(new.name)
            if written is not None and written.marked <= new.marked:
                self._forget(new)

    def _forget(self, pod: Placeholder) -> None:
        written = self._written.get(pod.gang, {})
        if pod.name in written and written[pod.name].uid == pod.uid:
            del written[pod.name]
