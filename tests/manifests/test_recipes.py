"""The ValidatingAdmissionPolicy recipes, as the real API server evaluates them."""

import copy

import pytest

from loadtests.objects import container, job, task, template
from loadtests.sandbox.cluster import MANIFESTS, NAMESPACE, Sandbox
from loadtests.sandbox.processes import wait_for
from tests.builders import cron_job, job_flow

pytestmark = pytest.mark.api_server

IMAGE = "registry.example.com/train:1"
METADATA = {"namespace": "lab", "labels": {"team": "ml"}}


def tasks(replicas=1, image=IMAGE, count=1, **pod):
    pod_template = template(containers=[container(image=image)], **pod)
    return [task(f"t{n}", replicas, template=pod_template) for n in range(count)]


# Each breaks every recipe, and was stored before them.
OLD, OLD_AND_WIDE = (
    job(name, {"namespace": "lab"}, tasks=tasks(600, "busybox", count), priorityClassName="high")
    for name, count in (("old", 1), ("wide", 800))
)
# A Job's spec -> a part of its refusal, or "" if it is admitted.
SPECS = [
    ({"tasks": tasks(256, count=2, priorityClassName="low"), "priorityClassName": "normal"}, ""),
    ({"tasks": tasks(0, count=2000)}, ""),
    ({"tasks": [{"name": "bare"}]}, ""),
    ({}, ""),
    ({"tasks": tasks(257, count=2)}, "514 replicas together; use at most 512"),
    ({"tasks": tasks(image="registry.example.com.test/a")}, "the image registry.example.com.test/a is not"),
    ({"tasks": tasks(initContainers=[container("init")])}, "the image busybox:1.36 is not"),
    ({"tasks": tasks(), "priorityClassName": "high"}, "class high is not allowed in this namespace"),
    ({"tasks": tasks(priorityClassName="high")}, "one of [low, normal]"),
]


def holders(spec):
    """An object of each kind that holds this Job spec."""
    flow = job_flow(("a",), ("b",))
    flow["spec"]["flows"][1]["patch"] = {"jobSpec": spec}
    kinds = (job() | {"spec": spec}, cron_job(jobTemplate={"spec": spec}), flow)
    return [obj | {"metadata": {"name": "new", **METADATA}} for obj in kinds]


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as sandbox:
        served = sandbox.api.request("GET", "/apis/admissionregistration.k8s.io/v1").checked()["resources"]
        if "ValidatingAdmissionPolicy" not in {resource["kind"] for resource in served}:
            pytest.skip("ValidatingAdmissionPolicy needs Kubernetes 1.30")
        sandbox.create_namespace("lab", annotations={"vc-admission/priority-classes": "low, normal"})
        for old in (OLD, OLD_AND_WIDE):
            sandbox.api.create(old).checked()
        applied = sandbox.kubectl("apply", "-f", MANIFESTS / "recipes")
        assert applied.returncode == 0, applied.stderr
        refused = [job(tasks=tasks()), *(holders(spec)[0] for spec, refusal in SPECS if refusal)]
        wait_for(lambda: not any(sandbox.api.create(o, dry_run=True).ok for o in refused), "the recipes")
        yield sandbox


@pytest.mark.parametrize(("spec", "refusal"), SPECS, ids=range(len(SPECS)))
def test_new_work_is_held_to_the_recipes_wherever_its_spec_is_written(sandbox, spec, refusal):
    for obj in holders(spec):
        answer = sandbox.api.create(obj, dry_run=True)
        assert (answer.ok, refusal in answer.message) == (not refusal, True), answer.message


def test_a_namespace_without_the_annotation_may_use_any_class(sandbox):
    free = job(metadata=METADATA | {"namespace": "default"}, tasks=tasks(), priorityClassName="high")
    sandbox.api.create(free, dry_run=True).checked()


def test_the_label_can_be_neither_left_out_nor_removed(sandbox):
    assert "add the label team" in sandbox.api.create(job(tasks=tasks())).message
    labelled = sandbox.api.create(job("labelled", METADATA, tasks=tasks())).checked()
    assert "add the label team" in sandbox.api.patch(labelled, {"metadata": {"labels": None}}).message


@pytest.mark.parametrize("old", [OLD, OLD_AND_WIDE], ids=["small", "wide"])
def test_an_old_job_is_refused_only_what_an_update_brings_in(sandbox, old):
    def first_task(**fields):
        changed = copy.copy(old["spec"]["tasks"])
        changed[0] = tasks(**{"replicas": 600, "image": "busybox", **fields})[0]
        return {"spec": {"tasks": changed}}

    for change in (
        {"metadata": {"labels": {"a": "b"}}},
        {"spec": {"minAvailable": 1}},
        first_task(replicas=599),
    ):
        sandbox.api.patch(old, change).checked()
    for change, refusal in (
        (first_task(replicas=601), "replicas together"),
        (first_task(replicas=599, image="alpine"), "the image alpine"),
        ({"spec": {"priorityClassName": "top"}}, "the priority class top"),
    ):
        assert refusal in sandbox.api.patch(old, change).message
    sandbox.api.patch(old, {"status": {"state": {"phase": "Running"}}}, "status").checked()
    sandbox.api.delete(old).checked()


def test_the_controller_is_never_refused(sandbox):
    name = "volcano-controllers"
    for command in (
        ("create", "serviceaccount", name, "-n", NAMESPACE),
        (
            "create",
            "clusterrolebinding",
            name,
            "--clusterrole=cluster-admin",
            f"--serviceaccount={NAMESPACE}:{name}",
        ),
    ):
        assert sandbox.kubectl(*command).returncode == 0
    controller, fired = sandbox.client(sandbox.token(NAMESPACE, name)), job("fired", {"namespace": "lab"})
    fired["spec"] = OLD["spec"]
    wait_for(lambda: controller.create(fired, dry_run=True).status != 403, "the controller's role")
    controller.create(fired).checked()
    controller.patch(fired, {"spec": {"volumes": [{"volumeClaimName": "fired-pvc-a"}]}}).checked()
