"""Verdicts while the scheduler's configuration, or Volcano's release, is unknown."""

import pytest

from admission.judge.catalog import WEBHOOKS
from admission.volcano.versions import LATEST, OLDEST
from tests.builders import BUILT_IN, config_map, cpus, group, node, scheduler, stored_queue, tiers
from tests.reviewing import Judge
from tests.rules.collected import collected
from tests.rules.safety_examples import CHILD, IN_ORG

EXAMPLES = [each for each in collected("EXAMPLES") if each.path in WEBHOOKS]
HIERARCHICAL_DRF = {"name": "drf", "enableHierarchy": True}
UNKNOWN = {
    "absent": (),
    "not YAML": (config_map("tiers: ["),),
    "an unknown action": (scheduler("gang", "proportion", actions="enqueue, alocate"),),
    "an empty action": (scheduler("gang", "proportion", actions="enqueue, allocate,"),),
    "conflicting plugins": (scheduler("gang", "proportion", HIERARCHICAL_DRF),),
}


def live(*objects, **settings):
    judge = Judge((*BUILT_IN, *objects), **settings)
    judge.stores.cluster.is_live = True
    return judge


@pytest.mark.parametrize("stored", UNKNOWN.values(), ids=UNKNOWN)
def test_without_the_schedulers_configuration_halts_are_refused_and_nothing_is_predicted(stored):
    small = stored_queue("small", capability={"cpu": 1})
    assert not live(*stored, small, node(cpu=2))("/jobs/validate", cpus(8, queue="small")).warnings
    parent = live(*stored, stored_queue("org"), stored_queue("team", parent="org"))
    (refusal,) = parent("/podgroups/validate", group(queue="org")).refusals
    assert "this assumes the worst" in refusal
    assert not live(*stored, stored_queue("org"), IN_ORG)("/queues/validate", CHILD).allowed


@pytest.mark.parametrize(
    ("actions", "release", "is_known"),
    [
        ("allocate, typo", (1, 11), False),
        ("allocate, typo", (1, 12), True),
        ("allocate, typo", (1, 13), True),
        ("allocate, gangpreempt", (1, 14), False),
        ("allocate, gangpreempt", (1, 15), True),
    ],
)
def test_an_action_is_judged_as_the_release_does(actions, release, is_known):
    cluster = live(scheduler("gang", actions=actions), volcano_version=release).stores.cluster
    assert cluster.scheduler.config.is_known is is_known


def test_drf_with_its_hierarchy_may_stand_in_another_tier_than_proportion():
    assert live(
        config_map(tiers([HIERARCHICAL_DRF], ["proportion"]))
    ).stores.cluster.scheduler.config.is_known


def test_on_an_unknown_release_only_what_every_release_refuses_is_refused():
    releases = [(1, minor) for minor in range(OLDEST[1], LATEST[1] + 1)]
    refused = 0
    for example in EXAMPLES:
        request = (example.path, example.obj, example.old, example.user)
        settings = {key: value for key, value in example.settings.items() if not key.startswith("volcano")}
        if not Judge(example.objects, **settings, volcano_source="unknown")(*request).allowed:
            refused += 1
            for release in releases:
                assert not Judge(example.objects, **settings, volcano_version=release)(*request).allowed, (
                    example
                )
    assert refused > 100


@pytest.mark.parametrize("minor", range(OLDEST[1], LATEST[1] + 1))
def test_no_kind_is_watched_that_the_release_lacks(minor):
    """Its cache would be unavailable for ever, which is an alert."""
    judge = Judge(volcano_version=(1, minor), stamps_submitter=True, dispatcher=True)
    assert [cache.kind.plural for cache in judge.evaluator.caches() if cache.kind.since > (1, minor)] == []
