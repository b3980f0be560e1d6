"""Four minutes without a replica, beside Volcano's real controller with its default patience."""

import signal
import time

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import CLAIM, MIN_AVAILABLE, QUEUE_NAME, annotated, cpus, job_flow
from tests.rules.slips_examples import job_template
from tests.with_volcano.harness import NEW, OLD
from tests.with_volcano.running import FINISHES, RunningCluster

pytestmark = pytest.mark.peers

OUTAGE_SECONDS = 240
RESTARTS = [{"event": "PodFailed", "action": "RestartJob"}]


def job(name, metadata=None, **spec):
    made = cpus(2, name=name, **spec)
    return made | {"metadata": made["metadata"] | (metadata or {})}


def step(name, *, finishes):
    template = objects.template() | {"metadata": {"labels": {FINISHES: ""} if finishes else {}}}
    return job_template(name, tasks=[objects.task(replicas=1, template=template)])


def flow(name, *steps):
    made = job_flow(*steps)
    return made | {"metadata": made["metadata"] | {"name": name}}


def forged_pod():
    """A pod for which the controller makes a PodGroup that is named as a Job's would be."""
    owner = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "name": "podgroup", "controller": True}
    return objects.pod(
        "forged", metadata={"ownerReferences": [owner | {"uid": "forged"}], "finalizers": ["test/keep"]}
    )


def bind(cluster, claim):
    """Give a claim its volume, as a provisioner would."""
    spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Ti"}, "hostPath": {"path": "/none"}}
    cluster.create(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "data"}, "spec": spec}
    )
    bound = {"metadata": annotated("pv.kubernetes.io/bind-completed", "yes"), "spec": {"volumeName": "data"}}
    cluster.api.patch(claim, bound).checked()


@pytest.mark.parametrize("version", [NEW, OLD])
def test_an_outage_ends_no_job_strands_no_flow_and_leaks_no_claim(version):
    with RunningCluster("proportion", version=version, is_patient=True) as cluster:

        def await_phase(phase, *works):
            for work in works:
                name = work["metadata"]["name"]
                wait_for(lambda w=work: cluster.phase(w) == phase, f"{name} to be {phase}", 90)

        def pods_run(work):
            return [pod["status"]["phase"] for pod in cluster.kubelets.of_job(work)] == ["Running"] * 2

        cluster.add_node()
        cluster.add_queue("team")
        cluster.create_namespace("routed", annotations={QUEUE_NAME: "team"})
        restarting = cluster.create(job("restarting", policies=RESTARTS))
        budgeted = cluster.create(job("budgeted", annotated(MIN_AVAILABLE, "1")))
        suspended = cluster.create(job("suspended"))
        for template in (
            step("first", finishes=False),
            step("quick", finishes=True),
            step("last", finishes=True),
        ):
            cluster.create(template)
        midway = cluster.create(flow("midway", ["first"], ["last", "first"]))
        first_step = objects.job("midway-first")
        await_phase("Running", restarting, budgeted, suspended, first_step)
        cluster.command("AbortJob", suspended)
        await_phase("Aborted", suspended)

        # What is admitted now reaches the controller only once the outage has begun.
        cluster.controller.stop()
        cluster.command("ResumeJob", suspended)
        fresh = [
            cluster.create(job("fresh", volumes=[{"mountPath": "/data", "volumeClaim": CLAIM}])),
            cluster.create(job("podgroup")),
            unrouted := cluster.create(job("unrouted", {"namespace": "routed"})),
        ]
        unstarted = cluster.create(flow("unstarted", ["quick"], ["last", "quick"]))
        queue = cluster.create(objects.queue("new"))
        cluster.webhook.process.stop(signal.SIGKILL)
        ends = time.monotonic() + OUTAGE_SECONDS
        cluster.start_controller()
        wait_for(lambda: cluster.queue_state(queue["metadata"]["name"]) == "Open", "the new queue to open")

        cluster.set_phase(cluster.kubelets.of_job(restarting)[0], "Failed", 1)
        cluster.api.delete(cluster.kubelets.of_job(budgeted)[0]).checked()
        cluster.set_phase(cluster.pods(first_step)[0], "Succeeded")
        bind(cluster, wait_for(lambda: cluster.items("v1", "PersistentVolumeClaim"), "the claim")[0])
        assert not cluster.api.create(job("late")).ok
        if version == NEW:
            cluster.create(forged_pod())
        time.sleep(ends - time.monotonic())

        for work in (restarting, budgeted, suspended, *fresh):
            assert (cluster.phase(work), pods_run(work)) == ("Running", True), work["metadata"]["name"]
        assert cluster.status(restarting)["retryCount"] == 1
        assert len(cluster.items("v1", "PersistentVolumeClaim")) == 1
        assert cluster.api.get(objects.pod_group("podgroup-forged")).status == 404
        assert [cluster.api.get(objects.job(name)).status for name in ("midway-last", "unstarted-quick")] == [
            404
        ] * 2

        cluster.webhook = cluster.start_webhook(port=cluster.webhook.port)
        await_phase("Succeed", midway, unstarted)
        for made in cluster.items("batch.volcano.sh/v1alpha1", "Job"):
            assert made["spec"]["schedulerName"] == "volcano"
            assert made["spec"]["minAvailable"]
        if version == NEW:
            told = wait_for(lambda: "routes work" in (text := cluster.events(unrouted)) and text, "the Event")
            cluster.kubectl(*told.partition("run kubectl ")[2].splitlines()[0].replace("'", "").split())
            (group,) = cluster.owned_by(unrouted)
            assert (group["spec"]["queue"], pods_run(unrouted)) == ("team", True)
