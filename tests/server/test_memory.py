import gc
import weakref

from admission.server import memory
from admission.server.endpoints import BodiesInFlight


class Cycle:
    def __init__(self):
        self.itself = self


def test_garbage_is_collected_but_not_beside_a_large_body():
    in_flight = BodiesInFlight()
    gc.disable()
    try:
        garbage = weakref.ref(Cycle())
        for in_flight.bytes, is_kept in ((2**20, True), (0, False)):
            memory.give_back_freed_memory(in_flight)
            assert (garbage() is not None) == is_kept
    finally:
        gc.enable()
