"""Which members get a placeholder, and what it has of them."""

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from admission.names import GANG_LABEL
from loadtests import objects
from tests.builders import GPU, limit_range, runtime_class, sized, with_spec, workers
from tests.scale_up.support import SCHEDULABLE, UNSCHEDULABLE, World, member, requests

HOST = "kubernetes.io/hostname"


def apart(labels, **term):
    term = {"labelSelector": {"matchLabels": labels}, "topologyKey": HOST, **term}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def test_a_job_without_pods_gets_its_smallest_gang_with_each_tasks_minimum():
    world = World()
    spare = workers(10, {"cpu": 2}) | {"minAvailable": 2}
    group = world.job(spare, workers(1, {"cpu": 1}, name="launcher"), minAvailable=4)
    assert sorted(each["cpu"] for each in requests(world.settle().placeholders(group))) == [
        "1",
        "2",
        "2",
        "2",
    ]


def test_below_the_tasks_minimums_it_takes_the_tasks_that_get_their_pods_first():
    world = World()
    later = workers(2, {"cpu": 9}, name="launcher") | {"dependsOn": {"name": ["worker"]}}
    group = world.job(later, workers(2, {"cpu": 2}), minAvailable=2)
    assert requests(world.settle().placeholders(group)) == [{"cpu": "2"}] * 2


def test_it_has_the_effective_resources():
    world = World(limit_range(defaultRequest={"memory": "1Gi"}), runtime_class("kata", cpu="250m"))
    init = [sized("fetch", {"cpu": 1, "memory": "8Gi"})]
    group = world.job(workers(1, None, {"cpu": 2, GPU: 1}, initContainers=init, runtimeClassName="kata"))
    assert requests(world.settle().placeholders(group)) == [{"cpu": "2250m", "memory": "8Gi", GPU: "1"}]


def test_it_has_what_places_the_member_and_nothing_else_of_the_tenants():
    zone = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["north"]}]}
    near = {"labelSelector": {"matchLabels": {"app": "SECRET"}}, "topologyKey": HOST}
    container = sized(
        requests={"cpu": 1},
        limits={GPU: 1},
        image="SECRET",
        command=["SECRET"],
        env=[{"name": "A", "value": "SECRET"}],
        ports=[{"containerPort": 29500}, {"containerPort": 53, "protocol": "UDP"}],
    )
    task = workers(
        containers=[container],
        hostNetwork=True,
        volumes=[{"name": "v", "hostPath": {"path": "/SECRET"}}],
        nodeSelector={"pool": "gpu", "flag": ""},
        tolerations=[{"key": "gpu", "operator": "Exists"}],
        affinity={
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [zone]}},
            "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [near]},
            **apart({"app": "SECRET"}),
        },
    )
    task["template"]["metadata"] = {"labels": {"team": "SECRET"}, "annotations": {"note": "SECRET"}}
    world = World()
    group = world.job(task)
    (pod,) = world.settle().placeholders(group)
    spec = pod["spec"]
    assert b"SECRET" not in orjson.dumps(pod)
    assert "hostNetwork" not in spec
    assert pod["metadata"]["name"].startswith(group["metadata"]["uid"])
    assert pod["metadata"]["labels"] == {GANG_LABEL: group["metadata"]["uid"]}
    assert spec["nodeSelector"] == {"pool": "gpu", "flag": ""}
    assert [each["key"] for each in spec["tolerations"]] == ["gpu"]
    assert b'"north"' in orjson.dumps(spec["affinity"]["nodeAffinity"])
    ports = [(port["hostPort"], port["protocol"]) for port in spec["containers"][0]["ports"]]
    assert ports == [(29500, "TCP"), (53, "UDP")]


@pytest.mark.parametrize(
    "affinity",
    [apart({"volcano.sh/task-spec": "worker"}), apart({}, matchLabelKeys=["volcano.sh/task-spec"])],
)
def test_anti_affinity_keeps_it_from_the_placeholders_and_the_pods_that_the_member_avoids(affinity):
    world = World()
    group = world.job(workers(1, {"cpu": 1}, affinity=affinity), workers(1, {"cpu": 1}, name="launcher"))
    worker, launcher = world.settle().placeholders(group)
    ours, theirs = worker["spec"]["affinity"]["podAntiAffinity"][
        "requiredDuringSchedulingIgnoredDuringExecution"
    ]
    assert (
        ours["labelSelector"]["matchLabels"] == worker["metadata"]["labels"] != launcher["metadata"]["labels"]
    )
    assert (theirs["namespaces"], theirs["topologyKey"], ours["topologyKey"]) == (["default"], HOST, HOST)
    assert launcher["spec"]["affinity"] is None


def test_anti_affinity_to_another_namespace_is_not_to_the_own_gang():
    world = World()
    group = world.job(workers(2, {"cpu": 1}, affinity=apart({}, namespaces=["other"])))
    assert [pod["spec"]["affinity"] for pod in world.settle().placeholders(group)] == [None, None]


@given(
    st.lists(st.sampled_from(["bound", UNSCHEDULABLE, SCHEDULABLE, None]), min_size=1, max_size=8), st.data()
)
def test_the_autoscaler_sees_exactly_the_smallest_gang(states, data):
    minimum = data.draw(st.integers(1, len(states)))
    world = World()
    group = world.group(phase="Inqueue", minMember=minimum)
    for index, state in enumerate(states):
        world.put(member(group, index, nodeName="a") if state == "bound" else member(group, index, state))
    visible = states.count("bound") + states.count(UNSCHEDULABLE)
    assert world.settle().counts(group) == [max(minimum - visible, 0)]


