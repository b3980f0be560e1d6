"""A write that could race with one that was just admitted waits for the watch, and goes by what is stored."""

import asyncio

import pytest

from admission.server.recent_writes import RecentWrites
from loadtests.objects import queue
from tests.builders import WITH_HIERARCHY, cpus, group, stored, stored_queue
from tests.server.test_handler import FOREVER, Scene

pytestmark = pytest.mark.virtual_clock

QUEUES = "/queues/validate"


def version(obj, generation):
    return obj | {"metadata": obj["metadata"] | {"uid": obj["metadata"]["name"], "generation": generation}}


def deserving(name, cpu, **spec):
    return stored_queue(name, deserved={"cpu": cpu}, **spec)


A, B, PARENT = (version(each, 1) for each in (stored_queue("a"), stored_queue("b"), deserving("parent", 4)))
CHILD_OF_A = version(queue("child", parent="a"), 1)
# Each write is a path, the object and the old one. Either write of a pair is valid alone.
PAIRS = {
    "cycle": (
        (QUEUES, version(queue("a", parent="b"), 2), A),
        (QUEUES, version(queue("b", parent="a"), 2), B),
    ),
    "orphan": ((QUEUES, CHILD_OF_A, None), (QUEUES, None, A)),
    "sum": tuple((QUEUES, version(deserving(name, 3, parent="parent"), 1), None) for name in "xy"),
    "shrink": (
        (QUEUES, version(deserving("x", 3, parent="parent"), 1), None),
        (QUEUES, version(deserving("parent", 2), 2), PARENT),
    ),
    "group in a parent": ((QUEUES, CHILD_OF_A, None), ("/podgroups/validate", group(queue="a"), None)),
    "Job in no queue": ((QUEUES, None, A), ("/jobs/validate", stored(cpus(1, queue="a")), None)),
}
BOTH_ORDERS = pytest.mark.parametrize(
    ("first", "second"),
    [pytest.param(*pair[::step], id=f"{name} {step}") for name, pair in PAIRS.items() for step in (1, -1)],
)


class Clock:
    def __init__(self):
        self.now = 0

    def __call__(self):
        return self.now


@pytest.fixture
def scene():
    scene = Scene(wait=0, cluster=(stored_queue("root"), A, B, PARENT, WITH_HIERARCHY))
    scene.clock = Clock()
    scene.recent = RecentWrites(FOREVER, scene.changes.wait, scene.clock)
    return scene


async def held(scene, write):
    answer = asyncio.create_task(scene.ask(*write))
    await asyncio.sleep(0.01)
    assert not answer.done()
    return answer


@BOTH_ORDERS
async def test_the_second_write_is_refused_once_the_first_is_stored(scene, first, second):
    assert (await scene.ask(*first))["allowed"]
    answer = await held(scene, second)
    if first[1] is None:
        scene.stores.cluster.queues.remove(first[2]["metadata"]["name"])
    else:
        scene.stores.add(first[1])
    scene.changes.notify()
    assert not (await answer)["allowed"]


@BOTH_ORDERS
async def test_a_write_that_is_never_stored_only_delays_the_second(scene, first, second):
    await scene.ask(*first)
    answer = await held(scene, second)
    scene.clock.now += 6
    scene.changes.notify()
    assert (await answer)["allowed"]


@BOTH_ORDERS
async def test_a_dry_run_is_not_remembered(scene, first, second):
    await scene.ask(*first, dry_run=True)
    assert (await scene.ask(*second))["allowed"]
    assert scene.recent.held == 0


async def test_writes_that_cant_clash_dont_wait(scene):
    writes = [(QUEUES, version(queue(f"q{n}"), 1), None) for n in range(3)]
    writes += [("/jobs/validate", stored(cpus(1, name=name, queue="b")), None) for name in "jk"]
    # The API server repeats a review when its first try meets a newer object.
    writes += [(QUEUES, CHILD_OF_A, None)] * 2
    assert [(await scene.ask(*write))["allowed"] for write in writes] == [True] * len(writes)
    assert scene.recent.held == 0
