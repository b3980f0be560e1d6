"""pod-fits-node and gang-fits-nodes: what rules a node out, and the healthy work that is told nothing."""

from fractions import Fraction

import pytest

from admission.cluster import NODES
from admission.settings import ENFORCE, OFF, Override, Policy, RootCapacity
from tests.builders import (
    BUILT_IN,
    GPU,
    RESOURCE_GROUP,
    config_map,
    cpus,
    gpus,
    job_of,
    limit_range,
    runtime_class,
    scheduler,
    workers,
)
from tests.reviewing import Judge
from tests.rules.capacity.placement import GANG, HOST_NAME, POD, expression, machine, requiring, term
from tests.rules.capacity.verdicts import refusal, silent

ONE = {"cpu": 1}
NORTH = machine("north", {"zone": "north", "cores": "8", "tier": "gold"}, cpu=8)
TAINTED = machine(taints=["team=ml:NoSchedule"], cpu=8)
UNEVEN = machine("large", cpu=32), machine("small", cpu=8)
NOWHERE = {"nodeSelector": {"zone": "nowhere"}}


def pod(**spec):
    return job_of(workers(1, ONE, **spec))


def rules_told(job, *cluster, old=None, **settings):
    verdict = Judge((*BUILT_IN, *cluster), **settings)("/jobs/validate", job, old).verdict
    return [problem.rule for problem in verdict.refusals + verdict.warnings]


@pytest.mark.parametrize(
    ("terms", "fits"),
    [
        ([term(expression("zone", "In", "south", "north"))], True),
        ([term(expression("zone", "In", "south"))], False),
        ([term(expression("zone", "NotIn", "north"))], False),
        ([term(expression("rack", "NotIn", "1"))], True),
        ([term(expression("zone", "Exists"))], True),
        ([term(expression("rack", "Exists"))], False),
        ([term(expression("zone", "DoesNotExist"))], False),
        ([term(expression("rack", "DoesNotExist"))], True),
        ([term(expression("cores", "Gt", "7"))], True),
        ([term(expression("cores", "Gt", "8"))], False),
        ([term(expression("cores", "Lt", "10"))], True),
        ([term(expression("cores", "Lt", "8"))], False),
        ([term(expression("tier", "Lt", "8"))], False),
        ([term(expression("zone", "Exists"), expression("rack", "Exists"))], False),
        ([term(expression("rack", "Exists")), term(expression("zone", "Exists"))], True),
        ([term(fields=[expression("metadata.name", "In", "north")])], True),
        ([term(fields=[expression("metadata.name", "NotIn", "north")])], False),
        ([term(expression("zone", "Newer", "x"))], True),
        ([term()], False),
    ],
)
def test_every_operator_of_a_required_affinity(terms, fits):
    assert silent(POD, pod(affinity=requiring(*terms)), NORTH) == fits


@pytest.mark.parametrize(
    ("toleration", "fits"),
    [
        ({"key": "team", "value": "ml"}, True),
        ({"key": "team", "value": "web"}, False),
        ({"key": "team"}, False),
        ({"key": "team", "operator": "Exists"}, True),
        ({"key": "team", "operator": "Exists", "effect": "NoExecute"}, False),
        ({"key": "other", "operator": "Exists"}, False),
        ({"operator": "Exists"}, True),
        ({"operator": "Exists", "effect": "NoSchedule"}, True),
        ({"operator": "Exists", "effect": "NoExecute"}, False),
    ],
)
def test_a_toleration_has_to_match_key_value_and_effect(toleration, fits):
    assert silent(POD, pod(tolerations=[toleration]), TAINTED) == fits


@pytest.mark.parametrize(
    "taint",
    [
        "team=ml:PreferNoSchedule",
        "node.kubernetes.io/not-ready:NoExecute",
        "node.kubernetes.io/unschedulable:NoSchedule",
        "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
        "ToBeDeletedByClusterAutoscaler=1700000000:NoSchedule",
        "karpenter.sh/disrupted:NoSchedule",
        "node.cilium.io/agent-not-ready=true:NoExecute",
    ],
)
def test_a_temporary_or_soft_taint_is_not_even_a_change_to_the_cache(taint):
    assert NODES.project(machine(taints=[taint])) == NODES.project(machine())


