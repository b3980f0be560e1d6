"""How a collection is described to whatever fills it, and how rules read it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Json = dict[str, Any]


class Table(Protocol[T_co]):
    """Items by `namespace/name`, or by name alone for a cluster-scoped kind."""

    @property
    def get(self) -> Callable[[str], T_co | None]: ...
    def keys(self) -> Collection[str]: ...
    def values(self) -> Collection[T_co]: ...
    def by(self, index: str, value: str) -> Collection[T_co]: ...


@dataclass(frozen=True, eq=False)
class Cache(Generic[T]):
    """A collection that rules read, and what to keep of each object in it."""

    api_version: str
    kind: str
    plural: str
    project: Callable[[Json], T | None]
    indexes: Mapping[str, Callable[[T], Iterable[str]]] = field(default_factory=dict)
    metadata_only: bool = False
    # Whether the server gets ready and judges without it, where it may not be listed.
    optional: bool = True


class _EmptyTable:
    def get(self, key: str) -> None:
        return None

    def keys(self) -> tuple[()]:
        return ()

    def values(self) -> tuple[()]:
        return ()

    def by(self, index: str, value: str) -> tuple[()]:
        return ()


NOTHING: Table[Any] = _EmptyTable()
