"""How the work for one Queue's review grows with the tree. It is counted in function calls, not timed."""

import cProfile
import pstats

import pytest

from admission.settings import NamesShown
from loadtests.objects import queue
from tests.builders import WITH_HIERARCHY, group, stored_queue
from tests.reviewing import Judge
from tests.rules.capacity.placement import guaranteed, machine, stored_guarantee

QUEUES = "/queues/validate"


def calls(cluster, obj, old=None):
    judge, profile = Judge(cluster, names_shown=NamesShown.NONE), cProfile.Profile()
    judge(QUEUES, obj, old)
    profile.runcall(judge, QUEUES, obj, old)
    return pstats.Stats(profile).total_calls


def siblings_that_fill_the_nodes(count):
    cluster = [machine(cpu=count + 1), *(stored_guarantee(f"q{n}", cpu=1) for n in range(count))]
    return [*cluster, *(stored_queue(f"idle{n}") for n in range(count))], guaranteed("last", cpu=1)


def resizing_the_top_of_a_chain(count):
    chain = [stored_queue(f"q{n + 1}", parent=f"q{n}", capability={"cpu": 4}) for n in range(count)]
    return chain, queue("q0", capability={"cpu": 4}), queue("q0", capability={"cpu": 5})


def end_of_a_guaranteed_chain(count):
    chain = [stored_guarantee(f"q{n}", f"q{n - 1}" if n else "root", cpu=1) for n in range(count)]
    last = queue("last", parent=f"q{count - 1}", guarantee={"resource": {"cpu": 1}})
    return [machine(cpu=8), WITH_HIERARCHY, *chain], last


def below_a_loop(count):
    loop = [stored_queue(f"q{n}", parent=f"q{(n + 1) % count}") for n in range(count)]
    return loop, queue("new", parent="q0")


@pytest.mark.parametrize("scene", [siblings_that_fill_the_nodes, resizing_the_top_of_a_chain])
def test_a_review_that_needs_only_a_part_of_the_tree_costs_the_same_in_a_larger_one(scene):
    assert calls(*scene(200)) <= 1.1 * calls(*scene(20))


@pytest.mark.parametrize("scene", [end_of_a_guaranteed_chain, below_a_loop])
def test_a_review_grows_no_faster_than_the_depth_of_the_tree(scene):
    assert calls(*scene(200)) <= 10 * calls(*scene(20))


def test_among_many_idle_queues_the_one_with_work_is_named_as_starved():
    cluster, last = siblings_that_fill_the_nodes(20)
    (refusal,) = Judge([*cluster, group(queue="idle7")])(QUEUES, last).refusals
    assert 'would leave queue "idle7" none' in refusal
