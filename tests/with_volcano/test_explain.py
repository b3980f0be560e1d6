"""`explain` on work that Volcano's real controller and scheduler have left stuck, or have let run."""

import base64
import inspect
import re
import time
from contextlib import ExitStack

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import NAME, NAMESPACE
from loadtests.sandbox.processes import wait_for
from tests import builders
from tests.builders import workers
from tests.explain.running import explain
from tests.with_volcano.explain_scenes import NODES, ON_LARGE, SCENES, Stage
from tests.with_volcano.harness import ACTIONS, HIERARCHY, NEW, Volcano, conf

pytestmark = pytest.mark.peers

PLUGINS = ("priority", "gang", "resourcequota", "overcommit", "drf", "predicates", "proportion", "nodeorder")
SCHEDULER = conf(ACTIONS, *PLUGINS)
# What healthy gangs are told too, and Go's structs.
NOISE = re.compile(r"pod group is not ready|tasks in gang|StatusError|v1\.\w+\{|<nil>|map\[")
UNRELATED = {"job-plugin-arguments"}
PATIENT = "--grace=1h"


class WithAccounts(Volcano):
    """Its API server refuses a pod whose ServiceAccount is missing, as any real one does."""

    def spawn(self, name, *command):
        return super().spawn(name, *(c for c in command if c != "--disable-admission-plugins=ServiceAccount"))


def other_webhooks(volcano):
    """Hooks for one namespace each. Our server answers them, but for one whose Service is missing."""

    def hook(name, namespace, service, resource="pods"):
        creates = {
            "apiGroups": ["*"],
            "apiVersions": ["*"],
            "operations": ["CREATE"],
            "resources": [resource],
        }
        reference = {"namespace": NAMESPACE, "name": service, "port": volcano.webhook.port}
        bundle = base64.b64encode(volcano.ca.certificate_pem).decode()
        return {
            "name": name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"service": reference | {"path": f"/{resource}/validate"}, "caBundle": bundle},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [creates],
        }

    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "others"},
        "webhooks": [
            hook("policy.example.com", "another-webhook-refuses", NAME),
            hook("down.example.com", "another-webhook-is-down", "absent"),
            hook("jobs.example.com", "step-refused", NAME, "jobs"),
        ],
    }


@pytest.fixture(scope="module")
def volcano():
    """Our server only fills in Jobs' defaults, so that work which it would refuse gets stuck too."""
    flags = ("--max-requeue-num=-1", "--worker-threads=16")
    # To stand in for another webhook, it must not know Volcano's controller, whose pods it would let pass.
    as_another = (
        "--webhook-namespace=other",
        "--scheduler-config=volcano-system/volcano-scheduler-configmap",
    )
    with ExitStack() as stack:
        cluster = stack.enter_context(
            WithAccounts(NEW, *as_another, scheduler_conf=SCHEDULER, controller_flags=flags)
        )
        cluster.configure_scheduler(SCHEDULER)
        for name, allocatable in NODES.items():
            cluster.add_node(name, {"pool": name}, **allocatable)
        taint = {"key": "reserved", "effect": "NoSchedule"}
        cluster.api.patch(builders.node("tainted"), {"spec": {"taints": [taint]}}).checked()
        cluster.create(other_webhooks(cluster))
        stack.enter_context(cluster.unhooked())
        stack.enter_context(cluster.hooked(cluster.webhook.port, ["/jobs/mutate"]))
        yield cluster


@pytest.fixture(scope="module")
def stuck(volcano):
    """Every scene's name -> the object to explain."""
    made = {name: scene.make(Stage(volcano, name)) for name, scene in SCENES.items()}
    begun = {name: steps for name, steps in made.items() if inspect.isgenerator(steps)}
    for steps in begun.values():
        next(steps)
    for name, steps in begun.items():
        with pytest.raises(StopIteration) as end:
            next(steps)
        made[name] = end.value.value
    return made


def settled(volcano, obj, cause, timeout=20):
    """The report once it has this cause first, or else the last one. Volcano takes a moment to get there."""
    deadline = time.monotonic() + timeout
    while (ran := explain(volcano, obj, "--grace=0s", "-o=json")).causes[:1] != [cause]:
        if time.monotonic() > deadline:
            break
        time.sleep(0.3)
    return ran


@pytest.mark.parametrize("name", SCENES)
def test_the_right_cause_comes_first(volcano, stuck, name):
    scene = SCENES[name]
    assert settled(volcano, stuck[name], scene.cause).causes[:1] == [scene.cause]
    ran = explain(volcano, stuck[name], "--grace=0s")
    print(ran.out)
    first, _, rest = ran.out.partition("\n")
    assert (ran.status, ran.err) == (1, "")
    assert scene.sentence in first
    assert [detail for detail in (*scene.details, "Way out: ") if detail not in rest] == []
    assert not NOISE.search(ran.out)
    assert "Also in its way" not in rest
    # A finding that says the same as the cause is evidence for it, not a warning about something else.
    assert set(re.findall(r"\[([a-z-]+)\]$", rest.partition("Warnings")[2], re.M)) <= UNRELATED


