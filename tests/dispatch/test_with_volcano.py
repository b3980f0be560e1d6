"""What becomes of held and of released Jobs under Volcano's real controller and scheduler."""

import time

import pytest

from admission.names import HELD, PARKING_QUEUE, SUBMITTED_BY
from loadtests import objects
from loadtests.sandbox import peers
from loadtests.sandbox.dispatch import limits
from loadtests.sandbox.processes import wait_for
from tests.builders import command, job_of, workers
from tests.dispatch.holding import HoldingCluster
from tests.dispatch.tenants import annotations, as_user, group_of, is_marked, is_parked, new_name, user_name
from tests.explain.running import explain
from tests.with_volcano.harness import NEW, OLD
from tests.with_volcano.running import CONFIGURATIONS

pytestmark = pytest.mark.peers

# Longer than the controller of these tests takes to give up on a Job.
A_WHILE = 4
RESTARTS = {"policies": [{"event": "PodFailed", "action": "RestartPod"}], "maxRetry": 9}


class Team:
    """A namespace, a queue of the same name, and a user."""

    def __init__(self, cluster, **limited):
        self.cluster, self.name, self.api = cluster, new_name(), as_user(cluster, "ann")
        cluster.create_namespace(self.name)
        self.queue = cluster.add_queue(self.name, metadata=limits(**limited))

    def job(self, name, replicas=1, **spec):
        job = job_of(
            workers(replicas, {"cpu": "1"}), name=name, namespace=self.name, **{"queue": self.name, **spec}
        )
        return self.api.create(job).checked()

    def held(self, name, **spec):
        job = self.job(name, **spec)
        wait_for(lambda: is_parked(self.api, job), "its PodGroup to be parked")
        return job

    def stays_held(self, job):
        time.sleep(A_WHILE)
        assert (self.cluster.pods(job), is_parked(self.api, job)) == ([], True)
        assert self.cluster.phase(job) not in ("Terminated", "Failed")

    def restart_a_pod(self, job):
        """Fail one of two pods. The other has to run on, and the failed one has to come back."""
        failing, other = self.cluster.await_running(job, 2)
        self.cluster.set_phase(failing | {"apiVersion": "v1", "kind": "Pod"}, "Failed", 1)
        wait_for(lambda: failing["metadata"]["uid"] not in self.cluster.kubelets.pods, "the pod to go")
        assert other["metadata"]["uid"] in [
            pod["metadata"]["uid"] for pod in self.cluster.await_running(job, 2)
        ]


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
@pytest.mark.parametrize("version", [NEW, OLD])
def test_a_parked_job_waits_through_scaling_and_restarts_and_harms_no_bystander(version, configuration):
    with HoldingCluster(configuration, version) as cluster:
        team = Team(cluster, in_all=1)
        first, second = team.job("first"), team.held("second")
        cluster.await_running(first)
        spec = team.api.get(second).body["spec"]
        spec["tasks"][0]["replicas"] = 2
        team.api.patch(second, {"spec": {"tasks": spec["tasks"]}}).checked()
        cluster.restart_volcano()
        cluster.await_running(team.job("bystander", queue="default"))
        team.stays_held(second)
        cluster.end(first)
        cluster.end(second, 2)
        assert team.api.get(second).body["spec"]["queue"] == team.name
        assert not cluster.crashed()


@pytest.fixture(scope="module")
def cluster():
    with HoldingCluster() as cluster:
        yield cluster


def test_a_tenant_cannot_release_their_own_job(cluster):
    team = Team(cluster, user=1)
    cluster.await_running(team.job("first"))
    job, api = team.held("second"), team.api
    for change in ({HELD: None}, {SUBMITTED_BY: "bob"}, None):
        stored = api.patch(job, {"metadata": {"annotations": change}}).checked()
        assert (is_marked(stored), annotations(stored)[SUBMITTED_BY]) == (True, user_name("ann"))
    for change in (
        {"spec": {"queue": team.name}},
        {"spec": {"queue": None}},
        {"status": {"phase": "Inqueue"}},
    ):
        assert "[held-work]" in api.patch(group_of(job), change).message
    # A Job that needs no pod counts as Running at once, and each restart raises its retryCount.
    api.patch(
        job, {"spec": {"minAvailable": 0, "tasks": [job["spec"]["tasks"][0] | {"minAvailable": 0}]}}
    ).checked()
    api.create(command("RestartJob", job)).checked()
    wait_for(lambda: cluster.status(job).get("retryCount"), "the restart")
    team.stays_held(job)
    api.delete(group_of(job)).checked()
    own = group_of(job) | {"spec": {"queue": team.name, "minMember": 1}}
    api.create(own | {"status": {"phase": "Inqueue"}})
    api.create(own)
    team.stays_held(job)


def test_a_tenant_cannot_come_in_by_another_queue_or_free_a_slot(cluster):
    team = Team(cluster, user=1)
    first, outside = team.job("first"), team.job("outside", queue="default")
    second = team.held("second")
    cluster.await_running(first)
    cluster.await_running(outside)
    assert "[held-work]" in team.api.patch(group_of(outside), {"spec": {"queue": team.name}}).message
    team.api.patch(group_of(first), {"spec": {"queue": "default"}}).checked()
    assert not is_marked(team.api.patch(first, {"metadata": {"annotations": {HELD: "true"}}}).checked())
    team.stays_held(second)


def test_a_suspended_job_gives_its_slot_up_and_gets_in_line_again(cluster):
    team = Team(cluster, in_all=1)
    first, second = team.job("first"), team.held("second")
    cluster.await_running(first)
    cluster.command("AbortJob", first)
    cluster.await_running(second)
    cluster.command("ResumeJob", first)
    team.stays_held(first)
    cluster.end(second)
    cluster.end(first)


