"""What each warning of a slip says will happen does happen, and the nearest twin that works is told nothing.

No kubelet or kube-controller-manager runs, so the tests play their parts as Kubernetes documents them.
"""

import pytest

from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import QUEUE_NAME, workers
from tests.rules.slips_examples import (
    COMPLETES,
    PATCH,
    PROBE,
    flow,
    in_research,
    job_template,
    on,
    restarting,
)
from tests.with_volcano.evidence import JOBS, job
from tests.with_volcano.harness import NEW, Volcano
from tests.workloads import MIN_MEMBER, batch_job, stateful_set

pytestmark = pytest.mark.peers

NEVER_FIRES = "job-policy-never-fires"


@pytest.fixture(scope="module")
def volcano():
    with Volcano(NEW, controller_flags=["-v=2"]) as cluster:
        cluster.add_node()
        cluster.add_queue("research")
        cluster.add_queue("small", capability={"cpu": "2"})
        yield cluster


def submit(volcano, obj, *rules):
    """Create an object that exactly these rules warn about."""
    answer = volcano.api.create(obj)
    stored = answer.checked()
    assert {warning.rpartition(" ")[2] for warning in answer.warnings} == {f"[{rule}]" for rule in rules}
    return stored


def settle(volcano):
    """Run a new Job to its end, so that the controller and the scheduler have acted on all before it."""
    marker = volcano.create(objects.job() | {"metadata": {"generateName": "marker-"}})
    volcano.finish(marker)
    wait_for(lambda: volcano.phase(marker) == "Completed", "the marker to complete")


def exit_container(volcano, pod, code, restarts=1):
    """The kubelet's part when a container exits: it restarts the container in place, or ends the pod."""
    policy = pod["spec"]["restartPolicy"]
    if policy == "Never" or (policy == "OnFailure" and code == 0):
        volcano.set_phase(pod, "Failed" if code else "Succeeded", code)
        return
    (status,) = volcano.status(pod)["containerStatuses"]
    status |= {"restartCount": restarts, "lastState": {"terminated": {"exitCode": code}}}
    volcano.api.patch(pod, {"status": {"containerStatuses": [status]}}, "status").checked()


def test_nothing_places_the_pods_of_a_mistyped_scheduler(volcano):
    stuck = submit(volcano, job("typo", schedulerName="volcanno"), "job-scheduler-name")
    twin = submit(volcano, job("no-typo", schedulerName="volcano"))
    wait_for(lambda: volcano.scheduled(twin), "the twin's pod to get a node")
    settle(volcano)
    assert volcano.scheduled(stuck) == []


def test_a_job_without_replicas_has_no_pod_and_no_end(volcano):
    stuck = submit(
        volcano, job("empty", tasks=[{"name": "a", "template": objects.template()}]), "job-no-pods"
    )
    settle(volcano)
    assert volcano.pods(stuck) == []
    assert volcano.phase(stuck) in ("Pending", "Running")


def test_a_restart_policy_decides_what_an_exit_leads_to(volcano):
    # The task, its warning, its container's exit code and restarts, and the Job's phase after that.
    cases = [
        (restarting("", COMPLETES), "job-never-completes", 0, 1, "Running"),
        (restarting("Always", COMPLETES), NEVER_FIRES, 0, 1, "Running"),
        (restarting("OnFailure", COMPLETES), None, 0, 0, "Completed"),
        (restarting("OnFailure", on("PodFailed")), NEVER_FIRES, 3, 9, "Running"),
        (restarting("Never", on("PodFailed")), None, 3, 0, "Aborted"),
        (restarting("OnFailure", on(3)), NEVER_FIRES, 3, 9, "Running"),
        (restarting("Never", on(3)), None, 3, 0, "Aborted"),
        (restarting("Never", on("TaskFailed")), NEVER_FIRES, 3, 0, "Failed"),
        (restarting("OnFailure", on("TaskFailed")), None, 3, 9, "Aborting"),
    ]
    jobs = [
        submit(volcano, job(f"exit-{n}", tasks=[c[0]]), *filter(None, c[1:2])) for n, c in enumerate(cases)
    ]
    for obj, (_, _, code, restarts, _) in zip(jobs, cases, strict=True):
        exit_container(volcano, volcano.start(obj), code, restarts)
    ends = {obj["metadata"]["name"]: case[-1] for obj, case in zip(jobs, cases, strict=True)}
    wait_for(
        lambda: all(volcano.phase(job(n)) == end for n, end in ends.items() if end != "Running"), "the ends"
    )
    settle(volcano)
    assert {name: volcano.phase(job(name)) for name in ends} == ends


def test_pod_pending_needs_a_timeout_and_job_updated_is_never_sent(volcano):
    untimed = submit(volcano, job("pending-a", policies=[on("PodPending")]), NEVER_FIRES)
    timed = submit(volcano, job("pending-b", policies=[on("PodPending", timeout="1s")]))
    updated = submit(volcano, job("updated", policies=[on("JobUpdated")]), NEVER_FIRES)
    volcano.start(updated)
    volcano.api.patch(updated, {"spec": {"tasks": [objects.task(replicas=2)]}}).checked()

    def pod_is_killed(obj):
        return any("deletionTimestamp" in pod["metadata"] for pod in volcano.pods(obj))

    wait_for(lambda: pod_is_killed(timed) and len(volcano.pods(updated)) == 2, "the timeout")
    settle(volcano)
    assert (volcano.phase(untimed), pod_is_killed(untimed), pod_is_killed(updated)) == (
        "Pending",
        False,
        False,
    )


