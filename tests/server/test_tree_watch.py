"""A broken tree of Queues is reported with its repair, and the repair works."""

import json
import re

import pytest

from admission.rules.queue.stored_tree import REPAIRS
from admission.server.upkeep.tree_watch import TreeWatch
from admission.settings import Mode
from tests.builders import BUILT_IN, WITH_HIERARCHY, group, stored_queue, with_spec
from tests.reviewing import Judge


def deserving(name, cpu, **spec):
    return stored_queue(name, deserved={"cpu": cpu}, **spec)


# A kind of fault -> the objects that have it, and a change that follows its repair if that is no command.
BROKEN = {
    "cycle": (
        [stored_queue("a", parent="b"), stored_queue("b", parent="a"), stored_queue("c", parent="b")],
        None,
    ),
    "orphan": ([stored_queue("a", parent="gone"), stored_queue("b", parent="a")], None),
    "sums": (
        [deserving("p", 4), deserving("a", 3, parent="p"), deserving("b", 3, parent="p")],
        deserving("p", 6),
    ),
    "capability": (
        [
            stored_queue("p", capability={"cpu": 4}),
            stored_queue("m", parent="p"),
            stored_queue("a", parent="m", capability={"cpu": 5}),
        ],
        stored_queue("p", capability={"cpu": 5}),
    ),
    "work-in-parent": (
        [stored_queue("p"), stored_queue("a", parent="p"), group(queue="p")],
        group(queue="a"),
    ),
}


def watching(*objects, **settings):
    judge, events = Judge((*BUILT_IN, WITH_HIERARCHY, *objects), **settings), []
    return judge, TreeWatch(judge.stores.cluster, lambda *caches: True, events.append), events


def faults(watch):
    return {kind: count for (kind, _), count in watch.counts().items() if count}


@pytest.mark.parametrize("kind", REPAIRS)
def test_a_fault_that_lasts_is_reported_until_its_repair_is_made(kind):
    objects, repaired = BROKEN[kind]
    judge, watch, events = watching(*objects)
    watch.look(0)
    assert (faults(watch), events) == ({}, [])
    watch.look(1)
    watch.look(2)
    (event,) = events
    assert (faults(watch), event.reason, event.kind) == ({kind: 1}, "QueueTreeBroken", "Queue")
    watch.look(700)
    assert events == [event, event]

    if repaired is None:
        name, patch = re.search(r"kubectl patch queue (\S+) --type=merge -p '(.*)'", event.message).groups()
        repaired = with_spec(stored_queue(name), **json.loads(patch)["spec"])
    old = next(obj for obj in objects if obj["metadata"]["name"] == repaired["metadata"]["name"])
    assert judge(f"/{old['kind'].lower()}s/validate", repaired, old).allowed
    judge.stores.add(repaired)
    watch.look(701)
    assert faults(watch) == {}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("sums", {"rule_overrides": {"queue-children-sums": Mode.WARN}}),
        ("orphan", {"volcano_version": (1, 10)}),
        ("work-in-parent", {"volcano_version": (1, 10)}),
    ],
)
def test_what_the_rules_in_force_admit_is_no_fault(kind, settings):
    _, watch, events = watching(*BROKEN[kind][0], **settings)
    watch.look(0)
    watch.look(1)
    assert (faults(watch), events) == ({}, [])
