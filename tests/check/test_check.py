"""`check` offline: the API server's order, and the inputs as the cluster."""

import copy
import itertools

import pytest

from loadtests.objects import container, job, pod, pod_group, queue, task, template
from tests.builders import (
    CLAIM,
    GROUP_NAME,
    MIN_AVAILABLE,
    cron_job,
    hyper_node,
    job_flow,
    namespace,
    stored_queue,
)

EXPORTED = {"uid": "1", "resourceVersion": "7", "managedFields": [{"fieldsV1": {"f:spec": {".": {}}}}]}
CAPPED = queue("capped", {"annotations": {"vc-admission/max-jobs": "2"}})


def patched(check, objects, *flags):
    return check(objects, "--show-patched", *flags).report["objects"]


def quota(**hard):
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard}}


def test_nulls_are_pruned_before_defaults(check):
    ported = template(containers=[container(ports=[{"containerPort": 80}])])
    written = job(queue=None, plugins={"unknown": None}, tasks=[task(template=ported, minAvailable=None)])
    (spec,) = (obj["spec"] for obj in patched(check, [written]))
    assert (spec["queue"], spec["plugins"], spec["tasks"][0]["minAvailable"]) == ("default", {}, 1)
    assert spec["tasks"][0]["template"]["spec"]["containers"][0]["ports"][0]["protocol"] == "TCP"


def test_crd_defaults_follow_the_version(check):
    assert patched(check, [queue("a")])[0]["spec"]["dequeueStrategy"] == "traverse"
    assert "dequeueStrategy" not in patched(check, [queue("a")], "--volcano-version=1.8")[0]["spec"]


def test_tasks_that_share_an_anchor_are_defaulted_apart(check):
    text = """{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: a}, spec: {tasks: [
        &t {replicas: 1, template: {spec: {containers: [{name: a, image: a}]}}}, *t]}}"""
    (obj,) = check(text, "--show-patched", "-ojson").report["objects"]
    assert [each["name"] for each in obj["spec"]["tasks"]] == ["default0", "default1"]


def test_a_generated_name_counts_with_its_five_characters(check):
    def found(length):
        return check([job("", {"generateName": "a" * length})]).found

    # The pod's name adds "-worker-0".
    assert found(63 - 9 - 5) == []
    assert ("a" * 50, "job-names") in found(63 - 9 - 4)


def test_reviewed_kinds_are_checked_and_others_are_counted(check):
    budget = {"annotations": {MIN_AVAILABLE: "0"}}
    tiers = {"highestTierAllowed": 1, "highestTierName": "a"}
    ran = check(
        [
            *(job(tasks=[]), cron_job(schedule="often"), job_flow(["a", "b"]), hyper_node()),
            *(queue("q", weight=-1), pod_group(networkTopology=tiers), pod("ours", budget)),
            pod("theirs", budget, schedulerName="default-scheduler"),
            job("exempt", {"namespace": "kube-system"}, minAvailable=5),
            job() | {"apiVersion": "example.com/v1"},
        ]
    )
    assert {finding["kind"] for finding in ran.report["findings"]} == {
        *("Job", "CronJob", "JobFlow", "HyperNode", "Queue", "PodGroup", "Pod")
    }
    assert ran.report["skipped"] == {"example.com/v1 Job": 1, "for another scheduler": 1, "in kube-system": 1}


def test_absence_proves_nothing_offline(check):
    grouped = pod(metadata={"annotations": {GROUP_NAME: "elsewhere"}})
    objects = [job(queue="elsewhere"), queue("child", parent="above"), grouped]
    assert check(objects, "--rule=pod-group-exists=enforce").found == []


def test_the_order_of_inputs_does_not_matter(check):
    tree = [
        queue("org", deserved={"cpu": 4}),
        queue("team", {"namespace": "x"}, parent="org", deserved={"cpu": 4}),
    ]
    for objects in itertools.permutations([*tree, job("up", queue="org"), job("down", queue="team")]):
        assert check(list(objects)).found == [("up", "job-leaf-queue")]


def test_queues_are_seen_after_defaulting(check):
    def placed(name, path, weights):
        return queue(
            name, {"annotations": {"volcano.sh/hierarchy": path, "volcano.sh/hierarchy-weights": weights}}
        )

    objects = [placed("eng", "root/eng", "1/1"), placed("web", "eng/web", "1/1")]
    assert check(objects).found == [("eng", "queue-hierarchy")]


