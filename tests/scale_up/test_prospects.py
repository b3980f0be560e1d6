"""Nodes are asked for only if today's are too few, and if the scheduler would then start the gang."""

import random

import pytest

from tests.builders import GPU, node, scheduler, sized, stored_queue, workers
from tests.scale_up.support import (
    QUEUE,
    SCHEDULABLE,
    UNSCHEDULABLE,
    World,
    member,
    opted_in,
    priority_class,
    required_nodes,
)
from tests.scale_up.test_members import apart
from tests.scale_up.test_permissions import affinity

OUTSIDE = {"metadata": {"name": "web", "namespace": "default"}}
PORT = [{"containerPort": 80, "hostPort": 80}]


def with_node_spec(made, **spec):
    return made | {"spec": spec}


def plain_pod(index, node_name, **spec):
    pod = member(OUTSIDE, index, nodeName=node_name, **spec)
    del pod["metadata"]["annotations"]
    return pod


def partly_placed(world, name="gang", **pod):
    group = world.group(name, "Inqueue", minMember=3)
    reasons = [SCHEDULABLE, SCHEDULABLE, UNSCHEDULABLE]
    world.put(*(member(group, index, reason, **pod) for index, reason in enumerate(reasons)))
    return group


ROOMY = node(cpu=3, **{GPU: 3})


@pytest.mark.parametrize(
    ("objs", "count"),
    [
        ([ROOMY], 0),
        ([node(cpu="2900m", **{GPU: 3})], 3),
        ([node(ready="False", cpu=3, **{GPU: 3})], 3),
        ([node(cpu=3, pods=2, **{GPU: 3})], 3),
        ([with_node_spec(ROOMY, unschedulable=True)], 3),
        (
            [
                with_node_spec(
                    ROOMY, taints=[{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}]
                )
            ],
            3,
        ),
        ([with_node_spec(ROOMY, taints=[{"key": GPU, "effect": "NoSchedule"}])], 3),
        ([ROOMY, plain_pod(0, "node")], 3),
        ([ROOMY, plain_pod(0, "node") | {"status": {"phase": "Succeeded"}}], 0),
    ],
)
def test_a_gang_that_fits_on_todays_nodes_gets_no_placeholder(objs, count):
    world = World(*objs)
    group = world.job(workers(3, {"cpu": 1}, {GPU: 1}))
    assert (world.settle().counts(group), world.why(group)) == ([count], "")


def test_a_host_port_takes_a_node_on_which_it_is_free():
    world = World(node("a", cpu=9), node("b", cpu=9))
    group = world.job(workers(2, containers=[sized(ports=PORT)]))
    assert world.settle().counts(group) == [0]
    world.put(plain_pod(0, "a", containers=[sized(ports=PORT)]))
    assert world.settle().counts(group) == [2]


def test_placeholders_go_as_soon_as_there_is_room_and_before_the_scheduler_binds_the_gang():
    world = World(node(cpu=3))
    other, group = world.put(plain_pod(0, "node")), partly_placed(world)
    assert world.settle().counts(group) == [2]
    world.remove(other)
    assert world.step().allowed(group) == 0


def test_a_gang_with_anti_affinity_may_not_fit_so_it_loses_them_only_for_a_moment():
    world = World(node("a", cpu=9), node("b", cpu=9))
    group = partly_placed(world, affinity=apart({"app": "a"}), labels={"app": "a"})
    assert world.settle().counts(group) == [2]
    for name in "cd":
        world.put(node(name, cpu=9))
        assert world.step().allowed(group) == 0
        assert world.settle().counts(group) == [2]


def avoided(pod):
    return {each["values"][0] for term in required_nodes(pod) for each in term["matchFields"]}


def test_real_pods_that_the_autoscaler_would_put_outside_the_node_group_get_placeholders():
    inside = node("inside", cpu=2)
    inside["metadata"]["labels"] = {"volcano.sh/nodegroup-name": "g"}
    queue = opted_in(affinity=affinity(required=["g"]))
    world = World(scheduler("gang", "nodegroup"), queue, inside, node("outside", cpu=9))
    group = partly_placed(world)
    assert list(map(avoided, world.settle().placeholders(group))) == [{"inside"}]


