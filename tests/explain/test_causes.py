"""Each kind of cause on a real API server. The reports are in the form that Volcano 1.15.1 gives them."""

import re
import shlex

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import MANIFESTS, Sandbox, read_manifests
from loadtests.sandbox.processes import wait_for
from tests import builders, workloads
from tests.builders import sized
from tests.explain.generated.work import crd
from tests.explain.running import explain, run_explain
from tests.explain.stage import NOW, OF_THE_GANG, Stage, name_of, owned_by
from tests.explain.stored import TEAM, add_event, create, new_job, numbers

pytestmark = pytest.mark.api_server

NO_ROOM = "0/1 nodes are unavailable: 1 Insufficient cpu."
PROMISED = (
    "Pod team/a can possibly be assigned to {}, once resource is released and minAvailable is satisfied"
)
DEVICE = "example.com/device"


@pytest.fixture(scope="module")
def cluster():
    with Sandbox() as sandbox:
        sandbox.create_namespace(TEAM)
        sandbox.configure_scheduler(
            builders.tiers(["gang", "overcommit", "predicates", "proportion", "network-topology-aware"])
        )
        for kind in ("Simulation", "RayJob", "RayCluster"):
            sandbox.api.create(crd(kind)).checked()
        sandbox.api.create(builders.node(cpu="1000")).checked()
        yield sandbox


@pytest.fixture
def stage(cluster):
    return Stage(cluster)


@pytest.fixture
def ready(stage):
    """A stage with an open queue and one node."""
    stage.queue()
    stage.node()
    return stage


def foreign(cluster, kind, owner=None, **fields):
    version = crd(kind)["spec"]
    api_version = f"{version['group']}/{version['versions'][0]['name']}"
    obj = {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": f"own-{next(numbers)}", **owned_by(owner)},
        "spec": {},
    }
    wait_for(lambda: kind in str(cluster.api.request("GET", f"/apis/{api_version}").body), "the kind")
    return create(cluster, obj | fields)


def exited(**terminated):
    container = {"name": "main", "image": "a", "imageID": "", "ready": False, "restartCount": 0}
    return {"phase": "Failed", "containerStatuses": [container | {"state": {"terminated": terminated}}]}


def test_without_evidence_the_cause_is_unknown_with_what_was_ruled_out_and_last_said(ready):
    group = ready.group(minMember=1)
    ready.pod(group)
    cause = ready.cause(group, "unexplained")
    assert "the cause is unknown" in cause["summary"]
    assert "the queue's fair share" in cause["evidence"][1]
    assert cause["evidence"][2].endswith(OF_THE_GANG)


def test_a_fair_share_is_named_with_the_idle_gang_that_claims_the_rest(stage):
    stage.queue()
    stage.queue("-other")
    stage.node(**{DEVICE: 4})
    stuck, group = stage.group(queue=f"{stage.name}-other"), stage.group()
    stage.pod(stuck, {DEVICE: 4})
    stage.pod(group, {DEVICE: 3})
    cause = stage.cause(group, "queue-share-used")
    assert (
        f"is {DEVICE}=2, and with these pods it would take 3; PodGroup team/{name_of(stuck)}, which runs"
        " nothing" in cause["summary"]
    )
    stage.run(cause, 1)
    stage.cause(group, "unexplained")


def test_a_failed_member(ready):
    group = ready.group(minMember=2)
    failed = ready.pod(group, nodeName=ready.name, status=exited(exitCode=3))
    ready.pod(group)
    cause = ready.cause(group, "member-failed")
    assert cause["summary"].startswith(
        f"pod {name_of(failed)} has Failed, so the gang has only 1 valid pod of 2"
    )


def test_the_pod_that_really_found_no_node_is_named_and_not_one_with_the_gangs_message(ready):
    ready.pod(ready.group("Running"), {"cpu": 2}, nodeName=ready.name)
    group = ready.group(minMember=2)
    untried, failed = ready.pod(group), ready.pod(group, {"cpu": 3}, NO_ROOM)
    said = f"{OF_THE_GANG}. Origin reason is {name_of(failed)}: {NO_ROOM}"
    ready.cluster.api.patch(
        untried,
        {"status": {"conditions": [{"type": "PodScheduled", "status": "False", "message": said}]}},
        "status",
    )
    cause = ready.cause(untried, "no-node")
    assert (name_of(failed) in cause["summary"], cause["evidence"][0].endswith("(cpu=2)")) == (True, True)


