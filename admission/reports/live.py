"""Reads a real cluster, with lists and gets only."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from admission.cluster import Cache, Json
from admission.evaluator import is_optional
from admission.kube import names
from admission.reports.judge import Judge
from admission.reports.kinds import Identity
from admission.cluster.stores import resource_of
from informers.client import ApiClient, ApiError
from informers.listing import pages
from informers.resource import Resource

# Told after each page: what is being read, how many objects have been, and how many there are if known.
Progress = Callable[[str, int, int | None], None]

FORBIDDEN, NOT_FOUND = 403, 404


def no_progress(what: str, done: int, total: int | None) -> None:
    """For a run that nobody watches."""


async def listed(client: ApiClient, resource: Resource, kind: str, progress: Progress) -> AsyncIterator[Json]:
    done = 0
    async for page in pages(client, resource):
        for item in page.items:
            yield _whole(item, resource.api_version, kind)
        done += len(page.items)
        progress(resource.plural, done, None if page.remaining is None else done + page.remaining)


def _whole(item: Json, api_version: str, kind: str) -> Json:
    # No rule reads managedFields, and they can be nested without bound.
    item["metadata"].pop("managedFields", None)
    # Items of built-in kinds, and those listed as metadata only, don't name their kind.
    return item | {"apiVersion": api_version, "kind": kind}


async def fill(
    client: ApiClient, judge: Judge, caches: Iterable[Cache[Any]], progress: Progress = no_progress
) -> list[str]:
    """Fill the judge's stores. Returns a line for each cache that it has to do without."""
    notes = []
    for cache in caches:
        resource = resource_of(cache, judge.settings)
        try:
            async for obj in listed(client, resource, cache.kind, progress):
                judge.stores.add(obj)
        except ApiError as error:
            if error.status not in (FORBIDDEN, NOT_FOUND):
                raise
            if error.status == NOT_FOUND:
                why = f"the API server does not serve {resource}"
            else:
                why = f"no permission to list {resource}"
            if not is_optional(cache):
                raise ApiError(error.status, why) from None
            rules = ", ".join(sorted(judge.do_without(cache, why)))
            notes.append(f"{why}; going on without {rules or 'them'}")
    return notes


async def existing(
    client: ApiClient, wanted: Iterable[tuple[Identity, str]], notes: list[str]
) -> dict[Identity, Json]:
    """Those of the objects, each given with its plural, that the cluster has."""
    found = {}
    forbidden = set()
    for subject, plural in dict.fromkeys(wanted):
        resource = Resource(subject.api_version, plural, subject.namespace)
        # No object has any other name, and one could change the meaning of the URL.
        if resource in forbidden or not all(
            map(names.is_dns_subdomain, (subject.name, subject.namespace or "a"))
        ):
            continue
        try:
            obj = await client.request("GET", f"{resource.path}/{subject.name}")
        except ApiError as error:
            if error.status == FORBIDDEN:
                forbidden.add(resource)
                notes.append(f"no permission to get {resource}; taking those among the inputs for new")
            elif error.status != NOT_FOUND:
                raise
        else:
            found[subject] = _whole(obj, subject.api_version, subject.kind)
    return found