@pytest.mark.parametrize("name", ["queue-full", "priority-class", "node-busy", "secret-missing"])
def test_a_jobs_group_and_pods_have_its_cause(volcano, stuck, name):
    job, cause = stuck[name], SCENES[name].cause
    settled(volcano, job, cause)
    for part in (*volcano.owned_by(job), *volcano.pods(job)):
        assert explain(volcano, part, "-o=json").causes == [cause]


def test_healthy_work_has_no_cause_from_its_creation_to_its_end(volcano):
    stage = Stage(volcano, "healthy")
    stage.queue(capability={"cpu": "2"})
    task = workers(2, {"cpu": "1"}, **ON_LARGE)
    job = stage.job(task, queue="healthy", plugins={"ssh": [], "svc": []})

    def state(obj, grace=PATIENT):
        ran = explain(volcano, obj, grace, "-o=json")
        assert (ran.status, ran.causes) == (0, []), ran.out
        return ran.report["state"]

    wait_for(lambda: state(job) == "starting" and len(volcano.scheduled(job)) == 2, "nodes", interval=0)
    pods = volcano.pods(job)
    # However long an image takes to pull.
    stage.wait_in(pods[0], "ContainerCreating")
    assert state(job, "--grace=0s") == "starting"
    for pod in pods:
        volcano.set_phase(pod, "Running")
    # Rules now find fault with it, and its queue is full, but it runs.
    volcano.api.patch(objects.queue("healthy"), {"spec": {"capability": {"cpu": "1"}}}).checked()
    assert {state(obj, "--grace=0s") for obj in (job, *volcano.owned_by(job), *pods)} == {"running"}
    for pod in pods:
        volcano.set_phase(pod, "Succeeded")
    wait_for(lambda: state(job) == "finished", "the Job to complete")


def test_an_elastic_job_runs_although_a_spare_pod_waits(volcano):
    stage = Stage(volcano, "elastic")
    spare = workers(1, {"cpu": "1"}, name="spare", nodeSelector={"pool": "none"}) | {"minAvailable": 0}
    job = stage.job(workers(1, {"cpu": "1"}, **ON_LARGE), spare, minAvailable=1)
    volcano.start(job)
    ran = explain(volcano, job, "--grace=0s")
    assert (ran.status, "explain pod/train-spare-0" in ran.out) == (0, True)
    assert explain(volcano, objects.pod("train-spare-0", {"namespace": "elastic"}), "--grace=0s").status == 1


def test_a_flow_has_no_cause_while_a_step_runs(volcano):
    stage = Stage(volcano, "flowing")
    stage.template("prepare")
    flow = stage.flow(["prepare"], ["not-yet-written", "prepare"])
    volcano.start(objects.job("pipeline-prepare", {"namespace": "flowing"}))
    ran = explain(volcano, flow, "--grace=0s", "-o=json")
    assert (ran.status, ran.report["state"]) == (0, "running")


# The tests below stop or replace Volcano's programs, so they come last.


def test_a_scheduler_that_is_not_acting(volcano):
    volcano.scheduler.stop()
    job = Stage(volcano, "no-scheduler").job()
    wait_for(lambda: volcano.owned_by(job), "the PodGroup")
    assert explain(volcano, job, "--grace=0s", "-o=json").causes == ["scheduler-not-acting"]
    assert explain(volcano, job, PATIENT).status == 0


def test_a_controller_that_is_not_acting(volcano):
    volcano.controller.stop()
    job = Stage(volcano, "no-controller").job()
    assert explain(volcano, job, "--grace=0s", "-o=json").causes == ["controller-not-acting"]
    assert explain(volcano, job, PATIENT).status == 0


def test_a_job_that_the_controller_gave_up_on(volcano):
    volcano.start_controller("--max-requeue-num=5", "--worker-threads=16")
    volcano.start_scheduler(SCHEDULER)
    job = Stage(volcano, "given-up").job(workers(priorityClassName="urgent"))
    wait_for(lambda: volcano.phase(job) == "Terminated", "the controller to give up")
    ran = settled(volcano, job, "priority-class-missing")
    assert (ran.status, ran.causes) == (1, ["priority-class-missing"])
    assert "terminated" in ran.report["progress"]


def test_a_full_ancestor_and_a_queue_that_is_no_leaf(volcano):
    volcano.api.replace(builders.config_map(HIERARCHY)).checked()
    volcano.start_scheduler(HIERARCHY)
    stage = Stage(volcano, "tree")
    stage.queue(capability={"cpu": "4"})
    for leaf in ("left", "right"):
        volcano.add_queue(leaf, parent="tree")
    volcano.start(stage.job(workers(1, {"cpu": "3"}, **ON_LARGE), name="hog", queue="left"))
    job = stage.job(workers(1, {"cpu": "2"}), queue="right")
    (cause,) = settled(volcano, job, "queue-full").report["causes"]
    assert cause["summary"].startswith('queue "tree", an ancestor of "right", is full')
    assert cause["evidence"] == ["Held by Job tree/hog (cpu=3)"]
    inner = stage.job(name="inner", queue="tree")
    ran = settled(volcano, inner, "queue-not-leaf")
    assert ran.causes == ["queue-not-leaf", "scheduler-stopped"]
    assert [finding["rule"] for finding in ran.report["causes"][0]["findings"]] == ["job-leaf-queue"]
