"""Which gangs are served, in which order, and when."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admission.kube.quantity import UNIT
from admission.scale_up import view
from admission.scale_up.cap import Applicant, granted
from admission.scale_up.decision import DecisionBounds, GangState
from admission.settings import OFF, RootCapacity
from tests.builders import (
    ALLOWED,
    GPU,
    WITH_HIERARCHY,
    annotated,
    by_class,
    limit_range,
    node,
    own_group,
    quota,
    stored_queue,
    workers,
)
from tests.scale_up.support import (
    QUEUE,
    SCHEDULABLE,
    UNSCHEDULABLE,
    World,
    member,
    opted_in,
    priority_class,
    verdict,
)

THREE = workers(3, {"cpu": 1})


def running(world, cpu, queue=QUEUE):
    """A gang of one bound pod. Gives the pod."""
    group = world.group(f"running-{queue}", "Running", queue)
    return world.put(member(group, 0, requests={"cpu": cpu}, nodeName="a"))


@pytest.mark.parametrize(
    "queue",
    [
        stored_queue(QUEUE),
        stored_queue(QUEUE, metadata=annotated("vc-admission/scale-up", "false")),
        opted_in(state="Closing"),
        opted_in(state="Closed"),
    ],
)
def test_a_queue_that_closes_or_opts_out_loses_its_placeholders_at_once_and_can_come_back(queue):
    world = World()
    group = world.job()
    assert world.settle().counts(group) == [3]
    world.put(queue)
    assert world.step().allowed(group) == 0
    world.put(opted_in())
    assert world.settle().counts(group) == [3]


def test_a_child_does_not_inherit_the_opt_in():
    world = World(stored_queue("child", parent=QUEUE))
    group = world.job(queue="child")
    assert world.settle().allowed(group) == 0


LIMITS = {
    'the capability of queue "elastic"': ([opted_in(capability={"cpu": 8})], {}),
    'the capability of queue "team"': (
        [stored_queue("team", capability={"cpu": 8}), opted_in(parent="team")],
        {},
    ),
    'the capability of queue "root"': ([stored_queue("root", capability={"cpu": 8})], {}),
    "--root-capacity": ([], {"root_capacity": RootCapacity(figures={"cpu": 8 * UNIT})}),
    "--root-capacity has": (
        [node(cpu=4) | {"spec": {"unschedulable": True}}],
        {"root_capacity": RootCapacity(share=Fraction(2))},
    ),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_has_to_have_room_beside_what_runs_and_what_was_asked_for(limit):
    objs, settings = LIMITS[limit]
    world = World(*objs, **settings)
    pod = running(world, 3)
    first, second, small = (
        world.job(name="a"),
        world.job(name="b"),
        world.job(workers(2, {"cpu": 1}), name="c"),
    )
    assert world.settle().counts(first, second, small) == [3, 0, 2]
    assert world.why(second).startswith(limit)
    world.put(pod | {"status": {"phase": "Succeeded"}})
    assert world.step().counts(first, second, small) == [3, 3, 2]


def test_a_sibling_that_has_not_opted_in_takes_room_with_what_runs_and_what_is_admitted():
    world = World(
        stored_queue("team", capability={"cpu": 8}),
        opted_in(parent="team"),
        stored_queue("fixed", parent="team"),
    )
    running(world, 3, "fixed")
    group = world.job()
    assert world.settle().counts(group) == [3]
    world.job(name="admitted", queue="fixed", phase="Inqueue")
    assert world.step().allowed(group) == 0


def test_pods_outside_any_gang_count_against_the_root_capacity():
    world = World(root_capacity=RootCapacity(figures={"cpu": 4 * UNIT}))
    pod = member({"metadata": {"name": "web", "namespace": "default"}}, 0, requests={"cpu": 2}, nodeName="a")
    del pod["metadata"]["annotations"]
    world.put(pod)
    group = world.job()
    assert world.settle().allowed(group) == 0
    world.remove(pod)
    assert world.step().counts(group) == [3]


def test_devices_that_only_limits_name_count_against_the_capability():
    world = World(opted_in(capability={GPU: 2}))
    group = world.job(workers(3, limits={GPU: 1}))
    assert world.settle().allowed(group) == 0


def test_a_quota_is_charged_only_for_pods_that_it_covers_and_has_yet_to_count():
    world = World(
        quota({"cpu": 8}, {"cpu": 3}), quota({"pods": 0}, name="other", scopeSelector=by_class("Exists"))
    )
    first, second = world.job(name="a"), world.job(name="b")
    with_pods = world.group(phase="Inqueue", minMember=3)
    world.put(*(member(with_pods, index, SCHEDULABLE) for index in range(3)))
    assert world.settle().counts(first, second, with_pods) == [3, 0, 3]
    assert world.why(second).startswith('quota "team" has too little cpu')


def test_an_idle_guarantee_would_take_the_new_room():
    world = World(node(cpu=4), stored_queue("other", guarantee={"resource": {"cpu": 3}}))
    group = world.job(workers(5, {"cpu": 1}))
    assert "guarantees" in world.settle().why(group)
    running(world, 3, "other")
    assert world.settle().counts(group) == [5]


def test_with_hierarchy_a_siblings_guarantee_comes_off_the_parents_capability():
    sibling = stored_queue("other", parent="team", guarantee={"resource": {"cpu": 6}})
    world = World(
        WITH_HIERARCHY, stored_queue("team", capability={"cpu": 8}), opted_in(parent="team"), sibling
    )
    large, small = world.job(), world.job(workers(2, {"cpu": 1}), name="small")
    assert world.settle().counts(large, small) == [0, 2]


RESTRICTED = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": "default", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}},
}
CLAIMED = [{"name": "data", "persistentVolumeClaim": {"claimName": "absent"}}]
BARRED = opted_in()
BARRED["metadata"]["annotations"] = BARRED["metadata"]["annotations"] | {ALLOWED: "ml"}
OBSTACLES = {
    "service-account": ([workers(serviceAccountName="absent")], []),
    "priority-class": ([workers(priorityClassName="absent")], []),
    "runtime-class": ([workers(runtimeClassName="absent")], []),
    "volume-claim": ([workers(volumes=CLAIMED)], []),
    "pod-security": ([THREE], [RESTRICTED]),
    "limit-range": ([THREE], [limit_range(min={"cpu": 2})]),
    "fits-quota": ([THREE], [quota({"memory": "1Ti"})]),
    "job-cannot-finish": ([THREE, workers(name="last") | {"dependsOn": {"name": ["worker"]}}], []),
    "queue-access": ([THREE], [BARRED]),
    "podgroup-leaf-queue": ([THREE], [stored_queue("child", parent=QUEUE)]),
}


@pytest.mark.parametrize("rule", OBSTACLES)
def test_a_gang_that_a_rule_says_cannot_run_gets_nothing_unless_the_rule_is_off(rule):
    tasks, objs = OBSTACLES[rule]
    for settings in ({}, {"rule_overrides": {rule: OFF}}):
        world = World(**settings)
        group = world.job(*tasks)
        world.step().put(opted_in(), *objs)
        assert bool(world.settle().allowed(group)) == bool(settings)
        assert settings or world.why(group).endswith(f"[{rule}]")


def test_it_is_served_once_the_obstacle_is_gone():
    world = World()
    group = world.job(workers(2, serviceAccountName="trainer"), minSuccess=99)
    assert world.settle().allowed(group) == 0
    world.put(
        {
            "apiVersion": "v1",
            "kind": "ServiceAccount",
            "metadata": {"name": "trainer", "namespace": "default"},
        }
    )
    assert world.settle().counts(group) == [2]


def test_the_cap_goes_by_priority_and_then_age_and_never_splits_a_gang():
    world = World(priority_class("high", 10), bounds=DecisionBounds(max_placeholders=8))
    old, young = world.job(name="z"), world.job(name="a")
    urgent = world.job(name="m", group={"priorityClassName": "high"})
    small = world.job(workers(2, {"cpu": 1}), name="small")
    assert world.settle().counts(urgent, old, young, small) == [3, 3, 0, 2]
    assert list(world.asks) == [each["metadata"]["uid"] for each in (urgent, old, small)]
    assert "--max-placeholders" in world.why(young)


def test_a_gang_whose_writes_fail_makes_way():
    world = World(opted_in(capability={"cpu": 3}))
    failing, other = world.job(name="a"), world.job(name="b")
    assert world.settle(failing={failing["metadata"]["uid"]}).counts(failing, other) == [0, 3]


def test_nothing_is_created_until_the_gang_has_stood_still_but_what_exists_stays():
    world = World()
    group = world.job()
    assert (world.step().allowed(group), world.counts(group), world.due_at) == (3, [0], world.now + 2)
    assert world.step(2).counts(group) == [3]


def test_the_life_of_a_job_has_no_moment_with_a_placeholder_too_many():
    world = World()
    group = world.job()
    assert world.settle().counts(group) == [3]
    # They go when the PodGroup is admitted, before there is any pod.
    world.put(group | {"status": {"phase": "Inqueue"}})
    assert world.step().allowed(group) == world.settle().allowed(group) == 0
    world.put(*(member(group, index) for index in range(3)))
    assert world.step().allowed(group) == 0
    # A slow scheduler may still call them all Unschedulable.
    assert world.step(5).counts(group) == [0]
    world.put(member(group, 0, SCHEDULABLE), member(group, 1, SCHEDULABLE), member(group, 2, UNSCHEDULABLE))
    assert world.step().step(2).counts(group) == [2]
    world.put(member(group, 1, UNSCHEDULABLE))
    assert world.step().allowed(group) == 1
    # The first bound pod shows that the others are about to be bound.
    world.put(member(group, 2, nodeName="a"))
    assert world.step().allowed(group) == 0
    world.put(member(group, 0, nodeName="a"), member(group, 1, nodeName="a"))
    assert not world.settle().records


def test_a_gang_is_given_up_makes_way_and_is_tried_again_with_back_off():
    world = World(bounds=DecisionBounds(max_placeholders=3, give_up_after=100, retry_after=10))
    group = world.job()
    uid, pauses = group["metadata"]["uid"], []
    world.step().step(2)
    for _ in range(7):
        assert (world.counts(group), world.due_at) == ([3], world.now + 100)
        assert world.step(100).allowed(group) == 0
        assert world.records[uid].state is GangState.GIVEN_UP
        pauses.append(world.due_at - world.now)
        world.step(pauses[-1])
    assert pauses == [10, 20, 40, 80, 160, 160, 160]
    other = world.job(name="other")
    assert world.settle().counts(group, other) == [3, 0]
    assert world.step(100).counts(group, other) == [0, 3]


def test_after_a_restart_the_time_runs_from_the_oldest_placeholder():
    world = World()
    group = world.job()
    assert world.step(asked_earlier={group["metadata"]["uid"]: world.now - 890}).allowed(group) == 3
    assert world.step(10).allowed(group) == 0


def blocked_briefly(world):
    for queue in (opted_in(state="Closed"), stored_queue(QUEUE), opted_in(capability={"cpu": 1}), opted_in()):
        world.put(queue)
        world.step(1)


def restarted(world):
    """The controller deletes a restarting Job's PodGroup, and makes another of the same name."""
    (group,) = world.view.gangs.values()
    world.remove(
        {
            "apiVersion": "scheduling.volcano.sh/v1beta1",
            "kind": "PodGroup",
            "metadata": {"namespace": "default", "name": group.group.name},
        }
    )
    world.step(4).put(own_group(world.last_job, queue=QUEUE, minMember=3))