def test_a_heartbeat_is_no_change_to_the_cache():
    beat = machine(cpu=8)
    beat["metadata"] |= {"resourceVersion": "2", "annotations": {"seen": "now"}}
    beat["status"]["conditions"][0]["lastHeartbeatTime"] = "2026-01-01T00:00:00Z"
    assert NODES.project(beat) == NODES.project(machine(cpu=8))


def test_a_pod_is_taken_to_tolerate_the_taint_that_is_named_after_its_device():
    reserved = machine(taints=[f"{GPU}=present:NoSchedule"], cpu=8, **{GPU: 1})
    assert silent(POD, gpus(1), reserved)
    assert "with the taint" in refusal(POD, cpus(1), reserved)


def test_one_node_has_to_meet_everything_and_each_is_counted_once():
    nodes = (
        *(machine(f"cpu-{n}", cpu=64) for n in range(3)),
        *(machine(f"small-{n}", {"pool": "gpu"}, cpu=4 + n) for n in range(2)),
        machine("reserved", {"pool": "gpu"}, ["team=ml:NoExecute"], cpu=64),
    )
    assert refusal(POD, job_of(workers(1, {"cpu": 8}, nodeSelector={"pool": "gpu"})), *nodes).endswith(
        'of 6 nodes, 3 without the label "pool=gpu", 2 with less than cpu=8 (at most 5),'
        ' 1 with the taint "team=ml:NoExecute"; submit it with a toleration, or add a node without the taint'
        ' (a queue with vc-admission/scale-up: "true" asks for nodes)'
    )


@pytest.mark.parametrize(
    ("job", "meant"),
    [
        (pod(nodeSelector={"zone": "nort"}), "north"),
        (pod(nodeSelector={"kubernetes.io/hostnme": "north"}), HOST_NAME),
        (pod(affinity=requiring(term(expression("tier", "In", "Gold")))), "gold"),
        (job_of(workers(limits={"nvida.com/gpu": 1})), GPU),
    ],
)
def test_a_near_name_is_suggested(job, meant):
    assert refusal(POD, job, NORTH, machine(cpu=1, **{GPU: 1})).endswith(f'did you mean "{meant}"?')


@pytest.mark.parametrize(
    "job",
    [
        pod(nodeName="north", **NOWHERE),
        pod(schedulerName="default-scheduler", **NOWHERE),
        job_of(workers(1, ONE, **NOWHERE), schedulerName="default-scheduler"),
        job_of(workers(1, ONE), workers(0, ONE, name="none", **NOWHERE)),
        job_of(workers(2, ONE), workers(1, ONE, name="spare", **NOWHERE), minAvailable=2),
        job_of(workers(limits={"volcano.sh/vgpu-number": 1, "volcano.sh/vgpu-memory": 3000})),
        job_of(workers(limits={"volcano.sh/gpu-memory": 1024, "huawei.com/Ascend910B3-memory": 1})),
        job_of(workers(limits={GPU: 0})),
        job_of(workers(1, ONE, {"cpu": 99})),
    ],
)
def test_work_that_can_run_or_that_we_can_t_judge_is_told_nothing(job):
    assert silent(POD, job, NORTH)
    assert silent(GANG, job, NORTH)


def test_without_nodes_or_with_too_many_labels_nothing_is_known():
    assert silent(POD, pod(**NOWHERE))
    assert silent(POD, pod(**NOWHERE), machine(labels={f"example.com/l{n}": "x" for n in range(5000)}, cpu=1))


