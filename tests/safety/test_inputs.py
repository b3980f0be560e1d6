"""Each file in inputs/ has the outcome that its first line states, under Volcano's real programs."""

from pathlib import Path

import orjson
import pytest

from admission.cli import main
from loadtests import objects
from loadtests.sandbox.crds import read_manifests
from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.builders import MAX_JOBS, MIN_AVAILABLE, annotated
from tests.safety import scene
from tests.with_volcano.running import RunningCluster

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def cluster():
    with RunningCluster("hierarchy") as cluster:
        cluster.add_node()
        yield cluster


def inputs(name):
    return read_manifests(Path(__file__).with_name("inputs") / f"{name}.yaml")


def await_running(cluster, job, without=None):
    """Wait until all of the Job's pods run, and give them. `without` is a pod that has been deleted."""

    def running():
        pods = [pod for pod in cluster.kubelets.of_job(job) if pod["status"]["phase"] == "Running"]
        if without is not None:
            pods = [pod for pod in pods if pod["metadata"]["uid"] != without["metadata"]["uid"]]
        replicas = sum(task["replicas"] for task in job["spec"]["tasks"])
        return len(pods) == replicas and cluster.phase(job) == "Running" and pods

    return wait_for(running, f"{job['metadata']['name']} to run")


def survives_losing_a_pod(cluster, job):
    pod = await_running(cluster, job)[0]
    cluster.api.delete(pod).checked()
    return await_running(cluster, job, without=pod)


def a_bystander_starts(cluster):
    job = cluster.create(scene.job("", "default", "default") | {"metadata": {"generateName": "bystander-"}})
    await_running(cluster, job)
    return cluster.api.delete(job).ok


def report(cluster, capsys, *arguments):
    capsys.readouterr()
    main([*arguments, f"--kubeconfig={cluster.kubeconfig}", "-o", "json"])
    return orjson.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("claim-size-undecodable", 'spec.volumes[0].volumeClaim.resources.requests["storage"]: "1e1.5"'),
        ("group-minimum-undecodable", 'spec.minResources["cpu"]: "1e1.5"'),
        ("template-timeout-in-days", "write 24h"),
    ],
)
def test_an_undecodable_value_is_refused_and_a_stored_one_is_found_and_repaired(cluster, capsys, name, said):
    (obj,) = inputs(name)
    assert said in cluster.api.create(obj).message
    sound = orjson.loads(orjson.dumps(obj).replace(b"1e1.5", b"1").replace(b'"1d"', b'"24h"'))
    cluster.create(sound)
    assert "denied the request" in cluster.api.patch(obj, {"spec": obj["spec"]}).message
    with cluster.unhooked():
        cluster.api.patch(obj, {"spec": obj["spec"], "metadata": {"finalizers": ["a/b"]}}).checked()
    assert any(said in f"{f['path']}: {f['message']}" for f in report(cluster, capsys, "audit")["findings"])
    cluster.api.patch(obj, {"metadata": {"finalizers": None}}).checked()
    cluster.api.patch(obj, {"spec": sound["spec"]}).checked()
    cluster.api.delete(obj).checked()
    cluster.restart_volcano()
    assert a_bystander_starts(cluster)


def test_a_pod_groups_status_is_held_to_the_same(cluster):
    group = cluster.create(objects.pod_group("with-status"))
    condition = {"type": "Scheduled", "lastTransitionTime": "2030-01-01t00:00:00z"}
    assert "is not a time" in cluster.api.patch(group, {"status": {"conditions": [condition]}}).message
    cluster.api.delete(group).checked()


def test_a_pod_in_root_gets_no_pod_group_and_is_told_why(cluster, capsys):
    answer = cluster.api.create(*inputs("pod-in-root"))
    # No pod is hooked, so the refusal lands on its PodGroup.
    assert (answer.ok, answer.warnings) == (True, [])
    wait_for(lambda: "stops scheduling" in cluster.events(answer.body), "the PodGroup's refusal")
    assert cluster.owned_by(answer.body) == []
    assert [cause["id"] for cause in report(cluster, capsys, "explain", "pod/stray")["causes"]] == [
        "queue-not-leaf"
    ]
    assert a_bystander_starts(cluster)
    cluster.api.delete(answer.body).checked()


def test_a_first_child_is_refused_until_the_work_in_its_parent_is_gone(cluster):
    parent, job, child = inputs("first-child-over-waiting-work")
    cluster.create(parent)
    cluster.create(job)
    assert "first move or delete that work" in cluster.api.create(child).message
    assert a_bystander_starts(cluster)
    cluster.api.delete(job).checked()
    wait_for(lambda: cluster.api.create(child).ok, "the child to be admitted")
    assert a_bystander_starts(cluster)


def test_a_stored_pod_group_that_stops_the_scheduler_is_named(cluster, capsys):
    with cluster.unhooked():
        culprit = cluster.create(
            objects.pod_group("culprit", queue="root") | {"status": {"phase": "Completed"}}
        )
    cluster.restart_volcano()
    victim = cluster.create(scene.job("victim", "default", "default"))
    wait_for(lambda: cluster.owned_by(victim), "the Job's PodGroup")
    cause = report(cluster, capsys, "explain", "vcjob/victim")["causes"][0]
    assert (cause["id"], "default/culprit" in cause["summary"]) == ("scheduler-stopped", True)
    findings = report(cluster, capsys, "audit")["findings"]
    assert [each["name"] for each in findings if each["rule"] == "podgroup-stops-scheduler"] == ["culprit"]
    assert cluster.kubelets.of_job(victim) == []
    cluster.api.patch(culprit, {"spec": {"queue": "default"}}).checked()
    await_running(cluster, victim)


