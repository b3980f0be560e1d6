"""Fills a judge's stores from a real cluster."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from admission.cluster import JOBS, NAMESPACES, POD_GROUPS, Cache
from admission.cluster.stores import resource_of
from admission.judge.objects import Judge
from admission.judge.reader import Absent, Reader
from informers.errors import ApiError


async def fill(
    reader: Reader, judge: Judge, caches: Iterable[Cache[Any]], namespaces: Collection[str] | None = None
) -> list[str]:
    """Fill the judge's stores, and return a note for each cache that is missing or partial.

    Given `namespaces`, it works with a tenant's rights: where it may not read the whole cluster it reads
    those, and it goes on without Queues. Otherwise it raises `ApiError` if it can't list Queues.
    """
    notes = []
    for cache in dict.fromkeys(caches):
        resource = resource_of(cache, judge.settings)
        if (absent := await reader.visit(cache.kind, resource, judge.stores.add)) is None:
            continue
        why = f"no permission to list {resource}"
        is_in_namespaces = cache is NAMESPACES or (cache.kind.namespaced and not resource.namespace)
        if absent is Absent.MISSING:
            why = f"the API server does not serve {resource}"
        elif namespaces and is_in_namespaces and await fill_within(reader, judge, cache, namespaces):
            if cache in (JOBS, POD_GROUPS):
                notes.append(f"{why} in all namespaces; a queue's totals count only {', '.join(namespaces)}")
            continue
        if not cache.optional and (namespaces is None or absent is Absent.MISSING):
            raise ApiError(0, why)
        rules = ", ".join(sorted(judge.do_without(cache)))
        notes.append(f"{why}; going on without {rules or 'them'}")
    return notes


async def fill_within(reader: Reader, judge: Judge, cache: Cache[Any], namespaces: Iterable[str]) -> bool:
    """Fill a store with what bears on these namespaces. Returns whether all of that may be read."""
    resource = resource_of(cache, judge.settings)
    for namespace in namespaces:
        if cache is NAMESPACES:
            # A role in a namespace can allow getting that Namespace, but not listing it.
            if not isinstance(found := await reader.get(cache.kind, "", namespace), Absent):
                judge.stores.add(found)
            elif found is Absent.FORBIDDEN:
                return False
            continue
        part = (
            replace(resource, namespace=resource.namespace or namespace)
            if cache.kind.namespaced
            else resource
        )
        if await reader.visit(cache.kind, part, judge.stores.add) is Absent.FORBIDDEN:
            return False
    return True
