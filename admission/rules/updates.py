"""What an update may be judged on: an old fault must never block a label, a finalizer or a controller."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, repeat
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import astuple

from admission.cluster import Cluster
from admission.findings import Finding
from admission.gosyntax import duration
from admission.kube import quantity
from admission.request import Request

T = TypeVar("T")
Find = Callable[[Request[T], Cluster], Iterable[Finding]]

_MOST_COMPARED = 1000


def spec_unchanged(request: Request[Any], cluster: Cluster) -> bool:
    return request.old is not None and alike(request.old.spec, request.obj.spec)


def alike(first: Struct, second: Struct) -> bool:
    """Whether two views are equal, but for what a Go client's encoding does to the parts kept as plain JSON.

    There, an empty value is an absent one, and a quantity or a duration has many spellings.
    """
    pending: list[tuple[Any, Any, bool]] = [(first, second, False)]
    while pending:
        one, other, is_json = pending.pop()
        if one == other:
            continue
        if isinstance(one, Struct) and isinstance(other, Struct):
            pending += zip(astuple(one), astuple(other), repeat(False))
        elif isinstance(one, dict | None) and isinstance(other, dict | None):
            one, other = one or {}, other or {}
            pending += [(one.get(key), other.get(key), True) for key in one | other]
        elif isinstance(one, list | tuple) and isinstance(other, list | tuple) and len(one) == len(other):
            pending += zip(one, other, repeat(is_json))
        elif not (is_json and _same_value(one, other)):
            return False
    return True


def _same_value(one: object, other: object) -> bool:
    if not (one and other):
        return not (one or other)
    if not (isinstance(one, str | int | float) and isinstance(other, str | int | float)):
        return False
    meanings = ((parse(str(one)), parse(str(other))) for parse in (quantity.parse, duration.parse))
    return any(first is not None and first == second for first, second in meanings)


def as_before(request: Request[T]) -> Request[T]:
    """An update's old object, as a request of its own."""
    assert request.old is not None
    before: Request[T] = Request(request.old, None, request.namespace, request.user)
    return cast("Request[T]", request.derived.setdefault("before", before))


def brought_in(find: Find[T]) -> Find[T]:
    """For an update: only those findings of a rule that the old object would not have had."""

    def find_new(request: Request[T], cluster: Cluster) -> Iterator[Finding]:
        if now := list(islice(find(request, cluster), _MOST_COMPARED)):
            known = set(islice(find(as_before(request), cluster), _MOST_COMPARED))
            yield from (found for found in now if found not in known)

    return find_new
