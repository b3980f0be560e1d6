"""Pairs of Queue writes that are sent together to a real API server."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from loadtests.objects import queue
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import wait_for
from tests.production.support import Server

pytestmark = pytest.mark.api_server

PAIRS = 100


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def move(api, name, parent):
    return partial(api.patch, queue(name), {"spec": {"parent": parent}})


def clashing_writes(api, number):
    """Two writes of which only one may be stored: a cycle, an orphan, or too much for a parent."""
    a, b, x, y = (f"{letter}{number}" for letter in "abxy")
    api.create(queue(a, deserved={"cpu": 4})).checked()
    child = partial(queue, parent=a, deserved={"cpu": 3})
    if number % 4 == 0:
        api.create(queue(b)).checked()
        api.create(queue(x)).checked()
        return move(api, x, b), move(api, b, x)
    first = partial(api.create, child(x))
    if number % 4 == 1:
        return first, partial(api.delete, queue(a))
    if number % 4 == 2:
        return first, partial(api.create, child(y))
    return first, partial(api.patch, queue(a), {"spec": {"deserved": {"cpu": 2}}})


def test_one_replica_admits_exactly_one_write_of_each_pair(sandbox):
    def race(number):
        with ThreadPoolExecutor(2) as pool:
            return sum(
                answer.ok for answer in pool.map(lambda send: send(), clashing_writes(sandbox.api, number))
            )

    with sandbox.serving(), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(race, range(PAIRS))) == [1] * PAIRS


def test_a_tree_that_two_replicas_broke_raises_an_event_and_a_metric(sandbox):
    def events():
        path = "/api/v1/namespaces/default/events?fieldSelector=reason=QueueTreeBroken"
        return sandbox.api.request("GET", path).checked()["items"]

    with Server(sandbox) as server:
        # With no hook in place, these stand for two writes that each replica admitted.
        stored = [sandbox.create_queue(name, parent=parent) for name, parent in ("gh", "hg")]
        (event,) = wait_for(events, "an Event")
        assert event["involvedObject"]["uid"] == stored[0]["metadata"]["uid"]
        assert server.metric("queue_tree_faults", fault="cycle") == 1
        with sandbox.hooked(server.port):
            command = event["message"].split("`")[1].replace("'", "").split()
            assert sandbox.kubectl(*command[1:]).returncode == 0
        wait_for(lambda: not server.metric("queue_tree_faults"), "the fault to go")
