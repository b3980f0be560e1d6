"""Gives freed memory back to the system, so that a replica shrinks again after a burst or a large request."""

from __future__ import annotations

import asyncio
import ctypes
import gc

from admission.server.endpoints import BodiesInFlight
from admission.server.limits import MAX_SMALL_BODY_BYTES

_INTERVAL_SECONDS = 5


async def give_back_freed_memory(in_flight: BodiesInFlight) -> None:
    """At intervals, collect garbage and trim the C library's heap.

    A closed connection is a reference cycle with large TLS buffers, which Python would collect only much
    later. And glibc would keep what is freed for good.
    """
    # Only glibc has this function.
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    while True:
        await asyncio.sleep(_INTERVAL_SECONDS)
        # Beside a large decoded object, a collection would hold the loop.
        if in_flight.bytes <= MAX_SMALL_BODY_BYTES:
            gc.collect()
        if trim is not None:
            trim(0)