@pytest.mark.parametrize("interruption", [blocked_briefly, restarted])
def test_the_time_runs_on_while_the_gang_is_blocked_or_away(interruption):
    world = World(bounds=DecisionBounds(give_up_after=100))
    world.job()
    gives_up_at = world.step().step(2).now + 100
    for _ in range(3):
        interruption(world)
        assert world.settle().asks
    assert not world.step(gives_up_at - world.now).asks
    assert [record.state for record in world.records.values()] == [GangState.GIVEN_UP]


def test_a_gang_that_has_started_has_its_whole_time_again():
    world = World()
    group = world.group(phase="Inqueue", minMember=1)
    pod = world.put(member(group, 0, SCHEDULABLE))
    assert world.settle().decision.clocks
    world.put(pod | {"spec": pod["spec"] | {"nodeName": "a"}})
    assert not world.step().decision.clocks


def test_a_large_gang_leaves_other_queues_their_share_of_the_cap():
    world = World(opted_in("other"), bounds=DecisionBounds(max_placeholders=10))
    large = world.job(workers(10, {"cpu": 1}))
    assert world.settle().counts(large) == [10]
    small = world.job(name="small", queue="other")
    assert world.settle().counts(large, small) == [0, 3]
    world.remove(small)
    assert world.settle().counts(large) == [10]


