"""Verdicts that differ between patch releases, or that rest on an older scheduler, controller or CRD."""

import copy

import pytest
import yaml

from admission.judge.catalog import modes_under
from admission.settings import Mode, Settings
from loadtests.objects import job, pod, queue, task
from tests.builders import (
    BUILT_IN,
    GPU,
    WITH_HIERARCHY,
    by_class,
    cpus,
    group,
    job_of,
    node,
    quota,
    scheduler,
    stored_queue,
    workers,
)
from tests.crd_fields import apply_crd_defaults, pruned_fields
from tests.reviewing import Judge

RELEASES = [
    "1.8",
    "1.9",
    "1.10",
    "1.11",
    "1.12.2",
    "1.12",
    "1.12.3",
    "1.13",
    "1.14.1",
    "1.14",
    "1.14.2",
    "1.15",
]
STOPS = "would then schedule nothing in any queue"


def release(text):
    major, minor, *patch = map(int, text.split("."))
    return {"volcano_version": (major, minor), "volcano_patch": patch[0] if patch else None}


def span(first, last=RELEASES[-1]):
    return RELEASES[RELEASES.index(first) : RELEASES.index(last) + 1]


def judged(text, obj, *cluster, old=None, **settings):
    judge = Judge((*BUILT_IN, *cluster), **release(text), **settings)
    return judge(f"/{obj['kind'].lower()}s/validate", obj, old)


def refused_on(obj, *cluster, saying="", **options):
    return [
        r for r in RELEASES if any(saying in line for line in judged(r, obj, *cluster, **options).refusals)
    ]


def warned_on(saying, obj, *cluster, **options):
    return [
        r for r in RELEASES if any(saying in line for line in judged(r, obj, *cluster, **options).warnings)
    ]


def cpu(amount):
    return {"cpu": amount}


def team(**spec):
    return queue("team", parent="org", **spec)


def org(**spec):
    return stored_queue("org", **spec)


def test_a_guarantee_draws_no_advice_about_a_field_that_1_8_lacks():
    reserved = queue("reserved", guarantee={"resource": cpu(1)})
    assert warned_on("", reserved) == span("1.9")
    assert refused_on(reserved) == []


def test_before_1_14_2_a_parent_without_deserved_amounts_is_compared_by_its_capability():
    assert refused_on(team(deserved=cpu(10)), org(capability=cpu(100))) == span("1.14.2")
    assert judged("1.14.1", team(deserved=cpu(10)), org(capability=cpu(100))).warnings == []
    assert refused_on(team(deserved=cpu(10)), org()) == span("1.14.2")
    over = refused_on(team(deserved=cpu(101)), org(capability=cpu(100)), saying="its capability of 100")
    assert over == ["1.14.1", "1.14"]


def test_the_whole_tree_and_root_are_guarded_from_1_14_2():
    chain = org(capability=cpu(1)), stored_queue("mid", parent="org")
    assert refused_on(queue("leaf", parent="mid", capability=cpu(2)), *chain) == span("1.14.2")
    assert refused_on(queue("leaf", parent="mid"), *chain, max_queue_depth=2) == span("1.14.2")
    assert refused_on(queue("root", capability=cpu(2)), old=queue("root")) == span("1.14.2")
    asked = Settings(**release("1.14.2"), rule_overrides={"queue-root-protection": Mode.OFF})
    assert modes_under(asked)["queue-root-protection"] is Mode.OFF


