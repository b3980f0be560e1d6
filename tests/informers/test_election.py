"""Copies of a controller elect one leader on a real API server."""

import asyncio

import pytest

from informers.client import ApiClient
from informers.credentials import Credentials
from informers.election import Election, ElectionTimings
from tests.informers.support import until

QUICK = ElectionTimings(duration=3, trusted=2, renew=0.2, look=0.2)


class Copies:
    """Runs elections, and fails the test if two ever lead at once."""

    def __init__(self, client, namespace):
        self._client, self._namespace, self.tasks = client, namespace, {}

    def start(self, is_fit=lambda: True, namespace=None):
        election = Election(self._client, namespace or self._namespace, "controller", is_fit, QUICK)
        self.tasks[election] = asyncio.create_task(election.run())
        return election

    def leaders(self):
        leaders = [election for election in self.tasks if election.is_leader]
        assert len(leaders) <= 1
        return leaders

    async def leader(self, other_than=None):
        await until(lambda: self.leaders() not in ([], [other_than]))
        return self.leaders()[0]


@pytest.fixture
async def copies(control_plane, namespace):
    async with ApiClient(Credentials(str(control_plane.kubeconfig), ""), qps=-1) as client:
        yield (copies := Copies(client, namespace))
        for task in copies.tasks.values():
            task.cancel()


async def test_one_of_many_leads_and_another_follows_when_it_falls_silent(copies):
    for _ in range(4):
        copies.start()
    first = await copies.leader()
    copies.tasks[first].cancel()
    second = await copies.leader(other_than=first)
    assert (second.term, second.holder, second.problem) == (1, second.identity, "")
    # One that comes back knows that it has been replaced.
    copies.tasks[first] = asyncio.create_task(first.run())
    await until(lambda: first.holder == second.identity)
    assert copies.leaders() == [second]


async def test_a_leader_hands_over_only_to_a_copy_that_is_fit(copies):
    first, is_fit = copies.start(), []
    await copies.leader()
    second = copies.start(lambda: bool(is_fit))
    copies.tasks[first].cancel()
    assert (await first.hand_over(), copies.leaders(), first.term) == (False, [first], 2)
    is_fit.append(True)
    await first.hand_over()
    await first.release()
    assert await copies.leader() is second


async def test_a_deleted_lease_makes_no_second_leader(copies, control_plane, namespace):
    first = copies.start()
    await copies.leader()
    second = copies.start()
    await until(lambda: second.holder == first.identity)
    path = f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/controller"
    control_plane.api.request("DELETE", path).checked()
    await until(lambda: copies.leaders() and control_plane.api.request("GET", path).ok)
    assert await copies.leader() is first


async def test_a_lease_that_cannot_be_written_is_named(copies):
    election = copies.start(namespace="absent")
    await until(lambda: election.problem)
    assert ("absent" in election.problem, election.is_leader) == (True, False)
