"""A consistent list of a collection, a page at a time."""

from __future__ import annotations

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from informers.client import ApiClient
from informers.decoding import decode
from informers.errors import ApiError
from informers.resource import Resource

# Parsing a page holds the event loop, so pages are sized in bytes, going by the page before.
_PAGE_BYTES = 512 * 1024
_FIRST_LIMIT = 100
_LARGEST_LIMIT = 500


@dataclass(frozen=True)
class Page:
    """`remaining` counts the objects on later pages. The API server does not tell it under a selector."""

    items: list[dict[str, Any]]
    resource_version: str
    remaining: int | None


async def pages(client: ApiClient, resource: Resource) -> AsyncIterator[Page]:
    """At least one page, all of one snapshot. If that expires on the way, ApiError has status 410."""
    # No resourceVersion: "0" would ignore the limit, and could be older than what the caller has seen.
    query = {"limit": str(_FIRST_LIMIT)}
    while query:
        page, query = await _page(client, resource, query)
        yield page
        del page


async def _page(client: ApiClient, resource: Resource, query: dict[str, str]) -> tuple[Page, dict[str, str]]:
    """A page, and the query for the next one if there is one."""
    content = await client.list_page(resource, query)
    match decode(content, f"list {resource.path}"):
        case {"items": list() | None as items, "metadata": {"resourceVersion": str(version)} as metadata}:
            items = items or []
        case _:
            raise ApiError(0, f"list {resource.path}: the answer is not a list")
    if not (token := metadata.get("continue")):
        return Page(items, version, 0), {}
    fitting = len(items) * _PAGE_BYTES // len(content) if items else _FIRST_LIMIT
    following = {"limit": str(min(max(fitting, 1), _LARGEST_LIMIT)), "continue": token}
    return Page(items, version, metadata.get("remainingItemCount")), following
