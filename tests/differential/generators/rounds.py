"""Scenes, and the requests to make in each."""

from loadtests.sandbox.peers import PATHS_OF
from tests.cases.model import NEW, Scene
from tests.differential.generators import jobs, other_kinds, pods, queues
from tests.differential.generators.dice import Dice

# A path -> its generator and its share of the requests.
_GENERATORS = {
    "/jobs/mutate": (jobs.mutate, 3),
    "/jobs/validate": (jobs.validate, 10),
    "/podgroups/mutate": (pods.mutate_group, 1),
    "/podgroups/validate": (pods.validate_group, 2),
    "/queues/mutate": (queues.mutate, 1),
    "/queues/validate": (queues.validate, 10),
    "/pods/mutate": (pods.mutate_pod, 3),
    "/pods/validate": (pods.validate_pod, 2),
    "/cronjobs/validate": (other_kinds.cron_job, 3),
    "/jobflows/validate": (other_kinds.job_flow, 2),
    "/hypernodes/validate": (other_kinds.hyper_node, 3),
}
_REQUESTS_IN_A_SCENE = 250
# New flags restart both servers, which takes as long as a few hundred requests.
_SCENES_WITH_THE_SAME_FLAGS = 8


def _settings(dice, version):
    settings = {"scheduler_names": dice.pick(("volcano",), ("second", "volcano"))}
    if version == NEW:
        settings["max_queue_depth"] = dice.pick(2, 3, 5, 8)
        for switch in ("root_queue_protection", "queue_allocated_pods_check", "queue_allocation_gate"):
            settings[switch] = dice.chance(0.6)
    return settings


def rounds(seed, version, count):
    """Pairs of a scene and its requests, `count` requests in all."""
    dice = Dice(f"{seed} {version}")
    makers, shares = zip(*(_GENERATORS[path] for path in PATHS_OF[version]), strict=True)
    for number, done in enumerate(range(0, count, _REQUESTS_IN_A_SCENE)):
        if number % _SCENES_WITH_THE_SAME_FLAGS == 0:
            settings = _settings(dice, version) if number else {}
            groups = pods.resource_groups(dice) if not number or dice.chance(0.85) else None
        tree = queues.tree(dice, version)
        others = pods.surroundings(dice, [queue["metadata"]["name"] for queue in tree])
        scene = Scene((*tree, *others), settings, groups)
        chosen = dice.choices(makers, shares, k=min(_REQUESTS_IN_A_SCENE, count - done))
        yield scene, [make(dice, scene, version) for make in chosen]
