"""The declaration of a cache, and the read-only table through which rules read it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from admission.kinds import ApiKind
from admission.kube.decoding import Json

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Table(Protocol[T_co]):
    """A read-only view of a cache, keyed by `namespace/name`, or by name alone for a cluster-scoped kind."""

    @property
    def get(self) -> Callable[[str], T_co | None]: ...
    def keys(self) -> Collection[str]: ...
    def values(self) -> Collection[T_co]: ...
    def by(self, index: str, value: str) -> Collection[T_co]: ...
    def indexed(self, index: str) -> Collection[str]: ...


@dataclass(frozen=True, eq=False)
class Cache(Generic[T]):
    """The declaration of a cache: which kind to watch, and what `project` keeps of each object."""

    kind: ApiKind
    project: Callable[[Json], T | None]
    indexes: Mapping[str, Callable[[T], Iterable[str]]] = field(default_factory=dict)
    metadata_only: bool = False
    # Whether the server becomes ready, and reviews without this cache, if it may not list the resource.
    optional: bool = True


# The indexes of a cache that is looked through by namespace.
BY_NAMESPACE: Mapping[str, Callable[[Any], Iterable[str]]] = {"namespace": lambda found: (found.namespace,)}