def test_a_promise_of_room_names_the_terminating_pod_only_while_there_is_one(ready):
    old, group = ready.pod(ready.group("Running"), {"cpu": 4}, nodeName=ready.name), ready.group()
    ready.pod(group, said=PROMISED.format(ready.name))
    ready.cluster.api.delete(old).checked()
    assert (
        f"Terminating pod team/{name_of(old)} to leave"
        in ready.cause(group, "waits-for-termination")["summary"]
    )
    ready.cluster.api.request("DELETE", ready.cluster.api.path(old), {"gracePeriodSeconds": 0}).checked()
    ready.cause(group, "unexplained")


@pytest.mark.parametrize("action", ["preempt", "reclaim"])
def test_a_job_whose_evicted_pod_is_terminating_does_not_blame_the_controller(ready, action):
    job, group = new_job(ready.cluster, group_phase="Inqueue", queue=ready.name)
    victim, winner = ready.pod(group, nodeName=ready.name), ready.group()
    ready.pod(winner, status={"nominatedNodeName": ready.name})
    add_event(ready.cluster, group, "Evict", action)
    ready.cluster.api.delete(victim).checked()
    first, second = ready.causes(job)
    assert (first["id"], second["id"]) == (f"{action}ed", "waits-for-termination")
    assert f"its room goes to PodGroup team/{name_of(winner)}" in first["summary"]
    # With two that may have got the room, neither is named.
    ready.pod(ready.group(), status={"nominatedNodeName": ready.name})
    assert "its room" not in ready.causes(job)[0]["summary"]


@pytest.mark.parametrize(
    ("status", "id"),
    [
        (exited(exitCode=137, reason="OOMKilled"), "out-of-memory"),
        (exited(exitCode=1), "container-failed"),
        ({"phase": "Failed", "reason": "Evicted", "message": "low on disk"}, "evicted"),
    ],
)
def test_work_that_has_failed_is_told_why_and_still_exits_0(ready, status, id):
    job, group = new_job(ready.cluster, group_phase="Completed", maxRetry=2)
    ready.pod(group, nodeName=ready.name, status=status)
    ready.cluster.api.patch(
        job, {"status": {"state": {"phase": "Failed"}, "retryCount": 2}}, "status"
    ).checked()
    ran = explain(ready.cluster, job, "-o=json")
    assert (ran.status, ran.report["state"], ran.causes) == (0, "finished", [id, "out-of-retries"])


def test_a_holder_that_runs_nothing_is_not_waited_for(stage):
    stage.queue(capability={"cpu": "4"})
    leftover, group = stage.group(minResources={"cpu": 3}), stage.group("Pending", minResources={"cpu": 2})
    cause = stage.cause(group, "queue-full")
    assert cause["summary"].endswith(
        f"team/{name_of(leftover)} holds cpu=3 and runs nothing, as it has no pods"
    )
    assert "wait" not in cause["wayOut"]
    assert stage.causes(group, "--grace=1h")[0]["wayOut"].startswith("The submitter can wait")
    stage.run(cause)
    stage.cause(group, "scheduler-not-acting")


def test_pods_above_a_running_gangs_minimum_keep_no_other_gang_from_being_admitted(stage):
    stage.queue(capability={"cpu": "4"})
    elastic = stage.group("Running", minMember=1, minResources={"cpu": 1})
    for _ in range(3):
        stage.pod(elastic, nodeName="node")
    stage.cause(stage.group("Pending", minResources={"cpu": 2}), "scheduler-not-acting")


def test_a_wrong_selector_is_not_to_be_edited(ready):
    job, group = new_job(ready.cluster, group_phase="Inqueue", queue=ready.name)
    ready.pod(group, nodeSelector={"pool": ready.name, "model": "x"})
    ready.cluster.api.patch(builders.node(ready.name), {"metadata": {"labels": {"model": "a"}}}).checked()
    anew, add = ready.cause(job, "no-node")["wayOut"].split(" Or: ")
    assert anew.startswith("The submitter can delete Job")
    assert anew.endswith(f'again with `nodeSelector: {{"pool":"{ready.name}","model":"a"}}`.')
    assert add.startswith("The cluster's operator can add nodes")


def test_volcanos_own_gate_without_its_annotation(ready):
    group = ready.group()
    pod = ready.pod(group, schedulingGates=[{"name": "scheduling.volcano.sh/queue-allocation-gate"}])
    ready.run(ready.cause(group, "scheduling-gate"))
    assert "schedulingGates" not in ready.cluster.api.get(pod).body["spec"]