def test_a_resume_into_a_parent_is_refused_and_the_job_is_kept(cluster):
    cluster.add_queue("paused")
    job = cluster.create(scene.job("paused", "default", "paused"))
    await_running(cluster, job)
    cluster.command("AbortJob", job)
    wait_for(lambda: cluster.phase(job) == "Aborted", "the Job to be suspended")
    child = objects.queue("late", parent="paused")
    assert "holds 1 unfinished Job" in cluster.api.create(child).message
    with cluster.unhooked():
        cluster.create(child)
    assert "holds other queues" in cluster.api.create(builders.command("ResumeJob", job)).message
    cluster.api.patch(child, {"spec": {"parent": "root"}}).checked()
    cluster.command("ResumeJob", job)
    assert await_running(cluster, job)


def test_a_job_with_any_budget_runs(cluster):
    job = cluster.create(*inputs("budget-of-zero"))
    await_running(cluster, job)
    cluster.api.patch(job, {"metadata": annotated(MIN_AVAILABLE, "100%")}).checked()
    assert survives_losing_a_pod(cluster, job)


def test_edits_that_would_end_a_job_are_refused_with_a_way_out(cluster):
    cluster.create_namespace("edits")
    queue, quota, job = inputs("edits-that-end-a-job")
    cluster.create(queue)
    quota, job = (obj | {"metadata": obj["metadata"] | {"namespace": "edits"}} for obj in (quota, job))
    cluster.create(quota)
    wait_for(lambda: cluster.status(quota).get("used"), "the quota to be counted")
    job = cluster.create(job)
    await_running(cluster, job)

    def scale(replicas):
        return cluster.api.patch(job, {"spec": {"tasks": [job["spec"]["tasks"][0] | {"replicas": replicas}]}})

    assert "close the queue instead" in cluster.api.delete(queue).message
    assert "have the quota raised first" in scale(6).message
    assert "create it" in cluster.api.patch(job, {"spec": {"priorityClassName": "urgnet"}}).message
    survives_losing_a_pod(cluster, job)
    assert survives_losing_a_pod(
        cluster, wait_for(lambda: (a := scale(4)).ok and a.body, "room in the quota")
    )


def test_a_flows_next_step_runs_at_the_cap_and_a_new_flow_is_refused(cluster):
    queue, *templates, flow = inputs("flow-step-at-the-cap")
    for obj in (queue, *templates, flow):
        cluster.create(obj)

    def step(name):
        return wait_for(lambda: (a := cluster.api.get(objects.job(f"flow-{name}"))).ok and a.body, name)

    (pod,) = await_running(cluster, step("first"))
    cluster.create(scene.job("other", "default", "capped"))
    cluster.api.patch(queue, {"metadata": annotated(MAX_JOBS, "1")}).checked()
    another = flow | {"metadata": {"name": "another"}}
    wait_for(lambda: "takes 1" in cluster.api.create(another, dry_run=True).message, "the cap to hold")
    cluster.set_phase(pod, "Succeeded")
    assert await_running(cluster, step("second"))


def test_a_finished_batch_job_counts_no_more_once_its_pods_are_gone(cluster):
    cluster.create(objects.queue("once", annotated(MAX_JOBS, "1")))
    pod = scene.template(annotations={builders.QUEUE_NAME: "once"})
    pod["spec"]["schedulerName"] = "volcano"
    job = cluster.create(
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "once"}, "spec": {"template": pod}}
    )
    (group,) = wait_for(lambda: cluster.owned_by(job), "its PodGroup")
    wait_for(lambda: cluster.status(group).get("phase") == "Running", "it to run")
    following = scene.job("following", "default", "once")
    assert "takes 1" in cluster.api.create(following, dry_run=True).message
    (pod,) = cluster.kubelets.of_job(job)
    cluster.set_phase(pod, "Succeeded")
    wait_for(lambda: cluster.status(job).get("completionTime"), "it to complete")
    cluster.api.delete(pod).checked()
    wait_for(
        lambda: cluster.status(group).get("phase") in ("Pending", "Inqueue"), "its PodGroup to fall back"
    )
    assert await_running(cluster, cluster.create(following))


def test_the_repairs_that_audit_gives_are_admitted_and_work(cluster, capsys):
    tasks = [objects.task("master", template=scene.template(), minAvailable=1)]
    with cluster.unhooked():
        job = cluster.create(objects.job("bare", tasks=tasks, minAvailable=1, plugins={"pytorch": []}))
    wait_for(lambda: cluster.kubelets.of_job(job), "its pod")
    findings = [each for each in report(cluster, capsys, "audit")["findings"] if each["name"] == "bare"]
    assert [each["path"] for each in findings] == ["spec.schedulerName", 'spec.plugins["svc"]']
    for finding in findings:
        command = finding["message"].rpartition("run kubectl ")[2].replace("'", "").split()
        assert cluster.kubectl(*command).returncode == 0
    cluster.api.delete(cluster.kubelets.of_job(job)[0]).checked()
    (pod,) = await_running(cluster, job)
    assert (pod["spec"]["schedulerName"], pod["spec"]["subdomain"]) == ("volcano", "bare")
    assert cluster.owned_by(job, "v1", "Service")