def test_a_jobs_queue_annotation_is_ignored(volcano):
    slip = submit(volcano, in_research(job("annotated")), "job-ignored-setting")
    twin = submit(volcano, in_research(job("named", queue="research")))
    groups = [wait_for(lambda obj=obj: volcano.owned_by(obj), "the PodGroup")[0] for obj in (slip, twin)]
    assert [group["spec"]["queue"] for group in groups] == ["default", "research"]


def test_tasks_minimums_hold_only_if_the_jobs_covers_them(volcano):
    def pair(name, minimum):
        unplaceable = workers(2, {"cpu": "1m"}, name="ps", nodeSelector={"pool": "none"}) | {
            "minAvailable": 1
        }
        return job(
            name, tasks=[unplaceable, workers(4, {"cpu": "1m"}) | {"minAvailable": 2}], minAvailable=minimum
        )

    answers = [volcano.api.create(obj) for obj in (pair("loose", 2), pair("held", 3))]
    assert ["[job-ignored-setting]" in "".join(answer.warnings) for answer in answers] == [True, False]
    loose, held = (answer.checked() for answer in answers)
    wait_for(
        lambda: len(volcano.scheduled(loose)) >= 2 and len(volcano.pods(held)) == 6, "workers without a ps"
    )
    settle(volcano)
    assert volcano.scheduled(held) == []


def test_a_flow_gets_a_job_only_from_a_good_template_under_names_that_fit(volcano):
    submit(volcano, job_template("s"))
    # The CRD knows the actions, but not that a gang can be too large.
    submit(volcano, job_template("greedy", minAvailable=2), "jobtemplate-spec")
    stuck = [
        submit(volcano, flow("missing", name="absent"), "jobflow-template-exists"),
        submit(volcano, flow("refused", name="greedy")),
        submit(volcano, flow("f" * 56, name="s"), "jobflow-derived-names"),
    ]
    submit(volcano, job_template("t", tasks=[objects.task("w")]))
    stuck.append(submit(volcano, flow("g" * 56, name="t"), "jobflow-derived-names"))
    twin = submit(volcano, flow("g" * 55, name="t"))
    wait_for(lambda: volcano.owned_by(twin, *JOBS), "the twin's Job")
    settle(volcano)
    assert [volcano.owned_by(obj, *JOBS) for obj in stuck] == [[]] * len(stuck)


@pytest.mark.parametrize("setting", [{"patch": PATCH}, {"dependsOn": PROBE}], ids=["patch", "probe"])
def test_a_flows_patch_and_probe_are_ignored(volcano, setting):
    name = next(iter(setting)).lower()
    submit(volcano, job_template(name))
    stored = submit(volcano, flow(name, name=name, **setting), "jobflow-ignored-setting")
    (made,) = wait_for(lambda: volcano.owned_by(stored, *JOBS), "the Job, though no probe has passed")
    assert made["spec"]["maxRetry"] == 3


def make_pods(volcano, workload, count):
    """The part of the workload's controller."""
    metadata, template = workload["metadata"], workload["spec"]["template"]
    owner = {key: workload[key] for key in ("apiVersion", "kind")} | {
        key: metadata[key] for key in ("name", "uid")
    }
    own = {
        "annotations": template["metadata"].get("annotations"),
        "ownerReferences": [owner | {"controller": True}],
    }
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": template["spec"]}
    return [
        volcano.create(pod | {"metadata": own | {"name": f"{metadata['name']}-{n}"}}) for n in range(count)
    ]


def test_a_workloads_gang_and_queue(volcano):
    ignored, two = "workload-ignored-annotation", {MIN_MEMBER: "2"}
    # The workload, its warning, the pods that it has at first, and whether those are placed.
    cases = [
        (batch_job("whole", 2, two), None, 2, True),
        (batch_job("short", 2, {MIN_MEMBER: "3"}), "workload-gang", 2, False),
        (stateful_set("parallel", 2, two), None, 2, True),
        (stateful_set("ordered", 2, two, "OrderedReady"), "workload-gang", 1, False),
        (batch_job("large", 2, two, queue="small", cpu="1500m"), "fits-queue", 2, False),
        (batch_job("fitting", 2, two, queue="small"), None, 2, True),
        (batch_job("no-gang", 2, annotations=two), ignored, 1, True),
        (batch_job("no-count", 2, {MIN_MEMBER: "two"}), ignored, 1, True),
        (batch_job("no-queue", 2, {QUEUE_NAME: "research"}), ignored, 2, True),
    ]
    stored = [submit(volcano, obj, *filter(None, [rule])) for obj, rule, _, _ in cases]
    pods = [make_pods(volcano, obj, case[2]) for obj, case in zip(stored, cases, strict=True)]

    def placed():
        return [all(volcano.api.get(pod).body["spec"].get("nodeName") for pod in each) for each in pods]

    expected = [case[3] for case in cases]
    wait_for(lambda: placed() == expected and all(map(volcano.owned_by, stored)), "the pods that can run")
    settle(volcano)
    assert placed() == expected
    assert volcano.owned_by(stored[-1])[0]["spec"]["queue"] == "default"
