import asyncio
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from informers.limiter import TokenBucket


@given(st.floats(0.1, 100), st.integers(1, 5), st.lists(st.just(0) | st.floats(0, 3), max_size=30))
def test_each_call_goes_as_early_as_the_rate_allows(qps, burst, gaps):
    now, granted = 0, []
    bucket = TokenBucket(qps, burst, lambda: now)
    for gap in gaps:
        now += gap
        # Any n calls in a row must span (n - burst) / qps.
        bounds = [at + (len(granted) - index + 1 - burst) / qps for index, at in enumerate(granted)]
        granted.append(now + bucket.reserve())
        assert granted[-1] == pytest.approx(max([now, *bounds]), abs=1e-6)
    assert all(earlier <= later + 1e-6 for earlier, later in combinations(granted, 2))


@pytest.mark.parametrize(("qps", "burst", "delay"), [(-1, 1, 0), (0, 0, 0.2), (1, 0, 1), (1, -5, 10)])
def test_the_eleventh_call_under_unusual_settings(qps, burst, delay):
    bucket = TokenBucket(qps, burst, lambda: 0)
    assert [bucket.reserve() for _ in range(11)][-1] == delay


@pytest.mark.virtual_clock
async def test_calls_that_wait_for_a_spare_token_go_last_and_leave_a_fifth_of_the_burst():
    now, order = 0, []
    bucket = TokenBucket(1000, 10, lambda: now)

    async def yielding():
        while True:
            await bucket.wait_for_spare()
            await bucket.take("requests")
            order.append("yielding")

    task = asyncio.create_task(yielding())
    await asyncio.sleep(0.01)
    assert order == ["yielding"] * 8
    assert [bucket.reserve() for _ in range(3)] == [0, 0, 0.001]
    now = 0.0035
    await asyncio.sleep(0.02)
    assert len(order) == 8
    now = 0.0045
    await asyncio.sleep(0.02)
    assert len(order) == 9
    task.cancel()
