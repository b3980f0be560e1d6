"""A few generated scenes with Volcano's real programs. `make lines` is the long trial."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.explain.generated.scene import SharedCluster
from tests.views.generated import lines, numbers, reshapes

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def cluster():
    with SharedCluster("hierarchy") as shared:
        lines.add_classes(shared)
        yield shared


def played(play, cluster, seeds):
    with ThreadPoolExecutor(len(seeds)) as threads:
        return list(threads.map(partial(play, cluster), seeds))


def test_the_figures_are_the_schedulers(cluster):
    figures = numbers.compared(cluster, range(4))
    assert len(figures) > 20
    assert [each for each in figures if each[1] != each[2]] == []


def test_gangs_start_in_the_order_shown(cluster):
    # Where both the queue and the nodes are full, the order can turn on which of two frees its room first.
    certain = [line for line in played(lines.play, cluster, range(10, 18)) if line.limit != "both"]
    assert certain
    assert [line for line in certain if line.shown != line.started] == []


def test_a_reshape_goes_as_foreseen(cluster):
    found = played(reshapes.play, cluster, range(28, 38))
    assert any(each.named for each in found)
    assert [each for each in found if each.is_wrong] == []