def test_a_task_is_needed_for_its_own_minimum_or_for_the_job_s():
    def job(spare_minimum, minimum):
        spare = workers(1, ONE, name="spare", **NOWHERE) | {"minAvailable": spare_minimum}
        return job_of(workers(3, ONE) | {"minAvailable": 1}, spare, minAvailable=minimum)

    assert refusal(POD, job(1, 2), NORTH)
    assert silent(POD, job(1, 1), NORTH)
    assert silent(POD, job(0, 3), NORTH)
    assert refusal(POD, job(0, 4), NORTH)
    assert refusal(POD, job_of(workers(1, ONE, **NOWHERE), minAvailable=0), NORTH)


@pytest.mark.parametrize(
    ("config", "labels_count", "taints_count"),
    [
        (scheduler("gang", "predicates"), True, True),
        (scheduler("gang"), False, False),
        (scheduler({"name": "predicates", "enablePredicate": False}), False, False),
        (
            scheduler({"name": "predicates", "arguments": {"predicate.NodeAffinityEnable": False}}),
            False,
            True,
        ),
        (
            scheduler({"name": "predicates", "arguments": {"predicate.TaintTolerationEnable": False}}),
            True,
            False,
        ),
        (config_map("tiers: ["), False, False),
    ],
)
def test_labels_and_taints_count_only_under_the_predicates_plugin(config, labels_count, taints_count):
    assert silent(POD, pod(**NOWHERE), NORTH, config) != labels_count
    assert silent(POD, pod(), TAINTED, config) != taints_count
    assert refusal(POD, cpus(1, 9), NORTH, config)


def test_what_a_limit_range_and_a_runtime_class_add_counts():
    assert "cpu=9" in refusal(POD, job_of(workers()), NORTH, limit_range(default={"cpu": 9}))
    assert "cpu=9" in refusal(POD, pod(runtimeClassName="kata"), NORTH, runtime_class("kata", cpu=8))
    tolerant = runtime_class("kata") | {"scheduling": {"tolerations": [{"operator": "Exists"}]}}
    assert silent(POD, pod(runtimeClassName="kata"), TAINTED, tolerant)
    assert refusal(POD, pod(runtimeClassName="kata"), TAINTED, runtime_class("kata"))
    assert silent(POD, pod(runtimeClassName="unseen"), TAINTED)


def test_an_oversubscribed_node_takes_more_than_its_allocatable():
    generous = machine(cpu=8)
    generous["metadata"]["annotations"] = {"volcano.sh/oversubscription-cpu": "2000"}
    assert rules_told(cpus(1, 10), generous) == []
    assert refusal(POD, cpus(1, 11), generous)


@pytest.mark.parametrize(
    ("setting", "spec"),
    [
        ("tolerations: [{key: team, operator: Exists}]", {}),
        ("schedulerName: default-scheduler", {}),
        (
            "labels: {kubernetes.io/hostname: node}, tolerations: [{operator: Exists}]",
            {"nodeSelector": {HOST_NAME: "x"}},
        ),
    ],
)
def test_a_resource_group_can_let_a_pod_onto_a_node(setting, spec):
    judge = Judge((*BUILT_IN, TAINTED))
    text = f"resourceGroups: [{{resourceGroup: ml, {setting}}}]"
    judge.steer(text.encode())
    job = pod(**spec)
    assert judge("/jobs/validate", job).warnings
    job["spec"]["tasks"][0]["template"]["metadata"] = {"annotations": {RESOURCE_GROUP: "ml"}}
    assert not judge("/jobs/validate", job).warnings


def test_different_pods_compete_for_one_node():
    def pair(first, second):
        return job_of(workers(1, {"cpu": first}, name="master"), workers(1, {"cpu": second}))

    assert "2 of its pods must run at once" in refusal(GANG, pair(17, 17), *UNEVEN)
    assert "need 35 times cpu=1" in refusal(GANG, pair(18, 17), *UNEVEN)
    assert silent(GANG, pair(23, 9), *UNEVEN)
    assert silent(GANG, pair(32, 8), *UNEVEN)
    three = job_of(workers(1, {"cpu": 6}, name="master"), workers(2, {"cpu": 5}))
    assert "need 3 times cpu=5" in refusal(GANG, three, machine("a", cpu=9), machine("b", cpu=9))


