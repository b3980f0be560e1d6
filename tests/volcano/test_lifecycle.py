"""Volcano's own programs go about their work, and we refuse none of it."""

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.volcano.harness import NEW, OLD, Volcano


@pytest.mark.parametrize("version", [NEW, OLD])
def test_a_job_is_scheduled(version):
    with Volcano(version) as volcano:
        volcano.add_node()
        job = volcano.create(objects.job())
        assert wait_for(lambda: volcano.scheduled(job), "a pod on a node", 20)
        assert volcano.writes()
        assert volcano.refusals() == []
