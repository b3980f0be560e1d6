import asyncio

import pytest

from admission.server.loop_lag import LoopLag
from tests.informers.support import running


@pytest.mark.virtual_clock
async def test_a_stall_shows_until_the_window_has_passed():
    loop, stalled = asyncio.get_running_loop(), 0
    lag = LoopLag(window=60, clock=lambda: loop.time() + stalled)
    async with running(lag.run()):
        await asyncio.sleep(1)
        assert lag.worst() == pytest.approx(0)
        stalled = 0.5
        await asyncio.sleep(59)
        assert lag.worst() == pytest.approx(0.5)
        await asyncio.sleep(2)
        assert lag.worst() == pytest.approx(0)
