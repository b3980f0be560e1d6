import asyncio
import time

from admission.server.loop_lag import LoopLag
from tests.informers.support import running, until


async def test_a_stall_shows_until_the_window_has_passed():
    lag = LoopLag(window=0.5)
    async with running(lag.run()):
        await asyncio.sleep(0)
        assert lag.worst() == 0
        time.sleep(0.5)
        await until(lambda: lag.worst() > 0.39)
        await until(lambda: lag.worst() < 0.39)
