"""Lists a collection consistently, a page at a time, in bounded memory however its objects vary in size.

The API server pages by count, and doesn't say how large the next objects are. So the count is estimated from
the previous page, and a page that turns out too large is dropped and requested again with a lower count.
"""

import math
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec

from informers.client import ApiClient
from informers.decoding import decode_paced, repaired
from informers.errors import ApiError, PageTooLarge
from informers.resource import Resource
from informers.sharing import LoopShare

# The target size of a page. `pages` also holds no more JSON than this in parsed form, plus one object.
_TARGET_PAGE_BYTES = 512 * 1024
# A larger page is dropped, unless its limit was 1: etcd already bounds the size of a single object.
MAX_PAGE_BYTES = 8 * 2**20
_FIRST_LIMIT = 100
# The status of a page whose list began so long ago that the API server has dropped its snapshot.
EXPIRED = 410
_MAX_FRUITLESS_STARTS = 3

# Turns one object's JSON into the fields that its reader needs.
Decode = Callable[[msgspec.Raw], dict[str, Any]]


class PageSize(NamedTuple):
    """How large the pages of a list should be."""

    max_objects: int
    target_bytes: int


USUAL_PAGES = PageSize(500, _TARGET_PAGE_BYTES)
# For a collection after the API server has timed out on one of its pages.
SMALL_PAGES = PageSize(30, _TARGET_PAGE_BYTES)
# For a collection whose list has expired, which needs fewer round trips to end in time.
LARGE_PAGES = PageSize(10_000, MAX_PAGE_BYTES // 2)


@dataclass(frozen=True)
class Page:
    """A page of parsed objects. `remaining` counts those on later pages, and is None under a selector."""

    items: list[dict[str, Any]]
    resource_version: str
    remaining: int | None


class _ListMetadata(msgspec.Struct, rename="camel"):
    resource_version: str
    next_page: str | None = msgspec.field(default=None, name="continue")
    remaining_item_count: int | None = None


class RawPage(msgspec.Struct):
    """A page whose objects are still JSON, because parsed ones take ten times the memory."""

    items: list[msgspec.Raw] | None
    metadata: _ListMetadata


async def pages(client: ApiClient, resource: Resource, decode: Decode | None = None) -> AsyncIterator[Page]:
    """The pages of a list: at least one, with each object once.

    They are from one snapshot, unless that expires before the last page. The list then starts again, and
    leaves out the objects that it has given already. With `decode`, that parses each object, and may skip
    most of it.
    """
    given: set[tuple[object, object]] = set()
    fruitless_starts = 0
    while True:
        given_before = len(given)
        try:
            async for page in _snapshot_pages(client, resource, decode):
                new = [item for item in page.items if _identity(item) not in given]
                given.update(map(_identity, new))
                yield replace(page, items=new)
            return
        except ApiError as error:
            fruitless_starts += len(given) == given_before
            if error.status != EXPIRED or fruitless_starts >= _MAX_FRUITLESS_STARTS:
                raise


def _identity(item: dict[str, Any]) -> tuple[object, object]:
    metadata = item.get("metadata", {})
    return metadata.get("namespace"), metadata.get("name")


async def _snapshot_pages(
    client: ApiClient, resource: Resource, decode: Decode | None
) -> AsyncIterator[Page]:
    share, source = LoopShare(), f"list {resource.path}"
    async for page in raw_pages(client, resource, share):
        version, unparsed = page.metadata.resource_version, len(page.items or ())
        later = page.metadata.remaining_item_count if page.metadata.next_page else 0
        items: list[dict[str, Any]] = []
        size = 0
        async for raw in share.paced(page.items or ()):
            if size >= _TARGET_PAGE_BYTES:
                yield Page(items, version, None if later is None else later + unparsed)
                items, size = [], 0
            if decode is None:
                items.append(await decode_paced(bytes(raw), source, share))
            else:
                items.append(decode(raw))
            size += len(raw)
            unparsed -= 1
        yield Page(items, version, later)


async def raw_pages(
    client: ApiClient, resource: Resource, share: LoopShare, size: PageSize = USUAL_PAGES
) -> AsyncIterator[RawPage]:
    """The unparsed pages of one snapshot. Raises an ApiError with the status EXPIRED if that expires."""
    # No resourceVersion is sent: "0" would ignore the limit, and could give older data than the caller has
    # seen.
    position: dict[str, str] = {}
    limit = min(_FIRST_LIMIT, size.max_objects)
    while True:
        max_bytes = MAX_PAGE_BYTES if limit > 1 else math.inf
        try:
            content = await client.list_page(resource, {"limit": str(limit), **position}, max_bytes)
        except PageTooLarge:
            limit = max(limit * _TARGET_PAGE_BYTES // MAX_PAGE_BYTES, 1)
            continue
        page = await _decode_page(content, f"list {resource.path}", share)
        yield page
        if not page.metadata.next_page:
            return
        position = {"continue": page.metadata.next_page}
        fitting = len(page.items) * size.target_bytes // len(content) if page.items else _FIRST_LIMIT
        # The limit at most doubles, because the API server builds the whole of a page even if we then drop
        # it.
        limit = max(min(fitting, 2 * limit, size.max_objects), 1)


async def _decode_page(content: bytes, source: str, share: LoopShare) -> RawPage:
    try:
        try:
            return msgspec.json.decode(content, type=RawPage)
        except RecursionError:
            return msgspec.json.decode(await repaired(content, share), type=RawPage)
    except msgspec.ValidationError:
        raise ApiError(0, f"{source}: the answer is not a list") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ApiError(0, f"{source}: the answer is not JSON ({error})") from None
