"""What changes by release. Only 1.8 and 1.15 can be run, so the releases between are held here."""

import pytest

from admission.judge.catalog import RULES
from admission.volcano import versions
from loadtests.objects import queue
from tests.cases import loader
from tests.reviewing import Judge

MINORS = range(versions.OLDEST[1], versions.LATEST[1] + 1)
CASES = {case.name: case for case in loader.CASES}

# A case -> the minor releases that refuse it.
REFUSED_ON = {
    "job: hcclrank": range(8, 12),
    "job: ray": range(8, 13),
    "job: mpi without a worker": range(8, 15),
    "job: PodPending": range(8, 11),
    "job: RestartPod": range(8, 11),
    "job: RestartPartition": range(8, 14),
    "job: unlimited task retries": range(14, 16),
    "job: root queue": range(11, 16),
    "job: queue with children": range(11, 16),
    "podgroup: closed queue": range(12, 16),
    "pod: in a missing group": range(8, 12),
    "pod: for a closed queue": range(8, 12),
    "pod: bad budget in a group": range(12, 16),
    "jobflow: a missing target": range(12, 16),
    "queue: under a missing parent": range(11, 16),
    "queue: under a leaf with pods": range(11, 16),
    "queue: deserved above capability": range(13, 16),
    "queue: negative capability": range(14, 16),
    "queue: half a GPU": range(14, 16),
    "queue: deserved that overfills its parent": range(14, 16),
    "queue: capability above its parent's": range(14, 16),
    "queue: capability above its grandparent's": range(15, 16),
    "queue: under a missing ancestor": range(15, 16),
    "queue: at depth 6": range(15, 16),
    "queue update: resources of an orphan": (),
    "queue update: capability below a descendant's": range(15, 16),
    "queue update: root's capability": range(15, 16),
    "queue update: a move under its child": range(11, 16),
    "queue delete: root": range(11, 16),
    "queue delete: with children": range(11, 16),
}


def judged(case, minor):
    return Judge(case.scene.objects, volcano_version=(1, minor))(*case.ask)


@pytest.mark.parametrize("name", REFUSED_ON)
def test_a_case_is_refused_only_on_its_releases(name):
    assert [minor for minor in MINORS if not judged(CASES[name], minor).allowed] == list(REFUSED_ON[name])


def test_an_explicit_default_queue_follows_the_namespace_from_1_12():
    case = CASES["podgroup defaults: default in an annotated namespace"]
    assert [judged(case, minor).obj["spec"]["queue"] for minor in (11, 12)] == ["default", "research"]


@pytest.mark.parametrize("minor", MINORS)
def test_an_unreadable_amount_is_refused_on_every_release(minor):
    judge = Judge(volcano_version=(1, minor))
    assert not judge("/queues/validate", queue("new", capability={"cpu": "1e1.5"})).allowed


def test_each_rule_lists_its_older_modes_in_order():
    for rule in (rule for rule in RULES.values() if rule.until):
        releases = list(rule.until)
        assert releases == sorted(set(releases))
        assert versions.OLDEST <= releases[0] <= releases[-1] < versions.LATEST
        assert all(mode in rule.allowed_modes for mode in rule.until.values())
