"""What an update may be judged on: an old fault must never block a label, a finalizer or a controller."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from admission.cluster import Cluster
from admission.findings import Finding
from admission.request import Request

T = TypeVar("T")
Find = Callable[[Request[T], Cluster], Iterable[Finding]]

_MOST_COMPARED = 1000


def spec_unchanged(request: Request[Any], cluster: Cluster) -> bool:
    return request.old is not None and request.old.spec == request.obj.spec


def brought_in(find: Find[T]) -> Find[T]:
    """For an update: only those findings of a rule that the old object would not have had."""

    def find_new(request: Request[T], cluster: Cluster) -> Iterator[Finding]:
        assert request.old is not None
        before = Request(request.old, None, request.namespace, request.user)
        known = set(islice(find(before, cluster), _MOST_COMPARED))
        return (found for found in islice(find(request, cluster), _MOST_COMPARED) if found not in known)

    return find_new