def test_a_spare_pod_kept_out_by_a_host_port(ready):
    group, port = ready.group("Running"), {"containers": [sized(ports=[{"containerPort": 1, "hostPort": 1}])]}
    ready.pod(group, nodeName=ready.name, **port)
    spare = ready.pod(group, said="Task a with role spec w has already predicated failed, skip", **port)
    assert "a host port" in ready.cause(spare, "no-node")["summary"]


def test_a_gang_that_fits_no_hyper_node(stage):
    stage.queue()
    for suffix in "ab":
        member = {"type": "Node", "selector": {"exactMatch": {"name": name_of(stage.node(suffix))}}}
        spec = {"tier": 1, "members": [member]}
        stage.cluster.api.create(
            builders.hyper_node() | {"metadata": {"name": stage.name + suffix}, "spec": spec}
        ).checked()
    group = stage.group(minMember=2, networkTopology={"mode": "hard", "highestTierAllowed": 1})
    for _ in range(2):
        stage.pod(group, {"cpu": 3})
    stage.run(stage.cause(group, "no-hypernode"))
    stage.cause(group, "unexplained")


def test_too_few_sub_groups(ready):
    policy = {"name": "halves", "subGroupSize": 1, "minSubGroups": 2, "matchLabelKeys": ["half"]}
    group = ready.group(subGroupPolicy=[policy])
    ready.pod(group, metadata={"labels": {"half": "0"}})
    ready.run(ready.cause(group, "too-few-subgroups"), 1)
    ready.cause(group, "unexplained")


def test_a_missing_resource_claim(ready):
    group = ready.group()
    ready.pod(group, resourceClaims=[{"name": "gpu", "resourceClaimName": "absent"}])
    assert "and then delete" in ready.cause(group, "resource-claim-missing")["wayOut"]


def test_a_batch_job_is_not_told_to_spend_its_retries_on_deleted_pods(ready):
    job = create(ready.cluster, workloads.batch_job(ready.name))
    group = ready.group(owner=job, minMember=1)
    ready.pod(group, metadata=owned_by(job), resourceClaims=[{"name": "gpu", "resourceClaimName": "absent"}])
    way_out = ready.cause(group, "resource-claim-missing")["wayOut"]
    assert "submit it again" in way_out
    assert "delete pod" not in way_out


def test_a_stateful_sets_stale_pod_group(stage):
    stage.queue(capability={"cpu": "2"})
    stage.node()
    owner = create(stage.cluster, workloads.stateful_set(stage.name, own={workloads.MIN_MEMBER: "2"}))
    group = stage.group(
        "Pending", owner, f"podgroup-{owner['metadata']['uid']}", minMember=3, minResources={"cpu": 3}
    )
    stage.pod(group, metadata=owned_by(owner))
    stage.run(stage.cause(owner, "podgroup-stale"))
    assert stage.cluster.api.get(group).body["spec"]["minResources"] == {"cpu": "2"}


def test_an_operators_event_on_an_object_in_between(ready):
    ray_job = foreign(ready.cluster, "RayJob")
    ready.group(owner=ray_job, minMember=2)
    message = 'Failed to create head Pod: pods "a" is forbidden: no PriorityClass with name gold was found'
    add_event(
        ready.cluster,
        foreign(ready.cluster, "RayCluster", ray_job),
        "FailedToCreateHeadPod",
        message,
        type="Warning",
    )
    ready.run(ready.cause(ray_job, "priority-class-missing"))
    ready.cause(ray_job, "retry-pending")


def test_an_unknown_operators_kind_is_followed_by_its_owner_references(ready):
    simulation = foreign(ready.cluster, "Simulation")
    assert explain(ready.cluster, simulation, NOW).status == 2
    ready.pod(ready.group(), {"cpu": 5}, metadata=owned_by(foreign(ready.cluster, "RayCluster", simulation)))
    assert (
        f"delete simulation.lab.example.com/{name_of(simulation)}"
        in ready.cause(simulation, "no-node")["wayOut"]
    )


def test_our_own_refusal_is_not_blamed_on_the_controller(stage):
    stage.queue()
    stage.cluster.api.patch(
        objects.queue(stage.name), {"metadata": builders.annotated("vc-admission/allowed-namespaces", "a")}
    )
    pod = create(stage.cluster, objects.pod(stage.name, builders.annotated(builders.QUEUE_NAME, stage.name)))
    stage.run(stage.cause(pod, "queue-access"))
    stage.cause(pod, "controller-not-acting")


