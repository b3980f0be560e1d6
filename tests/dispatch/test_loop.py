"""The server and the dispatcher on a real API server, under the shipped roles. The tests play Volcano."""

import re
import signal

import orjson
import pytest

from admission.cli import main
from admission.names import MAX_RUNNING_PER_USER, SUBMITTED_BY
from loadtests.sandbox import dispatch
from loadtests.sandbox.cluster import MANIFESTS, Sandbox
from loadtests.sandbox.dispatch import HOLDING, USER, Dispatch, limits
from loadtests.sandbox.processes import wait_for
from tests.builders import job_of, quota, workers
from tests.dispatch.tenants import Team, annotations, as_user, is_marked, let_tenants_in, user_name
from tests.explain.running import explain

pytestmark = pytest.mark.api_server


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        dispatch.install(sandbox)
        let_tenants_in(sandbox)
        yield sandbox


@pytest.fixture
def server(sandbox):
    with sandbox.start_webhook(HOLDING) as server, sandbox.hooked(server.port, components=["narrow"]):
        yield server


def test_jobs_are_held_shown_and_released_in_turn_across_a_change_of_leader(sandbox, server, capsys):
    team = Team(sandbox, user=1)
    with Dispatch(sandbox) as leader, Dispatch(sandbox) as other:
        first, second, third = (team.submit(name) for name in ("first", "second", "third"))
        assert "it is held until its turn comes" in team.warnings[0]
        team.await_free(team.submit("bobs", "bob"))
        assert list(map(team.is_free, (first, second, third))) == [True, False, False]

        said = explain(sandbox, third)
        for words in (
            "at most 1 job for each user",
            f"Job {team.name}/first",
            "number 2 of 2",
            f"submitted by {user_name('ann')}",
        ):
            assert words in said.out, said.out
        rows = {row["name"]: row for row in orjson.loads(team.view(capsys, "jobs", "-o", "json"))["jobs"]}
        shown = [rows["third"][key] for key in ("queue", "state", "position", "cause", "submitter")]
        assert shown == [team.name, "held", 2, "held-by-limit", user_name("ann")]
        assert re.search(
            rf"{team.name} +max-running-jobs-per-user +sa:default:ann +1/1 +2\b",
            team.view(capsys, "queues"),
        )
        (row,) = (
            q
            for q in orjson.loads(team.view(capsys, "queues", "-o", "json"))["queues"]
            if q["name"] == team.name
        )
        assert (row["held"], row["limits"]) == (2, {MAX_RUNNING_PER_USER: 1})
        assert main(["audit", "-n", team.name, f"--kubeconfig={sandbox.kubeconfig}"]) == 0

        assert (leader.metric("held_jobs"), other.metric("leader")) == (2, 0)
        assert leader.process.stop(signal.SIGTERM) == 0
        team.enter(first, "Completed")
        team.await_free(second)
        team.enter(second, "Aborted")
        team.await_free(third)
        assert is_marked(team.api.get(second).body)
        assert not other.metric("api_calls_total", code="403")
        exported = set(
            re.findall(r"^# TYPE (vc_admission_dispatch_\w+)", other.get("/metrics").data.decode(), re.M)
        )
    alerts = (MANIFESTS / "chart" / "files" / "alerts.yaml").read_text()
    assert set() < set(re.findall(r"vc_admission_dispatch_\w+", alerts)) <= exported


def test_a_job_waits_for_its_quota(sandbox, server):
    team = Team(sandbox)
    limit = team.api.create(quota({"cpu": "4"}, namespace=team.name)).checked()
    team.api.patch(limit, {"status": {"hard": {"cpu": "4"}, "used": {"cpu": "2"}}}, "status").checked()
    with Dispatch(sandbox) as dispatcher:
        job = team.submit("large", cpus=3)
        assert "it is held until all its pods fit" in team.warnings[0]
        wait_for(lambda: dispatcher.metric("held_jobs"), "the dispatcher to see it")
        assert 'it needs cpu=3, while 2 of the 4 in quota "team"' in explain(sandbox, job).out
        team.api.patch(limit, {"status": {"used": {"cpu": "1"}}}, "status").checked()
        team.await_free(job)


def test_a_stamp_survives_replace_and_an_update_of_metadata_alone(sandbox, server):
    team, bob = Team(sandbox, in_all=9), as_user(sandbox, "bob")
    job = team.submit("first")
    for change in ({SUBMITTED_BY: "bob"}, None):
        assert annotations(bob.patch(job, {"metadata": {"annotations": change}}).checked()) == annotations(
            job
        )
    bare = team.api.get(job).body
    del bare["metadata"]["annotations"]
    assert annotations(bob.replace(bare).checked()) == annotations(job)


def test_explain_says_when_no_dispatcher_acts_and_release_all_frees_everything(sandbox, server, capsys):
    team = Team(sandbox, in_all=1)
    jobs = [team.submit(name) for name in "ab"]
    assert explain(sandbox, jobs[0], "-o", "json", "--grace=0s").causes == ["dispatcher-not-acting"]
    command = ["dispatch", "--release-all", f"--kubeconfig={sandbox.kubeconfig}"]
    assert main(command) == 1
    assert "--dispatcher" in capsys.readouterr().err
    assert not any(map(team.is_free, jobs))
    assert main([*command, f"--as={USER}"]) == 0
    assert all(map(team.is_free, jobs))


def test_a_server_without_a_dispatcher_frees_what_is_held_and_refuses_new_limits(sandbox):
    with sandbox.serving(HOLDING):
        team = Team(sandbox, in_all=0)
        job = team.submit("left")
    with sandbox.serving():
        team.await_free(job)
        assert "no dispatcher runs" in team.api.patch(team.queue, {"metadata": limits(user=1)}).message
        team.api.patch(team.queue, {"spec": {"weight": 2}}).checked()


def test_a_write_that_the_webhook_does_not_answer_keeps_its_slot_and_is_made_later(sandbox, server):
    team = Team(sandbox, in_all=1)
    first, second = (team.submit(name) for name in ("first", "second"))
    server.process.stop()
    with Dispatch(sandbox) as dispatcher:
        wait_for(lambda: dispatcher.metric("failing_jobs"), "a write to fail")
        with sandbox.start_webhook(HOLDING, port=server.port):
            team.await_free(first)
            wait_for(lambda: not dispatcher.metric("failing_jobs"), "the metric to fall")
            assert not team.is_free(second)


def test_nothing_new_is_held_while_volcanos_own_hook_is_registered(sandbox, server):
    team = Team(sandbox, in_all=0)
    team.submit("held")
    (_, theirs) = sandbox.webhook_configurations(paths=["/podgroups/validate"])
    theirs["metadata"] = {"name": "volcano-admission-service-podgroups-validate"}
    job = job_of(workers(), namespace=team.name, queue=team.name)
    with sandbox.hooked_by([theirs], server.port):
        wait_for(
            lambda: not is_marked(team.api.create(job, dry_run=True).checked()), "the server to see the hook"
        )
    team.submit("held-again")
