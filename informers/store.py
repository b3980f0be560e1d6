"""An indexed map of small immutable projections. It knows nothing of the network or the event loop."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Generic, TypeVar

T = TypeVar("T")

# A function that gives the values under which an index lists an item.
Indexer = Callable[[T], Iterable[str]]
# A function that is called with (old, new) for each change, where None means absent.
Observer = Callable[[T | None, T | None], None]


def object_key(namespace: str, name: str) -> str:
    """An object's key in a Store."""
    return f"{namespace}/{name}" if namespace else name


class Store(Generic[T]):
    """An indexed map of items, keyed by `namespace/name`, or by name alone for a cluster-scoped resource."""

    def __init__(self, indexers: Mapping[str, Indexer[T]] | None = None) -> None:
        self._items: dict[str, T] = {}
        self._indexers = dict(indexers or {})
        self._indexes: dict[str, dict[str, dict[str, T]]] = {name: {} for name in self._indexers}
        self._observers: list[Observer[T]] = []
        self._snapshot: Store[T] | None = None
        # A review looks up dozens of keys, so this is the dictionary's own method and not a wrapper.
        self.get: Callable[[str], T | None] = self._items.get

    def __len__(self) -> int:
        return len(self._items)

    def keys(self) -> Collection[str]:
        return self._items.keys()

    def values(self) -> Collection[T]:
        return self._items.values()

    def by(self, index: str, value: str) -> Collection[T]:
        """The items that the named index lists under `value`."""
        found = self._indexes[index].get(value)
        return found.values() if found else ()

    def indexed(self, index: str) -> Collection[str]:
        """The values under which the named index lists any item."""
        return self._indexes[index].keys()

    def snapshot(self) -> Store[T]:
        """A copy that nothing changes, for another thread to read. It is made once for each change."""
        if self._snapshot is None:
            self._snapshot = Store()
            self._snapshot._items.update(self._items)
            for name, index in self._indexes.items():
                self._snapshot._indexes[name] = {value: dict(items) for value, items in index.items()}
        return self._snapshot

    def observe(self, observer: Observer[T]) -> None:
        """Call `observer` after each later change. Writing an equal item is no change."""
        self._observers.append(observer)

    def put(self, key: str, item: T) -> None:
        old = self._items.get(key)
        if old != item:
            self._items[key] = item
            self._changed(key, old, item)

    def remove(self, key: str) -> None:
        old = self._items.pop(key, None)
        if old is not None:
            self._changed(key, old, None)

    def _changed(self, key: str, old: T | None, new: T | None) -> None:
        self._snapshot = None
        for name, indexer in self._indexers.items():
            index = self._indexes[name]
            if old is not None:
                for value in set(indexer(old)):
                    del index[value][key]
                    if not index[value]:
                        del index[value]
            if new is not None:
                for value in indexer(new):
                    index.setdefault(value, {})[key] = new
        for observer in self._observers:
            observer(old, new)


def either(old: T | None, new: T | None) -> T:
    """The item that an observer is told of: the new one, unless it is gone."""
    changed = new if new is not None else old
    assert changed is not None
    return changed