def test_our_refusal_tells_the_queue_of_a_kind_that_we_do_not_know(stage):
    stage.cluster.create_queue(stage.name, "Closed")
    simulation = foreign(stage.cluster, "Simulation")
    message = f'create of a PodGroup was refused: spec.queue: queue "{stage.name}" is Closed, not Open'
    add_event(stage.cluster, simulation, "AdmissionRefused", message, type="Warning")
    assert stage.name in stage.cause(simulation, "queue-not-open")["summary"]


@pytest.mark.parametrize("workload", [workloads.deployment, workloads.batch_job])
def test_a_raised_quota_holds_all_pods_of_work_that_has_none_yet(stage, workload):
    cluster = stage.cluster
    quota = create(cluster, builders.quota({"requests.cpu": 2}, name=stage.name, namespace=TEAM))
    try:
        full = {"status": {"hard": {"requests.cpu": 2}, "used": {"requests.cpu": 2}}}
        cluster.api.request("PUT", f"{cluster.api.path(quota)}/status", quota | full).checked()
        work = create(cluster, workload(stage.name, replicas=3))
        refusal = f"exceeded quota: {stage.name}, requested: requests.cpu=1, used: requests.cpu=2"
        add_event(cluster, work, "FailedCreate", refusal, type="Warning")
        assert '"requests.cpu":"5"' in stage.cause(work, "quota-full")["wayOut"]
    finally:
        cluster.api.request("DELETE", cluster.api.path(quota))


def test_a_cron_job_between_runs_and_with_a_stuck_job(cluster):
    cron_job = create(cluster, builders.cron_job("hourly"))
    assert explain(cluster, cron_job, NOW, "-o=json").report["state"] == "starting"
    create(cluster, objects.job("hourly-1", owned_by(cron_job), queue="nowhere"))
    (cause,) = explain(cluster, cron_job, NOW, "-o=json").report["causes"]
    assert cause["summary"].startswith("for its Job hourly-1, queue")
    assert "edit the CronJob" in cause["wayOut"]


def test_a_queue_gives_the_causes_of_its_waiting_work(stage):
    stage.queue(capability={"cpu": "1"})
    arguments = (f"queue/{stage.name}", NOW, "-o=json", f"--kubeconfig={stage.cluster.kubeconfig}")
    assert run_explain(*arguments).status == 0
    stage.group("Pending", minResources={"cpu": 2})
    assert run_explain(*arguments).causes == ["fits-queue"]


def test_an_owners_name_stays_one_word_of_a_command(stage):
    stage.queue(capability={"cpu": "1"})
    odd = {"apiVersion": "a/b?c", "kind": "X; rm", "metadata": {"name": "$(a) b", "uid": "1"}}
    stage.group(owner=odd, minResources={"cpu": 1})
    way = stage.cause(stage.group("Pending", minResources={"cpu": 1}), "queue-full")["wayOut"]
    assert shlex.split(re.search(r"`(kubectl delete .*?)`", way)[1])[2:] == ["x; rm.a/$(a) b", "-n", TEAM]


def test_the_shipped_role_is_all_that_it_needs(ready):
    cluster, (role,) = ready.cluster, read_manifests(MANIFESTS / "base" / "explain-role.yaml")
    account = {"kind": "ServiceAccount", "name": "asker", "namespace": TEAM}
    binding = {"roleRef": {"kind": "ClusterRole", "name": name_of(role)}, "subjects": [account]}
    flag = f"--kubeconfig={cluster.write_kubeconfig('asker', cluster.token(TEAM, 'asker'))}"
    cluster.api.create(role).checked()
    cluster.api.create(role | {"kind": "ClusterRoleBinding"} | binding).checked()
    owner = create(cluster, workloads.stateful_set(ready.name))
    ready.pod(ready.group(), {"cpu": 3}, nodeName=ready.name)
    ready.pod(ready.group(owner=owner), {"cpu": 2}, NO_ROOM, metadata=owned_by(owner))
    report = wait_for(
        lambda: (
            explain(cluster, owner, NOW, "-o=json", flag).status == 1
            and explain(cluster, owner, NOW, "-o=json", flag).report
        ),
        "the role",
    )
    assert (report["forbidden"], report["causes"]) == ([], ready.causes(owner))
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"get", "list"}
    assert "secrets" not in str(role)
