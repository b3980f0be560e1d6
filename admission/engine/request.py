"""A request as rules see it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar

import msgspec

from admission.cluster import Cluster
from admission.findings import Finding
from admission.kube.decoding import Encoded

R = TypeVar("R")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

CREATE, UPDATE, DELETE = "CREATE", "UPDATE", "DELETE"
# The levels at which objects can be alike: in their shape, in their pods' sizes too, and in their counts too.
SHAPE, SIZES, COUNTS = range(3)


class Request(msgspec.Struct, Generic[T_co], frozen=True, gc=False):
    """The object under review, the old one on an update, and who sent it where."""

    # The object that is created, that results from the update, or that is deleted.
    obj: T_co
    # Set on an update only.
    old: T_co | None = None
    namespace: str = ""
    user: str = ""
    # The JSON that the object was decoded from.
    json: Encoded = b""
    # The values that this request brings in and Volcano can't decode.
    undecodable: tuple[Finding, ...] = ()
    # For each level, the request that shows only that much of this one, and that like objects share.
    alike: tuple[Request[T_co], ...] = ()
    # Whether the object is a Job that stands for another project's workload, whose pods exist at once.
    is_for_workload: bool = False
    # The results of the functions that are declared with `once`.
    derived: dict[object, Any] = msgspec.field(default_factory=dict)


Derive = Callable[[Request[T], Cluster], R]


def once(derive: Derive[T, R]) -> Derive[T, R]:
    """A decorator for a function whose result is worked out once for all the checks of a request."""

    @wraps(derive)
    def derived(request: Request[T], cluster: Cluster) -> R:
        if derive not in request.derived:
            request.derived[derive] = derive(request, cluster)
        result: R = request.derived[derive]
        return result

    return derived


def once_for(level: int) -> Callable[[Derive[T, R]], Derive[T, R]]:
    """The same as `once`, for a function that reads only one level. Objects alike in it share the result."""

    def decorate(derive: Derive[T, R]) -> Derive[T, R]:
        @wraps(derive)
        def shared(request: Request[T], cluster: Cluster) -> R:
            if level < len(request.alike):
                request, cluster = request.alike[level], cluster.slow_part
            derived = request.derived
            if derive not in derived:
                derived[derive] = derive(request, cluster)
            result: R = derived[derive]
            return result

        return shared

    return decorate
