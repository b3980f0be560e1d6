"""A stranger who sends reviews to the port of a real server, in a cluster with marked names."""

import orjson
import pytest

from admission.judge.catalog import WEBHOOKS
from loadtests import objects
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.processes import wait_for
from tests.builders import CONTROLLER, cpus
from tests.marked import MARK, marked_cluster, probes
from tests.production.support import Server, hooked_server
from tests.rules.collected import collected
from tests.workloads import deployment

pytestmark = pytest.mark.api_server

FAILING = [each for each in collected("EXAMPLES") if each.finds and each.path in WEBHOOKS]


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(queues=()) as sandbox:
        for obj in sorted(marked_cluster(), key=lambda obj: obj["kind"] != "Namespace"):
            metadata = {key: value for key, value in obj["metadata"].items() if key != "uid"}
            sandbox.api.apply(obj | {"metadata": metadata}).checked()
            if "status" in obj and obj["kind"] != "PodGroup":
                sandbox.api.patch(obj, {"status": obj["status"]}, "status").checked()
            if obj["kind"] == "Node":
                sandbox.api.patch(obj, {"spec": obj["spec"]}).checked()
        yield sandbox


def reply(server, request, user=CONTROLLER):
    review = objects.review(request.obj, request.old, user=user)
    return orjson.dumps(server.webhook.review(request.path, review)).decode()


def test_a_stranger_learns_no_name_causes_no_event_and_has_no_real_job_refused(sandbox):
    owner = sandbox.api.create(deployment("real")).checked()
    guessed = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "real", "uid": "a-guess"}
    with hooked_server(sandbox, "--cache-wait=10ms", "--kube-api-qps=500") as server:
        for request in (*probes(), *FAILING):
            assert MARK not in reply(server, request), request
        server.verdict(objects.job("forged", {"ownerReferences": [guessed]}, tasks=[]), user=CONTROLLER)

        # A forged submission takes the queue's one place, but only until it is clear that it isn't stored.
        assert server.verdict(cpus(1, name="forged", queue="capped"))["allowed"]
        assert sandbox.api.create(cpus(1, name="real", queue="capped")).ok
        assert "takes 1" in sandbox.api.create(cpus(1, name="second", queue="capped")).message

        # Events are written in turn, so one for the right UID shows that no other is to come.
        known = [guessed | {"uid": owner["metadata"]["uid"]}]
        wait_for(lambda: server.metric("events_total", outcome="unconfirmed"), "the forged Events")
        server.verdict(objects.job("known", {"ownerReferences": known}, tasks=[]), user=CONTROLLER)
        wait_for(lambda: server.metric("events_total", outcome="written"), "the Event")
    events = sandbox.api.request("GET", "/api/v1/events?fieldSelector=source=vc-admission").checked()["items"]
    assert [event["involvedObject"]["uid"] for event in events] == [owner["metadata"]["uid"]]


def test_one_flag_gives_the_names_back(sandbox):
    with Server(sandbox, "--show-all-names", "--cache-wait=10ms") as server:
        assert [probe.about for probe in probes() if MARK not in reply(server, probe, "admin")] == []
