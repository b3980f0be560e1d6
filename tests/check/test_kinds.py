"""Other projects' workloads, near misses of Volcano's kinds, and inputs that are the whole cluster."""

import pytest

from loadtests.objects import job, pod_group, queue, template
from tests.builders import QUEUE_NAME, job_flow, stored_queue


def deployment(scheduler="volcano", **spec):
    metadata = {"labels": {"a": "b"}, "annotations": {QUEUE_NAME: "research"}}
    pods = template(schedulerName=scheduler, restartPolicy="Always") | {"metadata": metadata}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": pods, **spec}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}


def test_a_deployment_is_judged_against_the_queues_beside_it(check):
    assert check([deployment(), queue("research")]).found == []
    assert check([deployment(), stored_queue("research", "Closed")]).found == [("web", "job-queue-open")]


def test_what_kubernetes_refuses_in_a_deployment_is_refused(check):
    (finding,) = check([deployment(selector={"matchLabels": {"a": "c"}})]).report["findings"]
    assert (finding["rule"], finding["path"]) == ("pod-spec", 'spec.selector.matchLabels["a"]')


def test_a_workload_for_another_scheduler_is_skipped_whatever_it_holds(check):
    ran = check([deployment("other", replica=2)])
    assert (ran.found, ran.report["skipped"]) == ([], {"for another scheduler": 1})


def test_a_misplaced_scheduler_name_does_not_hide_a_workload(check):
    findings = check([deployment(None, schedulerName="volcano")]).report["findings"]
    assert any(finding["message"].endswith("move it under spec.template.spec") for finding in findings)


@pytest.mark.parametrize(
    ("obj", "api_version", "status"),
    [
        (job(), "batch.volcano.io/v1alpha1", 1),
        (job(), "batch.vulcano.sh/v1alpha1", 1),
        (job(), "volcano.sh/v1alpha1", 1),
        (job(), "batch/v1", 1),
        (queue("a"), "v1beta1", 1),
        (queue("a"), "scheduling.volcano/v1beta1", 1),
        (queue("a"), "volcano.example.com/v1", 0),
    ],
)
def test_a_near_miss_of_volcanos_group_is_a_finding(check, obj, api_version, status):
    ran = check([obj | {"apiVersion": api_version}])
    (finding,) = ran.report["findings"]
    assert (ran.status, finding["path"], obj["apiVersion"] in finding["message"]) == (
        status,
        "apiVersion",
        True,
    )


@pytest.mark.parametrize("group", ["scheduling.x-k8s.io", "scheduling.k8s.io", "scheduling.run.ai"])
def test_another_projects_kind_of_the_same_name_is_skipped(check, group):
    ran = check([pod_group() | {"apiVersion": f"{group}/v1alpha1"}])
    assert (ran.found, ran.report["skipped"]) == ([], {f"{group}/v1alpha1 PodGroup": 1})


def test_what_the_inputs_lack_is_unknown_unless_they_are_complete(check):
    objects = [job("lost", queue="research"), job("plain"), job_flow(["prepare"]), queue("other")]
    ran = check(objects)
    assert (ran.found, [each["name"] for each in ran.report["unresolved"]]) == ([], ["prepare", "research"])
    assert check(objects, "-otext").out.endswith('so not known: JobTemplate "prepare", Queue "research"\n')
    ran = check(objects, "--complete")
    assert (ran.status, [name for name, _ in ran.found], ran.report["unresolved"]) == (
        1,
        ["lost", "pipeline"],
        [],
    )


def test_complete_inputs_keep_their_status(check):
    assert check([job(), stored_queue("default", "Closed")], "--complete").found == [
        ("train", "job-queue-open")
    ]
    assert check([job()], "--complete", "--cluster").status == 2
