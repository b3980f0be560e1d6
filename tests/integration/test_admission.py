"""Through a real API server, with the shipped webhook configurations."""

import pytest
import yaml

from loadtests.burst import burst
from loadtests.objects import job, pod, pod_group, queue, task, template
from loadtests.sandbox.cluster import NAME, NAMESPACE

pytestmark = [pytest.mark.api_server, pytest.mark.usefixtures("webhook")]


def test_the_burst_has_no_failure_and_costs_no_read(sandbox):
    result = burst(sandbox, pods=2000, in_flight=300)
    assert (len(result.latencies), result.failures, result.reads) == (2000, [], 0)
    calls = sandbox.calls_by(NAMESPACE, NAME)
    listed = [call["objectRef"]["resource"] for call in calls if call["verb"] == "list"]
    assert {"queues", "podgroups", "namespaces"} <= set(listed)


def test_a_job_right_after_its_queue_is_never_refused(sandbox, name):
    for number in range(100):
        sandbox.api.create(queue(f"{name}-{number}")).checked()
        answer = sandbox.api.create(job(f"{name}-{number}", queue=f"{name}-{number}"))
        assert answer.ok, answer.message
    assert "has no state yet" in answer.warnings[0]


def test_a_closed_queue_refuses_work_until_the_moment_it_reopens(sandbox, name):
    shut = sandbox.create_queue(name, "Closed")
    in_queue = pod(name, {"annotations": {"scheduling.volcano.sh/queue-name": name}})
    work = (job(name, queue=name), pod_group(name, queue=name), in_queue)
    for obj in work:
        assert f'queue "{name}" is Closed' in sandbox.api.create(obj).message
    sandbox.api.patch(shut, {"status": {"state": "Open"}}, "status").checked()
    assert [sandbox.api.create(obj).status for obj in work] == [201] * 3


def test_a_pod_group_right_after_its_namespace_gets_the_namespace_s_queue(sandbox, name):
    sandbox.create_queue(name)
    sandbox.create_namespace(name, annotations={"scheduling.volcano.sh/queue-name": name})
    assert sandbox.api.create(pod_group(metadata={"namespace": name})).checked()["spec"]["queue"] == name


def test_applying_one_file_twice_succeeds_and_changing_an_image_does_not(sandbox, name):
    unnamed = {"replicas": 2, "template": template(hostNetwork=True)}
    manifest = yaml.safe_dump(job(name, tasks=[unnamed, task("b")], maxRetry=0, plugins={"tensorflow": []}))
    for _ in range(3):
        applied = sandbox.kubectl("apply", "-f", "-", stdin=manifest)
        assert applied.returncode == 0, applied.stderr
    stored = sandbox.api.get(job(name)).checked()["spec"]["tasks"][0]
    assert (stored["name"], stored["template"]["spec"]["dnsPolicy"]) == (
        "default0",
        "ClusterFirstWithHostNet",
    )
    refused = sandbox.kubectl("apply", "-f", "-", stdin=manifest.replace("busybox", "alpine"))
    assert "spec.tasks[1].template.spec.containers[0].image: can't change" in refused.stderr


@pytest.mark.parametrize("verb", [("apply",), ("apply", "--server-side", "--force-conflicts"), ("replace",)])
def test_a_file_with_empty_values_can_be_sent_again(sandbox, name, verb):
    manifest = yaml.safe_dump(job(name, schedulerName="", queue="", plugins={"tensorflow": []}))
    for command in (("apply",), verb):
        sent = sandbox.kubectl(*command, "-f", "-", stdin=manifest)
        assert sent.returncode == 0, sent.stderr


def test_a_generated_name_and_unknown_fields_pass(sandbox):
    created = sandbox.api.create(job("", {"generateName": "run-"}, newField={"a": "0.20"})).checked()
    assert created["spec"]["newField"] == {"a": "0.20"}


@pytest.mark.parametrize("spec", [None, {"tasks": "x"}, {"tasks": [None]}, {"tasks": [{"template": None}]}])
def test_a_malformed_job_is_refused_not_failed(sandbox, name, spec):
    answer = sandbox.api.create(job(name) | {"spec": spec})
    assert (answer.status, "denied the request" in answer.message) == (400, True), answer.message


def test_queues_are_deleted_as_a_collection_children_first(sandbox, name):
    labels = {"labels": {name: ""}}
    sandbox.api.create(queue(f"{name}-z", labels)).checked()
    sandbox.api.create(queue(f"{name}-a", labels, parent=f"{name}-z")).checked()
    assert "has children" in sandbox.api.delete(queue(f"{name}-z")).message
    assert "would loop" in sandbox.api.patch(queue(f"{name}-z"), {"spec": {"parent": f"{name}-a"}}).message
    sandbox.api.request(
        "DELETE", f"{sandbox.api.collection_path(queue(name))}?labelSelector={name}"
    ).checked()
    assert sandbox.api.get(queue(f"{name}-z")).status == 404


def test_other_schedulers_pods_are_not_checked(sandbox, name):
    orphan = {"annotations": {"scheduling.k8s.io/group-name": "none"}}
    assert "there is no PodGroup" in sandbox.api.create(pod(name, orphan)).message
    assert sandbox.api.create(pod(name, orphan, schedulerName="default-scheduler")).ok