def test_spare_unschedulable_pods_of_one_task_do_not_stand_for_another():
    world = World()
    group = world.group(phase="Inqueue", minMember=2, minTaskMember={"launcher": 1, "worker": 1})
    world.put(*(member(group, index, UNSCHEDULABLE) for index in range(3)))
    world.put(member(group, 0, SCHEDULABLE, task="launcher", requests={"cpu": "7"}))
    assert requests(world.settle().placeholders(group)) == [{"cpu": "7"}]


@pytest.mark.parametrize(
    ("spec", "pods", "why"),
    [
        ({"minMember": 30, "minResources": {GPU: 240}}, [], "no pods, and no owner"),
        ({"minMember": 3, "minResources": {"cpu": 1}}, [{}], "fewer pods"),
        ({"minMember": 1, "minResources": {"cpu": 9}}, [{}], "more than its pods ask for"),
        ({"minMember": 2, "minResources": {"cpu": 9}}, [{}, {"schedulerName": "other"}], "fewer pods"),
        ({"minMember": 2}, [{}, {"schedulingGates": [{"name": "wait"}]}], "fewer pods"),
        ({"minMember": 3, "minResources": {"cpu": 9}, "phase": "Running"}, [{}], "fewer pods"),
    ],
)
def test_a_group_whose_members_are_unknown_or_out_of_reach_is_skipped(spec, pods, why):
    world = World()
    group = world.group(**spec)
    world.put(*(member(group, index, SCHEDULABLE, **pod) for index, pod in enumerate(pods)))
    assert world.settle().allowed(group) == 0
    assert why in world.why(group)


@pytest.mark.parametrize("phase", ["Inqueue", "Running", "Completed"])
def test_a_group_that_was_admitted_and_has_no_pods_gets_none(phase):
    world = World()
    group, own = world.group(phase=phase, minMember=3, minResources={"cpu": 9}), world.job(phase=phase)
    assert world.settle().counts(group, own) == [0, 0]


def test_a_jobs_group_is_never_taken_for_a_stand_alone_one():
    world = World()
    group = world.job(group={"minResources": {"cpu": 3}})
    job = world.last_job
    for phase in ("Aborted", "Restarting", "Completed", "Terminated"):
        world.put(job | {"status": {"state": {"phase": phase}}})
        assert world.settle().allowed(group) == 0
    world.put(job)
    assert world.settle().allowed(group) == 3
    world.remove(job)
    assert world.step().allowed(group) == 0


def test_a_job_that_shrinks_loses_placeholders_before_its_group_follows():
    world = World()
    group = world.job()
    before = {pod["metadata"]["name"] for pod in world.settle().placeholders(group)}
    world.put(with_spec(world.last_job, minAvailable=2, tasks=[workers(2, {"cpu": 1})]))
    assert world.step().allowed(group) == 2
    assert {pod["metadata"]["name"] for pod in world.settle().placeholders(group)} < before


ODD_TASKS = {
    "huge replicas": [workers(2**31 - 1, {"cpu": 1})],
    "a huge selector": [workers(2, {"cpu": 1}, nodeSelector={f"key-{n}": "v" for n in range(5000)})],
    "a huge spec": [workers(2, containers=[sized(args=["x" * 2**20])])],
    "many resources": [workers(2, None, {f"example.com/r{n}": 1 for n in range(500)})],
    "many kinds": [workers(1, {"cpu": n + 1}, name=f"t{n}") for n in range(300)],
    "a bad selector": [workers(2, {"cpu": 1}, nodeSelector={"no key\n": "no value"})],
    "a wrong type": [workers(2, {"cpu": 1}, tolerations="all")],
    "a bad name": [workers(2, {"cpu": 1}, name="Not/A Name")],
    "a scheduling gate": [workers(2, {"cpu": 1}, schedulingGates=[{"name": "wait"}])],
    "a negative amount": [workers(2, {"cpu": -1})],
}


@pytest.mark.parametrize("tasks", ODD_TASKS.values(), ids=ODD_TASKS)
def test_an_odd_job_gets_a_reason_and_holds_up_no_other(tasks, caplog):
    world = World()
    odd, usual = world.job(*tasks, name="odd"), world.job()
    assert world.settle().counts(odd, usual) == [0, 3]
    assert world.why(odd).isprintable()
    assert world.why(odd)
    assert not caplog.records


@pytest.mark.parametrize(
    "spec",
    [
        {"minMember": "three"},
        {"minMember": 2**31 - 1, "minResources": {"cpu": "1e90"}},
        {"minMember": -1, "minResources": {"cpu": "-1", "": "x"}},
        {"minMember": 2, "minResources": {"hugepages-": 1, "hugepages--1": 1}, "minTaskMember": {"a": 2**40}},
        {"minMember": 2, "minResources": {f"example.com/r{n}": n for n in range(999)}},
    ],
)
def test_an_odd_group_gets_nothing_and_holds_up_no_other(spec, caplog):
    world = World()
    odd, usual = world.group(**spec), world.job()
    world.put(
        objects.pod(metadata={"namespace": "default", "annotations": {"scheduling.k8s.io/group-name": "/"}})
    )
    assert world.settle().counts(odd, usual) == [0, 3]
    assert not caplog.records