def test_a_cycle_among_the_inputs(check):
    objects = [queue("a", parent="b"), queue("b", parent="a")]
    assert check(objects).found == [("a", "queue-cycle"), ("b", "queue-cycle")]


def test_a_pod_sees_its_group_which_follows_its_namespace(check):
    grouped = pod(metadata={"annotations": {GROUP_NAME: "gang"}})
    objects = [grouped, pod_group(), namespace("lab", "shut"), stored_queue("shut", "Closed")]
    assert check(objects).found == []
    assert check(objects, "-n", "lab", "--rule=podgroup-queue-open=off").found == [
        ("worker-0", "pod-queue-open"),
        ("gang", "namespace-routing"),
    ]


def test_only_the_work_past_a_cap_is_refused(check):
    jobs = [job(name, queue="capped") for name in ("a", "b", "b", "c")]
    assert check([*jobs, CAPPED]).found == [("c", "queue-max-jobs")]


def test_a_quota_among_the_inputs_counts_by_its_spec(check):
    two = [task(replicas=2)]
    assert check([job(tasks=two), quota(pods="1")]).found == [("train", "fits-quota")]
    assert check([job(tasks=two), quota(pods="2")]).found == []


def test_what_kubectl_get_prints_gives_no_false_finding(check):
    filled = [{"mountPath": "/data", "volumeClaim": CLAIM, "volumeClaimName": "train-pvc-abc"}]
    objects = [
        CAPPED,
        stored_queue("org", metadata=EXPORTED, allocated={"pods": "3"}),
        stored_queue("team", metadata=EXPORTED, parent="org"),
        stored_queue("root", metadata=EXPORTED, guarantee={"resource": {"cpu": "1"}}),
        *(job(name, EXPORTED, queue="capped", schedulerName="volcano", volumes=filled) for name in "abc"),
        job("done", EXPORTED, queue="org") | {"status": {"state": {"phase": "Completed"}}},
        job("going", EXPORTED | {"deletionTimestamp": "2024-01-01T00:00:00Z"}, queue="org"),
    ]
    ran = check(objects)
    assert (ran.found, ran.report["skipped"]) == ([], {"finished": 1, "being deleted": 1})
    assert check([job(volumes=filled)]).found == [("train", "job-volumes")]
    assert check([job("bad", EXPORTED, tasks=[])]).found == [("bad", "job-names")]


def test_resource_groups_apply_to_pods(check, tmp_path):
    (tmp_path / "conf").write_text(
        "resourceGroups: [{object: {key: namespace, value: [lab]}, labels: {a: b}}]"
    )
    (obj,) = patched(check, [pod()], "--admission-conf=conf", "-n", "lab")
    assert obj["spec"]["nodeSelector"] == {"a": "b"}
    assert check([pod()], "--admission-conf=gone").status == 2


def with_each_value_replaced(obj, wrong):
    pending = [(key,) for key in obj if key not in ("apiVersion", "kind")]
    while pending:
        *parents, last = path = pending.pop()
        holder = changed = copy.deepcopy(obj)
        for step in parents:
            holder = holder[step]
        if isinstance(value := holder[last], dict | list):
            pending += [(*path, step) for step in (value if isinstance(value, dict) else range(len(value)))]
        holder[last] = wrong
        yield changed


@pytest.mark.slow
@pytest.mark.parametrize("wrong", [None, 7, True, "text", ["text"], {"a": ["b"]}])
def test_a_wrong_type_anywhere_ends_in_a_report(check, wrong):
    limits = {"limits": [{"type": "Container", "default": {"cpu": "1"}}]}
    scene = [
        stored_queue("default", metadata=CAPPED["metadata"] | {"name": "default"}, allocated={"pods": "1"}),
        stored_queue("child", metadata=EXPORTED, parent="other", capability={"cpu": "1"}),
        namespace("default", "child"),
        quota(cpu="1") | {"status": {"used": {"cpu": "1"}, "hard": {"cpu": "1"}}},
        quota() | {"kind": "LimitRange", "spec": limits},
        job("a", EXPORTED, volumes=[{"mountPath": "/a", "volumeClaim": CLAIM}]) | {"status": {"state": {}}},
        *(job(), pod_group(queue="child"), pod(metadata={"annotations": {GROUP_NAME: "gang"}})),
    ]
    for index, obj in enumerate(scene):
        for changed in with_each_value_replaced(obj, wrong):
            ran = check([*scene[:index], changed, *scene[index + 1 :]])
            assert (ran.report["errors"], ran.err) == ([], ""), changed
