"""Workloads and JobTemplates through a real API server, with the shipped hooks and the strictest modes."""

import threading

import pytest

from admission.judge.catalog import RULES
from loadtests.sandbox.processes import free_port
from tests.builders import labelled
from tests.production.support import Server
from tests.rules.slips_examples import FINISHES, flow, job_template
from tests.workloads import BUILT_IN_KINDS, deployment, path_of

pytestmark = pytest.mark.api_server


@pytest.fixture(scope="module")
def webhook(sandbox):
    sandbox.create_queue("closed", "Closed")
    strictest = [f"--rule={rule.id}={rule.allowed_modes[-1]}" for rule in RULES.values()]
    with Server(sandbox, *strictest, "--cache-wait=2s") as served:
        yield served


@pytest.fixture(scope="class")
def hooked(sandbox, webhook):
    with sandbox.hooked(webhook.port):
        yield


@pytest.mark.usefixtures("hooked")
class TestHooked:
    @pytest.mark.parametrize("build", BUILT_IN_KINDS)
    def test_a_workload_is_warned_once_and_stored(self, sandbox, name, build):
        answer = sandbox.api.create(build(name, queue="closed"))
        (warning,) = answer.warnings
        assert 'queue "closed" is Closed' in warning
        for change in (labelled({"metadata": {}}), {"metadata": {"annotations": {"note": "x"}}}):
            again = sandbox.api.patch(answer.checked(), change)
            assert (again.ok, list(again.warnings)) == (True, [])
        healthy = sandbox.api.create(build(f"{name}-b"))
        assert (healthy.ok, list(healthy.warnings)) == (True, [])

    def test_a_rollout_is_told_only_of_a_new_fault(self, sandbox, name):
        stored = sandbox.api.create(deployment(name)).checked()
        moved = sandbox.api.patch(stored, {"spec": deployment(queue="closed")["spec"]})
        grown = sandbox.api.patch(stored, {"spec": deployment(queue="closed", replicas=5, cpu=2)["spec"]})
        assert [(answer.ok, len(answer.warnings)) for answer in (moved, grown)] == [(True, 1), (True, 0)]

    @pytest.mark.parametrize("build", BUILT_IN_KINDS)
    def test_the_server_is_called_only_for_our_scheduler(self, sandbox, webhook, name, build):
        def reviews_of(scheduler):
            obj = build(name, schedulerName=scheduler)
            before = webhook.metric("reviews_total", path=path_of(obj))
            sandbox.api.create(obj, dry_run=True).checked()
            return webhook.metric("reviews_total", path=path_of(obj)) - before

        assert [reviews_of(scheduler) for scheduler in (None, "other", "volcano")] == [0, 0, 1]

    def test_a_bad_job_template_is_refused_where_the_rule_is_enforced(self, sandbox, name):
        assert "FinishJob" in sandbox.api.create(job_template(name, policies=[FINISHES])).message

    def test_a_job_flow_waits_a_moment_for_its_template(self, sandbox, name):
        late = threading.Timer(0.2, sandbox.api.create, [job_template(name)])
        late.start()
        answer = sandbox.api.create(flow(name, name=name))
        late.join()
        assert (answer.ok, list(answer.warnings)) == (True, [])


@pytest.mark.parametrize("server", ["down", "older"])
def test_the_hooks_fail_open(sandbox, name, server):
    objects = [build(name) for build in BUILT_IN_KINDS]
    with (
        sandbox.start_webhook("--enabled-admission=/jobs/validate") as older,
        sandbox.hooked(older.port if server == "older" else free_port()),
    ):
        assert [sandbox.api.create(obj).status for obj in objects] == [201] * len(objects)