ROOT_OF_2 = stored_queue("root", capability={"cpu": 2, "memory": "9Gi"})
STRICT = span("1.11", "1.13")
# A name -> the new Queue, the stored ones, and the releases whose scheduler that tree stops.
TREES = {
    "above its parent": (team(capability=cpu(20)), [org(capability=cpu(10))], STRICT),
    "equal to its parent": (team(capability=cpu(10)), [org(capability=cpu(10))], []),
    "under a parent without limits": (team(capability=cpu(20)), [org()], []),
    "above its grandparent": (
        team(capability=cpu(20)),
        [org(parent="top"), stored_queue("top", capability=cpu(10))],
        STRICT,
    ),
    "below its child": (
        queue("org", capability=cpu(10)),
        [stored_queue("team", parent="org", capability=cpu(20))],
        STRICT,
    ),
    "passing on a limit below its child's": (
        queue("org", parent="top"),
        [stored_queue("top", capability=cpu(10)), stored_queue("team", parent="org", capability=cpu(20))],
        STRICT,
    ),
    "a device above its parent's 0": (team(capability={GPU: 1}), [org(capability={GPU: 0})], STRICT),
    "a device that its parent lacks": (team(capability={GPU: 1}), [org()], span("1.11", "1.12.3")),
    "above root": (queue("org", capability=cpu(3)), [ROOT_OF_2], ["1.13"]),
    "a device that root lacks": (queue("org", capability={GPU: 1}), [ROOT_OF_2], ["1.13"]),
    "deserved under none": (team(deserved=cpu(1)), [org(capability=cpu(10))], STRICT),
    "deserved within": (team(deserved=cpu(1)), [org(deserved=cpu(1))], []),
    "deserved that a capability cuts": (
        team(deserved=cpu(20)),
        [org(deserved=cpu(10), capability=cpu(10))],
        ["1.13"],
    ),
    "deserved within a guarantee": (team(deserved=cpu(1)), [org(guarantee={"resource": cpu(1)})], ["1.13"]),
    "a guarantee under none": (team(guarantee={"resource": cpu(1)}), [org()], STRICT),
}


@pytest.mark.parametrize("name", TREES)
def test_a_tree_that_stops_an_older_scheduler_is_refused_only_under_hierarchy(name):
    new, stored, releases = TREES[name]
    assert refused_on(new, WITH_HIERARCHY, *stored, saying=STOPS) == releases
    assert set(refused_on(new, WITH_HIERARCHY, *stored)) & set(STRICT) == set(releases)
    assert not set(refused_on(new, *stored)) & set(span("1.8", "1.13"))


def test_root_may_not_drop_below_a_child_on_1_13():
    lowered = queue("root", capability={"cpu": 2, "memory": "9Gi"})
    assert refused_on(lowered, WITH_HIERARCHY, org(capability=cpu(3)), old=queue("root"), saying=STOPS) == [
        "1.13"
    ]


def test_a_flag_enforces_nesting_on_an_older_release_without_hierarchy():
    asked = {"queue-nested-capability": Mode.ENFORCE}
    assert not judged("1.13", team(capability=cpu(2)), org(capability=cpu(1)), rule_overrides=asked).allowed


def test_a_queue_above_today_s_nodes_draws_a_warning_where_it_stops_the_scheduler():
    cluster = WITH_HIERARCHY, node(cpu=10), stored_queue("other", deserved=cpu(6))
    assert warned_on(STOPS, queue("org", capability=cpu(11)), *cluster) == STRICT
    assert warned_on(STOPS, queue("org", deserved=cpu(5)), *cluster) == STRICT
    assert warned_on(STOPS, queue("org", capability=cpu(10), deserved=cpu(4)), *cluster) == []
    large_root = stored_queue("root", capability=cpu(99))
    assert warned_on(STOPS, queue("org", capability=cpu(11)), *cluster, large_root) == STRICT[:-1]


def test_root_s_capability_is_inherited_from_1_13_and_caps_from_1_14_2():
    above_root = 'allows 2 (the capability of its ancestor "root")'
    assert warned_on(above_root, cpus(3), WITH_HIERARCHY, ROOT_OF_2) == span("1.13")
    own = stored_queue("q", capability=cpu(5))
    assert warned_on(above_root, cpus(3, queue="q"), WITH_HIERARCHY, ROOT_OF_2, own) == span("1.14.2")
    assert warned_on('leaves out "memory"', queue("root", capability=cpu(2)), WITH_HIERARCHY) == span("1.13")


def test_root_is_the_nodes_before_1_14_2():
    assert warned_on("today's nodes have", cpus(11), WITH_HIERARCHY, node(cpu=10)) == span("1.9", "1.14.1")


def test_1_8_has_no_capacity_plugin():
    cluster = scheduler("gang", "capacity"), stored_queue("q", capability=cpu(1))
    assert warned_on("never start", cpus(2, queue="q"), *cluster) == span("1.9")


