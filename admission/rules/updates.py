"""What an update may be judged on: an old fault must never block a label, a finalizer or a controller."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar, cast

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request

T = TypeVar("T")
Find = Callable[[Request[T], Cluster], Iterable[Finding]]

_MOST_COMPARED = 1000


def spec_unchanged(request: Request[Any], cluster: Cluster) -> bool:
    return request.old is not None and request.old.spec == request.obj.spec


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
