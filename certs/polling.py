"""The one poller of files. It compares contents, so it sees a change however a file was replaced.

That may be in place, by a rename, or by the swap of symbolic links with which the kubelet updates a volume.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

T = TypeVar("T")


async def poll(read: Callable[[], T], interval: float, *, settled: bool = True) -> AsyncIterator[T]:
    """What `read` gives at each interval. It runs on a thread, since a volume can hang.

    If `settled`, a result counts only when two reads in a row agree. An editor empties a file before it
    writes it, and several files can change between the reads of one poll.
    """
    previous: object = None
    while True:
        await asyncio.sleep(interval)
        found = await asyncio.to_thread(read)
        if found == previous or not settled:
            yield found
        previous = found
