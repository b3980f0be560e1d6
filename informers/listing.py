"""A consistent list of a collection, a page at a time, in memory that does not depend on the objects' order.

The API server pages by count, and nothing tells the size of the objects to come. So the count is estimated
from the page before, and a page that turns out too large is dropped and asked for again with a smaller one.
"""

from __future__ import annotations

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import msgspec

from informers.client import ApiClient
from informers.decoding import decode_paced, repaired
from informers.errors import ApiError, PageTooLarge
from informers.resource import Resource
from informers.sharing import LoopShare

# The size that pages aim for, and the most JSON that `pages` holds parsed, beyond one object.
_PAGE_BYTES = 512 * 1024
# A larger page is dropped, unless it was asked to hold a single object. etcd limits the size of that.
MAX_PAGE_BYTES = 8 * 2**20
_FIRST_LIMIT = 100
MAX_LIMIT = 500
# For a collection of which the API server could not build a page in time.
CAUTIOUS_LIMIT = 30


@dataclass(frozen=True)
class Page:
    """Parsed objects. `remaining` counts those on later pages; it is unknown under a selector."""

    items: list[dict[str, Any]]
    resource_version: str
    remaining: int | None


class _ListMetadata(msgspec.Struct, rename="camel"):
    resource_version: str
    next_page: str | None = msgspec.field(default=None, name="continue")
    remaining_item_count: int | None = None


class RawPage(msgspec.Struct):
    """A page as the API server sent it. Its objects are still JSON, since parsed ones take ten times more."""

    items: list[msgspec.Raw] | None
    metadata: _ListMetadata


async def pages(client: ApiClient, resource: Resource) -> AsyncIterator[Page]:
    """At least one page, all of one snapshot. If that expires on the way, ApiError has status 410."""
    share, source = LoopShare(), f"list {resource.path}"
    async for page in raw_pages(client, resource, share):
        version, unparsed = page.metadata.resource_version, len(page.items or ())
        later = page.metadata.remaining_item_count if page.metadata.next_page else 0
        items: list[dict[str, Any]] = []
        size = 0
        async for raw in share.paced(page.items or ()):
            if size >= _PAGE_BYTES:
                yield Page(items, version, None if later is None else later + unparsed)
                items, size = [], 0
            items.append(await decode_paced(bytes(raw), source, share))
            size += len(raw)
            unparsed -= 1
        yield Page(items, version, later)


async def raw_pages(
    client: ApiClient, resource: Resource, share: LoopShare, max_limit: int = MAX_LIMIT
) -> AsyncIterator[RawPage]:
    """The same list as `pages` gives, for a caller that parses one object at a time."""
    # No resourceVersion: "0" would ignore the limit, and could be older than what the caller has seen.
    position: dict[str, str] = {}
    limit = min(_FIRST_LIMIT, max_limit)
    while True:
        max_bytes = MAX_PAGE_BYTES if limit > 1 else math.inf
        try:
            content = await client.list_page(resource, {"limit": str(limit), **position}, max_bytes)
        except PageTooLarge:
            limit = max(limit * _PAGE_BYTES // MAX_PAGE_BYTES, 1)
            continue
        page = await _split(content, f"list {resource.path}", share)
        yield page
        if not page.metadata.next_page:
            return
        position = {"continue": page.metadata.next_page}
        fitting = len(page.items) * _PAGE_BYTES // len(content) if page.items else _FIRST_LIMIT
        # The API server builds all of a page that we drop, so a few small objects don't earn a large one.
        limit = max(min(fitting, 2 * limit, max_limit), 1)


async def _split(content: bytes, source: str, share: LoopShare) -> RawPage:
    try:
        try:
            return msgspec.json.decode(content, type=RawPage)
        except RecursionError:
            return msgspec.json.decode(await repaired(content, share), type=RawPage)
    except msgspec.ValidationError:
        raise ApiError(0, f"{source}: the answer is not a list") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ApiError(0, f"{source}: the answer is not JSON ({error})") from None
