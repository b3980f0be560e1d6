"""Limits on how much of one object a cache keeps. Real objects stay far below them."""

from heapq import nsmallest
from sys import intern
from typing import Any

from admission.kube.quantity import amounts

# The longest name of a Kubernetes object.
MAX_NAME_LENGTH = 253
# The longest resource name in a quota: `requests.`, a 253-character domain, a slash and 63 more characters.
MAX_RESOURCE_NAME_LENGTH = 326
# The most entries kept of one resource list, and the most values kept of one quota's scopes.
MAX_ENTRIES = 256
# The most tasks, containers and amounts kept of one waiting Job, in total. Tasks with equal pods count once.
MAX_JOB_PARTS = 256
MAX_NAMESPACE_PATTERNS = 10_000


def bounded_name(name: str) -> str:
    """A reference to another object, truncated. An overlong name stays overlong, so it matches nothing."""
    return intern(name[: MAX_NAME_LENGTH + 1])


def bounded_amounts(written: Any) -> dict[str, int]:
    """A parsed resource list of bounded size. From a longer one, the shortest names (such as cpu) stay."""
    parsed = amounts(written)
    if len(parsed) <= MAX_ENTRIES and all(len(name) <= MAX_RESOURCE_NAME_LENGTH for name in parsed):
        return parsed
    kept = nsmallest(MAX_ENTRIES, parsed, key=len)
    return {name: parsed[name] for name in kept if len(name) <= MAX_RESOURCE_NAME_LENGTH}
