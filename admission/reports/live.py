"""Reads a real cluster, with lists and gets only."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from admission.cluster import JOBS, NAMESPACES, POD_GROUPS, Cache, Json
from admission.cluster.stores import resource_of
from admission.evaluator import is_optional
from admission.kube import names
from admission.reports import crds
from admission.reports.judge import Judge
from admission.reports.kinds import Identity, is_namespaced
from admission.volcano.schema.description import BUILT_IN_KINDS
from informers.client import ApiClient, ApiError
from informers.listing import pages
from informers.resource import Resource

# Called after each page with the resource's plural, the number of objects read, and their total if known.
Progress = Callable[[str, int, int | None], None]

FORBIDDEN, NOT_FOUND = 403, 404


def no_progress(what: str, done: int, total: int | None) -> None:
    """A progress callback that shows nothing."""


async def listed(client: ApiClient, resource: Resource, kind: str, progress: Progress) -> AsyncIterator[Json]:
    """Every object of the resource, read a page at a time."""
    done = 0
    async for page in pages(client, resource):
        for item in page.items:
            yield _whole(item, resource.api_version, kind)
        done += len(page.items)
        progress(resource.plural, done, None if page.remaining is None else done + page.remaining)


def _whole(item: Json, api_version: str, kind: str) -> Json:
    """An item from the API server with its kind, and without its managedFields."""
    # No rule reads managedFields, and they can be nested without bound.
    item["metadata"].pop("managedFields", None)
    # Items of built-in kinds, and those listed as metadata only, don't name their kind.
    return item | {"apiVersion": api_version, "kind": kind}


async def fill(
    client: ApiClient,
    judge: Judge,
    caches: Iterable[Cache[Any]],
    progress: Progress = no_progress,
    *,
    namespaces: Collection[str] | None = None,
) -> list[str]:
    """Fill the judge's stores, and return a note for each cache that is missing or partial.

    Given `namespaces`, it works with a tenant's rights: where it may not read the whole cluster it reads
    those, and it goes on without Queues. Otherwise it raises `ApiError` if it can't list Queues.
    """
    notes = []
    for cache in dict.fromkeys(caches):
        resource = resource_of(cache, judge.settings)
        try:
            async for obj in listed(client, resource, cache.kind, progress):
                judge.stores.add(obj)
        except ApiError as error:
            if error.status not in (FORBIDDEN, NOT_FOUND):
                raise
            why = f"no permission to list {resource}"
            if error.status == NOT_FOUND:
                why = f"the API server does not serve {resource}"
            elif namespaces and await _fill_as_tenant(client, judge, cache, namespaces, progress):
                if cache in (JOBS, POD_GROUPS):
                    notes.append(
                        f"{why} in all namespaces; a queue's totals count only {', '.join(namespaces)}"
                    )
                continue
            if not is_optional(cache) and (namespaces is None or error.status == NOT_FOUND):
                raise ApiError(error.status, why) from None
            rules = ", ".join(sorted(judge.do_without(cache, why)))
            notes.append(f"{why}; going on without {rules or 'them'}")
    return notes


async def _fill_as_tenant(
    client: ApiClient, judge: Judge, cache: Cache[Any], namespaces: Iterable[str], progress: Progress
) -> bool:
    """Fill a store with what lies in these namespaces. Returns whether all of that could be read."""
    resource = resource_of(cache, judge.settings)
    if cache is not NAMESPACES and (resource.namespace or not is_namespaced(cache.api_version, cache.kind)):
        return False
    try:
        for namespace in namespaces:
            if cache is NAMESPACES:
                # A role in a namespace can allow getting that Namespace, but not listing it.
                obj = await client.request("GET", f"{resource.path}/{namespace}")
                judge.stores.add(_whole(obj, cache.api_version, cache.kind))
            else:
                async for obj in listed(client, replace(resource, namespace=namespace), cache.kind, progress):
                    judge.stores.add(obj)
    except ApiError as error:
        if error.status not in (FORBIDDEN, NOT_FOUND):
            raise
        return False
    return True


async def schemas(client: ApiClient, kinds: Iterable[tuple[str, str]], notes: list[str]) -> crds.Schemas:
    """The schemas of the cluster's CRDs for these kinds. Any user may read them in the OpenAPI documents."""
    found: crds.Schemas = {}
    for api_version in sorted({key[0] for key in kinds if key not in BUILT_IN_KINDS}):
        try:
            found |= crds.in_openapi(await client.request("GET", f"/openapi/v3/apis/{api_version}"))
        except ApiError as error:
            if error.status not in (FORBIDDEN, NOT_FOUND):
                raise
            notes.append(
                f"the API server gives no schema for {api_version}; going on with our own description"
            )
    return found


async def existing(
    client: ApiClient, wanted: Iterable[tuple[Identity, str]], notes: list[str]
) -> dict[Identity, Json]:
    """The stored form of each wanted object that exists. Each is given with its kind's plural."""
    found = {}
    forbidden = set()
    for subject, plural in dict.fromkeys(wanted):
        resource = Resource(subject.api_version, plural, subject.namespace)
        # No stored object has an invalid name, and such a name could change the meaning of the URL.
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
