"""Inputs built to be slow must end, and with the right verdict. `loadtests.bench.limits` times them."""

import pytest

from loadtests import costly
from tests.builders import stored_queue
from tests.server.test_handler import Scene

pytestmark = pytest.mark.slow

# Large enough that quadratic work would run past the scene's time-out, and small enough to be quick.
SCALE = 0.15


@pytest.mark.parametrize("name", costly.CASES)
async def test_it_ends_with_the_right_verdict(name):
    case, scene = costly.CASES[name], Scene(wait=0)
    scene.stores.add(stored_queue("default", capability={"cpu": "1P"}))
    assert (await scene.post(case.path, case.create(SCALE)))["allowed"] is case.admitted
    assert "allowed" in await scene.post(case.path, case.update(SCALE / 10))
