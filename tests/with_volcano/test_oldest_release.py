"""What the rules assume of Volcano 1.8's controller and scheduler, where later releases differ."""

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import GPU, cpus, job_of, workers
from tests.with_volcano.harness import ACTIONS, OLD, Volcano, conf

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def volcano():
    with Volcano(OLD, scheduler_conf=conf(ACTIONS, "gang", "predicates", "proportion")) as running:
        running.add_node()
        yield running


def test_a_gang_gets_pods_for_a_device_that_no_node_has(volcano):
    job = volcano.create(job_of(workers(1, {GPU: 1}, {GPU: 1}), name="device"))
    assert wait_for(lambda: volcano.pods(job), "the pod to be created")


def test_a_policy_acts_at_once_in_spite_of_its_timeout(volcano):
    policy = {"event": "PodFailed", "action": "AbortJob", "timeout": "1h"}
    job = volcano.create(objects.job("timeout", policies=[policy]))
    volcano.finish(job, "Failed", 1)
    assert wait_for(lambda: volcano.phase(job) in ("Aborting", "Aborted"), "the Job to be aborted")


def test_restart_task_restarts_nothing(volcano):
    job = volcano.create(objects.job("restart", policies=[{"event": "PodFailed", "action": "RestartTask"}]))
    volcano.finish(job, "Failed", 1)
    wait_for(lambda: volcano.phase(job) == "Failed", "the Job to fail")
    assert not volcano.status(job).get("retryCount")


def test_a_group_is_sized_by_the_first_pods_and_pods_inherit_no_class(volcano):
    small, large = workers(2, {"cpu": 1}, name="small"), workers(1, {"cpu": 5}, name="large")
    tasks = small | {"minAvailable": 1}, large | {"minAvailable": 1}
    kind = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
    volcano.create(kind | {"metadata": {"name": "high"}, "value": 1})
    job = volcano.create(job_of(*tasks, name="sized", minAvailable=2, priorityClassName="high"))
    pod, *_ = wait_for(lambda: volcano.pods(job), "pods")
    (group,) = volcano.owned_by(job)
    assert group["spec"]["minResources"]["cpu"] == "2"
    assert "priorityClassName" not in pod["spec"]


def test_the_capacity_plugin_limits_nothing(volcano):
    volcano.start_scheduler(conf(ACTIONS, "gang", "predicates", "capacity"))
    volcano.add_queue("small", capability={"cpu": "1"})
    job = volcano.create(cpus(1, each=2, name="large", queue="small"))
    assert wait_for(lambda: volcano.scheduled(job), "the pod to get a node")
