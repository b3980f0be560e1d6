"""The view, which works a gang out again only when it has to, agrees with one that is built afresh."""

import random
from operator import attrgetter

import pytest

from admission.kube.quantity import UNIT
from admission.settings import RootCapacity
from tests.builders import UID, job_of, limit_range, own_group, quota, stored, stored_queue, workers
from tests.builders import group as pod_group
from tests.scale_up.support import QUEUE, SCHEDULABLE, UNSCHEDULABLE, World, member, opted_in

SETTINGS = {"root_capacity": RootCapacity(figures={"cpu": 99 * UNIT})}
FIXED = {"uid": UID, "creationTimestamp": "2026-01-01T00:00:00Z"}


def some_object(dice):
    """One of a few objects, in one of its states."""
    queue, phase = dice.choice([QUEUE, "default"]), dice.choice(["Pending", "Pending", "Inqueue", "Running"])
    task = workers(dice.randint(2, 3), serviceAccountName="trainer")
    job = stored(job_of(task, queue=QUEUE), dice.choice(["Pending", "Pending", "Running", "Aborted"]))
    group = dice.choice([own_group(job), pod_group()]) | {"status": {"phase": phase}}
    group["spec"] = {"queue": queue, "minMember": dice.randint(1, 3), "minResources": {"cpu": 4}}
    state = dice.choice([{"nodeName": "a"}, {"reason": SCHEDULABLE}, {"reason": UNSCHEDULABLE}, {}])
    obj = dice.choice(
        [
            *[job, group, member(group, dice.randint(0, 2), **state)] * 3,
            dice.choice([opted_in(), opted_in(), stored_queue(QUEUE)]),
            stored_queue("child", parent=dice.choice([QUEUE, "root", "root"])),
            limit_range(defaultRequest={"cpu": dice.randint(1, 2)}),
            quota({"cpu": dice.choice([1, 99])}),
            {
                "apiVersion": "v1",
                "kind": "ServiceAccount",
                "metadata": {"name": "trainer", "namespace": "default"},
            },
        ]
    )
    return obj | {"metadata": obj["metadata"] | FIXED}


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_it_is_the_view_that_a_restart_would_have(seed):
    dice, world, current = random.Random(seed), World(**SETTINGS), {}
    figures, asked = attrgetter("view.gangs", "view.usage.held", "view.usage.waiting"), 0
    for _ in range(300):
        obj = some_object(dice)
        key = obj["kind"], obj["metadata"]["name"]
        if dice.random() < 0.2 and key != ("Queue", QUEUE):
            world.remove(obj)
            current.pop(key, None)
        else:
            current[key] = world.put(obj)
        assert figures(world.step()) == figures(World(*current.values(), **SETTINGS).step())
        asked += bool(world.asks)
    assert asked
