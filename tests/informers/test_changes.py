import asyncio

from informers.changes import Changes


async def test_an_earlier_change_does_not_count():
    changes = Changes()
    changes.notify()
    assert not await changes.wait(0.01)
    assert not await changes.wait(-1)


async def test_a_change_wakes_every_waiter_that_is_left():
    changes = Changes()
    cancelled, *waiters = [asyncio.create_task(changes.wait(30)) for _ in range(3)]
    assert not await changes.wait(0.01)
    cancelled.cancel()
    changes.notify()
    assert await asyncio.gather(*waiters) == [True, True]