def test_a_gang_counts_only_the_nodes_that_it_can_use():
    assert silent(GANG, job_of(workers(9, ONE)), NORTH, *UNEVEN)
    assert refusal(GANG, job_of(workers(9, ONE, nodeSelector={"zone": "north"})), NORTH, *UNEVEN)
    assert refusal(GANG, cpus(3, "1m"), machine(cpu=1, pods=2))


def test_pods_that_need_not_run_together_are_no_gang():
    assert silent(GANG, cpus(2, 17, minAvailable=1), *UNEVEN)
    assert silent(GANG, cpus(2, 17), *UNEVEN, scheduler("predicates"))
    assert silent(GANG, job_of(workers(3)), machine(pods=2))
    second = workers(1, {"cpu": 17}, name="second") | {"dependsOn": {"name": ["worker"]}}
    assert silent(GANG, job_of(workers(1, {"cpu": 17}), second), *UNEVEN)


def test_pods_that_name_their_node_leave_the_other_tasks_their_minimum():
    pinned = workers(5, ONE, name="pinned", nodeName="large") | {"minAvailable": 0}
    assert silent(GANG, job_of(workers(3, {"cpu": 10}), pinned, minAvailable=3), *UNEVEN)
    assert refusal(GANG, job_of(workers(4, {"cpu": 10}), pinned, minAvailable=4), *UNEVEN)


def test_a_scheduler_that_is_set_up_for_an_autoscaler_may_wait_for_more_nodes_but_not_for_larger_ones():
    ungated = scheduler("gang", "predicates", {"name": "proportion", "enableJobEnqueued": False})
    assert rules_told(cpus(2, 17), *UNEVEN, ungated) == []
    assert rules_told(cpus(1, 33), *UNEVEN, ungated) == [POD]
    assert refusal(GANG, cpus(2, 17), *UNEVEN, ungated)


def test_a_namespace_that_enforces_the_rule_does_not_wait_for_an_autoscaler():
    ungated = scheduler("gang", "predicates", {"name": "proportion", "enableJobEnqueued": False})
    policy = Policy(overrides=(Override({GANG: ENFORCE}, ("fixed",)),))
    for namespace, told in (("fixed", [GANG]), ("default", [])):
        assert rules_told(cpus(2, 17, namespace=namespace), *UNEVEN, ungated, policy=policy) == told


def test_an_update_is_told_only_what_it_brings_in():
    assert refusal(GANG, cpus(2, 17), *UNEVEN, old=cpus(1, 17))
    assert refusal(GANG, cpus(3, 17), *UNEVEN, old=cpus(2, 17))
    assert silent(GANG, cpus(2, 17), *UNEVEN, old=cpus(3, 17))
    assert silent(POD, cpus(2, 33), *UNEVEN, old=cpus(1, 33))
    assert refusal(POD, cpus(1, 33), *UNEVEN, old=cpus(0, 33))


def test_nothing_is_said_twice_beside_the_rules_on_totals():
    scale_up = "gang-needs-scale-up"
    assert rules_told(cpus(41), *UNEVEN) == [scale_up]
    assert rules_told(cpus(1, 41), *UNEVEN) == [scale_up]
    assert rules_told(cpus(1, 41), *UNEVEN, root_capacity=RootCapacity(Fraction(1))) == ["fits-cluster"]
    assert rules_told(cpus(41), *UNEVEN, rule_overrides={scale_up: OFF}) == [GANG]
    assert rules_told(cpus(41), *UNEVEN, rule_overrides={GANG: ENFORCE}) == [GANG, scale_up]
    assert rules_told(gpus(2), machine(**{GPU: 1})) == [GANG]
    # More nodes of the same kinds would not help these.
    assert rules_told(cpus(2, 33), *UNEVEN) == [scale_up, POD]
    assert rules_told(job_of(workers(41, ONE, **NOWHERE)), *UNEVEN) == [scale_up, POD]