def test_placeholders_keep_off_nodes_whose_pods_the_autoscaler_takes_for_expendable():
    world = World(node("a", cpu=2), node("b", cpu=1), plain_pod(0, "a", requests={"cpu": 2}, priority=-100))
    group = world.job()
    assert list(map(avoided, world.settle().placeholders(group))) == [{"a", "b"}] * 2


def test_an_admitted_gang_that_gets_no_nodes_would_keep_the_new_room():
    world = World(node(cpu=8), stored_queue("other"))
    group = world.job(workers(12, {"cpu": 1}), group={"minResources": {"cpu": 12}})
    assert world.settle().counts(group) == [12]
    stuck = world.group("stuck", "Inqueue", "other", minResources={"cpu": 8})
    assert world.step().allowed(group) == 0
    assert "admitted and still wait" in world.why(group)
    world.remove(stuck)
    assert world.settle().counts(group) == [12]


def test_another_queues_waiting_pods_would_get_a_share_of_the_new_room():
    world = World(node(cpu=2), stored_queue("other"))
    group, other = world.job(workers(6, {"cpu": 1})), world.group("other", queue="other")
    assert world.settle().counts(group) == [6]
    world.put(member(other, 0, UNSCHEDULABLE, requests={"cpu": 9}))
    assert "fair share" in world.step().why(group)


def test_gangs_that_each_bring_their_nodes_do_not_block_each_other():
    world = World(node(cpu=2), opted_in("other"))
    groups = [world.group(queue, "Inqueue", queue, minMember=3) for queue in (QUEUE, "other")]
    world.put(*(member(group, index, SCHEDULABLE) for group in groups for index in range(3)))
    assert world.settle().counts(*groups) == [3, 3]


def test_an_idle_guarantee_is_no_obstacle_where_the_cluster_has_that_much_elsewhere():
    world = World(node(cpu=40), stored_queue("other", guarantee={"resource": {"cpu": 3}}))
    group = world.job(workers(5, {"cpu": 1}, nodeSelector={"pool": "new"}))
    assert world.settle().counts(group) == [5]


@pytest.mark.parametrize(("first", "is_busy"), [({"priority": 10}, False), ({}, True)])
def test_shared_room_goes_to_the_queue_that_the_scheduler_picks_first(first, is_busy):
    team = stored_queue("team", capability={"cpu": 4})
    world = World(
        team, priority_class("high", 10), opted_in(parent="team"), opted_in("first", parent="team", **first)
    )
    if is_busy:
        world.put(member(world.group("running", "Running"), 0, nodeName="a"))
    older = world.job(name="older", group={"priorityClassName": "high"})
    younger = world.job(name="younger", queue="first")
    assert world.settle().counts(older, younger) == [0, 3]


@pytest.mark.parametrize("seed", range(30))
def test_equal_pods_get_placeholders_exactly_if_the_free_room_holds_too_few(seed):
    dice, world = random.Random(seed), World()
    size, replicas, free, pods = dice.randint(1, 3), dice.randint(2, 9), {}, []
    group = world.job(workers(replicas, {"cpu": size}))
    for step in range(25):
        name = dice.choice("abcd")
        if name not in free:
            free[name] = dice.randint(1, 12)
            world.put(node(name, cpu=free[name]))
        elif pods and dice.random() < 0.5:
            pod = pods.pop(dice.randrange(len(pods)))
            world.remove(pod)
            free[pod["spec"]["nodeName"]] += 1
        elif free[name]:
            pods.append(world.put(plain_pod(step, name)))
            free[name] -= 1
        fits = sum(room // size for room in free.values()) >= replicas
        assert world.settle().counts(group) == [0 if fits else replicas]


def test_shared_room_goes_to_a_smaller_gang_which_would_take_the_larger_ones_first_nodes():
    world = World(priority_class("high", 10), opted_in(capability={"cpu": 6}))
    large = world.job(workers(6, {"cpu": 1}), name="large", group={"priorityClassName": "high"})
    assert world.settle().counts(large) == [6]
    on_gpus = world.job(workers(2, {"cpu": 1}, {GPU: 1}), name="on-gpus")
    assert world.settle().counts(large, on_gpus) == [6, 0]
    small = world.job(workers(2, {"cpu": 1}), name="small")
    assert world.settle().counts(large, on_gpus, small) == [0, 2, 2]
