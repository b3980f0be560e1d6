"""Bounds on what one object can leave in a cache. Real objects stay far below them."""

from __future__ import annotations

from heapq import nsmallest
from sys import intern
from typing import Any

from admission.kube.quantity import amounts

# The longest name of a Kubernetes object.
MAX_NAME_LENGTH = 253
# A resource's name can be a prefix as long as that, a slash and 63 more characters, after `requests.`.
MAX_RESOURCE_NAME_LENGTH = 326
# The entries of one list of resources, and the values of one quota's scopes.
MAX_ENTRIES = 256
# The tasks, containers and amounts of one waiting Job, together. Tasks with equal pods count once.
MAX_JOB_PARTS = 256
MAX_NAMESPACE_PATTERNS = 10_000


def bounded_name(name: str) -> str:
    """A reference to another object. One that is too long stays too long, and so still names nothing."""
    return intern(name[: MAX_NAME_LENGTH + 1])


def bounded_amounts(written: Any) -> dict[str, int]:
    """A parsed list of resources. Of too many it keeps those with the shortest names, such as cpu."""
    parsed = amounts(written)
    if len(parsed) <= MAX_ENTRIES and all(len(name) <= MAX_RESOURCE_NAME_LENGTH for name in parsed):
        return parsed
    kept = nsmallest(MAX_ENTRIES, parsed, key=len)
    return {name: parsed[name] for name in kept if len(name) <= MAX_RESOURCE_NAME_LENGTH}