@given(
    st.lists(st.tuples(st.integers(1, 30), st.sampled_from("abc"), st.booleans()), max_size=12),
    st.integers(1, 60),
)
def test_the_cap_is_kept_and_used_and_a_queue_within_its_share_gets_all(wanted, cap):
    applicants = [Applicant(str(n), size, queue, 1, served) for n, (size, queue, served) in enumerate(wanted)]
    chosen = granted(applicants, cap)
    left = cap - sum(each.placeholders for each in applicants if each.gang in chosen)
    assert left >= 0
    for each in (each for each in applicants if each.gang not in chosen):
        assert each.placeholders > left
        assert sum(other.placeholders for other in applicants if other.queue == each.queue) > cap // 3


def test_a_large_gang_is_worked_out_equally_often_whatever_its_size(monkeypatch):
    def readings(size):
        world, read = World(), []
        group = world.group(phase="Inqueue", minMember=size)
        monkeypatch.setattr(view, "holdings", lambda pods: read.append(len(pods)) or {})
        pods = [world.put(member(group, index, SCHEDULABLE)) for index in range(size)]
        assert world.settle().counts(group) == [size]
        for flipped, pod in enumerate(pods[1:], 1):
            world.put(pod | {"status": verdict(UNSCHEDULABLE)})
            assert world.step(0.002).allowed(group) <= size - flipped
        assert world.step(1).settle().counts(group) == [1]
        return len(read)

    assert readings(1000) <= readings(100) + 1
