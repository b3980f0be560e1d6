"""What an operator is told about refusals: Events and log lines."""

import secrets
import time

import pytest

from admission.process.events import MAX_PENDING
from loadtests import objects
from loadtests.sandbox.cluster import NAME, NAMESPACE
from loadtests.sandbox.processes import wait_for
from tests.production import traffic
from tests.production.support import hooked_server
from tests.production.traffic import invalid_job, was_denied
from tests.workloads import deployment

pytestmark = pytest.mark.api_server

CONTROLLER = "system:serviceaccount:spark:operator"


@pytest.fixture
def namespace(sandbox):
    return sandbox.create_namespace(f"team-{secrets.token_hex(4)}")["metadata"]["name"]


def owned_by(sandbox, owner, namespace):
    """The metadata of an object that belongs to a stored Deployment."""
    stored = sandbox.api.apply(
        deployment(owner) | {"metadata": {"name": owner, "namespace": namespace}}
    ).checked()
    reference = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "name": owner,
        "uid": stored["metadata"]["uid"],
    }
    return {"namespace": namespace, "ownerReferences": [{**reference, "controller": True}]}


def events_in(sandbox, namespace):
    return sandbox.api.request("GET", f"/api/v1/namespaces/{namespace}/events").checked()["items"]


def counts(sandbox, namespace):
    return [(event["involvedObject"]["name"], event["count"]) for event in events_in(sandbox, namespace)]


class TestAtTheDefaultRate:
    @pytest.fixture(scope="class")
    @staticmethod
    def server(sandbox):
        with hooked_server(sandbox, "--rule=job-queue-open=warn") as server:
            yield server

    def test_repeated_refusals_are_one_event_on_the_owner(self, sandbox, server, namespace):
        for so_far in (3, 6):
            for _ in range(3):
                job = invalid_job(f"job-{secrets.token_hex(4)}", owned_by(sandbox, "etl", namespace))
                assert was_denied(sandbox.api.create(job))
            wait_for(lambda n=so_far: counts(sandbox, namespace) == [("etl", n)], "the Event's count")
        (event,) = events_in(sandbox, namespace)
        assert (event["type"], event["reason"]) == ("Warning", "AdmissionRefused")
        assert event["involvedObject"]["uid"] == job["metadata"]["ownerReferences"][0]["uid"]
        assert "spec.minAvailable" in event["message"]

    def test_a_warning_is_an_event_too(self, sandbox, server, namespace):
        assert sandbox.api.create(
            objects.job("lost", owned_by(sandbox, "etl", namespace), queue="nowhere")
        ).warnings
        (event,) = wait_for(lambda: events_in(sandbox, namespace), "the Event")
        assert event["reason"] == "AdmissionWarning"

    def test_dry_runs_and_people_cause_no_event(self, sandbox, server, namespace):
        assert was_denied(
            sandbox.api.create(invalid_job("dry", owned_by(sandbox, "etl", namespace)), dry_run=True)
        )
        assert was_denied(sandbox.api.create(invalid_job("by-hand", {"namespace": namespace})))
        # Events are written in order, so this one shows that there are none to come before it.
        server.verdict(invalid_job("last", owned_by(sandbox, "later", namespace)), user=CONTROLLER)
        assert wait_for(lambda: counts(sandbox, namespace), "the Event") == [("later", 1)]

    def test_a_stored_object_without_an_owner_gets_the_event_itself(self, sandbox, server, namespace):
        job = objects.job("lost", {"namespace": namespace}, queue="nowhere")
        stored = sandbox.api.create(job).checked()
        server.verdict(stored, user=CONTROLLER)
        assert wait_for(lambda: counts(sandbox, namespace), "the Event") == [("lost", 1)]

    def test_a_refusal_is_one_log_line_with_nothing_of_the_body(self, sandbox, server, namespace):
        container = objects.container("Not_A_Name-hunter2", env=[{"name": "PASSWORD", "value": "hunter2"}])
        task = objects.task(template=objects.template(containers=[container]))
        metadata = {"namespace": namespace, "annotations": {"note": "hunter2"}}
        assert "hunter2" in sandbox.api.create(objects.job("leaky", metadata, tasks=[task])).message
        (line,) = wait_for(lambda: [x for x in server.log("refused") if x["name"] == "leaky"], "the line")
        assert (line["user"], line["kind"], line["namespace"]) == ("admin", "Job", namespace)
        assert line["rules"] == ["job-pod-template"]
        assert "hunter2" not in server.process.output()


def test_no_request_fails_at_one_write_a_second_under_a_flood_of_refusals(sandbox, namespace):
    burst = 10

    owned = owned_by(sandbox, "etl", namespace)

    def with_an_event_of_its_own():
        return objects.job("job", owned, queue="default", plugins={secrets.token_hex(4): []})

    def refused():
        assert was_denied(sandbox.api.create(with_an_event_of_its_own()))

    with hooked_server(sandbox, "--kube-api-qps=1", f"--kube-api-burst={burst}") as server:
        started = time.monotonic()
        with traffic.jobs(sandbox), traffic.Traffic(refused):
            for _ in range(MAX_PENDING + 200):
                verdict = server.verdict(with_an_event_of_its_own())
                assert not verdict["allowed"]
            wait_for(lambda: server.metric("api_limiter_wait_seconds_total") > 2, "writes to be held back")
            # The queue is full of one namespace's Events, and another's is still written within seconds.
            quiet = sandbox.create_namespace(f"quiet-{namespace}")["metadata"]["name"]
            for _ in range(20):
                server.verdict(with_an_event_of_its_own())
            server.verdict(invalid_job("job", owned_by(sandbox, "etl", quiet)))
            wait_for(lambda: counts(sandbox, quiet) == [("etl", 1)], "the quiet namespace's Event", 30)
            sandbox.create_queue("in-the-flood")
            job = objects.job("calm", queue="in-the-flood")
            wait_for(lambda: sandbox.api.create(job, dry_run=True).ok, "the Queue to be cached", 10)
        assert server.metric("events_total", outcome="dropped") > 0
        calls = sandbox.calls_by(NAMESPACE, NAME)
        writes = [call for call in calls if f"/{namespace}/events" in call["requestURI"]]
        assert 0 < len(writes) <= burst + 1 + time.monotonic() - started