def test_a_job_that_restarts_keeps_its_slot_even_with_the_dispatcher_down(cluster):
    team = Team(cluster)
    before_the_limit = team.job("early", 2, **RESTARTS)
    cluster.await_running(before_the_limit, 2)
    cluster.api.patch(team.queue, {"metadata": limits(2)}).checked()
    time.sleep(1)
    released = team.job("released", 2, **RESTARTS)
    cluster.await_running(released, 2)
    waiting = team.held("waiting")
    cluster.api.patch(team.queue, {"metadata": limits(1)}).checked()
    team.restart_a_pod(released)
    with cluster.without_dispatcher():
        team.restart_a_pod(before_the_limit)
        team.restart_a_pod(released)
        cluster.command("RestartJob", released)
        wait_for(lambda: cluster.status(released)["retryCount"] == 3, "the restart")
        cluster.await_running(released, 2)
    team.stays_held(waiting)


def test_an_outage_loses_no_work_and_a_job_that_slipped_in_is_never_parked(cluster):
    team = Team(cluster, in_all=1)
    first = team.job("first")
    cluster.await_running(first)
    slipping, waiting = team.held("slipping", replicas=2, **RESTARTS), team.held("waiting")
    with cluster.without_dispatcher():
        with cluster.outage():
            cluster.api.delete(group_of(slipping)).checked()
            cluster.restart_volcano()
            cluster.await_running(slipping, 2)
        team.restart_a_pod(slipping)
    with cluster.outage():
        cluster.end(first)
        cluster.end(slipping, 2)
        team.stays_held(waiting)
    cluster.end(waiting)


def test_a_job_flow_and_a_cron_job_lose_nothing_at_a_limit(cluster):
    team = Team(cluster, user=1)
    blocker, metadata = team.job("blocker"), {"namespace": team.name}
    cluster.await_running(blocker)
    spec = job_of(workers(1), queue=team.name)["spec"]

    def submit(api_version, kind, name, spec):
        obj = {"apiVersion": f"{api_version}.volcano.sh/v1alpha1", "kind": kind, "spec": spec}
        return team.api.create(obj | {"metadata": {"name": name, **metadata}}).checked()

    def jobs():
        return cluster.items("batch.volcano.sh/v1alpha1", "Job", team.name)

    for step in "abc":
        submit("flow", "JobTemplate", step, spec)
    steps = [{"name": "a"}, *({"name": step, "dependsOn": {"targets": ["a"]}} for step in "bc")]
    flow = submit("flow", "JobFlow", "flow", {"flows": steps, "jobRetainPolicy": "retain"})
    forged = {"metadata": {"annotations": {SUBMITTED_BY: "bob"}}, "spec": spec}
    cron = submit(
        "batch",
        "CronJob",
        "cron",
        {"schedule": "@every 2s", "jobTemplate": forged, "successfulJobsHistoryLimit": 99},
    )
    assert (
        annotations(team.api.patch(cron, {"metadata": forged["metadata"]}).checked())[SUBMITTED_BY] != "bob"
    )
    # A firing's Job is named after its minute.
    wait_for(lambda: len(jobs()) >= 4, "two firings", 90)
    team.api.patch(cron, {"spec": {"suspend": True}}).checked()
    assert len(cluster.items("v1", "Pod", team.name)) == 1
    with cluster.pods_ending_after(0.2):
        wait_for(lambda: cluster.phase(flow) == "Succeed", "the flow to succeed", 120)
        wait_for(
            lambda: {cluster.phase(job) for job in jobs()} == {"Completed"}, "every firing to complete", 120
        )
    assert {annotations(job)[SUBMITTED_BY] for job in jobs()} == {user_name("ann")}


def test_a_held_job_goes_to_the_queue_of_its_namespace_and_explain_says_why_it_waits(cluster):
    team = Team(cluster, namespace=1)
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": team.name}}
    cluster.api.patch(
        namespace, {"metadata": {"annotations": {"scheduling.volcano.sh/queue-name": team.name}}}
    )
    time.sleep(1)
    first, second = team.job("first", queue="default"), team.held("second", queue="default")
    cluster.await_running(first)
    assert explain(cluster, second, "-o", "json").causes == ["held-by-limit"]
    assert "[queue-delete-unfinished]" in cluster.api.delete(team.queue).message
    cluster.end(first)
    cluster.await_running(second)
    assert team.api.get(group_of(second)).body["spec"]["queue"] == team.name


def test_beside_volcanos_own_webhook_nothing_is_parked_and_no_job_is_terminated(cluster):
    team = Team(cluster, in_all=1)
    first, held = team.job("first"), team.held("held")
    theirs = peers.start_volcano_webhook(cluster, NEW)
    (_, hooks) = peers.chart_hooks(cluster, ["/podgroups/validate"])
    hooks["metadata"] = {"name": "volcano-admission-service-podgroups-validate"}
    cluster.api.delete(hooks).checked()
    with theirs, cluster.hooked_by([hooks], theirs.port):
        parked = objects.pod_group("probe", {"namespace": team.name}, queue=PARKING_QUEUE)
        assert not cluster.api.create(parked, dry_run=True).ok
        cluster.await_running(later := team.job("later"))
        assert "enabled_admissions" in cluster.api.patch(team.queue, {"metadata": limits(user=1)}).message
        cluster.end(first)
        cluster.end(later)
        cluster.end(held)
