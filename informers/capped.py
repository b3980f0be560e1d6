"""Fetch a page of a list, unless it turns out to be too large to hold."""

from __future__ import annotations

import time
from collections.abc import Mapping

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from informers.client import _ATTEMPTS, ApiClient, _read
from informers.errors import ApiError
from informers.resource import Resource


async def capped_list_page(
    client: ApiClient, resource: Resource, query: Mapping[str, str], max_bytes: float
) -> bytes | None:
    """As `ApiClient.list_page`, but it hangs up and gives None once the page is over `max_bytes`."""
    timings = client.timings
    call = _read("list", resource, query, "PartialObjectMetadataList", timings.answer)

    async def attempt() -> bytes | None:
        if "continue" not in query:
            started = time.monotonic()
            await client._bucket.take("lists")
            client.limiter_seconds += time.monotonic() - started
        chunks, size = [], 0
        async with client._open(call) as stream:
            while chunk := await stream.read(2**20):
                chunks.append(chunk)
                size += len(chunk)
                if size > max_bytes:
                    return None
        return b"".join(chunks)

    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, ApiError) and error.status == 429),
        wait=lambda state: timings.pause(state, timings.longest_pause),
        stop=stop_after_attempt(_ATTEMPTS),
        reraise=True,
    )
    return await retrying(attempt)
