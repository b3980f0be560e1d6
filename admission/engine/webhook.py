"""How a kind lists its rules: its paths, and what each decodes, checks and patches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, Generic, TypeVar

from admission.cluster import Cache, Cluster
from admission.cluster.ledger import AdmittedWork
from admission.engine.footprint import Footprint
from admission.engine.patch import Operation
from admission.engine.request import CREATE, Request
from admission.engine.rule import Check, Checks
from admission.engine.shapes import Shaping
from admission.kinds import ApiKind
from admission.kube.decoding import Json
from admission.settings import Settings
from admission.volcano.schema.go_values import GoValues

T = TypeVar("T")


def checks_in(*modules: ModuleType) -> tuple[Check[Any], ...]:
    """The checks that these modules declare, in the order in which they are written."""
    return tuple(
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, Check) and each.find.__module__ == module.__name__
    )


@dataclass(frozen=True)
class Webhook(Generic[T]):
    """One path of the server: what it decodes, checks and patches. It mutates if it has `defaults`."""

    kind: ApiKind
    # The typed view that objects are decoded into.
    view: type[T]
    # The operations that it acts on -> their checks. Any other operation is admitted as it is.
    checks: Mapping[str, Checks[T]]
    # Whether a request is admitted unchecked. It is not asked about a create that has a shape.
    exempt: Callable[[Request[T], Cluster], bool] | None = None
    # The patches for a create and for an update, and the caches that they read.
    defaults: Callable[[Request[T], Cluster], Sequence[Operation]] | None = None
    restore: Callable[[Request[T], Cluster], Sequence[Operation]] | None = None
    defaults_read: Callable[[Settings], Sequence[Cache[Any]]] = lambda settings: ()
    # Those of these caches that should have an object on which the patch depends, and don't yet.
    awaits: Callable[[Request[T], Cluster], tuple[Cache[Any], ...]] | None = None
    # The work that an admitted create brings, which is counted before the watch shows it.
    brings: Callable[[Request[T], Cluster], Iterable[AdmittedWork]] | None = None
    # How an admitted request of some operation bears on other writes, or None if it doesn't.
    footprint: Callable[[str, Request[T], Cluster], Footprint | None] | None = None
    # Checks of a stored object as it is, which only `audit` and `check` run.
    audits: Checks[T] = ()
    shaping: Shaping[T] | None = None
    # Whether a user's updates are spared the search for values that Volcano can't decode.
    writes_go_values: Callable[[str, Cluster], bool] | None = None
    # Tells apart the paths of kinds that have the same name.
    path_prefix: str = ""

    def for_creates(self, keeps: Callable[[Check[T]], object]) -> Webhook[T]:
        """The same path, with only some of the checks of a create."""
        return replace(self, checks={CREATE: tuple(filter(keeps, self.checks.get(CREATE, ())))})

    @cached_property
    def path(self) -> str:
        return f"/{self.path_prefix}{self.kind.plural}/{'mutate' if self.defaults else 'validate'}"

    @cached_property
    def go_values(self) -> GoValues | None:
        """Finds the values that Volcano can't decode. A validating path refuses them, exempt or not."""
        return GoValues(self.kind) if self.kind.since else None


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of object that we review: its webhooks, and how `check` and `audit` treat it."""

    validate: Webhook[Any]
    mutate: Webhook[Any] | None = None
    # `check` takes kinds in this order, so that what others depend on comes first.
    check_order: int = 2
    # Whether a controller deletes its objects at once, so that `audit` doesn't look for any.
    is_transient: bool = False
    # Whether `audit` defaults a stored object before it judges it.
    audit_defaults: bool = True
    # Takes out of a stored object, in place, what a controller wrote and a create could not have had.
    strip_for_audit: Callable[[Json], None] | None = None

    @property
    def api(self) -> ApiKind:
        return self.validate.kind

    @property
    def webhooks(self) -> tuple[Webhook[Any], ...]:
        return (self.validate,) if self.mutate is None else (self.mutate, self.validate)
