import asyncio
import gc
import weakref

from admission.server import memory
from admission.server.endpoints import BodiesInFlight


class Cycle:
    def __init__(self):
        self.itself = self


async def test_garbage_is_collected_but_not_beside_a_large_body(monkeypatch):
    monkeypatch.setattr(memory, "_INTERVAL_SECONDS", 0)
    in_flight = BodiesInFlight()
    task = asyncio.create_task(memory.give_back_freed_memory(in_flight))
    gc.disable()
    try:
        garbage = weakref.ref(Cycle())
        for in_flight.bytes, is_kept in ((2**20, True), (0, False)):
            for _ in range(3):
                await asyncio.sleep(0)
            assert (garbage() is not None) == is_kept
    finally:
        gc.enable()
        task.cancel()