def test_the_chart_of_1_10_runs_the_capacity_plugin():
    assert warned_on("overcommit and capacity", cpus(13), node(cpu=10)) == ["1.10"]


def test_a_device_that_no_node_has_holds_a_gang_back_from_1_10():
    cluster = scheduler("gang", "proportion"), node(cpu=10)
    assert warned_on("today's nodes", job_of(workers(1, {GPU: 1}, {GPU: 1})), *cluster) == span("1.10")


def test_tasks_minimums_size_the_group_from_1_10():
    tasks = workers(2, cpu(1), name="small"), workers(1, cpu(5), name="large")
    elastic = job_of(*(each | {"minAvailable": 1} for each in tasks), minAvailable=2, queue="q")
    assert warned_on("sizes this gang at cpu=6", elastic, stored_queue("q", capability=cpu(3))) == span(
        "1.10"
    )


def test_pods_inherit_the_job_s_priority_class_from_1_11():
    scoped = quota(cpu(1), scopeSelector=by_class("In", "high"))
    assert warned_on("quota", cpus(2, priorityClassName="high"), scoped) == span("1.11")


def test_plugins_of_1_12_3():
    assert refused_on(job(queue="default", plugins={"hcclrank": []})) == span("1.8", "1.12.2")
    no_worker = job(queue="default", plugins={"mpi": []}, tasks=[task("master")])
    assert refused_on(no_worker, saying="crashes") == span("1.8", "1.12.2")


@pytest.mark.parametrize("policy", [{"action": "RestartTask"}, {"action": "RestartJob", "timeout": "1m"}])
def test_parts_of_a_policy_that_an_older_controller_ignores(policy):
    with_policy = job(queue="default", policies=[{"event": "PodFailed", **policy}])
    assert (warned_on("spec.policies[0]", with_policy), refused_on(with_policy)) == (span("1.8", "1.10"), [])


def test_no_pod_is_gated_for_a_scheduler_that_would_never_lift_the_gate():
    asking = pod("p", {"annotations": {"scheduling.volcano.sh/queue-allocation-gate": "true"}})
    judges = {text: Judge(**release(text), queue_allocation_gate=True) for text in RELEASES}
    assert [text for text, judge in judges.items() if judge("/pods/mutate", asking).verdict.patch] == ["1.15"]


def test_check_prunes_what_an_older_crd_lacks():
    written = group(networkTopology={"highestTierAllowed": 1, "highestTierName": "rack"})
    kept = {}
    for minor in (11, 13, 14):
        apply_crd_defaults(stored := copy.deepcopy(written), (1, minor))
        kept[minor] = sorted(stored["spec"].get("networkTopology", ()))
    tier = "highestTierAllowed"
    assert kept == {11: [], 13: [tier, "mode"], 14: [tier, "highestTierName", "mode"]}


@pytest.mark.parametrize(("folder", "present"), [("crds", True), ("crds-1.8.2", False)])
def test_the_pruned_fields_are_in_the_newest_crds_and_not_in_the_oldest(volcano_data, folder, present):
    files = {"Job": "batch*_jobs", "PodGroup": "*_podgroups", "Queue": "*_queues"}
    for kind, pattern in files.items():
        (file,) = (volcano_data / folder).glob(f"{pattern}.yaml")
        root = yaml.load(file.read_bytes(), yaml.CSafeLoader)["spec"]["versions"][0]["schema"]
        for path in pruned_fields(kind, (1, 8)):
            schema = root["openAPIV3Schema"]
            for step in ("spec", *path.split(".")):
                schema = schema["items"] if step == "*" else schema["properties"].get(step)
            assert (schema is not None) is present, (kind, path)


@pytest.mark.parametrize(
    ("volcano", "kubernetes", "in_pods", "in_group"),
    [
        ("1.15", None, True, True),
        ("1.15", (1, 33), False, True),
        ("1.13", (1, 34), True, False),
        ("1.11", (1, 34), False, False),
    ],
)
def test_where_pod_level_resources_count(volcano, kubernetes, in_pods, in_group):
    settings = Settings(**release(volcano), kubernetes_version=kubernetes)
    assert (settings.pods_keep_pod_resources, settings.controller_counts_pod_resources) == (in_pods, in_group)
