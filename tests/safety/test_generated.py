"""A short run of generated writes against Volcano's real programs. `make safety` is the long one."""

import pytest

from tests.safety.trial import Harm, Trial
from tests.safety.without_fix import FIXES, command_without
from tests.with_volcano.running import CONFIGURATIONS, RunningCluster

pytestmark = pytest.mark.peers


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_no_admitted_write_stops_a_bystander_or_ends_a_running_job(configuration):
    with RunningCluster(configuration) as cluster:
        trial = Trial(cluster, f"short {configuration}")
        trial.run(48)
    assert min(trial.outcomes["admitted"], trial.outcomes["refused"], trial.restarts) > 0


def test_the_writes_find_a_protection_that_is_taken_out():
    fix = "fatal-updates"
    with (
        RunningCluster(FIXES[fix][0], program=command_without(fix)) as cluster,
        pytest.raises(Harm, match="Terminat"),
    ):
        Trial(cluster, "short").run(400)
