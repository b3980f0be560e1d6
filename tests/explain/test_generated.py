"""Each planted cause once, with Volcano's real programs. `make explained` is the long trial."""

import pytest

from tests.explain.generated import trial, warned
from tests.explain.generated.plants import PLANTS
from tests.explain.generated.scene import SharedCluster

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def cluster():
    with SharedCluster("proportion") as shared:
        yield shared


def test_each_cause_is_named_and_its_way_out_starts_the_work(cluster):
    outcomes = list(trial.outcomes(cluster, range(len(PLANTS) * 10 // 9 + 1)))
    assert {outcome.planted[0] for outcome in outcomes if outcome.planted} == set(PLANTS)
    assert [str(each) for each in outcomes if each.fault or (each.planted and not each.is_named)] == []


def test_work_that_runs_was_not_warned_that_it_would_not(cluster):
    fates = list(warned.fates(cluster, range(1000, 1032)))
    assert {fate.ran for fate in fates} == {True, False}
    assert [fate for fate in fates if fate.is_false] == []
