"""Gives freed memory back to the system, so that a replica shrinks again after a burst or a large request."""

import ctypes
import gc

from admission.process.http.limits import MAX_SMALL_BODY_BYTES
from admission.server.endpoints import BodiesInFlight

# Only glibc has this function.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def give_back_freed_memory(in_flight: BodiesInFlight) -> None:
    """Collect garbage, and trim the C library's heap.

    A closed connection is a reference cycle with large TLS buffers, which Python would collect only much
    later. And glibc would keep what is freed for good.
    """
    # Beside a large decoded object, a collection would hold the loop.
    if in_flight.bytes <= MAX_SMALL_BODY_BYTES:
        gc.collect()
    if _trim is not None:
        _trim(0)
